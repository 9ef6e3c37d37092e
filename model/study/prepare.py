"""Read and check every file that a config names."""

from collections import Counter
from dataclasses import replace

from model.bundle.format import Estimates
from model.config.file import Config
from model.config.sources import Trends
from model.core.errors import Findings
from model.core.series import Series
from model.core.text import listed, name_key
from model.expected.proportions import indicator_series
from model.expected.series import incidence_series
from model.geography.map import Geography
from model.geography.read import read_geography
from model.plausibility.stage import Counted, doubts, settle
from model.sources.cases import CaseList, read_cases
from model.sources.correspondence import read_moves
from model.sources.counts import read_counts
from model.sources.covariates import read_covariates
from model.sources.coverage import Coverage, read_coverage
from model.sources.imported import read_imported
from model.sources.ledger import Account
from model.sources.places import read_places
from model.sources.population import read_population
from model.sources.reference import read_reference
from model.sources.strata import further_strata
from model.sources.study import Study
from model.sources.tally import tally_cases
from model.study.decisions import apply_decisions
from model.survival.series import survival_series


def prepare(config: Config) -> Study:
    """Read and check every file. Raises one AtlasError with all of the problems that were found."""
    findings = Findings()
    _check_sources(config, findings)
    geography = None
    with findings.collecting():
        geography = read_geography(config.areas, findings)
    if geography is None:
        findings.raise_problems()
    assert geography is not None

    if config.correspondence:
        with findings.collecting():
            geography = replace(geography, moves=read_moves(config.correspondence, geography, findings))
        findings.raise_problems()

    places = covariates = None
    lists: list[CaseList] = []
    for section in config.cases:
        with findings.collecting():
            lists.append(read_cases(config, section, geography, findings))
    cases = next((one for one in lists if one.section is config.patients), None)
    coverage = read_coverage(config.coverage, geography, findings)
    counted, accounts = _incidence(config, geography, lists, coverage, findings)
    series = [series for one in counted for series in one.series]
    with findings.collecting():
        excess_deaths, follow_up = survival_series(config, geography, cases, findings)
        series, accounts = series + excess_deaths, accounts + follow_up
    for indicator in config.indicator:
        with findings.collecting():
            proportions, account = indicator_series(indicator, geography, cases, coverage, findings)
            series, accounts = series + proportions, [*accounts, account]
    imported: tuple[Estimates, ...] = ()
    with findings.collecting():
        imported = read_imported(config, geography, findings) if config.estimates else ()
    names = Counter([*(one.entry.name for one in imported), *(one.name for one in series)])
    if clash := sorted(name for name, uses in names.items() if uses > 1):
        what = f"Two sources give the same maps: {listed(f'[{name}]' for name in clash)}."
        remedy = (
            "Give each its own `event`, or leave one out. For parts of one table, list the files in `file`."
        )
        findings.refuse(what, remedy)
    with findings.collecting():
        places = read_places(config.places, geography, findings) if config.places else None
    with findings.collecting():
        if config.covariates:
            covariates = read_covariates(config.covariates, geography, findings, config.counts)
    if not (series or imported or findings.problems):
        findings.refuse("There is nothing to map.", "Check the [[cancer]] blocks against the tables.")
    if config.trends and not findings.problems:
        _check_trends(config.trends, series, findings)
    study = Study(
        geography,
        tuple(series),
        imported,
        covariates,
        places,
        tuple(accounts),
        findings.notes,
        findings.methods,
    )
    if not findings.problems:
        settle(
            [*findings.doubts, *doubts(study, config, lists, counted)],
            config.plausibility.confirmed,
            findings,
        )
    study = apply_decisions(study, config.outlier, findings)
    findings.raise_problems()
    return study


def _check_sources(config: Config, findings: Findings) -> None:
    if not (config.counts or config.cases or config.follow_up or config.estimates or config.indicator):
        findings.refuse("The config names no source of numbers.", "Add a [counts] or a [cases] section.")
    events = [one.event for one in config.cases]
    if len(set(events)) < len(events):
        remedy = "Give each its own `event`. For parts of one list, name all of the files in one `file`."
        findings.refuse("Two case lists are of the same event.", remedy, place="cases")
    if not config.population and len(config.cases) > bool(
        config.life_table or any(one.column for one in config.indicator)
    ):
        findings.refuse("A case list needs populations.", "Add a [population] section.", place="cases")
    counted = {*events, *(one.event for one in config.counts)}
    if unknown := sorted({event for one in config.cancer for event in one.events} - counted - {"diagnoses"}):
        findings.refuse(f"No source counts {listed(unknown)}.", "Correct it.", place="cancer.events")
    if config.reference_rates and len(counted) > 1:
        remedy = "Give the tables `expected` columns in their place, or make an atlas for each event."
        findings.refuse("These rates cannot be of several events.", remedy, place="reference_rates")


def _check_trends(settings: Trends, series: list[Series], findings: Findings) -> None:
    made, known = (
        {name_key(one.name.cancer) for one in series if one.steps or every} for every in (False, True)
    )
    if unknown := [name for name in settings.cancers if name_key(name) not in known]:
        remedy = f"There are: {listed(dict.fromkeys(one.name.cancer for one in series), 30)}."
        findings.refuse(f"There is no cancer {listed(unknown)}.", remedy, place="trends.cancers")
    elif (lacking := [name for name in settings.cancers if name_key(name) not in made]) or not made:
        findings.refuse(
            f"There is no trend for {listed(lacking) or 'any cancer'}.",
            "A trend needs a case list, or counts with a `year` or `period`, and two steps or more within "
            "`years`. A cancer with few cases must be named in `cancers`.",
            place="trends",
        )


def _incidence(
    config: Config, geography: Geography, lists: list[CaseList], coverage: Coverage, findings: Findings
) -> tuple[list[Counted], list[Account]]:
    further, tallies = further_strata(config.standardisation), []
    for section in config.counts:
        with findings.collecting():
            tallies.append(read_counts(config, section, geography, findings))
    for cases in lists if config.population else ():
        # Beside a table of the same event, the patients are there for their survival.
        followed = config.life_table and cases.section is config.patients
        if not (followed and any(one.event == cases.section.event for one in config.counts)):
            tallies.append(tally_cases(cases))
    needed = not tallies or any("expected" not in tally.cells for tally in tallies)
    population = reference = None
    with findings.collecting():
        if config.population and needed:
            population = read_population(config.population, further, geography, findings)
    with findings.collecting():
        if config.reference_rates and needed:
            reference = read_reference(config.reference_rates, further, findings)

    counted, accounts = [], []
    for tally in (replace(one, coverage=coverage) for one in tallies):
        given = "expected" in tally.cells
        residents = None if given else population or tally.residents
        if given or (residents and (reference or not config.reference_rates)):
            with findings.collecting():
                series, account, overview = incidence_series(
                    tally,
                    residents,
                    reference,
                    config.standardisation,
                    config.trends,
                    geography.areas.index,
                    findings,
                )
                counted.append(Counted(tally, residents, series, overview))
                accounts.append(account)
    return counted, accounts
