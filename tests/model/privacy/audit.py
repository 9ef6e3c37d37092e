"""Which counts of 1 to 4 follow from the ranges that were fitted, by integer programming."""

from itertools import product

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from model.core.series import Counts, Series, SeriesName
from model.privacy.protect import protect_series

SHARES = np.array([140, 130, 120, 100, 95, 45, 38, 33, 30, 28, 25, 22, 20, 18, 17, 15, 14, 12, 10, 7.0])
SHARES /= SHARES.sum()  # of twenty cancers, about as in a rich country
SEXES = {"male": [1, 0], "female": [0, 1], "persons": [1, 1]}
EDITIONS = {"2015-2019": [1, 0], "2015-2020": [1, 1]}
CANCERS = {f"Cancer {k + 1}": row for k, row in enumerate(np.eye(20))} | {"All cancers": np.ones(20)}


def cells(cancer, sex, years):
    """Which of an area's (cancer, sex, old or new years) cells a count adds up."""
    return np.einsum("c,s,y->csy", CANCERS[cancer], SEXES[sex], years).ravel()


def registry(size, rng, ratios=None):
    """Counts and expected counts by (area, cell). `size` is each area's expected cases in five years."""
    expected = np.einsum("a,c,s,y->acsy", size, SHARES, [0.55, 0.45], [1, 0.2])
    ratios = rng.lognormal(0, 0.2, expected.shape[:2]) if ratios is None else ratios
    counts = rng.poisson(expected * ratios[..., None, None])
    return counts.reshape(len(size), -1) * 1.0, expected.reshape(len(size), -1)


def edition(counts, expected, period):
    series = []
    for cancer, sex in product(CANCERS, SEXES):
        cases, mean = (table @ cells(cancer, sex, EDITIONS[period]) for table in (counts, expected))
        data = Counts(np.arange(len(cases)), cases, cases, mean * max(cases.sum(), 1) / mean.sum())
        series.append(Series(SeriesName("sir", cancer, sex, period), data))
    return tuple(series)


def audit(counts, expected, protect=protect_series):
    """How many counts of 1 to 4 the two editions and the new year have, and how many are settled."""
    areas = len(counts)
    fitted = [one for period in EDITIONS for one in protect(edition(counts, expected, period), areas, 5)]
    fitted = [one for one in fitted if not one.no_map]
    sums = np.array([cells(one.name.cancer, one.name.sex, EDITIONS[one.name.period]) for one in fitted])
    lower, upper, _ = np.stack([one.data.by_area(areas) for one in fitted], axis=-1)
    targets = np.array([cells(*key) for key in product(CANCERS, SEXES, ([1, 0], [1, 1], [0, 1]))])
    small = (counts @ targets.T >= 1) & (counts @ targets.T <= 4)
    assert ((lower <= counts @ sums.T) & (counts @ sums.T <= upper)).all()

    # One case more or fewer shows most counts to be open, which spares the solver.
    at_top, at_bottom = counts @ sums.T == upper, counts @ sums.T == lower
    free = (at_top @ sums == 0) | ((at_bottom @ sums == 0) & (counts > 0))
    doubtful, settled = small & (free @ targets.T == 0), 0
    for area in np.flatnonzero(doubtful.any(axis=1)):
        known = LinearConstraint(sums, lower[area], upper[area])
        for target in np.flatnonzero(doubtful[area]):
            for sign in (1, -1):
                if doubtful[area, target]:
                    other = milp(
                        sign * targets[target], constraints=known, integrality=1, bounds=Bounds(0, 1e4)
                    )
                    doubtful[area] &= targets @ (other.x.round() - counts[area]) == 0
        settled += doubtful[area].sum()
    return int(small.sum()), int(settled)
