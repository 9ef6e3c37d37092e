import numpy as np
import pandas as pd
import pytest

import model
from model.core.cores import on_cores
from model.core.events import Events
from model.fitting.groups import summarise_changes
from model.measures.trend import time_basis
from tests.atlases import ROOT
from tests.validation import simulate

SMALL = ROOT / "tests" / "references" / "over_time" / "small"


def test_a_fit_agrees_with_nuts():
    counts, edges, reference = (
        pd.read_csv(SMALL / f"{name}.csv") for name in ("counts", "edges", "reference")
    )
    tables = (counts.pivot(index="area_id", columns="year", values=name) for name in ("observed", "expected"))
    fit = model.fit_trends(*tables, edges, outliers="smooth")
    posterior = fit["posterior"]
    years = fit["constant_data"]["basis"].to_numpy() @ posterior["modes"].to_numpy()
    draws = np.concatenate([years, np.log(posterior["change"].to_numpy())[:, :, None] / 10], axis=2)
    mean, sd = (
        reference.pivot(index="quantity", columns="area_id", values=x).to_numpy() for x in ("mean", "sd")
    )
    errors = (draws.mean(axis=(0, 1)) - mean) / sd
    assert np.sqrt((errors**2).mean(axis=1)).max() < 0.04
    assert np.median(draws.std(axis=(0, 1)) / sd, axis=1) == pytest.approx(1, abs=0.02)
    for name, row in pd.read_csv(SMALL / "reference_hyper.csv", index_col="name").iterrows():
        assert abs(float(posterior[name].mean()) - row["mean"]) < 0.15 * row["sd"]


def test_with_every_mode_the_prior_is_a_random_walk_that_goes_further_over_a_gap():
    middles, weights = np.array([2000.0, 2001, 2004, 2005]), np.array([1.0, 2, 3, 5])
    basis, share = time_basis(middles, weights)
    assert basis.T * weights / weights.sum() @ basis == pytest.approx(np.eye(4))
    moves = np.diff(basis[:, 1:], axis=0)
    covariance = moves * share @ moves.T
    assert covariance / covariance[0, 0] == pytest.approx(np.diag([1, 3, 1]))


def test_ranges_gaps_and_a_lone_hot_spot():
    rng = np.random.default_rng(3)
    observed, expected, truth = simulate.over_time(150, 10, 8, rng)
    hot = observed.index[7]
    truth.loc[hot] *= 5
    observed.loc[hot] = rng.poisson(expected.loc[hot] * truth.loc[hot])
    truth /= np.average(truth, 0, expected)
    small = (observed > 0) & (observed < 5)
    lower = observed.mask(small, 1).astype(float)
    lower.iloc[3, 4] = np.nan
    fit = model.fit_trends(lower, expected, simulate.map_of(150).neighbours, at_most=observed.mask(small, 4))
    years = model.summarise(fit)
    assert (
        years["p50"]
        .unstack()
        .isna()
        .equals(((expected == 0) | lower.isna()).sort_index().rename_axis(columns="period"))
    )
    known = years.dropna()
    assert 0.72 < truth.stack()[known.index].between(known["p10"], known["p90"]).mean() < 0.9
    assert list(fit["constant_data"]["predicted"].to_series().dropna().index) == [hot]
    assert years.loc[hot, "p50"].mean() == pytest.approx(truth.loc[hot].mean(), rel=0.15)


def test_a_large_region_that_joined_late_converges():
    observed, expected, truth = simulate.over_time(80, 16, 100, np.random.default_rng(5), change=0.1)
    observed.iloc[:25, :13] = np.nan
    truth /= np.average(truth, 0, expected * observed.notna())
    years = model.summarise(model.fit_trends(observed, expected, simulate.map_of(80).neighbours)).dropna()
    assert 0.7 < truth.stack()[years.index].between(years["p10"], years["p90"]).mean() < 0.92


def test_groups_changes_hold_the_truth():
    rng, area, years, held = np.random.default_rng(4), np.arange(60), np.arange(2005, 2020), []
    groups = pd.DataFrame({"fine": area // 3, "halves": area // 40})
    for _ in range(60):
        slope = rng.normal(0, 0.2, 2)[groups["halves"]]
        mean = rng.gamma(3, 1, (60, 1)) * np.exp(slope[:, None] * (years - 2012) / 10)
        counts, share = 1.0 * rng.poisson(mean), mean[:, 7] / mean[:, 7].sum()
        steps = [
            (year, Events(area, y, y, 0 * y, share * y.sum()), np.ones(60))
            for year, y in zip(years, counts.T, strict=True)
        ]
        table = summarise_changes(steps, groups)
        truth = [
            np.exp(slope[groups[row.grouping] == row.group].mean() - share @ slope)
            for row in table.itertuples()
        ]
        held.append(table.assign(held=(table["p10"] < truth) & (table["p90"] > truth)))
    coverage = pd.concat(held).groupby("grouping")["held"].mean()
    assert coverage["fine"] == pytest.approx(0.8, abs=0.05)
    assert coverage["halves"] == pytest.approx(0.8, abs=0.12)


@pytest.mark.parametrize(
    ("columns", "words"),
    [(["a", "b"], "must be years"), (["2010-2014", "2012"], "overlap"), ([2010], "two years")],
)
def test_bad_columns_are_named(columns, words):
    table = pd.DataFrame(5, simulate.map_of(12).ids, columns)
    with pytest.raises(model.AtlasError, match=words):
        model.fit_trends(table, table, simulate.map_of(12).neighbours)


def test_the_number_of_cores_changes_no_number(monkeypatch):
    monkeypatch.setattr("model.sampler.part.WORTH_A_THREAD", 0)
    observed, expected, _ = simulate.over_time(150, 10, 8, np.random.default_rng(3))
    results = []
    for cores in (1, 3):
        with on_cores(cores):
            fit = model.fit_trends(observed, expected, simulate.map_of(150).neighbours, draws=300)
            results.append((model.summarise(fit), fit["diagnostics"]["by_area"].to_pandas()))
    for one, three in zip(*results, strict=True):
        pd.testing.assert_frame_equal(one, three, check_exact=True)


def test_upper_limits_under_other_labels_are_refused_and_not_ignored():
    observed, expected, _ = simulate.over_time(30, 4, 8, np.random.default_rng(3))
    with pytest.raises(model.AtlasError, match="`at_most` has columns"):
        model.fit_trends(
            observed, expected, simulate.map_of(30).neighbours, at_most=observed.rename(columns=str)
        )
