import numpy as np
import pandas as pd
import pytest
from scipy import stats

import model
from tests.model.sampler.dense import laplacian
from tests.validation import agreement, simulate


@pytest.mark.parametrize("case", agreement.shipped(), ids=lambda case: case.name)
def test_a_fit_agrees_with_nuts(case):
    """tests/references/README.md says where the references came from."""
    row = agreement.compare(case.fit(**agreement.REFERENCE_MODEL), case.reference)
    assert row["area means"] < 0.04
    assert row["sd ratio"] == pytest.approx(1, abs=0.02)
    assert [row["variance"], row["rho"]] == pytest.approx([0, 0], abs=0.15)
    assert row["passed"]


def integrate(lower, upper, expected, rho):
    """Posterior moments on a row of three areas, by sums over the log ratios, the variance and rho.

    In the eigenvectors of D - W the log ratios are independent, and the intercept adds to the first alone.
    """
    eigenvalues, vectors = np.linalg.eigh(laplacian(3, np.array([[0, 1], [1, 2]])))
    axis = np.linspace(-4, 4, 49)
    eta = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), axis=-1) @ vectors.T
    mu = expected * np.exp(eta)
    likelihood = np.prod(
        [sum(stats.poisson.pmf(k, mu[..., i]) for k in range(lower[i], upper[i] + 1)) for i in range(3)],
        axis=0,
    )
    rhos = (np.arange(40) + 0.5) / 40 if rho is None else [rho]
    variance, rhos = (a.ravel() for a in np.meshgrid(np.geomspace(0.02, 40, 30), rhos))
    precisions = rhos[:, None] * eigenvalues + 1 - rhos[:, None]
    if rho == 1:
        precisions[:, 0] = np.inf  # the effects sum to zero
    sds = np.sqrt(variance[:, None] / precisions + [3 * 0.02, 0, 0])
    normals = stats.norm.pdf(axis, 0, sds.T[..., None])
    prior = stats.invgamma.pdf(variance, 4, scale=1.2) * variance
    pairs = (normals[0][:, :, None] * normals[1][:, None]).reshape(len(prior), -1)
    by_theta = prior * (pairs @ likelihood.reshape(-1, len(axis)) * normals[2]).sum(axis=1)
    by_eta = likelihood.ravel() * (pairs.T @ (prior[:, None] * normals[2])).ravel()
    values = [(column, by_eta) for column in eta.reshape(-1, 3).T]
    values += [(np.log(variance), by_theta), (rhos, by_theta)]
    return np.array([(np.average(x, weights=w), np.cov(x, aweights=w, ddof=0) ** 0.5) for x, w in values]).T


@pytest.mark.parametrize(("rho", "most"), [(None, 1), (None, 4), (0, 1), (0.7, 1), (1, 1)])
def test_three_areas_against_numerical_integration(rho, most):
    lower, upper, expected = np.array([0, 1, 14]), np.array([0, most, 14]), np.array([3.0, 2.5, 4])
    posterior = model.fit_incidence(
        pd.Series(lower),
        pd.Series(expected),
        pd.DataFrame([(0, 1), (1, 2)]),
        at_most=pd.Series(upper),
        rho=rho,
        draws=40_000 if rho == 1 else 4000,  # enough for the tolerance to be four standard errors
        intercept_variance=0.02,
        sir_prior={"inverse_gamma": (4, 1.2)},
    )["posterior"]
    log_ratio = np.log(posterior["ratio"].to_numpy())
    draws = np.dstack([log_ratio, np.log(posterior["variance"]), posterior["rho"]]).reshape(-1, 5)
    mean, sd = integrate(lower, upper, expected, rho)
    assert (np.abs(draws.mean(axis=0) - mean) < 0.04 * sd + 1e-9).all()
    assert draws.std(axis=0) == pytest.approx(sd, rel=0.03, abs=1e-9)
    if rho == 1:
        np.testing.assert_allclose(posterior["intercept"], log_ratio.mean(axis=2), atol=1e-6)


def test_without_a_field_covariates_are_a_poisson_regression():
    rng, place = np.random.default_rng(1), simulate.map_of(40)
    covariates = pd.DataFrame(
        {"income": rng.normal(5e4, 1e4, 40), "coast": rng.integers(2, size=40)}, place.ids
    )
    design = np.column_stack([np.ones(40), covariates])
    beta, expected = np.array([1, -2e-5, 0.3]), pd.Series(200.0, place.ids)
    observed = pd.Series(rng.poisson(200 * np.exp(design @ beta)), place.ids)
    for _ in range(10):  # Newton's method
        mu = 200 * np.exp(design @ beta)
        covariance = np.linalg.inv(design.T * mu @ design)
        beta = beta + covariance @ design.T @ (observed.to_numpy() - mu)

    options = {"covariates": covariates, "sir_prior": {"half_normal": 1e-4}, "rho": 0.5}
    posterior = model.fit_incidence(observed, expected, place.neighbours, **options)["posterior"]
    draws = np.dstack([posterior["intercept"], posterior["coefficient"]]).reshape(-1, 3)
    sd = np.sqrt(covariance.diagonal())
    assert (draws.mean(axis=0) - beta) / sd == pytest.approx(0, abs=0.1)
    assert draws.std(axis=0) == pytest.approx(sd, rel=0.05)
    np.testing.assert_allclose(np.log(posterior["ratio"]).values.reshape(-1, 40), draws @ design.T, atol=2e-3)
