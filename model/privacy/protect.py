"""The study that a public atlas is fitted from."""

from dataclasses import replace

import numpy as np

from model.bundle.write import round_significant
from model.errors import AtlasError
from model.privacy.deaths import Exposure
from model.privacy.wholes import release
from model.ranges import at_one_ratio, at_own_rates
from model.series import Counts, FollowUp, National, Series
from model.study import Study

TOO_FEW = "There are too few cases to show where they occur without the risk of identifying someone."
EXPECTED_DIGITS = 3


def protect(study: Study, below: int) -> Study:
    if study.imported:
        raise AtlasError.of(
            "Estimates made elsewhere cannot be protected here, and they may give away small counts.",
            "If they are already cleared for release, set `counts_are_public = true` under [privacy].",
            place="estimates",
        )
    return replace(study, series=tuple(protect_series(study.series, len(study.geography.areas), below)))


def protect_series(series: tuple[Series, ...], areas: int, below: int) -> list[Series]:
    mapped = [one for one in series if not one.no_map]
    cases = {one.name: one.data for one in mapped if isinstance(one.data, Counts)}
    exposures = {one.name: Exposure.of(one.data, areas) for one in mapped if isinstance(one.data, FollowUp)}
    deaths = {name: exposure.deaths for name, exposure in exposures.items()}
    bands = release(cases, areas, below) | release(deaths, areas, below)

    protected = []
    for one in series:
        rows = bands.get(one.name)
        if rows is None or not rows.lower.any():
            national = round_national(one.national, one.years, below)
            protected.append(replace(one, national=national, no_map=one.no_map or TOO_FEW))
        elif one.name in exposures:
            national = round_national(one.national, one.years, below)
            survival = one.national.relative_survival
            national = replace(national, relative_survival=survival and round(survival, 2))
            protected.append(replace(one, data=exposures[one.name].follow_up(rows), national=national))
        else:
            protected.append(_with_bands(one, cases[one.name], rows, below))
    return protected


def _with_bands(series: Series, counts: Counts, bands: Counts, below: int) -> Series:
    """The exact total is kept out too, wherever two editions' totals could settle the new cases.

    Expected counts at the map's own rates add up to it, so they are scaled to what the bands suggest. So
    is the national figure of a cancer that most areas do not have, as each new case then shows by itself.
    """
    suggested = at_one_ratio(bands)[0].sum()
    scale = suggested / bands.expected.sum() if at_own_rates(counts) else 1
    bands = replace(bands, expected=round_significant(bands.expected * scale, EXPECTED_DIGITS))
    national = series.national
    if national.total and len(np.unique(bands.area[bands.lower > 0])) < len(np.unique(bands.area)) / 2:
        rate = national.rate and national.rate * suggested / national.total
        national = replace(national, total=suggested, rate=rate)
    return replace(series, data=bands, national=round_national(national, series.years, below))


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
