from itertools import permutations

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import signal, stats
from scipy.special import logsumexp

from model.checks.geweke import geweke_p
from model.checks.goodness import moran
from model.checks.importance import smoothed_weights
from model.checks.verdicts import variance_shares
from model.core.ranges import draw_within, log_range, moments
from model.core.verdict import sides
from model.measures.base import PRIORS
from model.sampler.problem import log_variance_density

LOWER = np.array([0.0, 1, 1, 3, 0, 10, 5, 200, 0])[:, None]
UPPER = np.array([4, 4, 9, 3, 99, 60, np.inf, np.inf, np.inf])[:, None]


def log_terms(mean):
    """The log probabilities of the counts 0, 1, ..., by (range, mean, count), and -inf outside the range."""
    counts = np.arange(4000)
    inside = (LOWER[..., None] <= counts) & (counts <= UPPER[..., None])
    return counts, np.where(inside, stats.poisson.logpmf(counts, mean[:, None]), -np.inf)


def test_range_probabilities_and_moments_match_direct_sums():
    mean = np.array([0.001, 0.7, 6, 55, 300, 2500])
    counts, terms = log_terms(mean)
    np.testing.assert_allclose(log_range(LOWER, UPPER, mean), logsumexp(terms, axis=-1), rtol=1e-5, atol=1e-9)
    shares = np.exp(terms - logsumexp(terms, axis=-1, keepdims=True))
    first, variance = moments(LOWER, UPPER, mean)
    np.testing.assert_allclose(first, shares @ counts, rtol=1e-4)
    np.testing.assert_allclose(variance, shares @ counts**2 - (shares @ counts) ** 2, rtol=1e-3, atol=0.01)


def test_counts_drawn_within_a_range_have_its_distribution():
    drawn = draw_within(LOWER, UPPER, np.full((len(LOWER), 4000), 6.0), np.random.default_rng(1))
    assert ((drawn >= LOWER) & (drawn <= UPPER)).all()
    first, variance = moments(LOWER, UPPER, np.array([6.0]))
    np.testing.assert_allclose(drawn.mean(axis=1), first[:, 0], atol=0.15)
    np.testing.assert_allclose(drawn.var(axis=1), variance[:, 0], rtol=0.15, atol=0.05)


@pytest.mark.parametrize("spread", [0.2, 1, 3])
@pytest.mark.parametrize("efficiency", [1, 0.3])
def test_smoothed_weights_match_arviz(spread, efficiency):
    log_ratios = np.random.default_rng(2).normal(0, spread, 4000)
    weights, k = smoothed_weights(log_ratios, efficiency)
    log_weights, reference_k = array_stats.psislw(-log_ratios, r_eff=efficiency)  # it takes log likelihoods
    assert k == pytest.approx(reference_k, abs=1e-6)
    np.testing.assert_allclose(weights, np.exp(log_weights), rtol=1e-6)


def test_weights_that_rest_on_one_draw_are_unreliable():
    assert smoothed_weights(np.append(np.random.default_rng(3).normal(size=999), 5000))[1] == np.inf


def test_morans_i_and_its_moments_match_every_permutation():
    values, links = (
        np.array([3.0, 2, 2.5, -1, 0, -4, 9]),
        np.array([[0, 1], [0, 2], [1, 2], [2, 3], [3, 4], [4, 5]]),
    )
    weights = np.zeros((7, 7))
    weights[*links.T] = weights[*links.T[::-1]] = 1
    z = np.array(list(permutations(values - values.mean())))
    every = 7 / weights.sum() * ((z @ weights) * z).sum(axis=1) / (z**2).sum(axis=1)
    result = moran(values, links)
    assert result.value == pytest.approx(every[0])
    assert result.p == pytest.approx(stats.norm.sf(every[0], every.mean(), every.std()))
    assert moran(np.ones(7), links) is None
    assert moran(values[:3], links[:3]) is None


@pytest.mark.parametrize("autocorrelation", [0, 0.6])
def test_geweke_fails_one_percent_of_settled_chains_and_most_drifting_ones(autocorrelation):
    noise = np.random.default_rng(4).normal(size=(4, 1000, 1500))
    chains = signal.lfilter([0.1], [1, -autocorrelation], noise, axis=1)
    assert np.mean(geweke_p(np.exp(chains).astype(np.float32)) < 0.01) == pytest.approx(0.01, abs=0.005)
    chains[0, :100] += 0.15
    assert np.mean(geweke_p(np.exp(chains))[0] < 0.01) > 0.95


@pytest.mark.parametrize("prior", PRIORS, ids=str)
def test_the_drawn_prior_is_the_samplers(prior):
    edges = np.geomspace(0.002, 1, 2000)
    density = np.exp(log_variance_density(prior, np.log(edges[1:] * edges[:-1]) / 2))
    shares = variance_shares(prior, edges)
    np.testing.assert_allclose(shares / shares.sum(), density / density.sum(), rtol=1e-4)
    assert variance_shares(prior, np.array([1e-300, 1e300])) == pytest.approx(1)


def test_a_probability_on_the_threshold_is_likely():
    assert sides(np.array([800, 801, 3199, 3200]) / 4000).tolist() == [-1, 0, 0, 1]
