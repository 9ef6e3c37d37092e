"""A series' data beside the means that its fit gives them, in one shape for every model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import xarray as xr
from scipy import sparse
from scipy.special import gammainc, gammaincc, gammaln

from model.core import binomial
from model.core.events import Events
from model.core.ranges import draw_within, log_range
from model.core.series import Floats, Mask, Positions
from model.fitting.summary import all_draws
from model.measures.base import Measure, Rates

DRAWS = 1000  # at most this many, evenly spaced
BLOCK = 128  # rows at a time, or a few more to finish an area


@dataclass(frozen=True)
class Block:
    """The rows of some whole areas. Its methods return arrays of shape (area, draw)."""

    areas: slice  # of `Observations.areas`
    by_area: sparse.csr_array  # (area, row)
    lower: Floats  # (row, 1)
    upper: Floats
    mean: Floats  # (row, draw)
    trials: Floats | None  # (row, 1)

    def log_likelihood(self) -> Floats:
        if self.trials is not None:
            return self.by_area @ binomial.log_range(self.lower, self.upper, self.mean, self.trials)
        rows = self.lower * np.log(self.mean) - self.mean - gammaln(self.lower + 1)
        if len(hidden := self._hidden()):
            rows[hidden] = log_range(self.lower[hidden], self.upper[hidden], self.mean[hidden])
        return self.by_area @ rows

    def means(self) -> Floats:
        return self.by_area @ self.mean

    def counts(self, rng: np.random.Generator) -> Floats:
        """Hidden counts are drawn from the fit within their ranges. Leaving them out would bias the rest."""
        if not len(hidden := self._hidden()):
            return np.repeat(self.by_area @ self.lower, self.mean.shape[1], axis=1)
        rows = np.repeat(self.lower, self.mean.shape[1], axis=1)
        within = self.lower[hidden], self.upper[hidden], self.mean[hidden]
        rows[hidden] = (
            draw_within(*within, rng)
            if self.trials is None
            else binomial.draw_within(*within, self.trials[hidden], rng)
        )
        return self.by_area @ rows

    def replicates(self, means: Floats, rng: np.random.Generator) -> Floats:
        if self.trials is None:
            return rng.poisson(means).astype(float)
        trials = self.by_area @ self.trials
        return rng.binomial(np.rint(trials).astype(int), binomial.share(means, trials)).astype(float)

    def tails(self, areas: Mask, counts: Floats, means: Floats) -> tuple[Floats, Floats]:
        """For some areas, the chances of at least and at most these counts."""
        y, mu = counts[areas], means[areas]
        if self.trials is None:
            return np.where(y > 0, gammainc(y, mu), 1), gammaincc(y + 1, mu)
        trials = (self.by_area @ self.trials)[areas]
        p = binomial.share(mu, trials)
        return binomial.at_least(y, p, trials), binomial.at_least(trials - y, 1 - p, trials)

    def _hidden(self) -> Positions:
        return np.flatnonzero(self.lower < self.upper)


@dataclass(frozen=True)
class Observations(Events):
    """Each row is Poisson, with mean background + exposure * its rate."""

    rates: Rates
    poisson: bool = True  # false where the counts have only a Poisson mean and variance

    @classmethod
    def of(cls, measure: Measure, fit: xr.DataTree) -> "Observations":
        rows, rates = measure.observations(
            fit["constant_data"]["expected"].to_numpy(), partial(_thinned, fit)
        )
        return cls(**vars(rows), rates=rates, poisson=measure.poisson_counts)

    @property
    def draws(self) -> int:
        return self.rates(np.arange(1)).shape[1]

    @property
    def areas(self) -> Positions:
        """Those with data."""
        return np.unique(self.area)

    def total(self, rows: np.ndarray) -> Floats:
        """Sums for each of `areas`."""
        return np.bincount(self.area, rows)[self.areas].astype(float)

    def blocks(self) -> Iterator[Block]:
        order = np.argsort(self.area, kind="stable")
        starts = np.append(np.unique(self.area[order], return_index=True)[1], len(order))
        cuts = np.append(np.unique(starts[:-1] // BLOCK, return_index=True)[1], len(starts) - 1)
        for first, last in pairwise(cuts):
            rows = order[starts[first] : starts[last]]
            mean = self.rates(rows) * self.exposure[rows, None]
            mean += self.background[rows, None] + 1e-300
            by_area = sparse.csr_array(
                (np.ones(len(rows)), np.arange(len(rows)), starts[first : last + 1] - starts[first])
            )
            trials = None if self.trials is None else self.trials[rows, None]
            yield Block(
                slice(first, last), by_area, self.lower[rows, None], self.upper[rows, None], mean, trials
            )


def _thinned(fit: xr.DataTree, name: str) -> np.ndarray:
    values = all_draws(fit, name)
    return values[:: -(-len(values) // DRAWS)]
