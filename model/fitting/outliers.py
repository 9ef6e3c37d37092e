"""Areas whose counts the rest of the map cannot predict, which smoothing would flatten with confidence.

Given the other effects, S_i is normal with mean S_i - (Q S)_i / Q_ii and variance `variance` / Q_ii. Its
count's tail probability is integrated over that, and averaged over the draws. Where the area's own count
went into those draws, each is weighted by 1 / p(count | the other effects), which takes it out again
(Vehtari, Mononen, Tolvanen, Sivula and Winther 2016).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, ndtri, xlogy

from model.core import binomial
from model.core.events import Events
from model.core.ranges import log_range
from model.core.series import Floats, Mask, Positions
from model.sampler.run import Run

APART = 0.01  # over the number of areas: the two-sided p below which an area is set apart
SUSPECT = 0.05  # likewise, to be left out on trial. An area still in the fit widens its own prediction
TRIALS = 3  # taking one area out can uncover another
MOST_SUSPECTS = 200  # in one trial
NODES, REACH = 201, 9  # of the integral, which runs this many standard deviations to each side
LOWEST_RATIO = 1e-3


@dataclass(frozen=True)
class Prediction:
    """Each area's log ratio as the others predict it. Arrays are (draw, area)."""

    mean: Floats
    variance: Floats
    events: Events
    left_out: Mask  # by area: its count is not in the draws

    @classmethod
    def of(
        cls,
        log_ratio: Floats,
        field: Floats,
        variance: Floats,
        rho: Floats,
        edges: Positions,
        events: Events,
        left_out: Mask,
    ) -> "Prediction":
        links = sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(len(left_out),) * 2)
        links, rho = links + links.T, rho[:, None]
        diagonal = rho * links.sum(axis=1) + 1 - rho
        mean = log_ratio - field + rho * (field @ links) / diagonal
        return cls(mean, variance[:, None] / diagonal, events, left_out)

    @cached_property
    def _trials(self) -> Floats:
        trials, areas = self.events.trials, len(self.left_out)
        return (
            np.full(areas, np.inf)
            if trials is None
            else np.bincount(self.events.area, trials, areas).astype(float)
        )

    def ratios(self) -> Floats:
        """Each area's, at its mean."""
        exposure = self.events.by_area(len(self.left_out))[3]
        return _ratio(self.mean.mean(axis=0), exposure / (self._trials + 1e-300))

    def below(self, level: float) -> Mask:
        """The areas whose leave-one-out p is under `level` over the number of areas."""
        lower, upper, background, exposure = rows = self.events.by_area(len(self.left_out))
        limit = level / np.count_nonzero(exposure)

        # A deviance residual, widened by the prediction's own variance, picks the few worth the integral.
        scaled = exposure * self.ratios()
        mean = background + scaled + 1e-300
        count = np.clip(mean, lower, upper)
        narrowing = np.maximum(1 - np.maximum(mean, count) / (self._trials + 1e-300), 0.01)
        information = np.minimum(count + 0.5, mean) * (scaled / mean) ** 2 * narrowing
        spread = 1 + information * (self.variance.mean(axis=0) + self.mean.var(axis=0))
        square = np.nan_to_num(
            2 * (xlogy(count, count / mean) - count + mean) / (spread * narrowing)
        ) * np.isfinite(upper)
        nearest = np.argsort(-square)[: MOST_SUSPECTS + self.left_out.sum()]

        found = np.zeros(len(square), bool)
        for area in nearest[square[nearest] > (ndtri(limit / 2) + 1) ** 2]:
            found[area] = self._p(area, *rows[:, area]) < limit
        return found

    def _p(self, area: int, lower: float, upper: float, background: float, exposure: float) -> float:
        centre, variance = self.mean[:, area, None], self.variance[:, area, None]
        reach = REACH * np.sqrt(variance.max())
        log_ratio = np.linspace(centre.min() - reach, centre.max() + reach, NODES)
        density = -((log_ratio - centre) ** 2) / (2 * variance)
        density -= logsumexp(density, axis=1, keepdims=True)
        low, high = np.floor(lower), np.ceil(upper)
        ends = np.array([[low, low, 0], [high, np.inf, high]])[..., None]
        trials = self._trials[area]
        mean = background + exposure * _ratio(np.minimum(log_ratio, 30), exposure / trials)
        chances = (
            log_range(ends[0], ends[1], mean)
            if trials == np.inf
            else binomial.log_range(ends[0], ends[1], mean, trials)
        )
        within, *tails = logsumexp(density + chances[:, None], axis=2)
        weights = np.zeros(len(within)) if self.left_out[area] else -within
        return float(2 * np.exp(logsumexp(tails + weights, axis=1).min() - logsumexp(weights)))


def _ratio(effect: Floats, share: Floats) -> Floats:
    """An effect multiplies the odds of an event that `share` of the trials have. For a rate, that is 0."""
    return np.exp(effect) / (1 + share * np.expm1(effect))


class Trial(NamedTuple):
    run: Run  # begun, and not finished
    prediction: Prediction  # from its first draws


def without_outliers(first: Trial, begin: Callable[[Mask], Trial]) -> Trial:
    """`first` has every count, and `begin` leaves some areas out."""
    latest, has_cases = first, first.prediction.events.by_area(len(first.prediction.left_out))[0] > 0
    for _ in range(TRIALS):
        left_out = latest.prediction.left_out
        suspects = left_out | latest.prediction.below(SUSPECT)
        if (suspects == left_out).all() or np.count_nonzero(has_cases & ~suspects) < 2:
            break
        latest = begin(suspects)
    if latest is first or not (apart := latest.prediction.left_out & latest.prediction.below(APART)).any():
        return first
    return latest if (apart == latest.prediction.left_out).all() else begin(apart)


def own_ratios(events: Events, apart: Mask, draws: int, rng: np.random.Generator) -> Floats:
    """(draw, area that is set apart), from each one's own count."""
    totals = events.totals(np.where(apart, np.cumsum(apart), 0), np.ones(len(apart)))
    ratios = totals.beyond_background(draws, rng)[1:] / totals.exposure[1:, None]
    return np.fmax(ratios, LOWEST_RATIO).T
