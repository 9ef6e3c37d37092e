"""Whatever the stand-in and the bend are, the whitened density is the posterior as written."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from model.config.fitting import VariancePrior
from model.sampler.lanes import LANES, zeros
from model.sampler.likelihoods import ExcessDeaths
from model.sampler.problem import FieldModel, OverTime
from model.sampler.proposal import tabulate
from model.sampler.shear import Shear
from model.sampler.target import Target
from tests.model.sampler.dense import laplacian
from tests.validation.calibration import DESIGN, FIXED_MEAN
from tests.validation.simulate import map_of

AREAS, SIZE, EDGES = 12, 15, map_of(12).edges
AREA, STRATUM = np.divmod(np.arange(4, 4 * AREAS), 4)  # the first area has no rows
DEATHS = np.random.default_rng(1).poisson(2, len(AREA)).astype(float)
LEVEL = np.array([1.0, 1, 0])


def arbitrary_target(rho, bent, rng):
    rows = (ExcessDeaths(DEATHS, np.full(len(AREA), 0.5), np.ones(len(AREA))),)
    priors = (FIXED_MEAN, np.array([0.3, 0.5, 2]), VariancePrior(inverse_gamma=(2, 0.3)), (2, 3), rho)
    target = Target(FieldModel(AREAS, EDGES, rows, AREA, STRATUM, DESIGN, LEVEL, *priors))
    target.set_stand_in(rng.normal(size=len(AREA)), rng.gamma(2, size=len(AREA)))
    if bent:
        target.parts[0].set_bend(2.0, rng.normal(0, 0.3, AREAS), 0.1)
    return target


def log_posterior(target, theta, x):
    """Of x and theta, from scipy's densities."""
    problem, variance = target.problem, np.exp(theta[0])
    field, fixed = x[target.parts[0].pattern.place], x[AREAS:]
    rho = expit(theta[1]) if problem.rho is None else problem.rho
    total = stats.poisson.logpmf(DEATHS, 0.5 + np.exp(field[AREA] + DESIGN[STRATUM] @ fixed)).sum()
    total += stats.invgamma.logpdf(variance, 2, scale=0.3) + theta[0]
    if problem.rho is None:
        total += stats.beta.logpdf(rho, 2, 3) + np.log(rho * (1 - rho))
    if rho == 1:
        total += stats.norm.logpdf(field[0], 0, variance**0.5)
        field, fixed = field - field.mean(), fixed + field.mean() * LEVEL
    covariance = variance * np.linalg.pinv(rho * laplacian(AREAS, EDGES) + (1 - rho) * np.eye(AREAS), 1e-10)
    total += stats.multivariate_normal.logpdf(field, cov=covariance, allow_singular=True)
    return total + stats.norm.logpdf(fixed, FIXED_MEAN, problem.fixed_variance**0.5).sum()


@pytest.mark.parametrize("bent", [False, True])
@pytest.mark.parametrize("rho", [None, 0, 0.6, 1])
def test_density_and_gradient(rho, bent):
    rng = np.random.default_rng(2)
    target = arbitrary_target(rho, bent, rng)
    theta, z = rng.normal(-1, 1, (2, LANES)) * [[1], [rho is None]], rng.normal(size=(SIZE, LANES))
    [part], x, gradient = target.parts, zeros(SIZE), zeros(SIZE)
    whitening = [part.new_whitening()]
    log_g = part.whiten(part.weights(theta), whitening[0]) + part.log_prior(theta)

    def at(z):
        return target.remainder(whitening, z, x, gradient), x.copy()

    steps = 1e-5 * np.eye(SIZE)[:, :, None]
    slopes, jacobian = (np.array([(at(z + h)[k] - at(z - h)[k]) / 2e-5 for h in steps]) for k in (0, 1))
    density = log_g + at(z)[0] - (z**2).sum(axis=0) / 2
    exact = [log_posterior(target, theta[:, lane], x[:, lane]) for lane in range(LANES)]
    assert np.ptp(exact + np.linalg.slogdet(jacobian.T).logabsdet - density) < 1e-5
    target.force(whitening, z, x, gradient)
    np.testing.assert_allclose(gradient, slopes, atol=1e-6)


@pytest.mark.parametrize("rho", [None, 0.5])
def test_proposals_for_theta_have_the_density_that_the_table_states(rho):
    """Weighted by it, they integrate a normal density that lies partly outside the table's box."""
    rng = np.random.default_rng(3)
    [part] = arbitrary_target(rho, False, rng).parts
    table = tabulate(part, part.new_whitening(), np.array([[-3.0, -1], [-1, 1]]), nodes=8)
    theta = table.draw(rng, 400_000)
    normal = stats.norm.pdf(theta[0], -1.5, 0.6) * (stats.norm.pdf(theta[1], 0, 0.6) if rho is None else 1)
    assert (normal / np.exp(table.log_density(theta))).mean() == pytest.approx(1, abs=0.02)


def test_over_time_with_any_shear_the_density_and_gradient_are_the_models():
    rng, modes, rows = np.random.default_rng(4), 3, np.arange(AREAS)
    basis, share = np.column_stack([np.ones(4), rng.normal(size=(4, 2))]), np.array([0.7, 0.3])
    prior, one = VariancePrior(inverse_gamma=(2, 0.3)), np.ones(1)
    cells = (ExcessDeaths(DEATHS, np.full(len(AREA), 0.5), np.ones(len(AREA))),)
    time = OverTime(AREA, STRATUM, basis, share, prior, 0.2 * one)
    target = Target(
        FieldModel(AREAS, EDGES, cells, rows, 0 * rows, one[:, None], one, 0 * one, one, prior, time=time)
    )
    level, change = target.parts
    target.set_stand_in(rng.normal(size=modes * AREAS), rng.gamma(2, size=modes * AREAS))
    level.set_bend(1.0, rng.normal(0, 0.3, AREAS), 0.1)
    target.shear = Shear(level, *rng.normal(size=(2, 2 * AREAS)))
    thetas, z = rng.normal(-1, 1, (2, 2, LANES)), rng.normal(size=(target.size, LANES))
    whitenings, x, force = (
        [level.new_whitening(), change.new_whitening()],
        zeros(target.size),
        zeros(target.size),
    )
    log_g = sum(
        part.whiten(part.weights(theta), whitening) + part.log_prior(theta)
        for part, theta, whitening in zip(target.parts, thetas, whitenings, strict=True)
    )

    def at(z):
        return target.remainder(whitenings, z, x, force), x.copy()

    def log_posterior(theta, x):
        fields, fixed = x.reshape(modes, -1)[:, level.pattern.place], x.reshape(modes, -1)[:, AREAS]
        eta = (basis @ (fields + fixed[:, None]))[STRATUM, AREA]
        variance, rho = np.exp(theta[:, 0]), expit(theta[:, 1])
        total = stats.poisson.logpmf(DEATHS, 0.5 + np.exp(eta)).sum()
        total += (stats.invgamma.logpdf(variance, 2, scale=0.3) + theta[:, 0] + np.log(rho * (1 - rho))).sum()
        for field, k, scale in zip(fields, (0, 1, 1), (1, *share), strict=True):
            precision = rho[k] * laplacian(AREAS, EDGES) + (1 - rho[k]) * np.eye(AREAS)
            total += stats.multivariate_normal.logpdf(
                field, cov=scale * variance[k] * np.linalg.inv(precision)
            )
        return total + stats.norm.logpdf(fixed, 0, np.sqrt([1, 0.2, 0.2])).sum()

    steps = 1e-6 * np.eye(target.size)[:, :, None]
    slopes, jacobian = (np.array([(at(z + h)[k] - at(z - h)[k]) / 2e-6 for h in steps]) for k in (0, 1))
    density = log_g + at(z)[0] - (z**2).sum(axis=0) / 2
    exact = [log_posterior(thetas[..., lane], x[:, lane]) for lane in range(LANES)]
    assert np.ptp(exact + np.linalg.slogdet(jacobian.T).logabsdet - density) < 1e-4
    target.force(whitenings, z, x, force)
    np.testing.assert_allclose(force, slopes, rtol=1e-5, atol=1e-4)
