"""A trend is one series made from a series for each step."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from model.core.messages import Message, message
from model.core.period import Period
from model.core.series import CHANGE, Counts, CountsOverTime, Floats, National, Series, SeriesName, Step

DECADE = 10
MOST_MODES = 8  # of a random walk; the sampler's kernels are written for this many


def decade_slope(middles: Floats, weights: Floats) -> Floats:
    """Times values by step, this gives their weighted least-squares slope over ten years."""
    centred = middles - np.average(middles, weights=weights)
    return DECADE * weights * centred / (weights @ centred**2)


def national_change(steps: Sequence[Step]) -> tuple[float, float] | None:
    """The ten-year slope of the whole map's log rate and its standard error, if every step has a rate."""
    if not all(step.national.rate and step.national.total for step in steps):
        return None
    rates, totals = np.array([(step.national.rate, step.national.total) for step in steps]).T
    slope = decade_slope(np.array([Period.parse(step.period) for step in steps]).mean(axis=1), totals)
    return float(slope @ np.log(rates)), float(np.sqrt(slope**2 @ (1 / totals)))


def trend_of(series: Sequence[Series]) -> Series:
    """A step without a map has nothing to compare its areas with, and is passed over."""
    first, kept = series[0].name, [one for one in series if not one.no_map]
    period = Period(first.span.first, series[-1].name.span.last)
    name = SeriesName(first.base + CHANGE, first.cancer, first.sex, str(period))
    used, enough = kept if len(kept) > 1 else series, len(kept) > 1
    tables = [one.data for one in used if isinstance(one.data, Counts)]
    steps = tuple(Step(one.name.period, one.years, one.national) for one in used)
    change = national_change(steps) if enough else None
    return replace(
        series[0],
        name=name,
        data=CountsOverTime.of(tables, [one.name.span.middle for one in used]),
        years=None,
        national=National(change=change and round(float(np.exp(change[0])), 3)),
        no_map=Message() if enough else message("too_few_steps"),
        steps=steps,
    )


def steps_of(trend: Series) -> list[Series]:
    assert isinstance(trend.data, CountsOverTime)
    return [
        replace(trend, name=trend.name.at(s.period), data=table, years=s.years, national=s.national, steps=())
        for s, table in zip(trend.steps, trend.data.tables(), strict=True)
    ]
