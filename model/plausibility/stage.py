"""Run every rule over what was read, and turn the doubts into problems."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from model.config.file import Config
from model.core.errors import Doubt, Findings
from model.core.series import FollowUp, Mask, Series
from model.core.text import listed
from model.expected.overview import Overview
from model.plausibility import coverage, left_out, meanings, placeholders, settings, tallies, twice
from model.sources.cases import CaseList
from model.sources.ledger import Ledger
from model.sources.population import Residents
from model.sources.study import Study
from model.sources.tally import Tally
from model.survival.patients import LOST, follow
from model.survival.person_time import YEARS
from model.tables.dates import calendar_year


@dataclass(frozen=True)
class Counted:
    """One source of counts, with the series that it gave."""

    tally: Tally
    residents: Residents | None
    series: list[Series]
    overview: Overview | None


def doubts(study: Study, config: Config, lists: list[CaseList], counted: list[Counted]) -> Iterator[Doubt]:
    ids = study.geography.areas.index
    if study.series:
        yield from twice.of_areas(study.geography, config.areas.file)
    yield from settings.of_config(config, study.series, standardised=any(one.residents for one in counted))
    for one in counted:
        yield from tallies.of_tally(one.tally, one.residents, one.series, config, ids)
        if one.overview:
            yield from coverage.of_strata(one.overview, ids, one.tally.section.file)
        if one.residents:
            yield from settings.of_sheets(one.residents, one.series)
            code = placeholders.stray_code(one.residents.cells["population"].to_numpy(), gap=3)
            if code and code > 100:
                what = f"`population` is {code:,.0f} in some rows, far from all others."
                yield Doubt("placeholders", what, "Give the real figures.", one.residents.section.file)
    if config.covariates and study.covariates is not None:
        for name, column in pd.concat(study.covariates.tables.values()).items():
            if (code := placeholders.stray_code(column.to_numpy(), gap=1)) is not None:
                what = (
                    f"`{name}` is {code:.12g} in {listed(column.index[column == code].unique())}, far from "
                    "all other areas."
                )
                remedy = (
                    'If that means "not known", give a real value, or leave the covariate out with `use`.'
                )
                yield Doubt("placeholders", what, remedy, config.covariates.file)
    for cases in lists:
        yield from placeholders.of_cases(cases)
        yield from meanings.of_behaviour(cases)
        yield from twice.of_rows(cases, ids)
        if config.life_table and cases.section is config.patients:
            yield from _of_survival(cases, study, config)


def _of_survival(cases: CaseList, study: Study, config: Config) -> Iterator[Doubt]:
    followed = [one.data for one in study.series if isinstance(one.data, FollowUp)]
    deaths, expected = (
        sum(getattr(data, name).sum() for data in followed) for name in ("deaths", "expected_deaths")
    )
    yield from [*meanings.of_status(cases)] or meanings.of_mortality(deaths, expected, cases)

    grouped = np.any([group.members for group in cases.groups], axis=0)[cases.code]
    in_periods, undated = _in_periods(cases, config), grouped & np.isnat(cases.diagnosis_date)
    # Undated cases count as far as the dated ones fall in the periods.
    ledger = Ledger(np.where(undated, in_periods.sum() / max((grouped & ~undated).sum(), 1), 1))
    for reason, mask in follow(cases, config.survival, Findings()).unusable.items():
        ledger.leave_out(mask, reason, lost=reason in LOST)
    wanted = in_periods | undated
    parts = {"areas": (cases.area, study.geography.areas.index)}
    for whose, rows in (("the patients", wanted), ("the deaths", wanted & (cases.died == 1))):
        sets = {whose: np.ones(len(cases.codes), bool)}
        if found := [*left_out.of_ledger(ledger, rows, parts, cases.code, sets, cases.section.file)]:
            yield from found
            break


def _in_periods(cases: CaseList, config: Config) -> Mask:
    """The cases that were diagnosed when they could have time at risk in a period of their cancer."""
    year, found = calendar_year(cases.diagnosis_date), np.zeros(len(cases.code), bool)
    earlier = YEARS if config.survival.approach == "period" else 0
    for group in cases.groups:
        for first, last in group.periods:
            found |= group.members[cases.code] & (first - earlier <= year) & (year <= last)
    return found


def settle(found: Iterable[Doubt], confirmed: Sequence[str], findings: Findings) -> None:
    for doubt in found:
        if doubt.rule in confirmed:
            findings.note(f"Confirmed in the config: {doubt.what}")
        else:
            confirm = f'If all is as it should be, add "{doubt.rule}" to `confirmed` under [plausibility].'
            findings.refuse(doubt.what, f"{doubt.remedy} {confirm}", file=doubt.file)
