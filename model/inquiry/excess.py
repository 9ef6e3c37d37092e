"""A place's count against its expected count, by the Poisson distribution."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc, gammaincinv

from model.core.series import Counts, Positions

TAIL = 0.025  # beyond each end of an interval
POWER = 0.8


@dataclass(frozen=True)
class Excess:
    """The count lies from `least` to `most`, which differ where some of it is hidden."""

    least: float
    most: float
    expected: float

    @classmethod
    def of(cls, counts: Counts, areas: Positions | int) -> "Excess":
        rows = np.isin(counts.area, areas)
        return cls(*(float(x[rows].sum()) for x in (counts.lower, counts.upper, counts.expected)))

    @property
    def hidden(self) -> bool:
        return self.least < self.most

    @property
    def ratios(self) -> tuple[float, float]:
        return self.least / self.expected, self.most / self.expected

    @property
    def interval(self) -> tuple[float, float]:
        """Garwood's exact 95% interval for the ratio, wide enough for every count in the range."""
        low = gammaincinv(self.least, TAIL) if self.least else 0
        high = gammaincinv(self.most + 1, 1 - TAIL) if self.most < np.inf else np.inf
        return float(low / self.expected), float(high / self.expected)

    def tail(self, count: float) -> float:
        """The chance of this count or more, at a ratio of 1."""
        return 1.0 if not count else float(gammainc(count, self.expected)) if count < np.inf else 0.0


@dataclass(frozen=True)
class Detectable:
    count: int  # the least that passes the test
    ratio: float  # the true ratio that reaches it with the chance POWER

    @classmethod
    def of(cls, count: int, expected: float) -> "Detectable":
        return cls(count, float(gammaincinv(count, POWER) / expected))
