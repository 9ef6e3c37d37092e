"""Places and years in which cases are absent, and would be mapped as none."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import bdtr, pdtrc

from model.core.errors import Doubt
from model.core.period import Period
from model.core.series import Counts, Floats, Series
from model.core.text import listed, toml_value

CHANCE = 1e-6
GAP = 0.35  # of an area's rate in its other years: real change does not go this far
JUMP = 0.6  # of the rate in the year beside it, for the whole map
SILENT_EXPECTED = 20  # chance leaves an area that expects this many without a case twice in a billion
MOST_SILENT = 0.05  # the share of the expected cases in such areas beyond which the average is spoilt


def of_area_years(
    cases: Floats, at_risk: Floats, spans: list[Period], ids: pd.Index, file: Path
) -> Iterator[Doubt]:
    """Areas without their cases in a first or last run of years, or in one year. Arrays are (span, area)."""
    expected = at_risk * (cases.sum(axis=1) / (at_risk.sum(axis=1) + 1e-300))[:, None]
    steps, total = np.arange(len(spans)), cases.sum(axis=0).round().astype(int)
    windows = np.vstack(
        [steps < steps[1:, None], steps >= steps[1:, None], np.eye(len(steps), dtype=bool)[1:-1]]
    )
    worst: tuple[float, np.ndarray, np.ndarray] | None = None
    for window in windows:
        inside, outside = GAP * expected[window].sum(axis=0), expected[~window].sum(axis=0)
        p = bdtr(cases[window].sum(axis=0).round(), total, inside / (inside + outside + 1e-300))
        # One large area, or many small ones that are each no great surprise.
        for level in (CHANCE, 1e-3, 0.03):
            found = p < level
            chance = pdtrc(found.sum() - 1, level * len(ids)) if found.any() else 1
            if chance < 100 * CHANCE and (worst is None or np.log(p[found] + 1e-300).sum() < worst[0]):
                worst = np.log(p[found] + 1e-300).sum(), window, found
    if worst:
        _, window, found = worst
        gap, rest = ([spans[at] for at in np.flatnonzero(x)] for x in (window, ~window))
        example = toml_value(ids[found][:12].tolist()).replace("]", ", ...]" if found.sum() > 12 else "]")
        years = f', and `years = "{Period(rest[0].first, rest[-1].last)}"`' * bool(window[0] or window[-1])
        yield Doubt(
            "coverage",
            f"{found.sum():,} areas have few or no cases in {Period(gap[0].first, gap[-1].last)}, unlike in "
            f"their other years: {listed(ids[found], 12)}.",
            "If their codes changed, add a [correspondence]. If the registry did not cover them then, add a "
            f"[[coverage]] block that names them and any others like them, as in `areas = {example}`{years}.",
            file,
        )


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
    if unexplained > max(SILENT_EXPECTED, MOST_SILENT * cases):
        yield Doubt(
            "coverage",
            f"{silent.sum():,} of the areas have no case of [{series.name}], though "
            f"{expected[silent].sum() / cases:.0%} of its cases are expected there: "
            f"{listed(ids[silent], 10)}.",
            "If the registry does not cover them, take them out with `keep` under [areas]; or give them "
            "`years = []` in a [[coverage]] block, so that they show no estimate.",
            file,
        )
