"""The one rule: no count but zero enters a public fit. Each becomes its band: 1-4, 5-9, 10-14 and so on.

The bands are the same for every series and edition, so the difference of two tables is never exact.
"""

from dataclasses import replace

import numpy as np

from model.core.series import Counts


def banded(counts: Counts, width: int | np.ndarray) -> Counts:
    """A range that the source gave grows to the ends of the bands that it reaches.

    Where counts were shared between areas, which shares round to 0 would give them away. So none is then 0.
    """
    lower, upper = np.rint(counts.lower), np.rint(counts.upper)
    if (np.abs(lower - counts.lower) > 1e-6).any():
        low = np.floor(lower / width) * width
        return replace(counts, lower=low, upper=(np.floor(upper / width) + 1) * width - 1)
    low = np.maximum(np.floor(lower / width) * width, lower > 0)
    high = np.where(upper > 0, (np.floor(upper / width) + 1) * width - 1, 0)
    return replace(counts, lower=low, upper=high)


def safe_from_total(bands: Counts, counts: Counts, below: int) -> Counts:
    """Registries print exact national totals, which settle the bands when, say, every case is alone.

    Then nobody may know which areas have none. The choice follows from the bands and the total.
    """
    least, most = np.rint(counts.lower).sum(), np.rint(counts.upper).sum()

    def settled(table: Counts) -> bool:
        ranges = np.count_nonzero(table.lower < table.upper)
        return bool(ranges < 2 or most <= table.lower.sum() or least >= table.upper.sum())

    small = bands.lower < below
    if not (bands.upper[small].any() and settled(bands)):
        return bands
    with_zeros = replace(
        bands, lower=np.where(small, 0, bands.lower), upper=np.maximum(bands.upper, below - 1)
    )
    if not settled(with_zeros):
        return with_zeros
    return replace(bands, lower=np.zeros(len(small)), upper=np.full(len(small), np.inf))
