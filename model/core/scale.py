"""How a measure's values are laid along an axis and a legend."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from model.core.language import number
from model.core.series import Floats


@dataclass(frozen=True)
class Scale:
    """Values are placed by the log of their ratio to `reference`."""

    reference: float = 1
    limit: float = 1.5  # colours run from 1 / limit to limit times the reference, and are flat beyond
    axis_limit: float = 4  # likewise the V-plot and the waves
    higher_is_worse: bool = True

    def position(self, values: ArrayLike) -> Floats:
        return np.log(np.maximum(np.asarray(values, float) / self.reference, 1e-9))

    def badness(self, values: ArrayLike) -> Floats:
        """From -1 at the better end of the colours to 1 at the worse."""
        return np.clip(self.position(values) / np.log(self.limit), -1, 1) * (
            1 if self.higher_is_worse else -1
        )

    @property
    def reach(self) -> float:
        return float(np.log(self.axis_limit))

    @property
    def edge(self) -> float:
        """The end of the axis, with room for the dots that are held at `reach`."""
        return 1.04 * self.reach

    @property
    def ticks(self) -> list[float]:
        above = [self.limit, self.axis_limit**0.5, self.axis_limit]
        return [self.reference * tick for tick in (*(1 / x for x in reversed(above)), 1, *above)]

    @property
    def legend(self) -> list[str]:
        """Labels at even steps along the colours."""
        low, *middle, high = (
            number(self.reference * self.limit**step, 2, trim=True) for step in (-1, -0.5, 0, 0.5, 1)
        )
        return [f"≤{low}", *middle, f"≥{high}"]


RATIO = Scale()
