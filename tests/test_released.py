import shutil

import pandas as pd
import pytest
import xarray as xr

from model import Atlas, summarise
from model.bundle.read import Bundle
from model.bundle.table import estimates_table
from tests.atlases import ROOT

STORED = ROOT / "tests/released/0.1.0"
NUMBERS = ["p025", "p10", "p20", "p50", "p80", "p90", "p975", "prob_above", "confidence"]


def stored(name):
    return pd.read_csv(STORED / name, encoding="utf-8-sig")


def test_a_bundle_opens_with_the_numbers_that_it_had():
    bundle = Bundle.open(STORED / "bundle").verify()
    pd.testing.assert_frame_equal(estimates_table(bundle)[NUMBERS], stored("published.csv")[NUMBERS])
    assert len(bundle.shapes()) == 6
    assert bundle.estimates(bundle.ready[0]).groups["group"].tolist() == ["East", "West"]


@pytest.mark.parametrize("measure", ["sir", "ehr"])
def test_draws_open_with_the_numbers_that_they_had(measure):
    (path,) = (STORED / "draws").glob(f"{measure}-*.nc")
    table = summarise(xr.load_datatree(path, engine="h5netcdf"))
    assert table[NUMBERS].to_numpy() == pytest.approx(
        stored("exact.csv").query("measure == @measure")[NUMBERS].to_numpy(), rel=1e-4
    )


def test_a_config_runs_from_its_cached_draws_and_publishes_over_its_bundle(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    config = tmp_path / "atlas.toml"
    assert Atlas(config).study.series
    config.write_text(config.read_text().replace("[model]", '[model]\noutliers = "smooth"'))  # as it was then
    atlas, steps = Atlas(config), []
    shutil.copytree(STORED / "draws", atlas.work / "draws")
    atlas.fit(jobs=1, progress=steps.append)
    assert steps[-1].sampled == 0
    pd.testing.assert_frame_equal(atlas.estimates()[NUMBERS], stored("exact.csv")[NUMBERS])
    assert len(atlas.publish(tmp_path / "bundle", jobs=1).bundle.ready) == 2
    assert len(list(tmp_path.glob("bundle/series/*"))) == 2
