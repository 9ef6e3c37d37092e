import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import model
from model.core.events import Events
from model.fitting.fit import predicted
from model.fitting.outliers import Prediction
from model.sampler.run import Run
from tests.maps import irregular_map
from tests.model.privacy import attacks

MAP = irregular_map(150)
IDS, SPOT = MAP.areas.index, 7
NEIGHBOURS = np.setdiff1d(MAP.edges[(MAP.edges == SPOT).any(axis=1)], SPOT)
EXPECTED = pd.Series(30.0, IDS)


def flat(count=None):
    observed = pd.Series(np.random.default_rng(1).poisson(EXPECTED), IDS)
    return observed if count is None else observed.mask(IDS[SPOT] == IDS, count)


@pytest.mark.parametrize("count", [90, 150, 1])
def test_a_lone_area_has_its_own_estimate_and_leaves_its_neighbours_alone(count):
    fit = model.fit_incidence(flat(count), EXPECTED, MAP.areas)
    assert predicted(fit).to_dict() == {IDS[SPOT]: pytest.approx(1, abs=0.06)}
    table = model.summarise(fit)
    own = stats.gamma(count + 0.5, scale=1 / 30).ppf([0.1, 0.5, 0.9])
    assert table.iloc[SPOT][["p10", "p50", "p90"]].tolist() == pytest.approx(own, rel=0.01, abs=0.003)
    without = model.summarise(model.fit_incidence(flat(np.nan), EXPECTED, MAP.areas))
    assert table["p50"].iloc[NEIGHBOURS].tolist() == pytest.approx(without["p50"].iloc[NEIGHBOURS], abs=0.01)


def test_it_is_found_in_bands_too_and_one_does_not_mask_another():
    observed = flat(90).mask(IDS[100] == IDS, 3000) // 5 * 5
    fit = model.fit_incidence(observed, EXPECTED, MAP.areas, at_most=observed + 4)
    assert predicted(fit).index.tolist() == [IDS[SPOT], IDS[100]]
    assert model.summarise(fit)["p50"].iloc[[SPOT, 100]].tolist() == pytest.approx([92 / 30, 100], rel=0.02)


def test_smooth_keeps_the_plain_model_which_is_also_the_default_without_outliers():
    fit = model.fit_incidence(flat(90), EXPECTED, MAP.areas, outliers="smooth")
    assert predicted(fit).empty
    assert model.summarise(fit)["p90"].iloc[SPOT] < 2.6  # by its own count, over 2.6 nine times in ten
    default, plain = (
        model.fit_incidence(flat(), EXPECTED, MAP.areas, outliers=x) for x in ("apart", "smooth")
    )
    np.testing.assert_array_equal(default["posterior"]["ratio"], plain["posterior"]["ratio"])


def test_an_ehr_that_is_set_apart_still_averages_one():
    rng, ratio = np.random.default_rng(2), np.where(np.arange(150) == SPOT, 5, 1.0)
    table = attacks.patients(np.full(150, 80), attacks.BOWEL / 2, ratio, rng)
    fit = model.fit_survival(table.assign(area_id=IDS[table["area"]]), MAP.areas)
    assert predicted(fit).index.tolist() == [IDS[SPOT]]
    low, high = model.summarise(fit).iloc[SPOT][["p025", "p975"]]
    weights = fit["constant_data"]["expected"].to_numpy()
    assert 3 < low < 5 / np.average(ratio, weights=weights) < high
    assert fit["posterior"]["ratio"].to_numpy() @ weights / weights.sum() == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("count", [2.0, 60.0])
def test_the_leave_one_out_p_is_the_poisson_lognormal_tail(count):
    def tail(x):
        chance = stats.poisson(20 * np.exp(x))
        return min(1, chance.cdf(count) if count < 20 else chance.sf(count - 1)) * stats.norm.pdf(x, 0.1, 0.2)

    p = 2 * integrate.quad(tail, -2, 2)[0]
    events = Events(np.zeros(1, int), *np.array([[count], [count], [0], [20]]))
    prediction = Prediction(np.full((3, 1), 0.1), np.full((3, 1), 0.04), events, np.ones(1, bool))
    assert [prediction.below(p * margin)[0] for margin in (0.98, 1.02)] == [False, True]


def test_an_area_that_stands_apart_costs_no_second_long_run(monkeypatch):
    finished, finish = [], Run.finish
    monkeypatch.setattr(Run, "finish", lambda run, draws: finished.append(draws) or finish(run, draws))
    assert len(predicted(model.fit_incidence(flat(150), EXPECTED, MAP.areas))) == 1
    assert finished == [1000]
