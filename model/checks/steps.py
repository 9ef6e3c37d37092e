"""Counts that leap or vanish in one step of a trend, which its smooth curves cannot follow."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple

import numpy as np
from scipy.special import pdtr, pdtrc

from model.bundle.format import Estimates
from model.checks.concerns import FAR, NAMED, SMALL_P, Concern, first_few
from model.core.series import Series
from model.core.trend import steps_of


def of_the_steps(series: Series, estimates: Estimates, labels: Sequence[str]) -> Iterator[Concern]:
    found, limit = [], SMALL_P / len(series.data.area)
    for step, fitted in zip(steps_of(series) if series.steps else (), estimates.steps, strict=True):
        lower, upper, expected = (np.bincount(step.data.area, x, len(labels)) for x in astuple(step.data)[1:])
        mean = np.nan_to_num(expected * fitted.areas["p50"].to_numpy())
        high, low = (lower > FAR * mean) & (lower >= 1), upper < mean / FAR
        p = np.where(
            high, pdtrc(np.maximum(lower - 1, 0), mean), np.where(low, pdtr(upper.clip(max=1e9), mean), 1)
        )
        for area in np.flatnonzero(2 * p < limit).tolist():
            count = lower[area] if high[area] else upper[area]
            found.append(
                (
                    p[area],
                    f"{labels[area]} in {step.name.period}, with {count:,.0f} against {mean[area]:,.1f} "
                    "fitted",
                )
            )
    if found:
        named = first_few([text for _, text in sorted(found)[:NAMED]], len(found))
        yield Concern(
            f"The trend smooths over a sudden rise or fall: {named}.",
            "Check the cases and populations of those years.",
        )
