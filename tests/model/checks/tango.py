"""Simulated null maps, and Tango's test written straight from its definition."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from model.checks.closeness import scales
from model.checks.variation import variation_p
from model.core.series import Counts, FollowUp, Term
from model.measures.ehr import Excess
from model.privacy.bands import banded


def cities(areas, rng):
    """Centroids with two thirds of the areas in five cities, each a hundredth of the map across."""
    points = rng.random((areas, 2))
    urban = 2 * areas // 3
    points[:urban] = rng.random((5, 2))[rng.integers(5, size=urban)] + rng.normal(0, 0.005, (urban, 2))
    return points


def table(observed, expected, area=None, hide=False):
    """With `hide`, counts become their bands."""
    area = np.arange(len(observed)) if area is None else area
    counts = Counts(area, 1.0 * observed, 1.0 * observed, expected)
    return banded(counts, 5) if hide else counts


def follow_up(expected, ratio, rng):
    """Two follow-up years, in which `expected` excess deaths a year come with as many others on average."""
    area, year = np.tile(np.arange(len(expected)), 2), np.repeat([0, 1], len(expected))
    background = expected[area] * rng.uniform(0.3, 1.7, len(expected))[area]
    deaths = rng.poisson(background + (expected * ratio)[area]).astype(float)
    return FollowUp(area, deaths, background, 10 * expected[area], (Term("year", ("1", "2"), year),))


def excess_deaths_p(rows, national, centroids, rng):
    return variation_p(Excess(rows, len(national)).events(national), centroids, rng)


def dense_statistics(maps, expected, centroids):
    """C = n (r - p)' A (r - p) by (scale, map), for counts of shape (map, area)."""
    n = maps.sum(axis=1)
    z, squared = maps / n[:, None] - expected / expected.sum(), cdist(centroids, centroids, "sqeuclidean")
    closeness = (np.exp(-np.minimum(4 * squared / scale**2, 100)) for scale in scales(centroids))
    return np.array([n * ((z @ a) * z).sum(axis=1) for a in closeness])


def dense_p(observed, expected, centroids, rng, replicates=999):
    maps = np.vstack([observed, rng.multinomial(int(observed.sum()), expected / expected.sum(), replicates)])
    smallest = rankdata(-dense_statistics(maps, expected, centroids), "max", axis=1).min(axis=0)
    return np.mean(smallest <= smallest[0])


def patients(numbers, excess_hazard, rng):
    """Five years of `numbers` patients an area. Unlike in `follow_up`, a death ends the time at risk."""
    area, background = np.repeat(np.arange(len(numbers)), numbers), 0.04
    life = rng.exponential(1 / (background + excess_hazard), len(area))
    seen = np.flatnonzero(numbers)
    deaths, years = (np.bincount(area, x)[seen] for x in (life < 5, np.minimum(life, 5)))
    return FollowUp(seen, deaths, background * years, years, (Term("year", ("1",), 0 * seen),))
