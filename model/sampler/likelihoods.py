"""The likelihoods. Each row has a mean mu = exposure * exp(eta).

A likelihood's `evaluate(eta, score, curvature, total)` takes (row, LANES) arrays. It adds the
log-likelihood, less a constant, to `total`, and writes each row's derivative and a curvature that is
never negative. `guess` is a rough eta to start from.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from model.core.series import Floats, Positions
from model.sampler.lanes import LANES, add_to, exp, kernel, load, log, splat, store

NARROW = 24  # a range up to this wide is summed term by term, without overflow while mu < 1e12


class Likelihood(Protocol):
    def guess(self) -> Floats: ...

    def evaluate(self, eta: Floats, score: Floats, curvature: Floats, total: Floats) -> None: ...


@dataclass(frozen=True)
class Poisson:
    observed: Floats
    expected: Floats

    def guess(self) -> Floats:
        return np.log((self.observed + 1) / (self.expected + 1))

    def evaluate(self, eta: Floats, score: Floats, curvature: Floats, total: Floats) -> None:
        _poisson(self.observed, self.expected, eta, score, curvature, total)


@dataclass(frozen=True)
class PoissonRange:
    """A count known only to lie between two whole numbers. `upper` may be infinite."""

    lower: Floats
    upper: Floats
    expected: Floats

    def guess(self) -> Floats:
        return Poisson(np.clip(self.expected, self.lower, self.upper), self.expected).guess()

    def evaluate(self, eta: Floats, score: Floats, curvature: Floats, total: Floats) -> None:
        _poisson_range(self.lower, self.upper, self.expected, eta, score, curvature, total)


@dataclass(frozen=True)
class ExcessDeaths:
    """deaths ~ Poisson(expected_deaths + mu). It is not log-concave, so the curvature is Fisher's."""

    deaths: Floats
    expected_deaths: Floats
    person_years: Floats

    def guess(self) -> Floats:
        excess = max((self.deaths - self.expected_deaths).sum(), 0.05 * self.deaths.sum(), 1)
        return np.full(len(self.deaths), math.log(excess / self.person_years.sum()))

    def evaluate(self, eta: Floats, score: Floats, curvature: Floats, total: Floats) -> None:
        rows = (self._died, self.deaths, self.expected_deaths, self.person_years)
        _excess(*rows, eta, score, curvature, total)

    @cached_property
    def _died(self) -> Positions:
        return np.flatnonzero(self.deaths)


@dataclass(frozen=True)
class ExcessRange:
    """Deaths known only to lie in a range: `PoissonRange` at the log of the whole mean, by the chain rule."""

    lower: Floats
    upper: Floats
    expected_deaths: Floats
    person_years: Floats

    def guess(self) -> Floats:
        return ExcessDeaths(self.lower, self.expected_deaths, self.person_years).guess()

    def evaluate(self, eta: Floats, score: Floats, curvature: Floats, total: Floats) -> None:
        mu = self.person_years[:, None] * np.exp(eta)
        mean = self.expected_deaths[:, None] + mu
        PoissonRange(self.lower, self.upper, np.ones(len(eta))).evaluate(
            np.log(mean), score, curvature, total
        )
        share = mu / mean
        score *= share
        curvature *= share * share


@kernel
def _poisson(
    y: Floats, exposure: Floats, eta: Floats, score: Floats, curvature: Floats, total: Floats
) -> None:
    likelihood = splat(0.0)
    for row in range(len(y)):
        mu = exposure[row] * exp(load(eta, row))
        likelihood += y[row] * load(eta, row) - mu
        store(score, row, y[row] - mu)
        store(curvature, row, mu)
    add_to(total, 0, likelihood)


@kernel
def _excess(
    died: Positions,
    y: Floats,
    background: Floats,
    exposure: Floats,
    eta: Floats,
    score: Floats,
    curvature: Floats,
    total: Floats,
) -> None:
    likelihood = splat(0.0)
    for row in range(len(y)):
        mu = exposure[row] * exp(load(eta, row))
        likelihood -= mu
        store(score, row, 0.0 - mu)
        store(curvature, row, mu * mu / (background[row] + mu))
    for row in died:  # most rows have no deaths, and need no log
        mu = 0.0 - load(score, row)
        likelihood += y[row] * log(background[row] + mu)
        add_to(score, row, y[row] * mu / (background[row] + mu))
    add_to(total, 0, likelihood)


@kernel
def _poisson_range(
    lower: Floats,
    upper: Floats,
    exposure: Floats,
    eta: Floats,
    score: Floats,
    curvature: Floats,
    total: Floats,
) -> None:
    """The score is E[Y | range] - mu, and the curvature is mu - Var(Y | range)."""
    likelihood = splat(0.0)
    for row in range(len(lower)):
        if upper[row] - lower[row] > NARROW:
            for lane in range(LANES):
                mean = exposure[row] * math.exp(eta[row, lane])
                value, score[row, lane], curvature[row, lane] = wide_range(lower[row], upper[row], mean)
                total[0, lane] += value
            continue
        mu = exposure[row] * exp(load(eta, row))
        term = mass = splat(1.0)  # relative to the probability of the lowest count
        first = second = splat(0.0)
        for k in range(1, int(upper[row] - lower[row]) + 1):
            term *= mu * (1.0 / (lower[row] + k))
            mass, first, second = mass + term, first + k * term, second + k * k * term
        likelihood += lower[row] * load(eta, row) - mu + log(mass)
        share = 1.0 / mass
        first *= share
        store(score, row, lower[row] + first - mu)
        store(curvature, row, mu - second * share + first * first)
    add_to(total, 0, likelihood)


@kernel
def wide_range(lower: float, upper: float, mu: float) -> tuple[float, float, float]:
    """Log-probability, score and curvature, summed outwards from the likeliest count in the range."""
    margin = 9 * math.sqrt(mu) + 30  # leaves out less than 1e-17 on each side
    if (lower == 0 or lower < mu - margin) and mu + margin < upper:
        return 0.0, 0.0, 0.0
    if not 0 < mu < 1e10:
        return math.nan, math.nan, math.nan
    peak = min(max(float(int(mu)), lower), upper)
    mass, first, second = 1.0, 0.0, 0.0
    for direction in range(-1, 2, 2):
        term, k = 1.0, peak + direction
        while lower <= k <= upper and term > 1e-17:
            term *= mu / k if direction > 0 else (k + 1) / mu
            mass, first, second = (
                mass + term,
                first + (k - peak) * term,
                second + (k - peak) * (k - peak) * term,
            )
            k += direction
    first /= mass
    value = peak * math.log(mu) - mu - math.lgamma(peak + 1) + math.log(mass)
    return value, peak + first - mu, mu - second / mass + first * first
