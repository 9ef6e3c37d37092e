import numpy as np
import pytest
from numba import njit
from scipy import stats
from scipy.special import expit

from model.sampler import cholesky, lanes
from model.sampler.field import Field
from model.sampler.lanes import LANES, load, store, zeros
from model.sampler.normals import Normals
from tests.model.sampler.dense import laplacian
from tests.validation.simulate import map_of

RNG = np.random.default_rng(1)
GRAPHS = {
    "map": (90, map_of(90).edges),
    "parts": (90, map_of(90).edges[::3]),
    "complete": (60, np.column_stack(np.triu_indices(60, 1))),  # wider than two panels
    "no links": (3, np.empty((0, 2), int)),
}


@njit
def elementary(x, exps, logs, roots):
    for row in range(len(x)):
        store(exps, row, lanes.exp(load(x, row)))
        store(logs, row, lanes.log(load(x, row)))
        store(roots, row, lanes.sqrt(load(x, row)))


def exp_log_sqrt(values):
    x = np.reshape(values, (-1, LANES))
    results = np.empty((3, *x.shape))
    elementary(x, *results)
    return results.reshape(3, -1)


def test_exp_log_and_sqrt_match_numpy_to_rounding():
    x = np.concatenate([RNG.uniform(-690, 690, 4000), RNG.normal(0, 1, 4000)])
    np.testing.assert_allclose(exp_log_sqrt(x)[0], np.exp(x), rtol=2e-15)
    positive = np.concatenate([np.exp(x), 1 + RNG.normal(0, 1e-9, 400)])
    np.testing.assert_allclose(exp_log_sqrt(positive)[1:], [np.log(positive), np.sqrt(positive)], rtol=2e-15)


def test_values_out_of_range_stay_recognisable():
    exps, logs, _ = exp_log_sqrt([np.nan, np.inf, -np.inf, 1e4])
    assert np.isnan([exps[0], logs[0], logs[1]]).all()
    assert exps[1:] == pytest.approx(np.exp([690, -690, 690]), rel=1e-12, abs=0)


@pytest.mark.parametrize("fixed", [1, 3])
@pytest.mark.parametrize("graph", GRAPHS)
def test_factor_and_solves_match_dense_ones(graph, fixed):
    rng, (areas, edges) = np.random.default_rng(2), GRAPHS[graph]
    field = Field(areas, edges, fixed)
    pattern, size = field.pattern, areas + fixed
    diagonal, design = rng.gamma(2, size=areas), rng.normal(size=(areas, fixed))
    cross = diagonal[:, None] * design
    corner, weights = design.T @ cross + np.eye(fixed), rng.gamma(2, size=(2, LANES))

    factor, (h, z), x = zeros(len(pattern.rows)), rng.normal(size=(2, size, LANES)), zeros(size)
    log_det = field.factorise(factor, field.matrices(diagonal, cross, corner, np.ones(areas)), weights)
    cholesky.solve_upper(factor, pattern.starts, pattern.rows, h, z, x)
    forward = z.copy()
    cholesky.solve_lower(factor, pattern.starts, pattern.rows, forward)

    order = np.append(np.argsort(pattern.place), np.arange(areas, size))
    for lane, (spatial, nugget) in enumerate(weights.T):
        block = np.diag(diagonal + nugget) + spatial * laplacian(areas, edges)
        dense = np.linalg.cholesky(np.block([[block, cross], [cross.T, corner]])[np.ix_(order, order)])
        assert log_det[lane] == pytest.approx(np.log(dense.diagonal()).sum())
        assert dense @ forward[:, lane] == pytest.approx(z[:, lane])
        assert dense.T @ x[:, lane] == pytest.approx((h + z)[:, lane])


def test_a_lane_that_is_not_definite_spoils_no_other():
    field = Field(*GRAPHS["map"], 1)
    matrices = field.matrices(np.zeros(90), np.zeros((90, 1)), np.eye(1), np.ones(90))
    log_det = field.factorise(zeros(len(field.pattern.rows)), matrices, np.array([[0.0] * 4, [1, -1, 1, 1]]))
    np.testing.assert_allclose(log_det, [0, np.nan, 0, 0], atol=1e-12)


@pytest.mark.parametrize("graph", GRAPHS)
def test_log_determinant_matches_the_eigenvalues_for_every_rho(graph):
    eigenvalues = np.linalg.eigvalsh(laplacian(*GRAPHS[graph]))
    eigenvalues[eigenvalues < 1e-9] = 0
    logit = np.linspace(-40, 40, 801)[:, None]
    exact = np.log(expit(logit) * eigenvalues + expit(-logit)).sum(axis=1)
    np.testing.assert_allclose(Field(*GRAPHS[graph], 1).log_det(logit[:, 0]), exact, rtol=0, atol=1e-4)


def test_normals_are_box_and_mullers_and_independent():
    drawn = Normals(np.random.default_rng(3), 20_001).draw()
    radius, angle = np.random.default_rng(3).random((10_001, 2, LANES)).swapaxes(0, 1)
    exact = np.sqrt(-2 * np.log1p(-radius)) * np.exp(2j * np.pi * angle)
    np.testing.assert_allclose(drawn[::2], exact.real, atol=1e-13)
    np.testing.assert_allclose(drawn[1::2], exact.imag[:-1], atol=1e-13)
    assert stats.kstest(drawn.ravel(), "norm").pvalue > 0.01
