"""Band every series of one measure, so that a whole and its parts cannot settle each other.

If All cancers is 1-4 and four cancers are each 1-4, all four are 1. That takes many parts, so a series
with fewer than MANY_PIECES keeps its own bands. For the others:

- Where few cases are expected, the whole is fitted from its parts' bands, and so adds nothing to them.
- Elsewhere, if that many have cases, its own bands are twice as wide, which leaves room between editions.
- An edge between two bands is removed where the parts' bands end on it.

None of these choices depends on where a count lies within its band. Which series lie inside which is read
from the counts, so nothing needs declaring.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from model.core.period import ALL_YEARS
from model.core.series import Counts, Floats, SeriesName
from model.privacy.bands import banded, safe_from_total

MANY_PIECES = 3
FEW_EXPECTED = 4  # bands' worth; from here a band of twice the width loses less than the parts' bands do
LEAST_SHARE = 0.2  # of a whole's cases. Smaller parts can fit inside it by chance, and could not fill it


@dataclass(frozen=True)
class _Released:
    """Arrays are by area."""

    name: SeriesName
    bands: Counts
    count: Floats  # the confidential one, or its lower end
    exact: bool  # the source hides no count
    least: Floats  # what its own bands and its parts' allow
    most: Floats
    pieces: int  # the most that it is divided into
    with_cases: Floats  # how many of those pieces are known to have cases
    zeros_hidden: bool


@dataclass(frozen=True)
class _Division:
    """Series that lie inside a whole and share no case."""

    parts: list[_Released]
    rest: Floats  # by area

    @property
    def pieces(self) -> int:
        return sum(part.pieces for part in self.parts) + bool(self.rest.any())

    @property
    def least(self) -> Floats:
        return np.sum([part.least for part in self.parts], axis=0)

    @property
    def most(self) -> Floats:
        return np.sum([part.most for part in self.parts], axis=0) + (np.inf if self.rest.any() else 0)


def release(tables: dict[SeriesName, Counts], areas: int, below: int) -> dict[SeriesName, Counts]:
    """The rows that each series may be fitted from. An area's expected count is shared among its rows."""
    done: list[_Released] = []  # largest first
    for name in sorted(tables, key=lambda name: (tables[name].lower.sum(), name.sex == "persons", name)):
        done.insert(0, _release(name, tables[name], done, areas, below))
    return {one.name: one.bands for one in done}


def _release(name: SeriesName, counts: Counts, smaller: list[_Released], areas: int, below: int) -> _Released:
    lower, upper, expected = counts.by_area(areas)
    exact = bool((lower == upper).all())
    divisions = list(_divisions(name, smaller, lower, np.where(expected > 0, upper, np.inf)))
    large = [one for one in divisions if one.rest.sum() <= (1 - LEAST_SHARE) * lower.sum()]
    finest = max(large, key=lambda one: one.pieces, default=None)
    pieces = finest.pieces if finest else 1
    with_cases = (
        sum((part.with_cases for part in finest.parts), np.zeros(areas)) if finest else np.zeros(areas)
    )

    wide = (counts.lower == counts.upper) & (with_cases >= MANY_PIECES)[counts.area]
    width = np.where(wide, 2 * below, below)
    bands = _off_the_edges(banded(counts, width), divisions, width, areas)
    zeros = (bands.upper == 0).sum()
    bands = safe_from_total(bands, counts, below)
    zeros_hidden = bool((bands.upper == 0).sum() < zeros)
    if finest and exact and all(part.exact for part in finest.parts):
        zeros_hidden |= any(part.zeros_hidden for part in finest.parts)
        if pieces >= MANY_PIECES or any(part.zeros_hidden for part in finest.parts):
            few = (expected > 0) & (expected < FEW_EXPECTED * below)
            from_parts = _from_parts(finest, expected, finest.rest.sum() / max(lower.sum(), 1), below)
            bands = Counts.joined([bands.take(~few[bands.area]), from_parts.take(few[from_parts.area])])

    least, most, _ = bands.by_area(areas)
    least = np.max([least, *(one.least for one in divisions)], axis=0)
    most = np.min([most, *(one.most for one in divisions)], axis=0)
    return _Released(
        name, bands, lower, exact, least, most, pieces, np.maximum(with_cases, least > 0), zeros_hidden
    )


def _divisions(
    whole: SeriesName, smaller: list[_Released], lower: Floats, upper: Floats
) -> Iterator[_Division]:
    """By sex, by period and by cancer, each from the largest series that fit inside it in every area."""

    def axis(name: SeriesName) -> str:
        return "cancer" if name.cancer != whole.cancer else "sex" if name.period == whole.period else "period"

    for wanted in ("sex", "period", "cancer"):
        parts: list[_Released] = []
        taken = np.zeros(len(lower))
        for one in smaller:
            if (
                axis(one.name) == wanted
                and _within(one.name, whole)
                and not any(_overlap(one.name, part.name) for part in parts)
                and (taken + one.count <= upper + 1e-6).all()
            ):
                parts.append(one)
                taken += one.count
        if parts:
            yield _Division(parts, np.maximum(lower - taken, 0).round(6))


def _within(part: SeriesName, whole: SeriesName) -> bool:
    """As far as sexes and years can tell."""
    inside = whole.span.holds(part.span) or ALL_YEARS in (whole.span, part.span)
    return whole.sex in (part.sex, "persons") and inside


def _overlap(one: SeriesName, other: SeriesName) -> bool:
    return (
        one.cancer == other.cancer
        and {one.sex, other.sex} != {"male", "female"}
        and one.span.overlaps(other.span)
    )


def _off_the_edges(bands: Counts, divisions: list[_Division], width: np.ndarray, areas: int) -> Counts:
    """Join the two bands that meet where the parts leave only one count on a side, whichever holds it."""
    lower, upper = bands.lower, bands.upper
    alone = (np.bincount(bands.area, minlength=areas) == 1)[bands.area] & (upper > 0)
    edges = np.reshape([(one.least + 1, one.most) for one in divisions], (-1, areas))[:, bands.area]
    for _ in edges:  # a joined band may end on another edge
        down = alone & (lower >= width) & (edges == lower).any(axis=0)
        up = alone & (edges == upper + 1).any(axis=0)
        lower, upper = np.where(down, np.maximum(lower - width, 1), lower), upper + up * width
    return replace(bands, lower=lower, upper=upper)


def _from_parts(division: _Division, expected: Floats, rest_share: float, below: int) -> Counts:
    tables = [part.bands for part in division.parts]
    area = np.flatnonzero(expected)
    if rest_share:
        tables.append(
            banded(Counts(area, division.rest[area], division.rest[area], rest_share * expected[area]), below)
        )
    rows = Counts.joined(tables)
    scale = expected[rows.area] / np.bincount(rows.area, rows.expected)[rows.area]
    bare = np.setdiff1d(area, rows.area)  # no part has data there, so the count is 0
    nothing = Counts(bare, np.zeros(len(bare)), np.zeros(len(bare)), expected[bare])
    return Counts.joined([replace(rows, expected=rows.expected * scale), nothing])
