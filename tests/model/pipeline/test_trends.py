"""From yearly files to a trend atlas."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import gmean

from atlas_dash.figures import write_figures
from atlas_dash.report import write_report
from atlas_dash.sentences import Sentences
from model import Atlas, AtlasError
from model.core.verdict import Verdict
from model.privacy.protect import protect_series
from model.scaffold.write import write_config
from tests.atlases import AREAS
from tests.model.registry import table_of
from tests.yearly import CHANGE, IDS, NATIONAL, WEST, write_yearly, yearly_counts


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    atlas = Atlas(write_yearly(tmp_path_factory.mktemp("trend")))
    atlas.fit(jobs=1)
    return atlas


def trend(folder, counts=None, extra="[trends]\n"):
    return Atlas(write_yearly(folder, counts, extra)).study.series[-1]


def test_the_change_and_the_national_trend_come_back_exact_and_as_published(atlas, tmp_path):
    for bundle in (atlas.fit(), atlas.publish(tmp_path / "out", jobs=1).bundle):
        entry = bundle.ready[-1]
        areas = bundle.estimates(entry).areas.loc[IDS]
        assert np.log(areas["p50"][WEST].mean() / areas["p50"][~WEST].mean()) == pytest.approx(
            np.log(1.3**2), rel=0.25
        )
        assert entry.national.change == pytest.approx(
            NATIONAL * gmean(CHANGE, weights=1 + 0.35 * WEST), abs=0.04
        )
        assert areas["prob_rising"][WEST].mean() > 0.7 and areas["prob_rising"][~WEST].mean() < 0.05


def test_a_trend_leaves_the_pooled_map_as_it_was(atlas, tmp_path):
    alone = Atlas(write_yearly(tmp_path, extra="")).estimates()
    pd.testing.assert_frame_equal(atlas.estimates().loc[: AREAS - 1, alone.columns], alone)


def test_exports_have_the_change_and_each_year_with_its_own_counts(atlas):
    table = atlas.estimates(counts=True)
    assert table.groupby("measure").size().to_dict() == {
        "sir": AREAS,
        "sir_change": AREAS,
        "sir_trend": 12 * AREAS,
    }
    years = table[table["measure"] == "sir_trend"].groupby("period")[["observed", "expected"]].sum()
    totals = yearly_counts().groupby("year")["observed"].sum().tolist()
    assert years["observed"].tolist() == totals == pytest.approx(years["expected"].tolist())
    assert set(atlas.groups()["measure"]) == set(table["measure"])


def test_stored_draws_are_small_and_the_same_as_fresh_ones(atlas):
    for series in atlas.study.series:
        job = atlas.job(series)
        stored, fresh = atlas.draws(series.name), job.fit()
        xr.testing.assert_equal(stored["posterior"].to_dataset(), fresh["posterior"].to_dataset())
        assert (
            atlas.exact.cache.find(job).stat().st_size
            < 2 * 4000 * AREAS * (8 if series.steps else 1) + 250_000
        )


def test_rising_against_the_average_is_kept_apart_from_rising(atlas):
    bundle = atlas.fit()
    entry = bundle.ready[-1]
    text = Sentences(bundle.manifest, entry).of(1.05, Verdict.ABOVE, -1)
    assert (
        "here is likely falling" in text
        and "Relative to the national average, this area has risen by 5%" in text
    )
    unknown = entry.model_copy(update={"national": type(entry.national)()})
    assert "does not say whether the rate itself" in Sentences(bundle.manifest, unknown).of(
        1.05, Verdict.ABOVE
    )


def test_steps_are_counted_back_from_the_last_and_pass_over_a_missing_year(tmp_path):
    assert [step.period for step in trend(tmp_path, extra="[trends]\nevery = 5").steps] == [
        "2008-2009",
        "2010-2014",
        "2015-2019",
    ]
    atlas = Atlas(
        write_yearly(tmp_path, yearly_counts().query("year != 2012"), '[trends]\nyears = "2010-2014"')
    )
    assert atlas.study.series[-1].data.middles.tolist() == [2010, 2011, 2013, 2014]
    assert "pass over 2012" in atlas.check()


@pytest.mark.parametrize(
    ("setting", "words"),
    [('cancers = ["Liver"]', "no cancer Liver"), ('years = "2019"', "two steps"), ("every = 0", "every")],
)
def test_a_trend_that_cannot_be_made_is_refused(tmp_path, setting, words):
    with pytest.raises(AtlasError, match=words):
        trend(tmp_path, extra=f"[trends]\n{setting}")


def test_no_exact_count_enters_a_published_trend_and_its_years_cannot_settle_the_pooled_map(tmp_path):
    study = Atlas(write_yearly(tmp_path, yearly_counts(people=900))).study
    pooled, yearly = (one.data for one in protect_series(study.series, AREAS, 5))
    assert ((yearly.upper == 0) | (yearly.upper - yearly.lower >= 3)).all()
    assert pooled.by_area(AREAS)[:2].tolist() == yearly.by_area(AREAS)[:2].tolist()


def test_a_trend_too_sparse_to_protect_is_held_back_and_the_pooled_map_is_as_without_it(tmp_path):
    counts, named = yearly_counts(people=150), '[trends]\ncancers = ["Lung"]'
    pooled, yearly = protect_series(Atlas(write_yearly(tmp_path, counts, named)).study.series, AREAS, 5)
    [alone] = protect_series(Atlas(write_yearly(tmp_path, counts, "")).study.series, AREAS, 5)
    assert yearly.no_map.code == "too_few_a_step" and not yearly.steps
    assert table_of(pooled.data) == table_of(alone.data)


def test_a_withheld_area_is_in_no_step(tmp_path):
    series = trend(
        tmp_path, extra=f'[trends]\n[[outlier]]\narea = "{IDS[0]}"\naction = "withhold"\nmeasures = ["sir"]'
    )
    assert 0 not in series.data.area
    assert [table.expected.sum() for table in series.data.tables()] == pytest.approx(
        [table.lower.sum() for table in series.data.tables()]
    )


def test_the_report_names_a_sudden_leap_and_figures_have_small_multiples(tmp_path):
    counts = yearly_counts()
    counts.loc[5, "observed"] = 150
    atlas = Atlas(write_yearly(tmp_path, counts))
    write_report(atlas, tmp_path / "report.html", jobs=1)
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "in 2013, with 150 against" in text and "Change variance" in text
    written = write_figures(atlas.fit(), tmp_path / "figures", format="svg", jobs=1)
    assert written[-1].name == "private-sir-change-lung-persons-2008-2019-steps.svg"


@pytest.mark.parametrize(("first", "offered"), [(2010, True), (2011, False)])
def test_init_offers_trends_from_ten_years(tmp_path, first, offered):
    write_yearly(tmp_path, yearly_counts().query(f"year >= {first}")).unlink()
    assert ("# [trends]" in write_config(tmp_path).read_text()) == offered
