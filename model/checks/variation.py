"""Evidence that a map varies at all: the maximised excess events test of Tango (2000, Stat Med 19:191)."""

from dataclasses import dataclass

import numpy as np

from model.checks.closeness import forms
from model.core.events import Events
from model.core.ranges import at_one_ratio
from model.core.series import Counts, Floats, Singles
from model.fitting.threads import one_thread

REPLICATES = 999
MANY_CASES = 2500  # from here a replicate's total may stray (sd 2% or less), since each is scaled by its own
BATCH = 250  # maps at a time, so that the work stays in cache and memory stays flat


@one_thread
def variation_p(events: Events, centroids: Floats, rng: np.random.Generator) -> float | None:
    """The p-value of "every area has the same ratio", or None where there is nothing to test.

    The whole counts are tested, so the replicates carry the chance in their background too.
    """
    events = events.as_poisson()
    background, exposure = events.background.sum(), events.exposure.sum()
    beyond = np.clip(background + exposure, events.lower.sum(), events.upper.sum()) - background
    expected = events.background + events.exposure * (beyond / exposure)
    return (
        counts_p(Counts(events.area, events.lower, events.upper, expected), centroids, rng)
        if beyond > 0
        else None
    )


def counts_p(counts: Counts, centroids: Floats, rng: np.random.Generator) -> float | None:
    by_scale = forms(centroids)
    if not by_scale or len(np.unique(counts.area)) < 2 or not counts.lower.any():
        return None
    null = Null.of(counts, len(centroids))
    statistics = np.empty((len(by_scale), 1 + REPLICATES))
    for first in range(0, 1 + REPLICATES, BATCH):
        maps = null.replicates(rng, BATCH)
        if first == 0:
            maps[0] = null.observed
        z = null.residuals(maps)
        statistics[:, first : first + BATCH] = [form(z) for form in by_scale]
    statistics[:, 1:] *= null.seen
    return smallest_p_value_test(statistics)


def smallest_p_value_test(statistics: Floats) -> float:
    """For (scale, map), with the observed map first: the share of maps whose smallest p-value is as small.

    Several replicates always come first at some scale, so ties go by the largest standardised statistic.
    Otherwise an overwhelming excess at one scale could not reach p < 0.01.
    """
    best = np.min([np.searchsorted(np.sort(row), row, "right") for row in -statistics], axis=0)
    centred = statistics - statistics.mean(axis=1, keepdims=True)
    furthest = (centred / (centred.std(axis=1, keepdims=True) + 1e-300)).max(axis=0)
    return float(np.mean((best < best[0]) | ((best == best[0]) & (furthest >= furthest[0] - 1e-4))))


@dataclass(frozen=True)
class Null:
    """One ratio everywhere. A hidden count stands as its expectation within its range.

    Such counts vary less than whole ones, so the replicates' residuals are shrunk to match.
    """

    observed: Floats  # by area
    shares: Floats  # of the expected counts, by area
    seen: float  # the share of the counts' variance that their ranges show

    @classmethod
    def of(cls, counts: Counts, areas: int) -> "Null":
        values, unseen = at_one_ratio(counts)
        observed, expected = (
            np.bincount(counts.area, x, areas).astype(float) for x in (values, counts.expected)
        )
        return cls(observed, expected / expected.sum(), max(1 - unseen.sum() / values.sum(), 0.01))

    def replicates(self, rng: np.random.Generator, size: int) -> Floats:
        """(map, area). Poisson counts are multinomial given their total, and twice as fast to draw."""
        cases = max(round(self.observed.sum()), 1)
        if cases < MANY_CASES:
            return rng.multinomial(cases, self.shares, size).astype(float)
        return rng.poisson(cases * self.shares, (size, len(self.shares))).astype(float)

    def residuals(self, maps: Floats) -> Singles:
        """sqrt(n) (r - p), shaped (area, map)."""
        total = maps.sum(axis=1, keepdims=True)
        return np.ascontiguousarray(((maps - total * self.shares) / np.sqrt(total)).T, np.float32)
