"""Extreme data ends in a right answer or a named failure."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import model
from model.config.fitting import ModelSettings
from model.core.errors import AtlasError
from model.core.series import Series, SeriesName
from model.fitting import fit as fitting
from model.measures.ehr import Excess
from model.privacy.protect import protect_series
from model.sampler.run import Run
from model.survival.summaries import as_follow_up
from tests.maps import irregular_map
from tests.model.privacy import attacks
from tests.validation import simulate

PLACE = simulate.map_of(40)
IDS, NEIGHBOURS = PLACE.ids, PLACE.neighbours
NO_LINKS = NEIGHBOURS.iloc[:0]
EXPECTED = pd.Series(10.0, IDS)
OBSERVED = pd.Series(np.random.default_rng(1).poisson(10, len(IDS)), IDS, float)


def checked(fit):
    r_hat, ess = fitting.worst(fit["diagnostics"])
    assert r_hat < 1.01
    assert ess >= 400
    assert all(np.isfinite(values).all() for values in fit["posterior"].data_vars.values())
    return fit


def incidence(observed=OBSERVED, expected=EXPECTED, neighbours=NEIGHBOURS, **options):
    return checked(model.fit_incidence(observed, expected, neighbours, **options))


def assert_total_is_gamma(fit, cases):
    """Under a flat intercept the fitted total is Gamma(cases), whatever the field does."""
    total = (fit["posterior"]["ratio"] * fit["constant_data"]["expected"]).sum("area").to_numpy()
    assert stats.kstest(total.ravel(), stats.gamma(cases).cdf).statistic < 0.05


@pytest.mark.parametrize("areas", [40, 500])
@pytest.mark.parametrize("prior", [{"inverse_gamma": (1, 0.01)}, {"half_normal": 0.5}])
def test_three_cases_in_the_whole_country(areas, prior):
    place = simulate.map_of(areas)
    observed = pd.Series(np.arange(areas) < 3, place.ids, float)
    fit = incidence(observed, pd.Series(3 / areas, place.ids), place.neighbours, sir_prior=prior)
    assert_total_is_gamma(fit, 3)
    assert model.summarise(fit)["confidence"].max() < 0.6


def test_no_cases_is_refused():
    with pytest.raises(AtlasError, match="no cases"):
        incidence(0 * OBSERVED)


def test_one_area_at_fifty_times_its_expected_count():
    observed = OBSERVED.mask(IDS[7] == IDS, 500)
    fit = incidence(observed)
    assert model.summarise(fit)["p50"].iloc[7] == pytest.approx(50, rel=0.05)
    assert_total_is_gamma(fit, observed.sum())


@pytest.mark.parametrize("expected", [8e5, 10])
def test_a_million_cases_in_an_area(expected):
    large = IDS[7] == IDS
    fit = incidence(OBSERVED.mask(large, 1e6), EXPECTED.mask(large, expected))
    log_ratio = np.log(fit["posterior"]["ratio"][..., 7].to_numpy().astype(float))
    assert log_ratio.mean() == pytest.approx(np.log(1e6 / expected), abs=2e-4)
    assert log_ratio.std() == pytest.approx(0.001, rel=0.06)


@pytest.mark.parametrize("rho", [None, 0, 1])
@pytest.mark.parametrize("areas", [2, 40])
def test_rho_free_or_fixed_at_either_end(areas, rho):
    neighbours = NEIGHBOURS if areas == 40 else pd.DataFrame([IDS[:2]])
    fit = incidence(OBSERVED[:areas], EXPECTED[:areas], neighbours, rho=rho)
    assert_total_is_gamma(fit, OBSERVED[:areas].sum())
    assert rho is None or (fit["posterior"]["rho"] == rho).all()


@pytest.mark.parametrize("areas", [1, 40])
def test_no_links_at_all(areas):
    assert_total_is_gamma(incidence(OBSERVED[:areas], EXPECTED[:areas], NO_LINKS), OBSERVED[:areas].sum())


def test_a_map_in_parts_is_fitted_unless_rho_is_1():
    halves = NEIGHBOURS[(PLACE.edges < 20).sum(axis=1) != 1]
    assert_total_is_gamma(incidence(neighbours=halves), OBSERVED.sum())
    with pytest.raises(AtlasError, match="must join up"):
        incidence(neighbours=halves, rho=1)


def test_an_area_with_neither_links_nor_data_on_a_smooth_map():
    rng, place = np.random.default_rng(1), simulate.map_of(300)
    observed = pd.Series(rng.poisson(200 * np.exp(place.field(rng, 0.3, 1))), place.ids, float)
    observed.iloc[0] = np.nan
    fit = incidence(observed, pd.Series(200, place.ids), place.neighbours[place.edges.min(axis=1) > 0])
    assert_total_is_gamma(fit, observed.sum())


def test_expected_counts_in_the_wrong_units_only_move_the_level():
    assert_total_is_gamma(incidence(expected=EXPECTED * 1e5), OBSERVED.sum())
    assert_total_is_gamma(incidence(expected=EXPECTED / 1e5), OBSERVED.sum())


def test_fractional_counts():
    assert_total_is_gamma(incidence(OBSERVED / 7, EXPECTED / 7), OBSERVED.sum() / 7)


def test_every_count_hidden():
    """With next to no variance, the areas share one ratio whose posterior is a one-dimensional integral."""
    fit = incidence(0 * OBSERVED + 1, EXPECTED / 5, at_most=0 * OBSERVED + 4, sir_prior={"half_normal": 1e-3})
    log_ratio = np.linspace(-1, 1, 401)
    mu = 2 * np.exp(log_ratio)
    density = special.softmax(40 * np.log(stats.poisson.cdf(4, mu) - stats.poisson.cdf(0, mu)))
    drawn = np.log(fit["posterior"]["ratio"][..., 0])
    assert float(drawn.mean()) == pytest.approx(density @ log_ratio, abs=0.01)
    assert float(drawn.var()) == pytest.approx(np.cov(log_ratio, aweights=density, ddof=0), rel=0.1)
    incidence(0 * OBSERVED + 1, EXPECTED / 5, at_most=0 * OBSERVED + 4)


@pytest.mark.parametrize("most", [np.inf, 1e9])
def test_a_range_that_says_nothing_changes_nothing(most):
    first = IDS[0] == IDS
    at_most = pd.Series(most, IDS[:1])
    fit = incidence(OBSERVED.mask(first, 0), EXPECTED.mask(first, 1e6), at_most=at_most)
    fit["constant_data"]["expected"][0] = 0
    assert_total_is_gamma(fit, OBSERVED[1:].sum())


def test_an_open_range_far_above_the_expected_count():
    fit = incidence(OBSERVED.mask(IDS[0] == IDS, 200), at_most=pd.Series(np.inf, IDS[:1]))
    assert 18 < model.summarise(fit)["p50"].iloc[0] < 30


def test_only_open_ranges_are_refused():
    with pytest.raises(AtlasError, match="upper limit"):
        incidence(at_most=OBSERVED + np.inf)


@pytest.mark.parametrize("deaths", ["as expected", "none"])
def test_a_stratum_without_excess_deaths(deaths):
    table = simulate.survival(simulate.LUNG, 40, np.random.default_rng(1)).table
    last = table["follow_up_year"] == 5
    table.loc[last, "deaths"] = table["expected_deaths"] if deaths == "as expected" else 0
    hazard = np.exp(checked(model.fit_survival(table, NEIGHBOURS))["posterior"]["coefficient"])
    assert hazard.sel(term="follow_up_year 5").median() < hazard.sel(term="follow_up_year 4").median() / 10


def test_no_excess_deaths_at_all_is_refused():
    table = simulate.survival(simulate.LUNG, 40, np.random.default_rng(1)).table
    with pytest.raises(AtlasError, match="too few excess deaths"):
        model.fit_survival(table.assign(expected_deaths=table["deaths"] + 0.1), NEIGHBOURS)


def test_excess_deaths_in_one_area_alone_are_refused():
    table = simulate.survival(simulate.LUNG, 40, np.random.default_rng(1)).table
    with pytest.raises(AtlasError, match="two areas"):
        model.fit_survival(table[table["area_id"] == IDS[0]], NO_LINKS)


@pytest.mark.parametrize("chains", [2, 6])
def test_any_number_of_chains(chains):
    fit = incidence(chains=chains)
    assert len(np.unique(fit["posterior"]["ratio"][:, -1, 0])) == fit["posterior"].sizes["chain"] == chains
    assert_total_is_gamma(fit, OBSERVED.sum())


def test_a_short_run_lengthens_itself():
    assert incidence(chains=2, draws=100)["posterior"].sizes["draw"] >= 300


def test_a_fit_that_never_converges_fails_by_name(monkeypatch):
    real = Run.finish

    def one_chain_astray(*arguments, **options):
        draws = real(*arguments, **options)
        draws.variance[0] *= 100
        return draws

    monkeypatch.setattr(Run, "finish", one_chain_astray)
    with pytest.raises(AtlasError, match=r"did not converge.*R-hat is 1\.[1-9].*`sir_prior = \{ half_normal"):
        incidence(draws=100)
    with pytest.raises(AtlasError, match=r"Set `rho = 0\.9` under"):
        incidence(draws=100, sir_prior={"half_normal": 0.5})


@pytest.mark.parametrize("seed", [3, 5])
def test_banded_deaths_of_less_than_one_patient_an_area_converge(seed):
    geography, rng = irregular_map(500), np.random.default_rng(seed)
    ratio = attacks.truth(geography, rng)
    rows = as_follow_up(
        attacks.patients(rng.poisson(0.7 * rng.gamma(3, 1 / 3, 500)), attacks.BOWEL, ratio, rng)
    )
    (public,) = protect_series((Series(SeriesName("ehr", "Bowel", "persons", ""), rows),), 500, 5)
    problem = Excess(public.data, 500).problem(geography.edges, ModelSettings(), np.zeros(500, bool))
    assert Run(problem, rng, chains=4).finish(200).stats["theta_acceptance"] > 0.1  # a stuck chain has 0
