import numpy as np
import pytest
from scipy import special, stats

from model.core.series import Proportions
from model.measures.proportion import likelihood_of
from model.sampler.lanes import LANES
from model.sampler.likelihoods import NARROW, ExcessDeaths, ExcessRange, Poisson, PoissonRange

ETA = np.array([-2.0, -0.3, 0.4, 1.5])
RANGES = [
    (0, 0),
    (7, 7),
    (0, 4),
    (1, 4),
    (3, 3 + NARROW),
    (3, 4 + NARROW),
    (0, 500),
    (5, np.inf),
    (90, np.inf),
]


def evaluate(likelihood, eta):
    """For a likelihood of one row: its value, score and curvature in each lane."""
    total, score, curvature = np.zeros((3, 1, LANES))
    likelihood.evaluate(eta[None], score, curvature, total)
    return total[0], score[0], curvature[0]


def row(*values):
    return (np.array([value], float) for value in values)


def log_probability(lower, upper, mean):
    counts = np.arange(lower, min(upper, 5000) + 1)
    return special.logsumexp(stats.poisson.logpmf(counts[:, None], mean), axis=0)


def assert_matches(likelihood, exact, concave):
    value, score, curvature = evaluate(likelihood, ETA)
    down, middle, up = (exact(ETA + step) for step in (-1e-4, 0, 1e-4))
    assert np.ptp(value - middle) < 1e-9
    assert score == pytest.approx((up - down) / 2e-4, rel=1e-5, abs=1e-6)
    assert (curvature > -1e-9).all()
    if concave:
        assert curvature == pytest.approx((2 * middle - up - down) / 1e-8, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("observed", [0, 1, 40])
def test_poisson(observed):
    assert_matches(
        Poisson(*row(observed, 6)), lambda eta: stats.poisson.logpmf(observed, 6 * np.exp(eta)), True
    )


@pytest.mark.parametrize("expected", [0.05, 3, 200])
@pytest.mark.parametrize("bounds", RANGES)
def test_poisson_range(bounds, expected):
    likelihood = PoissonRange(*row(*bounds, expected))
    assert_matches(likelihood, lambda eta: log_probability(*bounds, expected * np.exp(eta)), True)


@pytest.mark.parametrize("background", [0, 2.5])
@pytest.mark.parametrize("deaths", [0, 1, 12])
def test_excess_deaths(deaths, background):
    likelihood = ExcessDeaths(*row(deaths, background, 3))
    assert_matches(likelihood, lambda eta: stats.poisson.logpmf(deaths, background + 3 * np.exp(eta)), False)


def test_the_curvature_of_excess_deaths_is_the_variance_of_the_score():
    counts = np.arange(80)
    results = np.array([evaluate(ExcessDeaths(*row(deaths, 2.5, 3)), ETA) for deaths in counts])
    chances = stats.poisson.pmf(counts[:, None], 2.5 + 3 * np.exp(ETA))
    assert results[0, 2] == pytest.approx((chances * results[:, 1] ** 2).sum(axis=0))


@pytest.mark.parametrize("bounds", RANGES)
def test_excess_deaths_in_a_range(bounds):
    likelihood = ExcessRange(*row(*bounds, 2.5, 3))
    assert_matches(likelihood, lambda eta: log_probability(*bounds, 2.5 + 3 * np.exp(eta)), False)


@pytest.mark.parametrize(("lower", "upper"), [(0, 0), (7, 7), (12, 12), (1, 4), (5, 12)])
def test_a_binomial_is_right_however_far_out_a_proposal_lands(lower, upper):
    """A likelihood that rose again out there would hold a chain at a vast variance."""
    eta, events = np.array([-1e7, 0.4, 800, 1e7]), np.arange(lower, upper + 1)[:, None]
    row = Proportions(np.zeros(1, int), *np.array([[lower], [upper], [12], [12], [0.0]]))
    ways = np.log(special.comb(12, events)) * (lower < upper)
    terms = ways + events * special.log_expit(eta) + (12 - events) * special.log_expit(-eta)
    assert evaluate(likelihood_of(row), eta)[0] == pytest.approx(special.logsumexp(terms, axis=0), abs=1e-6)
