"""Read and check every file that a config names."""

from dataclasses import replace

from model.bundle.format import Estimates
from model.config.file import Config
from model.core.errors import Findings
from model.core.text import listed
from model.expected.series import incidence_series
from model.geography.map import Geography
from model.geography.read import read_geography
from model.plausibility.stage import Counted, doubts, settle
from model.sources.area_tables import read_covariates, read_places
from model.sources.cases import CaseList, read_cases
from model.sources.counts import read_counts
from model.sources.coverage import read_coverage
from model.sources.imported import read_imported
from model.sources.ledger import Account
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

    cases = places = covariates = None
    with findings.collecting():
        cases = read_cases(config, config.cases, geography, findings) if config.cases else None
    counted, accounts = _incidence(config, geography, cases, findings)
    series = [series for one in counted for series in one.series]
    with findings.collecting():
        excess_deaths, follow_up = survival_series(config, geography, cases, findings)
        series, accounts = series + excess_deaths, accounts + follow_up
    imported: tuple[Estimates, ...] = ()
    with findings.collecting():
        imported = read_imported(config, geography, findings) if config.estimates else ()
    if clash := sorted({one.entry.name for one in imported} & {one.name for one in series}):
        what = f"These series are both imported and fitted: {listed(f'[{name}]' for name in clash)}."
        findings.refuse(what, "Rename the cancer in one of the two, or leave one out.", place="estimates")
    with findings.collecting():
        places = read_places(config.places, geography, findings) if config.places else None
    with findings.collecting():
        if config.covariates:
            covariates = read_covariates(config.covariates, geography, findings, config.counts)
    if not (series or imported or findings.problems):
        findings.refuse("There is nothing to map.", "Check the [[cancer]] blocks against the tables.")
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
            [*findings.doubts, *doubts(study, config, cases, counted)],
            config.plausibility.confirmed,
            findings,
        )
    series = apply_decisions(series, config.outlier, geography.areas.index, findings)
    findings.raise_problems()
    return replace(study, series=tuple(series))


def _check_sources(config: Config, findings: Findings) -> None:
    if not (config.counts or config.cases or config.follow_up or config.estimates):
        findings.refuse("The config names no source of numbers.", "Add a [counts] or a [cases] section.")
    if config.cases and not config.life_table:
        if config.counts:
            findings.refuse("[counts] and [cases] would both give the same maps.", "Keep one of them.")
        elif not config.population:
            findings.refuse("A case list needs populations.", "Add a [population] section.", place="cases")


def _incidence(
    config: Config, geography: Geography, cases: CaseList | None, findings: Findings
) -> tuple[list[Counted], list[Account]]:
    further = further_strata(config.standardisation)
    tally = residents = reference = None
    with findings.collecting():
        if config.counts:
            tally = read_counts(config, config.counts, geography, findings)
        elif cases and config.population:
            tally = tally_cases(cases)
    given = tally is not None and "expected" in tally.cells
    with findings.collecting():
        if config.population and not given:
            residents = read_population(config.population, further, geography, findings)
    with findings.collecting():
        if config.reference_rates and not given:
            reference = read_reference(config.reference_rates, further, findings)
    residents = residents or (tally.residents if tally else None)
    if tally and (given or residents) and (given or reference or not config.reference_rates):
        with findings.collecting():
            ids, tally = (
                geography.areas.index,
                replace(tally, coverage=read_coverage(config.coverage, geography, findings)),
            )
            series, account = incidence_series(
                tally, residents, reference, config.standardisation, ids, findings
            )
            return [Counted(tally, residents, series)], [account]
    return [], []
