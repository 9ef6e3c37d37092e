"""Codes for "not known" that were read as values."""

import re
from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd

from model.core.errors import Doubt
from model.core.series import Floats
from model.core.text import toml_value
from model.sources.cases import CaseList
from model.tables.dates import calendar_year

FEWEST = 5  # rows that make a spike
SPIKE = 5  # times the rows of the values beside it
OLDEST_REAL = 97  # a spike up to here may be an open age group, such as 85 for 85+
CODE_LIKE = re.compile(r"(-\d|[7-9])(?<=(\d))\2+[\d.]?\d*|-[19]|0")  # 99, 998, -666666666, 99.9


def of_cases(cases: CaseList) -> Iterator[Doubt]:
    by_age = np.bincount(cases.age[cases.age >= 0].astype(int), minlength=136)
    beside = {0: by_age[1:6]} | {age: by_age[age - 5 : age] for age in range(OLDEST_REAL + 1, 131)}
    spikes = [
        age
        for age, near in beside.items()
        if by_age[age] >= max(SPIKE * near.mean() + FEWEST, 0.002 * by_age.sum())
    ]
    if spikes:
        column, value = "age", str(spikes[0])
        if cases.birth_date is not None:
            column, value = "birth_date", _commonest(cases.birth_date[np.isin(np.floor(cases.age), spikes)])
        what = f"{by_age[spikes[0]]:,} cases are aged {spikes[0]}, far more than at the ages beside it."
        yield _doubt(what, column, value, cases)

    days, years = cases.diagnosis_date, calendar_year(cases.diagnosis_date)
    stray = ~np.isnat(days) & ((years < cases.years.first) | (years > cases.years.last))
    for day, heap in pd.Series(days[stray]).value_counts().head(1).items():
        if heap >= max(2 * FEWEST, 0.002 * len(days), (np.abs(years - day.year) <= 3).sum() / 2):
            what = f"{heap:,} cases were diagnosed on {day.date()}, and few others in the years around it."
            yield _doubt(what, "diagnosis_date", str(day.date()), cases)

    today = np.datetime64(date.today())
    for column, dated in (("diagnosis_date", days), ("end_date", cases.end_date)):
        if (
            dated is not None
            and (future := dated > today).sum() >= FEWEST
            and not cases.section.follow_up_end
        ):
            yield _doubt(
                f"`{column}` is in the future for {future.sum():,} cases.",
                column,
                _commonest(dated[future]),
                cases,
            )


def _commonest(days: np.ndarray) -> str:
    """Only a date that many share is shown, so it is no patient's own."""
    counts = pd.Series(days).value_counts()
    return str(counts.index[0].date()) if len(counts) and counts.iloc[0] >= FEWEST else "the placeholder"


def _doubt(what: str, column: str, value: object, cases: CaseList) -> Doubt:
    setting = toml_value({column: [value]})
    remedy = f'If that stands for "not known", set `missing = {setting}` under [cases], spelt as in the file.'
    return Doubt("placeholders", what, remedy, cases.section.file)


def stray_code(values: Floats, *, gap: float) -> float | None:
    """An end of the values that looks like a code, and is `gap` times the others' range away from them."""
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) < 8:
        return None
    for end, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
        codes = np.array([bool(CODE_LIKE.fullmatch(f"{value:.12g}")) for value in (end, *rest[[0, -1]])])
        rest = rest[int(codes[1]) : len(rest) - int(codes[2])]  # 999 may stand beside 998
        lone_negative = end < 0 < rest.min() and rest.min() > np.ptp(rest) / 10
        if codes[0] and (lone_negative or np.abs(rest - end).min() > gap * np.ptp(rest)):
            return float(end)
    return None
