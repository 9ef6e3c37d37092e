"""Cells indexed by block: one cancer code, sex and run of years. A series is a selection of blocks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from model.core.errors import Findings
from model.core.period import ALL_YEARS, Period
from model.core.series import Counts, Floats, Mask, Positions, SeriesName, Sex
from model.core.text import listed
from model.sources.cancers import Group
from model.sources.sexes import FEMALE, MALE, PERSONS, SEXES, default_sexes

# For a selection of blocks: each area's expected count in its exact cells, and each selected hidden cell's.
Expectation = Callable[[Mask], tuple[Floats, Floats]]

_SEX_INCLUDES = np.array([[1, 0, 0], [0, 1, 0], [1, 1, 1]], bool)


@dataclass(frozen=True)
class Plan:
    """One series to make. `blocks` marks those that it adds up, which share no case."""

    name: SeriesName
    blocks: Mask  # (code, sex, span)
    years: float | None


@dataclass(frozen=True)
class Blocks:
    """`cells` has `block` (a flat position in `shape`), `area`, `stratum`, `lower` and `upper`."""

    cells: pd.DataFrame
    codes: tuple[str, ...]
    spans: list[Period]
    includes: Mask
    areas: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.codes), len(SEXES), len(self.spans)

    @cached_property
    def present(self) -> Mask:
        return np.bincount(self.cells["block"], minlength=int(np.prod(self.shape))).reshape(self.shape) > 0

    @cached_property
    def exact(self) -> pd.DataFrame:
        return self.cells.drop(self.hidden.index) if len(self.hidden) else self.cells

    @cached_property
    def hidden(self) -> pd.DataFrame:
        """The cells whose count is a range, or is missing."""
        return self.cells[self.cells["lower"] != self.cells["upper"]]

    @cached_property
    def _observed(self) -> csr_array:
        return self.by_area("lower")

    @cached_property
    def _span_includes(self) -> Mask:
        first, last = np.array(self.spans).T
        return (first[:, None] <= first) & (last <= last[:, None])

    def by_area(self, column: str) -> csr_array:
        """A column of the exact cells, as a (block, area) matrix."""
        at = self.exact["block"].to_numpy(np.int32), self.exact["area"].to_numpy(np.int32)
        return csr_array((self.exact[column].to_numpy(), at), (int(np.prod(self.shape)), self.areas))

    def hidden_in(self, blocks: Mask) -> pd.DataFrame:
        return self.hidden[blocks.ravel()[self.hidden["block"]]]

    def observed(self, blocks: Mask) -> Floats:
        return self._observed[np.flatnonzero(blocks)].sum(axis=0)

    def counts(self, blocks: Mask, expectation: Expectation) -> Counts:
        """A row for each area's exact cells together, and one for each hidden cell."""
        hidden = self.hidden_in(blocks)
        shown, behind = expectation(blocks)
        observed = self.observed(blocks)
        area = np.concatenate([np.arange(self.areas), hidden["area"]])
        lower, upper = (np.concatenate([observed, hidden[end]]) for end in ("lower", "upper"))
        expected = np.concatenate([shown, behind])
        # The rows left to an area that has lost an expected count are its larger ones, and would mislead.
        keep = (expected > 0) & ~np.isnan(lower) & ~np.isin(area, area[np.isnan(expected)])
        order = np.flatnonzero(keep)[np.argsort(area[keep], kind="stable")]
        return Counts(area[order], lower[order], upper[order], expected[order])

    def within(self, blocks: Mask) -> Positions:
        """For each block, the number of these that hold all of its cases. A block holds its own."""
        depth = np.einsum(
            "cxt,xy,tu->cyu", blocks.astype(np.int64), _SEX_INCLUDES, self._span_includes, optimize=True
        )
        for code in np.flatnonzero(blocks.any(axis=(1, 2)) & (self.includes.sum(axis=1) > 1)):
            own = _SEX_INCLUDES.T @ blocks[code].astype(np.int64) @ self._span_includes
            depth[self.includes[code] & (np.arange(len(self.codes)) != code)] += own
        return depth


def plan_series(
    blocks: Blocks,
    groups: tuple[Group, ...],
    measure: str,
    *,
    zeros_absent: bool,
    file: Path,
    findings: Findings,
    heading: str = "[[cancer]]",
) -> Iterator[Plan]:
    """`zeros_absent` says that a block without rows has no cases, rather than no data.

    `heading` is the section of the config in which the groups' sexes and periods are set.
    """
    possible = _possible(blocks) if zeros_absent else blocks.present
    first, last = np.array(blocks.spans).T
    for group in groups:
        seen = np.any(blocks.present[group.members], axis=0)
        if not seen.any() and not (group.sexes and group.periods):
            findings.note(f"{group.name} has no cases, so it has no map.")
            continue
        shipped = group.shipped.sexes if group.shipped and seen[:PERSONS].any() else ()
        sexes = group.sexes or shipped or _sexes_of(np.any(seen, axis=1))
        spans_seen = [blocks.spans[at] for at in np.flatnonzero(seen.any(axis=0))]
        for period in group.periods or _periods_of(spans_seen):
            for sex in sexes:
                during = (period.first <= first) & (last <= period.last)
                chosen = possible & (_SEX_INCLUDES[SEXES.index(sex)][:, None] & during)
                chosen &= group.members[:, None, None]
                chosen &= blocks.within(chosen) == 1
                spans = [blocks.spans[at] for at in np.flatnonzero(chosen.any(axis=(0, 1)))]
                years = {year for span in spans for year in span.years}
                name = SeriesName(measure, group.name, sex, str(period))
                if not (group.sexes or chosen.any()) and seen[PERSONS, during].any():
                    findings.note(f"{name} has no map, since the rows for those years are for persons.")
                    continue
                of_each_sex = chosen[:, :PERSONS] | chosen[:, PERSONS:]
                if seen.any() and not (set(period) <= years and _disjoint(of_each_sex, blocks.spans)):
                    held = listed(SEXES[at] for at in np.flatnonzero(seen.any(axis=1)))
                    when = listed(map(str, spans_seen), 12) or "no named period"
                    remedy = f"It has {held}, for {when}: change `sexes` or `periods` under {heading}."
                    findings.refuse(f"Its rows do not add up to {name}.", remedy, file=file)
                    continue
                if years and len(years) <= period.last - period.first:
                    findings.note(
                        f"{group.name}: the table has only {len(years)} of the years {name.period}."
                    )
                yield Plan(name, chosen, None if period == ALL_YEARS else len(years) or None)


def _possible(blocks: Blocks) -> Mask:
    """The blocks that would have rows if the table showed all of its zeros."""
    sexes = np.any(blocks.present, axis=2)
    sexed = sexes[:, [MALE, FEMALE]].any(axis=1) | (~sexes.any(axis=1) & sexes[:, [MALE, FEMALE]].any())
    sexes[:, [MALE, FEMALE]] = sexed[:, None]
    sexes[:, PERSONS] |= ~sexed
    spans = np.any(blocks.present, axis=1) | _disjoint(np.ones((1, 1, len(blocks.spans)), bool), blocks.spans)
    # Where a code has rows for a span, they say whether it is given by sex, for persons, or both.
    by_sex, persons = blocks.present[:, :PERSONS].any(axis=1), blocks.present[:, PERSONS]
    shown = np.stack([by_sex, by_sex, persons], axis=1)
    sexes[:, PERSONS] &= ~sexed | ~(by_sex & ~persons).any(axis=1)
    return np.where((by_sex | persons)[:, None], shown, sexes[:, :, None] & spans[:, None, :])


def _disjoint(chosen: Mask, spans: list[Period]) -> bool:
    first, last = np.array(spans).T
    overlap = np.triu((first[:, None] <= last) & (first <= last[:, None]), 1)
    return not ((chosen @ overlap) & chosen).any()


def _sexes_of(seen: Mask) -> tuple[Sex, ...]:
    usual = default_sexes(seen[MALE], seen[FEMALE])
    return tuple(dict.fromkeys([*usual, "persons"])) if seen[PERSONS] else usual


def _periods_of(spans: list[Period]) -> tuple[Period, ...]:
    """Single years are pooled. Longer periods each get a map."""
    longer = tuple(span for span in spans if span.first < span.last)
    return longer or (Period(spans[0].first, spans[-1].last),)
