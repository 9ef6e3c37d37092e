"""Split patients' time at risk by follow-up year, attained age and calendar year.

Times are decimal years, so birthdays, anniversaries of diagnosis and new years each come exactly one unit
apart. A follow-up year then holds at most one birthday and one new year, and falls into three pieces.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.core.series import Floats, Positions

YEARS = 5
HALF_A_DAY = 0.5 / 366
GRAIN = 2.0**-30  # sums of multiples of this are exact, so the order of the rows cannot change them
CHUNK = 65_536  # patients at a time, which keeps the working arrays in the processor's cache


@dataclass(frozen=True)
class DeathRates:
    """Deaths per person-year as (table, calendar year, age from 0). Beyond them, the nearest cell holds."""

    rates: Floats
    first_year: int

    def at(self, table: Positions, year: Floats, age: Floats) -> Floats:
        _, years, ages = self.rates.shape
        row = table * years + np.clip(year.astype(np.int64) - self.first_year, 0, years - 1)
        return self.rates.ravel()[row * ages + np.clip(age.astype(np.int64), 0, ages - 1)]


class Lives(NamedTuple):
    """One entry for each patient."""

    birth: Floats
    diagnosis: Floats
    end: Floats
    died: NDArray[np.bool_]
    table: Positions  # in DeathRates

    def take(self, rows: np.ndarray | slice) -> "Lives":
        return Lives(*(column[rows] for column in self))  # type: ignore[arg-type]


class Sums(NamedTuple):
    """Each is (cell, follow-up year)."""

    deaths: Floats
    expected_deaths: Floats
    person_years: Floats


def decimal_years(dates: np.ndarray) -> Floats:
    """The start of each day, so that 2010-01-01 is 2010.0. NaT becomes NaN."""
    days = np.asarray(dates).astype("datetime64[D]")
    known = ~np.isnat(days)
    result = np.full(len(days), np.nan)
    if known.any():
        calendar = np.arange(days[known].min(), days[known].max() + (day := np.timedelta64(1, "D")), day)
        year = calendar.astype("datetime64[Y]")
        length = (year + np.timedelta64(1, "Y")).astype("datetime64[D]") - year
        by_day = 1970 + year.astype(int) + (calendar - year) / length
        result[known] = by_day[(days[known] - calendar[0]).astype(int)]
    return result


def split(
    lives: Lives,
    rates: DeathRates,
    cell: Positions,
    cells: int,
    window: tuple[float, float] = (-np.inf, np.inf),
) -> Sums:
    """Sum each patient's first five years, as far as they lie in the calendar `window`, into their cell."""
    sums = np.zeros((3, cells * YEARS))
    for begin in range(0, len(cell), CHUNK):
        rows = slice(begin, begin + CHUNK)
        for year in range(YEARS):
            at_risk, values = _one_year(lives.take(rows), rates, year, window)
            where = cell[rows][at_risk] * YEARS + year
            for total, value in zip(sums, values, strict=True):
                np.add.at(total, where, np.round(value / GRAIN) * GRAIN)
    return Sums(*sums.reshape(3, cells, YEARS))


def at_risk_in(lives: Lives, window: tuple[float, float]) -> NDArray[np.bool_]:
    """Who has any of their first five years in the window."""
    return np.maximum(lives.diagnosis, window[0]) < np.minimum(
        _last_moment(lives), np.minimum(lives.diagnosis + YEARS, window[1])
    )


def _last_moment(lives: Lives) -> Floats:
    """A death falls at midday, and so inside the year that its date is in."""
    return lives.end + HALF_A_DAY * lives.died


def _one_year(
    lives: Lives, rates: DeathRates, year: int, window: tuple[float, float]
) -> tuple[Positions, tuple[np.ndarray, ...]]:
    opens = np.maximum(lives.diagnosis + year, window[0])
    closes = np.minimum(lives.diagnosis + year + 1, window[1])
    last = _last_moment(lives)
    at_risk = np.flatnonzero(np.minimum(last, closes) - opens > GRAIN)
    birth, _, end, died, table = lives.take(at_risk)
    start, closes = opens[at_risk], closes[at_risk]
    died = died & (last[at_risk] <= closes + GRAIN)
    stop = np.minimum(np.maximum(end, start + HALF_A_DAY * died), closes)

    new_year = np.minimum(np.floor(start) + 1, stop)
    birthday = np.minimum(birth + np.floor(start - birth) + 1, stop)
    cuts = (start, np.minimum(new_year, birthday), np.maximum(new_year, birthday), stop)
    expected = np.zeros(len(start))
    for early, late in pairwise(cuts):
        middle = (early + late) / 2
        expected += (late - early) * rates.at(table, middle, middle - birth)
    return at_risk, (died, expected, stop - start)
