"""The checks on real fits of simulated maps."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

from model.checks import verdicts
from model.checks.assess import assess
from model.checks.goodness import goodness
from model.checks.observations import Observations
from model.config.fitting import ModelSettings
from model.core.errors import AtlasError
from model.core.series import Counts, Series, SeriesName
from model.fitting.job import Job
from model.fitting.summary import all_draws, summarise
from model.geography.plane import centroids
from model.measures.base import PRIORS
from model.measures.ehr import Excess
from model.measures.sir import Incidence
from model.simulation.fields import leroux_field
from tests.maps import irregular_map
from tests.model.checks.tango import follow_up, patients, table

AREAS = 150
MAP = irregular_map(AREAS)


def job_of(data, covariates=None, **settings):
    name = SeriesName("sir" if isinstance(data, Counts) else "ehr", "Lung", "persons", "")
    areas = MAP.areas
    return Job(
        Series(name, data),
        areas.index,
        MAP.edges,
        ModelSettings(**settings),
        1,
        covariates,
        areas[[]],
        centroids(areas),
    )


@cache
def fitted(kind):
    """A job, its fit, and the true ratios."""
    rng = np.random.default_rng(1)
    field = leroux_field(MAP.edges, AREAS, variance=0.35, rho=0.97, rng=rng)
    truth, expected = np.exp(field - field.mean()), rng.gamma(4, 2, AREAS)
    if kind == "survival":
        job = job_of(follow_up(expected, truth, rng))
    elif kind == "hidden":  # two rows an area, none for the first five, and a covariate
        area = rng.permutation(np.tile(np.arange(5, AREAS), 2))
        data = table(rng.poisson((expected * truth)[area] / 2), expected[area] / 2, area, hide=True)
        job = job_of(data, pd.DataFrame({"x": field + rng.normal(0, 0.3, AREAS)}))
    elif kind == "rare":
        job = job_of(table(rng.poisson(expected / 10), expected / 10))
    else:
        job = job_of(table(rng.poisson(expected * truth), expected))
    return job, job.fit(), truth


def goodness_of(data, fit):
    expected = fit["constant_data"]["expected"].to_numpy()
    return goodness(
        Observations.of(
            (Incidence if isinstance(data, Counts) else Excess)(data, len(fit["posterior"]["area"])), fit
        ),
        expected,
        MAP.edges,
        np.random.default_rng(2),
    )


@pytest.mark.parametrize("kind", ["exact", "hidden", "survival"])
def test_waic_matches_a_direct_computation(kind):
    job, fit, _ = fitted(kind)
    data, ratio = job.series.data, all_draws(fit, "ratio")[::4].astype(float)
    if kind == "survival":
        stratum, design, _ = Excess(data, AREAS).strata
        eta = all_draws(fit, "coefficient")[::4] @ design[stratum].T + all_draws(fit, "log_scale")[::4, None]
        area, mean = data.area, data.expected_deaths + data.person_years * ratio[:, data.area] * np.exp(eta)
        rows = stats.poisson.logpmf(data.deaths, mean)
    else:
        frame = pd.DataFrame(vars(data))
        exact = frame["lower"] == frame["upper"]
        frame = pd.concat([frame[exact].groupby("area", as_index=False).sum(), frame[~exact]])
        area = frame["area"].to_numpy()
        poisson = stats.poisson(frame["expected"].to_numpy() * ratio[:, area])
        rows = np.log(poisson.cdf(frame["upper"]) - poisson.cdf(frame["lower"] - 1))
    by_area = rows @ (area[:, None] == np.unique(area))
    penalty = by_area.var(axis=0, ddof=1)
    terms = -2 * (logsumexp(by_area, axis=0, b=1 / len(by_area)) - penalty)
    waic = goodness_of(data, fit).waic
    assert (waic.value, waic.parameters) == pytest.approx((terms.sum(), penalty.sum()), rel=1e-6)
    assert waic.standard_error == pytest.approx(np.sqrt(len(terms)) * terms.std(), rel=1e-6)


@pytest.mark.parametrize("kind", ["exact", "hidden", "survival"])
def test_a_true_model_passes_its_checks(kind):
    job, fit, _ = fitted(kind)
    result = goodness_of(job.series.data, fit)
    assert 0.05 < result.predictive_p < 0.95
    assert result.bands_missed <= 1
    assert result.band_areas.sum() == pytest.approx(len(result.areas))
    assert result.moran_before.p < 0.05 < result.moran_after.p
    assert result.fitted.sum() == pytest.approx(result.count.sum(), rel=0.01)
    assert len(result.areas) == AREAS - 5 * (kind == "hidden")
    assert np.isnan(result.raw).any() == (kind == "hidden")


@pytest.mark.parametrize("hazard", [0.1, 2])
def test_deaths_that_end_the_time_at_risk_pass_the_predictive_check(hazard):
    rng = np.random.default_rng(4)
    rows = patients(rng.poisson(2, 3000), hazard, rng)
    columns = (rows.area, rows.deaths, rows.deaths, rows.expected_deaths, rows.person_years)
    truth = Observations(*columns, lambda at: np.full((len(at), 200), hazard), poisson=False)
    result = goodness(truth, np.bincount(rows.area, hazard * rows.person_years, 3000), MAP.edges, rng)
    assert np.median(result.further) == pytest.approx(1, abs=0.1)


def test_counts_that_the_fit_does_not_describe_fail_the_checks():
    job, fit, _ = fitted("exact")
    rng, expected = np.random.default_rng(3), job.series.data.expected
    mean = expected * all_draws(fit, "ratio").mean(axis=0)
    east = job.centroids[:, 0] > np.median(job.centroids[:, 0])
    scattered = goodness_of(table(rng.poisson(mean * rng.gamma(3, 1 / 3, AREAS)), expected), fit)
    assert scattered.predictive_p < 0.01
    assert goodness_of(table(mean, expected), fit).predictive_p > 0.99
    assert (
        goodness_of(table(rng.poisson(mean * np.where(east, 1.4, 0.6)), expected), fit).moran_after.p < 0.001
    )


def test_an_areas_predictive_p_is_the_poisson_tail_averaged_over_draws():
    job, fit, _ = fitted("exact")
    data = job.series.data
    observed = np.append(data.lower[:-1], 60)
    mean = data.expected[-1] * all_draws(fit, "ratio")[::8, -1].astype(float)
    tail = goodness_of(table(observed, data.expected), fit).tail
    assert tail[-1] == pytest.approx(2 * stats.poisson.sf(59, mean).mean(), rel=1e-6, abs=0)


@pytest.mark.parametrize("kind", ["exact", "hidden"])
def test_wrong_sides_add_up_the_maps_own_probabilities(kind):
    _, fit, truth = fitted(kind)
    called = summarise(fit).assign(truth=truth).query("confidence >= 0.6")
    above, result = called["prob_above"] > 0.5, verdicts.reliability(fit)
    assert (result.above, result.below) == (above.sum(), (~above).sum())
    assert result.wrong_side == pytest.approx(((1 - called["confidence"]) / 2).sum())
    low, high = result.wrong_side_range
    assert low <= (above != (called["truth"] > 1)).sum() <= high


def test_other_seeds_change_as_many_verdicts_as_foretold():
    job, *_ = fitted("exact")
    fits = [replace(job, seed=seed).fit() for seed in range(6)]
    sides = np.array([verdicts.sides(summarise(fit)["prob_above"].to_numpy()) for fit in fits])
    changes = (sides[:, None] != sides).sum() / (6 * 5)
    assert changes == pytest.approx(
        np.mean([verdicts.reliability(fit).rerun_changes for fit in fits]), rel=0.5
    )


def test_reweighting_agrees_with_refitting(monkeypatch):
    job, fit, _ = fitted("survival")
    reweighted = assess(job, fit).alternatives
    monkeypatch.setattr(verdicts, "RELIABLE_K", -np.inf)
    refitted = assess(job, fit).alternatives
    assert [other.prior for other in reweighted] == [PRIORS[3], *PRIORS[:3]]
    assert reweighted[1].variance < 0.95 * reweighted[0].variance
    for quick, slow in zip(reweighted[1:], refitted[1:], strict=True):
        assert slow.refitted and not quick.refitted
        assert quick.variance == pytest.approx(slow.variance, rel=0.05)
        assert quick.above + quick.below == pytest.approx(slow.above + slow.below, abs=4)


def test_priors_beyond_the_draws_reach_are_refitted_and_a_failure_is_named():
    job, fit, _ = fitted("rare")
    asked = []

    def refit(prior):
        asked.append(prior)
        raise AtlasError.of("It did not converge.", "Try again.")

    results = verdicts.sensitivity(fit, job.measure, job.settings.sir_prior, refit)
    assert asked == [other.prior for other in results if other.refitted]
    assert PRIORS[2] in asked
    assert min(other.pareto_k for other in results if other.refitted) < 0.7  # k alone would have passed it
    assert [other.failure for other in results if other.refitted] == ["It did not converge."] * len(asked)
