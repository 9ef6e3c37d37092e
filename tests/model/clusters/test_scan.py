import itertools
import tracemalloc

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.special import xlogy

import model
from model.clusters.scan import Scan, simulate
from model.core.series import Counts, CountsOverTime
from tests.maps import irregular_map


def windows(points, expected, share, most):
    """Every circle that is small enough, in every run of steps, as masks of (area, step)."""
    steps = np.arange(expected.shape[1])
    for away in np.linalg.norm(points[:, None] - points, axis=2):
        for radius in np.unique(away):
            inside = away <= radius + 1e-12
            if inside.sum() <= most and expected[inside].sum() <= share * expected.sum() + 1e-9:
                for first, last in itertools.combinations_with_replacement(steps, 2):
                    yield np.outer(inside, (first <= steps) & (steps <= last))


def log_ratios(masks, observed, expected):
    c, e, n = (masks * observed).sum(axis=(1, 2)), (masks * expected).sum(axis=(1, 2)), observed.sum()
    return np.where(c > e, xlogy(c, c / e) + xlogy(n - c, (n - c) / (n - e)), 0)


def points_map(points, crs=None):
    return gpd.GeoDataFrame(geometry=shapely.points(points), crs=crs)


@pytest.mark.parametrize(
    ("mean", "steps", "share", "most", "grid"),
    [
        (0.3, 1, 0.5, 99, False),
        (5, 1, 0.5, 99, True),
        (5, 1, 0.9, 99, False),
        (1e6, 1, 0.5, 99, False),
        (2, 3, 0.3, 99, False),
        (40, 4, 0.5, 4, True),
    ],
)
def test_it_equals_brute_force(mean, steps, share, most, grid):
    rng = np.random.default_rng(steps)
    points = np.argwhere(np.ones((4, 5))).astype(float) if grid else rng.random((20, 2))
    expected = mean * rng.gamma(3, 1 / 3, (20, steps))
    observed = rng.poisson(expected * rng.lognormal(0, min(0.4, mean**-0.5), expected.shape))
    tables = (
        pd.DataFrame(x, columns=range(2001, 2001 + steps)).squeeze(axis=1) for x in (observed, expected)
    )
    found = model.find_clusters(
        *tables, points_map(points), max_share=share, max_areas=most, replicates=99, seed=3
    )

    expected = expected * observed.sum(axis=0) / expected.sum(axis=0)
    masks = np.array(list(windows(points, expected, share, most)))
    [running] = simulate(expected, np.random.default_rng(3), 99)
    maxima = np.array(
        [log_ratios(masks, one, expected).max() for one in np.diff(running, axis=1).transpose(2, 0, 1)]
    )
    counts = [Counts(np.arange(20), c, c, e) for c, e in zip(observed.T, expected.T, strict=True)]
    scan = Scan.of(CountsOverTime.of(counts, range(steps)), points, share, most)
    np.testing.assert_allclose(scan.chance(np.random.default_rng(3), 99).maxima, maxima, atol=1e-7)

    values = log_ratios(masks, observed, expected)
    assert len(found)
    for row in found.itertuples():
        best = masks[values.argmax()]
        assert sorted(row.areas) == np.flatnonzero(best.any(axis=1)).tolist()
        assert (row.observed, row.expected) == pytest.approx((observed[best].sum(), expected[best].sum()))
        assert row.log_likelihood_ratio == pytest.approx(values.max())
        assert row.p_value == (1 + (maxima >= values.max() - 1e-7).sum()) / 100
        if steps > 1:
            assert [row.first, row.last] == (2001 + np.flatnonzero(best.any(axis=0))[[0, -1]]).tolist()
        values[masks[:, row.areas].any(axis=(1, 2))] = 0
    assert values.max() <= maxima.min() + 1e-7


def test_flat_maps_are_rejected_one_time_in_twenty():
    rng = np.random.default_rng(1)
    points, expected, p = rng.random((25, 2)), rng.gamma(4, 2, 25), []
    for count in rng.poisson(expected, (1000, 25)):
        scan = Scan.of(Counts(np.arange(25), count, count, expected), points)
        p.append(next(scan.clusters(scan.chance(rng, 39))).p_value)
    assert 0.03 < np.mean(np.array(p) <= 0.05) < 0.07  # three standard errors


@pytest.fixture
def planted():
    areas = irregular_map(60).areas
    inside = areas.centroid.distance(areas.centroid.iloc[7]).nsmallest(5).index
    expected = pd.Series(10.0, areas.index)
    return expected.mask(expected.index.isin(inside), 30), expected, areas, sorted(inside)


def test_row_order_and_areas_without_data_change_nothing(planted):
    observed, expected, areas, inside = planted
    gone = observed.index.difference(inside)[:4]
    found = model.find_clusters(observed.drop(gone), expected.drop(gone), areas)
    assert (sorted(found["areas"][0]), found["p_value"][0]) == (inside, 0.001)
    observed[gone] = np.nan
    tables = (observed, expected, areas.drop(gone).reset_index())
    shuffled = (table.sample(frac=1, random_state=n) for n, table in enumerate(tables))
    pd.testing.assert_frame_equal(model.find_clusters(*shuffled), found)


def test_a_range_is_no_evidence_of_its_upper_end(planted):
    observed, expected, areas, inside = planted
    found = model.find_clusters(observed.mask(observed > 10, 1), expected, areas, at_most=observed[inside])
    assert (found["p_value"] > 0.5).all()


def test_a_cluster_crosses_the_date_line():
    longitudes = (np.arange(170.5, 190) + 180) % 360 - 180
    areas, expected = (
        points_map(np.column_stack([longitudes, np.full(20, -17)]), 4326),
        pd.Series([10.0] * 20),
    )
    found = model.find_clusters(expected.mask(expected.index.isin([9, 10, 11]), 40), expected, areas)
    assert sorted(found["areas"][0]) == [9, 10, 11]


def test_memory_is_not_areas_by_areas():
    rng, size = np.random.default_rng(1), 8000
    tables = pd.Series(rng.poisson(3, size)), pd.Series(3.0, range(size)), points_map(rng.random((size, 2)))
    model.find_clusters(*(table[:20] for table in tables))
    tracemalloc.start()
    model.find_clusters(*tables, max_areas=20, replicates=19)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size**2 / 4


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda o, e, a: {"max_share": 50}, "between 0 and 1"),
        (lambda o, e, a: {"replicates": 0}, "1 or more"),
        (lambda o, e, a: {"areas": a[1:]}, "no shape"),
        (lambda o, e, a: {"areas": pd.DataFrame(a)}, "GeoDataFrame"),
        (lambda o, e, a: {"areas": pd.concat([a, a])}, "several rows"),
        (lambda o, e, a: {"observed": 0 * o}, "needs some cases"),
        (lambda o, e, a: {"observed": np.nan * o}, "needs some cases"),
        (lambda o, e, a: {"observed": -o}, "negative"),
        (lambda o, e, a: {"observed": o.to_frame("x"), "expected": e.to_frame("x")}, "must be years"),
    ],
)
def test_bad_input(planted, change, said):
    given = dict(zip(("observed", "expected", "areas"), planted, strict=False))
    with pytest.raises(model.AtlasError, match=said):
        model.find_clusters(**given | change(*planted[:3]))
