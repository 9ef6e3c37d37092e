"""A series is one map. These are its name and the aggregated arrays that it is fitted from.

Areas are positions in the study's areas, which are sorted by id.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from model.core.messages import Message
from model.core.period import ALL_YEARS, Period

Floats = NDArray[np.float64]
Positions = NDArray[np.int64]
Mask = NDArray[np.bool_]
Singles = NDArray[np.float32]
Indices = NDArray[np.uint32]
Sex = Literal["male", "female", "persons"]
Event = str  # what is counted, as a plural in lower case
RATIOS = {"diagnoses": "sir", "deaths": "smr"}
CHANGE, STEP = "_change", "_trend"  # after a measure's code: its change over ten years, and one step of that


def measure_of(event: Event) -> str:
    """The code of the measure that compares a count of these with the number expected."""
    return RATIOS.get(event, event.replace(" ", "-"))


@dataclass(frozen=True, order=True)
class SeriesName:
    measure: str  # "ehr", or the `measure_of` an event
    cancer: str
    sex: Sex
    period: str  # "2012-2016", or "" where the data names none

    @property
    def span(self) -> Period:
        return Period.parse(self.period) or ALL_YEARS

    @property
    def base(self) -> str:
        """The measure that a trend is of."""
        return self.measure.partition("_")[0]

    def at(self, period: str) -> "SeriesName":
        """One step of a trend."""
        return SeriesName(self.base + STEP, self.cancer, self.sex, period)

    def __str__(self) -> str:
        base = self.base.upper() if len(self.base) == 3 else self.base.replace("-", " ")
        measure = base + self.measure.removeprefix(self.base).replace("_", " ")
        return ", ".join(filter(None, (f"{self.cancer} {measure}", self.sex, self.period)))

    @property
    def slug(self) -> str:
        """A readable file stem that is safe on every system and distinct for distinct names."""
        parts = (self.measure, self.cancer, self.sex, self.period)
        words = re.findall("[a-z0-9]+", " ".join(part[:40] for part in parts).lower())
        return "-".join([*words, hashlib.sha256(repr(parts).encode()).hexdigest()[:8]])


@dataclass(frozen=True)
class Counts:
    """Independent Poisson counts, each known to lie in [lower, upper]; the two are equal when exact.

    An area may have several rows. One without any has no estimate. `expected` is always positive,
    and `upper` may be infinite.
    """

    area: Positions
    lower: Floats
    upper: Floats
    expected: Floats

    def by_area(self, areas: int) -> Floats:
        """The sums of `lower`, `upper` and `expected`, with shape (3, area)."""
        columns = (self.lower, self.upper, self.expected)
        return np.array([np.bincount(self.area, column, areas) for column in columns], float)

    def take(self, rows: np.ndarray) -> "Counts":
        return Counts(self.area[rows], self.lower[rows], self.upper[rows], self.expected[rows])

    @classmethod
    def joined(cls, tables: Sequence["Counts"]) -> "Counts":
        """All of their rows in a fixed order, with each area's zeros as one."""
        rows = cls(
            *(np.concatenate(columns) for columns in zip(*(vars(t).values() for t in tables), strict=True))
        )
        zero = rows.upper == 0
        area, first, at = np.unique(rows.area[zero], return_index=True, return_inverse=True)
        kept = np.flatnonzero(zero)[first]
        rows.expected[kept] = np.bincount(at, rows.expected[zero], len(area))
        rows = rows.take(np.concatenate([kept, np.flatnonzero(~zero)]))
        return rows.take(np.lexsort((rows.expected, rows.upper, rows.lower, rows.area)))


@dataclass(frozen=True)
class CountsOverTime(Counts):
    step: Positions  # each row's position in `middles`
    middles: Floats  # of the steps, in calendar years

    def take(self, rows: np.ndarray) -> "CountsOverTime":
        return replace(self, **vars(super().take(rows)), step=self.step[rows])

    def tables(self) -> list[Counts]:
        return [Counts.take(self, np.flatnonzero(self.step == at)) for at in range(len(self.middles))]

    @classmethod
    def of(cls, tables: Sequence[Counts], middles: Sequence[float]) -> "CountsOverTime":
        columns = map(np.concatenate, zip(*(vars(table).values() for table in tables), strict=True))
        step = np.repeat(np.arange(len(tables)), [len(table.area) for table in tables])
        return cls(*columns, step, np.array(middles, float))  # type: ignore[call-arg]


@dataclass(frozen=True)
class Proportions:
    """Binomial counts from `lower` to `upper`, out of `trials` to `most_trials`. Equal ends are exact.

    `offset` is the logit of a row's stratum, less that of the whole map.
    """

    area: Positions
    lower: Floats
    upper: Floats
    trials: Floats
    most_trials: Floats
    offset: Floats
    of_others: bool = False  # the counts are of those without the event

    def take(self, rows: np.ndarray) -> "Proportions":
        return replace(self, **{name: x[rows] for name, x in vars(self).items() if name != "of_others"})


@dataclass(frozen=True)
class Term:
    """A categorical term of the excess hazard: each row's position in `levels`."""

    name: str
    levels: tuple[str, ...]
    codes: Positions


@dataclass(frozen=True)
class FollowUp:
    """Patients' time at risk, summed by area and stratum. `person_years` is always positive.

    The first term is the follow-up year, with a baseline for each level. The others (age group, sex,
    cancer type) are contrasts with their first level.
    """

    area: Positions
    deaths: Floats
    expected_deaths: Floats
    person_years: Floats
    terms: tuple[Term, ...]
    most_deaths: Floats | None = None  # where given, a row's deaths lie between `deaths` and this

    @property
    def lower(self) -> Floats:
        return self.deaths

    @property
    def upper(self) -> Floats:
        return self.deaths if self.most_deaths is None else self.most_deaths

    def take(self, rows: np.ndarray) -> "FollowUp":
        terms = tuple(Term(term.name, term.levels, term.codes[rows]) for term in self.terms)
        most = None if self.most_deaths is None else self.most_deaths[rows]
        return FollowUp(
            self.area[rows],
            self.deaths[rows],
            self.expected_deaths[rows],
            self.person_years[rows],
            terms,
            most,
        )


@dataclass(frozen=True)
class National:
    """Figures for the whole map. Each is None where the data cannot give it."""

    total: float | None = None  # cases, or excess deaths, in the whole period
    per_year: float | None = None
    rate: float | None = None  # age-standardised, per 100,000 person-years
    standard: str | None = None  # the name of the rate's standard population
    ages: str | None = None  # that the rate is for, such as "15+", unless it is for all
    relative_survival: float | None = None  # at five years, from 0 to 1
    change: float | None = None  # what the rate is multiplied by in ten years
    proportion: float | None = None


@dataclass(frozen=True)
class Step:
    """A year, or a run of years, in a trend."""

    period: str
    years: float | None = None
    national: National = National()


@dataclass(frozen=True)
class Basis:
    """What a series counts and is compared with, for its readers. Each is empty where it is not known."""

    icd10: tuple[str, ...] = ()
    ages: str | None = None  # such as "15+"
    follow_up_end: str | None = None  # an ISO date
    fixed_rates: bool | None = None  # a ratio of 1 is a set of reference rates, not this map's own average
    imported: bool = False
    higher_is_better: bool = False


@dataclass(frozen=True)
class Series:
    name: SeriesName
    data: Counts | FollowUp | Proportions
    years: float | None = None  # the length of the period
    event: Event = "diagnoses"
    age_standardised: bool = True
    national: National = National()
    no_map: Message = field(default_factory=Message)  # why this series is not fitted
    notes: tuple[tuple[str, Message], ...] = ()  # an area's id, and what the registry says of it
    complete: bool = True  # false where some of the period's events are known to be missing everywhere
    basis: Basis = Basis()
    steps: tuple[Step, ...] = ()  # of a trend, whose data is then CountsOverTime


def round_significant(values: np.ndarray, digits: int) -> np.ndarray:
    magnitude = np.floor(np.log10(np.abs(values), where=np.abs(values) > 0, out=np.zeros(np.shape(values))))
    places = np.clip(digits - 1 - magnitude, -22, 22)  # powers of ten are exact up to 1e22
    up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
    return np.round(values * up / down) / up * down
