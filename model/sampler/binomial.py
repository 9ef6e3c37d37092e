"""Likelihoods for proportions, as in `likelihoods`. Each row's logit is eta + offset."""

from dataclasses import dataclass

import numpy as np

from model.core.series import Floats, Positions
from model.sampler.lanes import add_to, exp, kernel, load, log, splat, store, where_positive


@dataclass(frozen=True)
class Binomial:
    """A row is one of several outcomes, from `starts[row]` on: `events` out of `trials`."""

    starts: Positions
    events: Floats
    trials: Floats
    log_ways: Floats  # the log of each one's binomial coefficient
    offset: Floats

    def guess(self) -> Floats:
        events, trials = (
            np.add.reduceat(x, self.starts[:-1]) / np.diff(self.starts) for x in (self.events, self.trials)
        )
        overall = (events.sum() + 0.5) / (trials.sum() + 1)
        return np.log((events + 2 * overall) / (trials - events + 2 - 2 * overall)) - self.offset

    def evaluate(self, eta: Floats, score: Floats, curvature: Floats, total: Floats) -> None:
        _binomial(
            self.starts, self.events, self.trials, self.log_ways, self.offset, eta, score, curvature, total
        )


@kernel
def _binomial(
    starts: Positions,
    y: Floats,
    n: Floats,
    log_ways: Floats,
    offset: Floats,
    eta: Floats,
    score: Floats,
    curvature: Floats,
    total: Floats,
) -> None:
    likelihood = splat(0.0)
    for row in range(len(offset)):
        logit, first = load(eta, row) + offset[row], starts[row]
        odds = exp(logit)
        q = 1.0 / (1.0 + odds)
        softplus = where_positive(logit - 40.0, logit, log(1.0 + odds))  # `exp` goes flat, and this must not
        p, peak = odds * q, y[first] * logit - n[first] * softplus
        slope, bend = y[first] - n[first] * p, n[first] * p * q
        if starts[row + 1] - first > 1:
            peak += log_ways[first]
            for k in range(first + 1, starts[row + 1]):
                term = log_ways[k] + y[k] * logit - n[k] * softplus
                peak = where_positive(term - peak, term, peak)
            mass = slope = square = trials = splat(0.0)
            for k in range(first, starts[row + 1]):
                term, own = exp(log_ways[k] + y[k] * logit - n[k] * softplus - peak), y[k] - n[k] * p
                mass, trials = mass + term, trials + term * n[k]
                slope, square = slope + term * own, square + term * own * own
            peak, slope = peak + log(mass), slope / mass
            bend = (trials * p * q - square) / mass + slope * slope
        likelihood += peak
        store(score, row, slope)
        store(curvature, row, where_positive(bend, bend, splat(0.0)))
    add_to(total, 0, likelihood)
