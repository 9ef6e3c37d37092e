"""How well a fit describes its data: a posterior predictive check, Moran's I of the residuals, and WAIC.

The unit is the area. For excess deaths, its count is its patients' deaths from all causes. A death ends
the time at risk, so those have a Poisson likelihood, mean and variance but not a Poisson shape. Their check
therefore uses squared differences alone, and their `band_*` fields would mislead.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from model.checks.observations import Block, Observations
from model.core.series import Floats, Mask, Positions

# The upper ends of the bands of count / expected count. The first band holds the zeros alone.
BANDS = np.array([0, 0.5, 0.8, 1, 1.25, 2, np.inf])
REPLICATE_EVERY = 2  # draws; Poisson numbers are the slow part
UNSTEADY = 0.4  # Vehtari, Gelman and Gabry (2017) distrust WAIC's terms beyond this variance


@dataclass(frozen=True)
class Waic:
    """On the scale of the deviance, so lower is better."""

    value: float
    standard_error: float
    parameters: float
    unsteady_areas: int


@dataclass(frozen=True)
class Moran:
    value: float
    p: float  # of so high a value if the areas were shuffled


@dataclass(frozen=True)
class Goodness:
    """Arrays by area cover `areas`, those with data."""

    areas: Positions
    count: Floats  # where it is hidden, its posterior mean
    national: Floats  # the count expected at a ratio of 1
    expected: Floats  # the part of that which the ratio scales
    fitted: Floats
    hidden: Mask  # the count is known only as a range
    tail: Floats  # the two-sided predictive probability of so extreme a count, or NaN if well above 0.05
    further: Floats  # for each replicate, its distance from the fit over the data's
    band_areas: Floats  # how many areas fall in each of BANDS
    band_replicates: Floats  # (2.5th and 97.5th percentile, band)
    moran_before: Moran | None  # with one ratio everywhere
    moran_after: Moran | None
    waic: Waic

    def ratio(self, counts: Floats) -> Floats:
        """The ratios at which the areas would have these counts."""
        return 1 + (counts - self.national) / self.expected

    @property
    def raw(self) -> Floats:
        """The unsmoothed ratios, or NaN where the count is hidden."""
        return np.where(self.hidden, np.nan, self.ratio(self.count))

    @property
    def predictive_p(self) -> float:
        return float(np.mean(self.further >= 1))

    @property
    def bands_missed(self) -> int:
        low, high = self.band_replicates
        return int(((self.band_areas < low - 0.5) | (self.band_areas > high + 0.5)).sum())


def goodness(
    observations: Observations, expected: Floats, edges: Positions, rng: np.random.Generator
) -> Goodness:
    """`expected` is the fit's: every area's expected count, or its excess deaths at national rates."""
    areas = observations.areas
    national = observations.total(observations.background) + expected[areas]
    count, fitted, tail, density, penalty = np.full((5, len(areas)), np.nan)
    replicates = -(-observations.draws // REPLICATE_EVERY)
    distance, in_band = np.zeros((2, replicates)), np.zeros((2, replicates, len(BANDS)))
    scale = np.sqrt if observations.poisson else np.asarray  # the root gives Freeman and Tukey's distance

    for block in observations.blocks():
        here = block.areas
        density[here], penalty[here] = waic_terms(block.log_likelihood())
        means, counts = block.means(), block.counts(rng)
        fitted[here], count[here] = means.mean(axis=1), counts.mean(axis=1)

        means, counts = means[:, ::REPLICATE_EVERY], counts[:, ::REPLICATE_EVERY]
        both = np.stack([counts, block.replicates(means, rng)])  # (data and replicate, area, draw)
        distance += ((scale(both) - scale(means)) ** 2).sum(axis=1)
        limits = national[here, None] * BANDS
        in_band += np.stack([(both <= limit[:, None]).sum(axis=1) for limit in limits.T], axis=-1)
        tail[here] = _tails(block, counts, both[1], means)

    in_band = np.diff(in_band, prepend=0)
    position = np.full(len(expected), -1)
    position[areas] = np.arange(len(areas))
    links = position[edges][(position[edges] >= 0).all(axis=1)]
    hidden = observations.total(observations.lower < observations.upper) > 0
    flat = national * count.sum() / national.sum()
    return Goodness(
        areas,
        count,
        national,
        expected[areas],
        fitted,
        hidden,
        tail,
        further=distance[1] / distance[0],
        band_areas=in_band[0].mean(axis=0),
        band_replicates=np.quantile(in_band[1], [0.025, 0.975], axis=0),
        moran_before=moran((count - flat) / np.sqrt(flat), links),
        moran_after=moran((count - fitted) / np.sqrt(fitted), links),
        waic=waic(density, penalty),
    )


def _tails(block: Block, counts: Floats, replicates: Floats, means: Floats) -> Floats:
    """The replicates pick out the areas that may be extreme, and the exact tail then gives the digits."""
    rough = np.minimum((replicates >= counts).mean(axis=1), (replicates <= counts).mean(axis=1))
    extreme, tail = rough < 0.06, np.full(len(counts), np.nan)
    at_least, at_most = block.tails(extreme, counts, means)
    tail[extreme] = 2 * np.minimum(at_least.mean(axis=1), at_most.mean(axis=1))
    return tail


def waic_terms(log_likelihood: Floats) -> tuple[Floats, Floats]:
    """For (area, draw): the log of each area's mean likelihood, and the variance of its log likelihood."""
    peak = log_likelihood.max(axis=1, keepdims=True)
    density = peak[:, 0] + np.log(np.exp(log_likelihood - peak).mean(axis=1))
    return density, log_likelihood.var(axis=1, ddof=1)


def waic(density: Floats, penalty: Floats) -> Waic:
    """Watanabe (2010)."""
    terms = -2 * (density - penalty)
    return Waic(
        terms.sum(), np.sqrt(len(terms) * terms.var()), penalty.sum(), int((penalty > UNSTEADY).sum())
    )


def moran(values: Floats, links: Positions) -> Moran | None:
    """Moran's I with binary weights, against Cliff and Ord's (1981) moments under permutation.

    None where there are too few areas or links, or nothing varies.
    """
    n, z = len(values), values - values.mean()
    if n < 4 or not len(links) or z.std() < 1e-9:
        return None
    s0, s1 = 2.0 * len(links), 4.0 * len(links)
    s2 = 4.0 * (np.bincount(links.ravel()) ** 2).sum()
    value = n / s0 * 2 * (z[links[:, 0]] @ z[links[:, 1]]) / (z @ z)
    mean, kurtosis = -1 / (n - 1), n * (z**4).sum() / (z @ z) ** 2
    square = n * ((n * n - 3 * n + 3) * s1 - n * s2 + 3 * s0**2)
    square -= kurtosis * ((n * n - n) * s1 - 2 * n * s2 + 6 * s0**2)
    variance = square / ((n - 1) * (n - 2) * (n - 3) * s0**2) - mean**2
    return Moran(value, ndtr((mean - value) / np.sqrt(variance))) if variance > 1e-12 else None
