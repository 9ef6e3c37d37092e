"""The windows of the scan: around each area's centre, every circle up to a size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from model.core.series import Floats, Mask

SAME = 1e-9  # distances or shares that differ by less than this part are equal
BLOCK = 2**20  # distances at a time


@dataclass(frozen=True)
class Circles:
    """A circle is the start of a row of `nearest`. Neighbouring rows are near each other on the map."""

    nearest: NDArray[np.int32]  # (centre, rank): areas, the nearest first
    closes: Mask  # (centre, rank): a circle ends with this area
    sizes: NDArray[np.int32]  # by centre: the areas in its largest circle

    @classmethod
    def of(cls, centres: Floats, expected: Floats, max_share: float, max_areas: int) -> "Circles":
        """Areas at the same distance enter together, so that their order decides nothing."""
        tree, areas = KDTree(centres), len(centres)
        width = min(max_areas, areas)
        nearest, closes = np.empty((areas, width), np.int32), np.empty((areas, width), bool)
        sizes, most = np.empty(areas, np.int32), max_share * expected.sum() * (1 + SAME)
        for first in range(0, areas, rows := max(BLOCK // width, 1)):
            block = slice(first, first + rows)
            distance, area = tree.query(centres[tree.indices[block]], range(1, width + 2))
            nearest[block] = area[:, :-1]
            closes[block] = distance[:, 1:] > distance[:, :-1] * (1 + SAME)
            closes[block] &= expected[nearest[block]].cumsum(axis=1) <= most
            sizes[block] = (closes[block] * np.arange(1, width + 1)).max(axis=1)
        return cls(nearest, closes, sizes)
