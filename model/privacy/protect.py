"""The series that a public atlas is fitted from."""

from dataclasses import replace

import numpy as np

from model.core.messages import message
from model.core.series import Counts, CountsOverTime, National, Series, SeriesName, round_significant
from model.core.trend import steps_of, trend_of
from model.measures import MEASURES
from model.privacy.bands import banded, safe_from_total
from model.privacy.wholes import release


def protect_series(series: tuple[Series, ...], areas: int, below: int) -> list[Series]:
    """A trend's steps are banded as series of their own, since they are parts of the pooled ones."""
    series = tuple(_unless_too_sparse(one, below) for one in series)
    parts = [steps_of(one) if one.steps else [one] for one in series]
    done = iter(_protect([part for own in parts for part in own], areas, below))
    return [trend_of([next(done) for _ in one.steps]) if one.steps else next(done) for one in series]


def _unless_too_sparse(series: Series, below: int) -> Series:
    """A step that had to hide its zeros would hide the pooled maps' too, so its trend goes instead."""
    for counts in series.data.tables() if isinstance(series.data, CountsOverTime) else ():
        bands = banded(counts, below)
        if safe_from_total(bands, counts, below) is not bands:
            return replace(series, no_map=message("too_few_a_step"), steps=(), national=National())
    return series


def _protect(series: list[Series], areas: int, below: int) -> list[Series]:
    measures = {one.name: MEASURES[one.name.measure](one.data, areas) for one in series if not one.no_map}
    bands: dict[SeriesName, Counts] = {}
    for code in {name.base for name in measures}:
        bands |= release(
            {name: one.confidential for name, one in measures.items() if name.base == code}, areas, below
        )

    protected = []
    for one in series:
        if one.name in bands and bands[one.name].lower.any():
            data, national = measures[one.name].from_bands(bands[one.name], one.national, below)
            survival = national.relative_survival and round(national.relative_survival, 2)
            national = replace(
                round_national(national, one.years, below),
                relative_survival=survival,
                proportion=national.proportion,
            )
            protected.append(replace(one, data=data, national=national))
        else:
            national = round_national(one.national, one.years, below)
            protected.append(
                replace(one, national=national, no_map=one.no_map or message("too_few_to_protect"))
            )
    return protected


def round_national(national: National, years: float | None, below: int) -> National:
    """To the nearest 10 cases and withheld under 20, at the default threshold of 5."""
    if national.total is None or national.total < 4 * below:
        return National()
    total = float(2 * below * round(national.total / (2 * below)))
    rate = national.rate
    # A rate is no more precise than the rounded total, or it would give the exact one back.
    digits = 2 if total < 1000 else 3
    return National(
        total=total,
        per_year=total / years if years else None,
        rate=None
        if rate is None
        else float(round_significant(np.array(rate * total / national.total), digits)),
        standard=national.standard,
        ages=national.ages,
    )
