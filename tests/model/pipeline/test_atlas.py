import errno
import os
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from model import Atlas, AtlasError
from model.bundle.read import Bundle
from model.fitting import fit as fitting
from model.fitting.job import Job
from model.pipeline.workers import run_all
from tests.atlases import AREAS, contents, counts_table, write_atlas


@pytest.fixture
def sampled(monkeypatch):
    """The cancers that are sampled in this process."""
    names, fit = [], Job.fit
    monkeypatch.setattr(Job, "fit", lambda job: names.append(job.series.name.cancer) or fit(job))
    return names


def draw_files(config):
    return sorted((config.parent / ".atlas").rglob("*.nc"))


def test_only_what_changed_is_fitted_again(tmp_path, sampled):
    counts = counts_table()
    config = write_atlas(tmp_path, counts)
    Atlas(config).fit(jobs=1)
    Atlas(config).fit(jobs=1)
    assert sampled == ["Bowel", "Lung"]

    config.write_text('title = "Renamed"\n' + config.read_text() + "[model]\nehr_prior = { half_normal = 1 }")
    assert Atlas(config).fit(jobs=1).manifest.title == "Renamed"
    assert len(sampled) == 2

    counts.loc[0, "observed"] += 1
    Atlas(write_atlas(tmp_path, counts)).fit(jobs=1)
    assert sampled[2:] == ["Lung"]
    assert len(draw_files(config)) == 2
    assert len(list(Atlas(config).exact.bundle.glob("series/*"))) == 2

    config.write_text("seed = 2\n" + config.read_text())
    Atlas(config).fit(jobs=1)
    assert len(sampled) == 5


def test_row_order_jobs_and_other_cancers_change_no_number(tmp_path):
    counts = counts_table(["Lung", "Bowel", "Anal"])
    plain = Atlas(write_atlas(tmp_path / "a", counts[counts["cancer"] != "Anal"])).fit(jobs=1)
    other = Atlas(write_atlas(tmp_path / "b", counts, shuffle=True)).fit(jobs=2)
    assert len(other.ready) == 3
    assert contents(plain.folder / "series").items() < contents(other.folder / "series").items()


@pytest.mark.parametrize("damage", [lambda b: b[:1000], lambda b: b[:200_000] + b"\1\2" + b[200_002:]])
def test_a_damaged_file_is_fitted_again(tmp_path, sampled, damage):
    config = write_atlas(tmp_path)
    before = contents(Atlas(config).fit(jobs=1).folder)
    bowel = draw_files(config)[0]
    bowel.write_bytes(damage(bowel.read_bytes()))
    assert contents(Atlas(config).fit(jobs=1).folder) == before
    assert sampled[2:] == ["Bowel"]


def test_a_lost_bundle_comes_back_from_the_draws(tmp_path, sampled):
    config = write_atlas(tmp_path)
    folder = Atlas(config).fit(jobs=1).folder
    before = contents(folder)
    next(folder.glob("series/*")).unlink()
    assert contents(Atlas(config).fit(jobs=1).folder) == before
    assert len(sampled) == 2


def test_the_table_is_made_of_the_cached_draws(tmp_path):
    counts = counts_table(["../x"]).iloc[1:]
    atlas = Atlas(write_atlas(tmp_path, counts))
    table = atlas.estimates(counts=True)
    (path,) = draw_files(atlas.path)
    assert path.parent == atlas.exact.cache.folder
    ratio = xr.load_datatree(path)["posterior"]["ratio"]
    assert ratio.shape == (4, 1000, AREAS)
    np.testing.assert_allclose(table["p50"][1:], ratio.median(["chain", "draw"])[1:], rtol=1e-4)
    np.testing.assert_allclose(table["raw_ratio"][1:], counts["observed"] / counts["expected"])
    assert table.loc[0, "p025":].isna().all()
    xr.testing.assert_equal(atlas.draws(atlas.study.series[0].name)["posterior"]["ratio"], ratio)


def test_an_unconverged_series_is_named_and_stops_no_other(tmp_path, monkeypatch, sampled):
    worst = fitting.worst
    monkeypatch.setattr(fitting, "worst", lambda found: (1.2, 5) if sampled[-1] == "Bowel" else worst(found))
    config = write_atlas(tmp_path)
    bowel, lung = Atlas(config).fit(jobs=1).manifest.series
    assert (bowel.status, bowel.file, lung.status) == ("failed", None, "ready")
    assert "did not converge" in str(bowel.reason)
    assert set(Atlas(config).estimates()["cancer"]) == {"Lung"}
    assert len(draw_files(config)) == 1
    assert len(sampled) == 2


def test_an_interrupted_run_resumes(tmp_path, sampled):
    def interrupt(progress):
        if progress.latest:
            raise KeyboardInterrupt

    atlas = Atlas(write_atlas(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        atlas.fit(jobs=1, progress=interrupt)
    assert [entry.status for entry in Bundle.open(atlas.exact.bundle).manifest.series] == ["ready", "pending"]
    assert len(Atlas(atlas.path).fit(jobs=1).ready) == 2
    assert sampled == ["Bowel", "Lung"]


def test_a_full_disk_is_not_remembered_as_a_failure(tmp_path, monkeypatch):
    def fill(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    config = write_atlas(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill)
        assert all("No space" in str(entry.reason) for entry in Atlas(config).fit(jobs=1).manifest.series)
    assert draw_files(config) == []
    assert len(Atlas(config).fit(jobs=1).ready) == 2


def test_bad_input_stops_the_run_before_any_sampling(tmp_path, sampled):
    with pytest.raises(AtlasError, match=r"counts\.csv"):
        Atlas(write_atlas(tmp_path, counts_table().assign(observed=-1))).fit(jobs=1)
    assert not sampled


def test_a_crashed_worker_takes_one_item_with_it():
    results = dict(run_all(lambda n: os._exit(1) if n == 1 else 6 // n, [1, 0, 2, 3], jobs=2))
    assert isinstance(results.pop(1), ChildProcessError)
    assert isinstance(results.pop(0), ZeroDivisionError)
    assert results == {2: 3, 3: 2}
