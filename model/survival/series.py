"""The excess-deaths series of a config: from a case list and a life table, or from a ready-made table."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from model.config.file import Config
from model.config.survival import Survival
from model.core.errors import AtlasError, Findings
from model.core.period import Period
from model.core.series import Basis, Positions, Series, SeriesName
from model.core.text import listed
from model.geography.map import Geography
from model.sources.ages import band_name
from model.sources.cancers import Group
from model.sources.cases import CaseList
from model.sources.ledger import Account, Ledger
from model.sources.sexes import FEMALE, MALE, SEXES
from model.survival.life_table import Background, read_life_table
from model.survival.patients import Patients, cancer_types, follow, later_tumours
from model.survival.person_time import YEARS, Lives, at_risk_in, split
from model.survival.summaries import FOLLOW_UP_YEAR, as_series
from model.survival.table import table_series

OPEN_FROM = 85  # a life table must reach this age before its last rate can stand for older ones


def survival_series(
    config: Config, geography: Geography, cases: CaseList | None, findings: Findings
) -> tuple[list[Series], list[Account]]:
    """Nothing where the config asks for no survival, or where its files have problems."""
    with findings.collecting():
        if config.follow_up and config.life_table:
            remedy = "Keep [life_table] for a case list, or [follow_up] for sums that are already made."
            raise AtlasError.of("Excess deaths have two sources.", remedy, place="follow_up")
        if config.follow_up:
            return table_series(config, geography, findings)
        if config.life_table and not config.cases:
            raise AtlasError.of("A life table needs a case list.", "Add [cases].", place="life_table")
        if config.life_table:
            return _from_cases(config, geography, cases, findings)
    return [], []


def _from_cases(
    config: Config, geography: Geography, cases: CaseList | None, findings: Findings
) -> tuple[list[Series], list[Account]]:
    assert config.life_table
    patients = None
    with findings.collecting():
        patients = follow(cases, config.survival, findings) if cases else None
    background = read_life_table(config.life_table, geography, findings)
    if cases is None or patients is None:
        return [], []

    study = _Study(cases, patients, background, config.survival)
    selections = [
        (group, period, *study.select(group, period)) for group in cases.groups for period in group.periods
    ]
    used = np.zeros(len(cases.area), bool)
    for _, period, rows, _ in selections:
        used[rows] = True
        _note_short_history(study, period, findings)
    _check_cover(study, np.flatnonzero(used), geography, config, findings)
    if findings.problems:
        return [], []

    findings.methods.append(f"Time at risk was counted by the {config.survival.approach} approach.")
    series = []
    for group, period, rows, _ in selections:
        table = study.tabulate(rows, period)
        years = min(period.last + 1, patients.closes) - period.first
        for sex in group.sexes:
            name = SeriesName("ehr", group.name, sex, str(period))
            part = table if sex == "persons" else table[table["sex"] == sex]
            one = as_series(name, part, years if years > 0 else None, config.survival)
            if not study.is_complete(period):
                one = replace(one, complete=False, national=replace(one.national, total=None, per_year=None))
            ages = band_name((config.survival.age_breaks[0], config.survival.age_breaks[-1]))
            end = cases.section.follow_up_end
            basis = Basis(group.icd10, ages, end.isoformat() if end else None, fixed_rates=False)
            series.append(replace(one, basis=basis))
    return series, [account for *_, account in selections]


@dataclass(frozen=True)
class _Study:
    cases: CaseList
    patients: Patients
    background: Background
    settings: Survival

    def window(self, period: Period) -> tuple[float, float]:
        return (period.first, period.last + 1) if self.settings.approach == "period" else (-np.inf, np.inf)

    def is_complete(self, period: Period) -> bool:
        """Whether the case list has all of the follow-up that the period's excess deaths come from."""
        if self.settings.approach == "period":
            return self.cases.years.first <= period.first - YEARS
        return self.patients.closes >= period.last + 1 + YEARS - 0.01

    def select(self, group: Group, period: Period) -> tuple[Positions, Account]:
        """The rows of the case list that are followed for this cancer and period."""
        rows = np.flatnonzero(group.members[self.cases.code])
        lives = self.patients.lives.take(rows)
        ledger = Ledger(np.ones(len(rows)))
        ledger.leave_out(
            later_tumours(self.cases, self.patients.lives, rows),
            "not the patient's first tumour in this group",
        )
        for reason, mask in self.patients.unusable.items():
            ledger.leave_out(mask[rows], reason)
        for sex in (MALE, FEMALE):
            if not {SEXES[sex], "persons"}.intersection(group.sexes):
                ledger.leave_out(self.cases.sex[rows] == sex, f"{SEXES[sex]}s are not mapped")
        if self.settings.approach == "period":
            ledger.leave_out(~at_risk_in(lives, self.window(period)), "no time at risk in the period")
        else:
            outside = (lives.diagnosis < period.first) | (lives.diagnosis >= period.last + 1)
            ledger.leave_out(outside, "diagnosed outside the period")
        return rows[ledger.kept], ledger.account(f"Survival: {group.name}, {period}")

    def lives(self, rows: Positions) -> Lives:
        table = 2 * self.background.area_table[self.cases.area[rows]] + self.cases.sex[rows]
        return self.patients.lives.take(rows)._replace(table=table)

    def tabulate(self, rows: Positions, period: Period) -> pd.DataFrame:
        """The sums for each area, age group, sex, cancer type and follow-up year that has time at risk."""
        cases, breaks, lives = self.cases, self.settings.age_breaks, self.lives(rows)
        types = cancer_types(cases.codes, cases.code[rows], lives.died)
        levels = {
            "age_group": [band_name(band) for band in pairwise(breaks)],
            "sex": SEXES,
            "cancer_type": types.categories,
        }
        age_group = np.searchsorted(breaks, cases.age[rows], side="right") - 1
        shape = (len(self.background.area_table), *map(len, levels.values()))
        cell, strata = pd.factorize(
            np.ravel_multi_index((cases.area[rows], age_group, cases.sex[rows], types.codes), shape)
        )
        sums = split(lives, self.background.rates, cell, len(strata), self.window(period))

        stratum, year = at_risk = np.nonzero(sums.person_years)
        area, *codes = np.unravel_index(strata[stratum], shape)
        columns = {
            name: pd.Categorical.from_codes(own, levels[name])
            for name, own in zip(levels, codes, strict=True)
        }
        totals = {name: values[at_risk] for name, values in sums._asdict().items()}
        return pd.DataFrame({"area": area, FOLLOW_UP_YEAR: year + 1, **columns, **totals})


def _note_short_history(study: _Study, period: Period, findings: Findings) -> None:
    name, first = str(period), study.cases.years.first
    if not study.is_complete(period):
        lacking = (
            f"The cases start in {first}, so excess deaths in {name} lack those of earlier patients."
            if study.settings.approach == "period"
            else f"Some patients of {name} have not been followed for {YEARS} years."
        )
        findings.note(f"{lacking} Areas are still compared fairly, but no number of excess deaths is given.")
    if study.patients.closes < period.last + 1:
        findings.note(f"Follow-up ends before {name} does, so its excess deaths cover only part of it.")


def _check_cover(
    study: _Study, rows: Positions, geography: Geography, config: Config, findings: Findings
) -> None:
    """Refuse a life table that lacks some of these patients, and say where its edges are carried on."""
    assert config.life_table
    if not len(rows):
        return
    file, background, cases = config.life_table.file, study.background, study.cases
    area = np.unique(cases.area[rows])
    if len(lacking := geography.areas.index[area[background.area_table[area] < 0]]):
        what = f"There are no rates for these areas, or for their groups: {listed(lacking)}."
        findings.refuse(what, "Add them, with ids and groups spelt as in the boundaries.", file=file)
    for sex in set(np.unique(cases.sex[rows]).tolist()).difference(background.sexes):
        findings.refuse(f"There are no rates for {SEXES[sex]}s.", "Add them.", file=file)

    lives = study.patients.lives.take(rows)
    stop = np.minimum(lives.end, lives.diagnosis + YEARS)
    youngest, beyond = background.ages
    outgrown = (stop - lives.birth).max() > beyond + 0.01
    if cases.age[rows].min() < youngest or (outgrown and beyond < OPEN_FROM):
        what = f"The rates cover only ages {band_name(background.ages)}, and some patients are outside these."
        findings.refuse(what, "Add the other ages, or narrow `age_breaks` under [survival].", file=file)
    elif outgrown:
        findings.note(f"{file.name}: the rates at the oldest age given are used from age {beyond:g} on.")

    if background.years is None:
        findings.note(f"{file.name}: there is no `year`, so the same rates are used throughout.")
        return
    first, last = background.years
    windows = np.array([study.window(period) for group in cases.groups for period in group.periods])
    if min(stop.max(), windows.max()) > last + 1:
        findings.note(
            f"{file.name} ends before follow-up does, so its last year, {last}, is carried forward."
        )
    if max(lives.diagnosis.min(), windows.min()) < first:
        findings.note(
            f"{file.name} starts after follow-up does, so its first year, {first}, is carried back."
        )
