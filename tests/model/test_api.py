import arviz_stats
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import model
from model.config.fitting import ModelSettings
from model.core.series import Counts
from model.fitting.fit import fit_series
from model.measures.sir import Incidence
from tests.maps import irregular_map
from tests.validation import simulate

COUNTS = simulate.incidence("", 40, 25, np.random.default_rng(1))
PATIENTS = simulate.survival(simulate.LUNG, 40, np.random.default_rng(1))
NEIGHBOURS = COUNTS.neighbours
OBSERVED, EXPECTED = (COUNTS.table.set_index("area_id")[name] for name in ("observed", "expected"))
IDS = OBSERVED.index
FIRST = IDS[0] == IDS


@pytest.fixture(scope="module")
def incidence():
    return model.fit_incidence(OBSERVED, EXPECTED, NEIGHBOURS)


@pytest.fixture(scope="module")
def survival():
    return model.fit_survival(PATIENTS.table, NEIGHBOURS)


def shuffled(table, seed=1):
    return table.sample(frac=1, random_state=seed)


def assert_same_draws(first, second):
    xr.testing.assert_equal(first["posterior"].to_dataset(), second["posterior"].to_dataset())


def test_the_order_of_rows_and_links_changes_no_number(incidence, survival):
    both_ways = shuffled(pd.DataFrame(np.vstack([NEIGHBOURS, NEIGHBOURS.iloc[:, ::-1]])))
    assert_same_draws(incidence, model.fit_incidence(shuffled(OBSERVED), shuffled(EXPECTED, 2), both_ways))
    assert_same_draws(survival, model.fit_survival(shuffled(PATIENTS.table), both_ways))


def test_shapes_give_the_same_fit_as_their_pairs(incidence, survival):
    shapes = shuffled(irregular_map(40).areas)
    assert_same_draws(incidence, model.fit_incidence(OBSERVED, EXPECTED, shapes))
    assert_same_draws(survival, model.fit_survival(PATIENTS.table, shapes.reset_index()))


def test_another_seed_gives_other_draws(incidence):
    other = model.fit_incidence(OBSERVED, EXPECTED, NEIGHBOURS, seed=2)
    assert (other["posterior"]["variance"] != incidence["posterior"]["variance"]).all()


@pytest.mark.parametrize("measure", ["incidence", "survival"])
def test_arviz_reads_the_result_also_from_a_file(measure, request, tmp_path):
    fit = request.getfixturevalue(measure)
    assert fit["posterior"]["ratio"].sizes == {"chain": 4, "draw": 1000, "area": 40}
    fit.to_netcdf(tmp_path / "fit.nc", engine="h5netcdf")
    with xr.open_datatree(tmp_path / "fit.nc", engine="h5netcdf") as stored:
        ess = arviz_stats.ess(stored, var_names=["ratio"])["ratio"]
    np.testing.assert_allclose(ess, fit["diagnostics"]["by_area"].sel(diagnostic="ess_bulk"), rtol=1e-3)
    assert list(arviz_stats.summary(fit, var_names=["variance", "rho"]).index) == ["variance", "rho"]


def test_the_ehr_averages_1_in_every_draw(survival):
    weights, table = survival["constant_data"]["expected"], PATIENTS.table
    np.testing.assert_allclose(survival["posterior"]["ratio"].weighted(weights).mean("area"), 1, rtol=1e-5)
    assert weights.sum() == pytest.approx((table["deaths"] - table["expected_deaths"]).sum(), rel=0.05)


def test_areas_without_data_have_no_estimate():
    second = IDS[1] == IDS
    fit = model.fit_incidence(OBSERVED.mask(FIRST).mask(second, 0), EXPECTED.mask(second, 0), NEIGHBOURS)
    assert list(model.summarise(fit)["p50"].isna()) == list(FIRST | second)
    fit = model.fit_survival(PATIENTS.table[PATIENTS.table["area_id"] != IDS[0]], NEIGHBOURS)
    assert list(model.summarise(fit)["p50"].isna()) == list(FIRST)


def test_an_area_split_into_rows_is_the_same_area(incidence):
    observed = np.concatenate([OBSERVED // 2, OBSERVED - OBSERVED // 2]).astype(float)
    counts = Counts(np.tile(np.arange(40), 2), observed, observed, np.tile(EXPECTED / 2, 2))
    assert_same_draws(
        incidence,
        fit_series(
            Incidence(counts, 40), IDS, simulate.map_of(40).edges, ModelSettings(), np.random.default_rng(1)
        ),
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"observed": OBSERVED.to_numpy()}, "indexed by area id"),
        ({"observed": OBSERVED.to_frame()}, "`observed` must be a Series"),
        ({"observed": pd.concat([OBSERVED, OBSERVED[:1]])}, "one row for each area"),
        ({"observed": OBSERVED[1:]}, "Not in both.*A01"),
        ({"observed": OBSERVED.reset_index(drop=True)}, "some are numbers"),
        ({"observed": OBSERVED.mask(FIRST, -1)}, "negative.*A01"),
        ({"observed": OBSERVED.astype(object).mask(FIRST, "<5")}, "must hold numbers"),
        ({"observed": OBSERVED * np.nan}, "no cases"),
        ({"expected": EXPECTED.mask(FIRST, 0)}, "above 0 where `expected` is not.*A01"),
        ({"expected": EXPECTED.mask(FIRST, np.inf)}, "infinite.*A01"),
        ({"at_most": OBSERVED - 1}, "below `observed`"),
        ({"neighbours": NEIGHBOURS.replace("A01", "B01")}, "B01"),
        ({"neighbours": [("A01", "A02")]}, "neither pairs nor shapes"),
        ({"covariates": EXPECTED[1:].to_frame()}, "missing for some area"),
        ({"covariates": pd.DataFrame({"a": 0.1}, IDS)}, "constant"),
        ({"covariates": pd.DataFrame({"a": EXPECTED, "b": 1 - 2 * EXPECTED})}, "follows from the others"),
        ({"rho": 1.5}, "rho"),
        ({"chains": 1}, "chains"),
        ({"drawz": 500}, "draws"),
        ({"seed": -1}, "seed"),
    ],
)
def test_incidence_refusals(change, message):
    with pytest.raises(model.AtlasError, match=message):
        model.fit_incidence(**{"observed": OBSERVED, "expected": EXPECTED, "neighbours": NEIGHBOURS} | change)


@pytest.mark.parametrize(
    ("table", "neighbours", "message"),
    [
        (PATIENTS.table.drop(columns="person_years"), NEIGHBOURS, "lacks"),
        (PATIENTS.table.assign(deaths=-1), NEIGHBOURS, "`deaths`"),
        (PATIENTS.table, irregular_map(40).areas[1:], "A01"),
        (PATIENTS.table, [("A01", "A02")], "must be DataFrames"),
        (PATIENTS.table, pd.DataFrame([(1, 2)]), "some are numbers"),
    ],
)
def test_survival_refusals(table, neighbours, message):
    with pytest.raises(model.AtlasError, match=message):
        model.fit_survival(table, neighbours)
