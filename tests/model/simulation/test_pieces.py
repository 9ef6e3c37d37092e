import numpy as np
import pytest

from model.geography.neighbours import components
from model.simulation import patients
from model.simulation.fields import leroux_field
from tests.maps import irregular_map


@pytest.mark.parametrize("rho", [0, 0.8, 1])
def test_a_field_has_the_leroux_covariance(rho):
    """Whitened by the dense precision, the draws must be independent standard normals."""
    edges, rng = irregular_map(40).edges, np.random.default_rng(1)
    links = np.zeros((40, 40))
    links[tuple(edges.T)] = links[tuple(edges.T[::-1])] = 1
    values, vectors = np.linalg.eigh(rho * (np.diag(links.sum(axis=1)) - links) + (1 - rho) * np.eye(40))
    draws = np.array([leroux_field(edges, 40, variance=0.3, rho=rho, rng=rng) for _ in range(300)])
    white = (draws @ vectors * np.sqrt(np.abs(values) / 0.3))[:, values > 1e-9]
    assert white.var() == pytest.approx(1, abs=0.05)
    assert np.abs(np.cov(white.T) - np.eye(white.shape[1])).max() < 0.3
    assert (np.abs(draws.sum(axis=1)).max() < 1e-9) == (rho == 1)


def test_an_irregular_map_is_a_connected_tiling():
    geography = irregular_map(500)
    assert geography.areas.index.is_monotonic_increasing
    assert geography.areas.area.sum() == pytest.approx(100 * 500)
    assert not components(geography.edges, 500).any()
    assert 2.7 < len(geography.edges) / 500 < 3  # Euler's formula gives just under 3


def test_survival_times_follow_their_hazards():
    rng, size = np.random.default_rng(1), 100_000
    years = patients.years_to_cancer_death(np.array([0.5, 0.1]), np.full(size, 2.0), rng)
    assert [(years > t).mean() for t in (0.5, 3)] == pytest.approx(np.exp([-0.5, -1.4]), abs=0.005)
    rates = np.array([[9, 9, 9], [0.1, 0.2, 0.4]])
    years = patients.years_to_other_death(rates, np.ones(size, int), np.full(size, 1.5), rng)
    assert [(years > t).mean() for t in (0.5, 3)] == pytest.approx(np.exp([-0.1, -1.1]), abs=0.005)
