import tracemalloc

import numpy as np
import pytest
from scipy import stats

from model.checks.closeness import forms
from model.checks.variation import Null, counts_p
from model.core.series import Counts
from tests.model.checks.tango import (
    cities,
    dense_p,
    dense_statistics,
    excess_deaths_p,
    follow_up,
    patients,
    table,
)


def statistics(maps, expected, centroids):
    z = Null.of(table(maps[0], expected), len(expected)).residuals(maps)
    return np.array([form(z) for form in forms(centroids)])


def null_maps(areas, rng, maps=200):
    expected = rng.gamma(3, 3, areas)
    return rng.poisson(expected, (maps, areas)).astype(float), expected


def test_a_small_map_has_the_dense_statistics():
    rng = np.random.default_rng(1)
    (maps, expected), centroids = null_maps(60, rng), cities(60, rng)
    dense = dense_statistics(maps, expected, centroids)
    np.testing.assert_allclose(statistics(maps, expected, centroids), dense, rtol=1e-3)


@pytest.mark.parametrize("crowded", [False, True])
def test_a_large_map_follows_the_dense_statistics_at_every_scale(crowded):
    rng = np.random.default_rng(2)
    (maps, expected), centroids = null_maps(600, rng), cities(600, rng) if crowded else rng.random((600, 2))
    pairs = zip(
        statistics(maps, expected, centroids), dense_statistics(maps, expected, centroids), strict=True
    )
    for quick, dense in pairs:
        assert np.corrcoef(quick, dense)[0, 1] > 0.96
        assert quick.mean() == pytest.approx(dense.mean(), rel=0.05)


@pytest.mark.parametrize("mean", [2, 100])
def test_p_values_match_the_dense_test(mean):
    rng = np.random.default_rng(3)
    centroids, expected = cities(40, rng), mean * rng.gamma(3, 1 / 3, 40)
    for _ in range(4):
        observed = rng.poisson(expected * rng.lognormal(0, 0.4 / mean**0.5, 40)).astype(float)
        dense = dense_p(observed, expected, centroids, rng, 9999)
        error = np.sqrt(dense * (1 - dense) / 999)
        assert counts_p(table(observed, expected), centroids, rng) == pytest.approx(
            dense, abs=4 * error + 0.005
        )


@pytest.mark.parametrize("kind", ["exact", "hidden", "excess deaths", "hidden in parts"])
def test_null_maps_are_rejected_at_the_stated_rate(kind):
    rng = np.random.default_rng(4)
    centroids, expected, p = cities(25, rng), rng.gamma(3, 1.5, 25), []
    for _ in range(100):
        if kind == "excess deaths":
            rows = patients(rng.poisson(2 * expected), 0.3, rng)
            p.append(excess_deaths_p(rows, np.bincount(rows.area, rows.person_years, 25), centroids, rng))
            continue
        area = np.tile(np.arange(25), 2 if kind == "hidden in parts" else 1)
        observed = rng.poisson(1.3 * expected[area]).astype(float)  # the overall level is no variation
        p.append(counts_p(table(observed, expected[area], area, kind != "exact"), centroids, rng))
    assert np.mean(np.array(p) < 0.05) <= 0.1
    assert stats.kstest(p, "uniform").pvalue > 0.01


def test_a_cluster_in_one_city_is_strong_evidence_even_with_counts_hidden():
    rng = np.random.default_rng(5)
    centroids, expected = cities(500, rng), np.full(500, 3.0)
    ratio = np.ones(500)
    ratio[np.argsort(np.linalg.norm(centroids - centroids[0], axis=1))[:12]] = 3
    assert counts_p(table(rng.poisson(expected * ratio), expected, hide=True), centroids, rng) == 0.001
    assert excess_deaths_p(follow_up(expected, ratio, rng), 2 * expected, centroids, rng) == 0.001


def test_hidden_counts_stand_as_their_null_expectation():
    expected = np.array([2.0, 3, 20, 30])
    null = Null.of(Counts(np.arange(4), np.array([1.0, 1, 40, 60]), np.array([4, 4, 40, 60.0]), expected), 4)
    ratio = null.observed.sum() / expected.sum()
    within = [stats.poisson(ratio * mean).expect(lb=1, ub=4, conditional=True) for mean in expected[:2]]
    np.testing.assert_allclose(null.observed, [*within, 40, 60], rtol=1e-5)


@pytest.mark.parametrize(
    ("lower", "upper"),
    [
        ([1, 1, 1, 1], [4, 4, 4, 4]),
        ([5, 5, 5, 5], [np.inf] * 4),
        ([0, 0, 0, 1], [np.inf, 4, 0, 1]),
        ([0.2, 0, 0.1, 0], [0.2, 0, 0.1, 0]),
        ([1e6, 0, 3, 1], [1e6, 0, 3, 9]),
        ([1, 0, 0, 0], [1, 0, 0, 0]),
    ],
)
def test_awkward_tables_have_a_p_value(lower, upper):
    rng = np.random.default_rng(6)
    counts = Counts(np.array([0, 1, 2, 4]), np.array(lower, float), np.array(upper, float), np.ones(4))
    assert 0.001 <= counts_p(counts, rng.random((5, 2)), rng) <= 1


def test_there_is_nothing_to_test_without_cases_areas_or_distances():
    rng, ones = np.random.default_rng(7), np.ones(3)
    assert counts_p(table(0 * ones, ones), rng.random((3, 2)), rng) is None
    assert counts_p(table(ones[:1], ones[:1]), rng.random((3, 2)), rng) is None
    assert counts_p(table(ones, ones), np.zeros((3, 2)), rng) is None


def test_memory_is_far_below_one_square_matrix():
    areas, rng = 6000, np.random.default_rng(8)
    counts, centroids = table(rng.poisson(5, areas), np.full(areas, 5.0)), cities(areas, rng)
    tracemalloc.start()
    counts_p(counts, centroids, rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * areas**2 / 4
