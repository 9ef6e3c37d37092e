import base64

import numpy as np
import pytest
import xarray as xr
from scipy import stats

from model.fitting.summary import BLOCK, summarise, summarise_covariates

AREAS, RNG = BLOCK + 7, np.random.default_rng(1)
CENTRE, SPREAD = RNG.normal(0, 0.2, AREAS), RNG.uniform(0.02, 0.5, AREAS)
RATIO = np.exp(RNG.normal(CENTRE, SPREAD, (4000, AREAS))).astype(np.float32)
EXPECTED = np.append(0, RNG.gamma(3, 5, AREAS - 1))
LEVELS = {"p025": 2.5, "p10": 10, "p20": 20, "p50": 50, "p80": 80, "p90": 90, "p975": 97.5}


def fit_of(ratio=RATIO, **more):
    area = {"area": [f"a{k:03}" for k in range(AREAS)]}
    posterior = xr.Dataset({"ratio": (("chain", "draw", "area"), ratio.reshape(4, -1, AREAS)), **more}, area)
    return xr.DataTree.from_dict(
        {"posterior": posterior, "constant_data": xr.Dataset({"expected": ("area", EXPECTED)}, area)}
    )


def assert_summarises(table, draws):
    np.testing.assert_allclose(table[list(LEVELS)].T, np.percentile(draws, [*LEVELS.values()], axis=0), 1e-6)
    above = (draws > 1).mean(axis=0)
    np.testing.assert_allclose(table[["prob_above", "confidence"]].T, [above, abs(2 * above - 1)], atol=1e-12)


def test_areas_match_numpy_and_one_without_data_has_no_estimate():
    table = summarise(fit_of(), waves=True)
    assert table.loc["a000"].isna().all()
    assert_summarises(table[1:], RATIO[:, 1:])


@pytest.mark.parametrize("above", [800, 3200])
def test_a_confidence_of_exactly_60_percent_reaches_the_threshold(above):
    ratio = np.tile(np.where(np.arange(4000) < above, 2, 0.5)[:, None], AREAS).astype(np.float32)
    assert summarise(fit_of(ratio))["confidence"].iloc[1] == 0.6


def test_waves_follow_the_true_density():
    table = summarise(fit_of(), waves=True)[1:]
    heights = np.array([list(base64.b64decode(wave)) for wave in table["wave"]]).T / 255
    true = stats.norm.pdf(
        np.linspace(table["wave_from"], table["wave_to"], len(heights)), CENTRE[1:], SPREAD[1:]
    )
    errors = np.abs(heights - true / true.max(axis=0))
    assert errors.max() < 0.12
    assert errors.mean() < 0.02


def test_covariates_are_rate_ratios():
    effects = RNG.normal([0.1, -0.4], 0.2, (4, 1000, 2))
    fit = fit_of(coefficient=(("chain", "draw", "covariate"), effects), covariate=["a", "b"])
    assert_summarises(summarise_covariates(fit).loc[["a", "b"]], np.exp(effects).reshape(-1, 2))
    assert summarise_covariates(fit_of()).empty
