"""The scan for clusters: how often it rejects a flat map, and how often it finds a planted cluster."""

from collections.abc import Iterator

import numpy as np

from model.clusters.scan import LEVEL, Cluster, Scan
from model.core.series import Counts, CountsOverTime, Floats
from model.geography.plane import centroids
from tests.maps import irregular_map
from tests.validation.cases import Row

AREAS, PLANTED = 200, 10


def _likeliest(mean: Floats, expected: Floats, centres: Floats, rng, hide: int = 0) -> Cluster:
    """For arrays of (step, area). Counts from 1 to `hide` are known only to lie in that range."""
    tables = []
    for count, row in zip(rng.poisson(mean).astype(float), expected, strict=True):
        hidden = (count >= 1) & (count <= hide)
        tables.append(
            Counts(np.arange(len(row)), np.where(hidden, 1, count), np.where(hidden, hide, count), row)
        )
    scan = Scan.of(CountsOverTime.of(tables, range(len(tables))), centres)
    return next(scan.clusters(scan.chance(rng)))


def size_rows(quick: bool) -> Iterator[Row]:
    centres, maps = centroids(irregular_map(100).areas), 50 if quick else 4000
    for number, (mean, years, hide) in enumerate(((0.5, 1, 0), (5, 1, 0), (50, 1, 0), (2, 5, 0), (5, 1, 4))):
        rng = np.random.default_rng([1, number])
        expected = np.tile(mean * rng.gamma(4, 1 / 4, len(centres)), (years, 1))
        rising = expected * 1.1 ** np.arange(years)[:, None]
        p = np.array([_likeliest(rising, expected, centres, rng, hide).p_value for _ in range(maps)])
        row = {"expected": mean, "years": years, "hidden up to": hide, "maps": maps}
        yield row | {
            "rejected %": 100 * np.mean(p <= LEVEL),
            "of the first 1,000": 100 * np.mean(p[:1000] <= LEVEL),
        }


def power_rows(quick: bool) -> Iterator[Row]:
    centres, maps = centroids(irregular_map(AREAS).areas), 10 if quick else 200
    for number, (mean, ratio) in enumerate((m, r) for m in (2, 10, 50) for r in (1.25, 1.5, 2, 3)):
        rng, found = np.random.default_rng([2, number]), []
        for _ in range(maps):
            expected = mean * rng.gamma(4, 1 / 4, (1, AREAS))
            planted = np.argsort(np.linalg.norm(centres - rng.choice(centres), axis=1))[:PLANTED]
            raised = expected * np.where(np.isin(np.arange(AREAS), planted), ratio, 1)
            cluster = _likeliest(raised, expected, centres, rng)
            if cluster.p_value <= LEVEL and (shared := np.isin(cluster.areas, planted).sum()):
                found.append((shared / PLANTED, shared / len(cluster.areas)))
        caught, right = 100 * np.mean(found or [(np.nan, np.nan)], axis=0)
        row = {"expected": mean, "ratio": ratio, "found %": 100 * len(found) / maps}
        yield row | {"planted areas caught %": caught, "reported areas planted %": right}
