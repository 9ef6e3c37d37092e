import shutil

import pandas as pd
import pytest
import xarray as xr

from model import Atlas, summarise
from model.bundle.read import Bundle
from model.bundle.table import estimates_table
from model.pipeline.cache import Cache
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


def test_a_config_gives_the_same_map_and_publishes_over_its_bundle(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    config = tmp_path / "atlas.toml"
    assert len(Atlas(config).publish(tmp_path / "bundle", jobs=1).bundle.ready) == 2
    assert len(list(tmp_path.glob("bundle/series/*"))) == 2
    assert Atlas(config).estimates()["p50"].tolist() == pytest.approx(stored("exact.csv")["p50"], rel=0.03)

    # With that release's sampler and model, each series still has the key that its draws are stored under.
    monkeypatch.setattr("model.sampler.VERSION", 2)
    config.write_text(config.read_text().replace("[model]", '[model]\noutliers = "smooth"'))
    atlas = Atlas(config)
    assert all(Cache(tmp_path / "draws").find(atlas.job(series)) for series in atlas.study.series)
