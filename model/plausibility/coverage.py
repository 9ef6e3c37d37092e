"""Places and years in which cases are absent, and would be mapped as none."""

from collections.abc import Iterator
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import bdtr, pdtrc

from model.core.errors import Doubt
from model.core.period import Period
from model.core.series import Counts, Floats, Mask, Series
from model.core.text import listed, toml_value
from model.expected.overview import Overview
from model.sources.ages import band_name
from model.sources.sexes import SEXES

CHANCE = 1e-6
GAP = 0.35  # of an area's rate in its other years: real change does not go this far
JUMP = 0.6  # of the rate in the year beside it, for the whole map
STRATUM_GAP = 0.1  # the same for a sex or for ages, in which areas really do differ
SILENT_EXPECTED = 20  # chance leaves an area that expects this many without a case twice in a billion
SILENT_ALONE = 50  # even at a quarter of the average, it does so four times in a million
MOST_SILENT = 0.05  # the share of the expected cases in such areas beyond which the average is spoilt
FEWEST, MOST_HOMELESS = 10, 0.05  # of an area's cases; populations are often rounded to 0 at the oldest ages


def _gap(cases: Floats, at_risk: Floats, gap: float) -> tuple[slice, Mask] | None:
    """The run of rows, and the areas, whose cases fall furthest short of `gap` times their other rows'."""
    expected = at_risk * (cases.sum(axis=1) / (at_risk.sum(axis=1) + 1e-300))[:, None]
    (seen, due), areas = (
        (np.cumulative_sum(x, axis=0, include_initial=True) for x in (cases, expected)),
        cases.shape[1],
    )
    total, worst, least = seen[-1].round().astype(int), None, 0.0
    for first, end in combinations(range(len(seen)), 2):
        count, inside = (seen[end] - seen[first]).round(), due[end] - due[first]
        share = gap * inside / (gap * inside + np.maximum(due[-1] - inside, 0) + 1e-300)
        short = (count < share * total - 1) & (share < 1)
        p = np.ones(areas)
        p[short] = bdtr(count[short], total[short], share[short])
        # One large area, or many small ones that are each no great surprise.
        for level in (CHANCE, 1e-3, 0.03):
            found = p < level
            chance = pdtrc(found.sum() - 1, level * areas) if found.any() else 1
            if chance < 100 * CHANCE and (score := np.log(p[found] + 1e-300).sum()) < least:
                worst, least = (slice(first, end), found | (short & (count == 0) & (p < 0.1))), score
    return worst


def of_area_years(
    cases: Floats, at_risk: Floats, spans: list[Period], ids: pd.Index, file: Path
) -> Iterator[Doubt]:
    """Areas without their cases in some run of years. Arrays are (span, area)."""
    if worst := _gap(cases, at_risk, GAP):
        window, found = worst
        rest = [
            str(Period(run[0].first, run[-1].last))
            for run in (spans[: window.start], spans[window.stop :])
            if run
        ]
        example = toml_value(ids[found][:12].tolist()).replace("]", ", ...]" if found.sum() > 12 else "]")
        yield Doubt(
            "coverage",
            f"{found.sum():,} areas have few or no cases in "
            f"{Period(spans[window][0].first, spans[window][-1].last)}, unlike in their other years: "
            f"{listed(ids[found], 12)}.",
            "If those cases are under other codes, add a [correspondence]. Only if the registry did not "
            "cover them then, add a [[coverage]] block that names them and any others like them, as in "
            f"`areas = {example}`, and `years = {toml_value(rest if rest[1:] else rest[0])}`.",
            file,
        )


def of_strata(overview: Overview, ids: pd.Index, file: Path) -> Iterator[Doubt]:
    """Cases without people, and people without cases."""
    homeless, cases, edges = overview.homeless, overview.cases, overview.edges
    if (found := homeless >= np.maximum(FEWEST, MOST_HOMELESS * cases.sum(axis=(0, 1)))).any():
        yield Doubt(
            "coverage",
            f"{homeless[found].sum():,.0f} cases are in a year, sex or age group for which their area has no "
            f"residents: {listed(ids[found], 12)}.",
            "Give those populations.",
            file,
        )
    for axis in (1, 0):
        if worst := _gap(cases.sum(axis=axis), overview.person_years.sum(axis=axis), STRATUM_GAP):
            window, found = worst
            who = (
                f"{SEXES[window.start]}s"
                if axis
                else f"ages {band_name((edges[window.start], edges[window.stop]))}"
            )
            what = (
                f"{found.sum():,} areas have few or no cases in {who}, unlike in others: "
                f"{listed(ids[found], 12)}."
            )
            remedy = "Add those cases, or map only what is whole, with `sexes` or `age_groups`."
            yield Doubt("coverage", what, remedy, file)


def of_years(cases: Floats, at_risk: Floats, spans: list[Period], cancer: str, file: Path) -> Iterator[Doubt]:
    """A cancer's rate that leaps between years, as when its coding changed. Arrays are by span."""
    steps = list(pairwise(range(len(spans))))
    for low, high in (*steps, *(step[::-1] for step in steps)):
        share = JUMP * at_risk[low] / (JUMP * at_risk[low] + at_risk[high] + 1e-300)
        if bdtr(round(cases[low]), round(cases[low] + cases[high]), share) < 100 * CHANCE:
            what = (
                f"{cancer} has {cases[low]:,.0f} cases in {spans[low]} and {cases[high]:,.0f} in "
                f"{spans[high]}."
            )
            remedy = (
                "Check that both years are whole, once, and coded alike; or choose other `periods` under "
                "[[cancer]]."
            )
            yield Doubt("coverage", what, remedy, file)
            return


def of_silent_areas(series: Series, counts: Counts, ids: pd.Index, file: Path) -> Iterator[Doubt]:
    """A map that reaches beyond the registry would show the outside as low, and so the inside as high."""
    lower, upper, expected = counts.by_area(len(ids))
    cases, silent = lower.sum(), (upper == 0) & (expected > 0)
    if not cases:
        return
    expected *= cases / expected.sum()
    # Were the true ratios as varied as an exponential, an area would have no case with chance 1 / (1 + E).
    unexplained = expected[silent].sum() - (expected / (1 + expected)).sum()
    if unexplained <= max(SILENT_EXPECTED, MOST_SILENT * cases):
        silent &= expected >= SILENT_ALONE
    if silent.any():
        yield Doubt(
            "coverage",
            f"{silent.sum():,} of the areas have no case of [{series.name}], though "
            f"{expected[silent].sum():,.0f} of its {cases:,.0f} are expected there: "
            f"{listed(ids[silent], 10)}.",
            "If the registry does not cover them, take them out with `keep` under [areas]; or give them "
            "`years = []` in a [[coverage]] block, so that they show no estimate.",
            file,
        )
