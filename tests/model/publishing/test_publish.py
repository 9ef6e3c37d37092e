import errno
import json
import os
import re
from itertools import count, product

import numpy as np
import pandas as pd
import pytest

from model import Atlas, AtlasError
from model.bundle.format import AREA_COLUMNS, GROUP_COLUMNS, NUMBER_COLUMNS
from model.bundle.read import Bundle
from model.fitting.job import Job
from model.pipeline.cache import Cache
from model.publishing.publish import protect
from tests.atlas_dash.bundles import write_small
from tests.atlases import AREAS, contents, counts_table, run, write_atlas
from tests.maps import irregular_map
from tests.model.privacy import attacks

NESTED = """
[areas]
file = "areas.gpkg"
groups = ["region"]
[cases]
file = "cases.csv"
[population]
file = "population.csv"
[[cancer]]
name = "Digestive"
icd10 = ["C15-C20"]
sexes = ["female", "male", "persons"]
periods = ["2010-2012"]
[[cancer]]
name = "Colon"
icd10 = ["C18"]
sexes = ["male", "persons"]
periods = ["2010-2012"]
"""


def bands(study):
    return [(one.data.lower.tolist(), one.data.upper.tolist()) for one in protect(study, 5).series]


@pytest.mark.parametrize("seed", range(2))
def test_registries_with_the_same_bands_and_totals_publish_the_same_files(tmp_path, seed):
    rng, ids = np.random.default_rng(seed), irregular_map(AREAS).areas.index
    size = rng.gamma(2, 1, AREAS)
    cases = pd.DataFrame(
        {
            "area_id": rng.choice(ids, 1500, p=size / size.sum()),
            "icd10": rng.choice(["C18", "C16", "C15"], 1500),
            "sex": rng.choice(["male", "female"], 1500),
            "age": rng.integers(40, 85, 1500),
            "diagnosis_date": [f"{year}-06-20" for year in rng.integers(2010, 2013, 1500)],
        }
    )
    population = pd.DataFrame(
        product(ids, ["male", "female"], ["15-59", "60+"]), columns=["area_id", "sex", "age_group"]
    ).assign(population=np.ceil(1000 * size.repeat(4)))

    def atlas_of(name, cases):
        config = write_atlas(tmp_path / name)
        config.write_text(NESTED)
        cases.to_csv(config.with_name("cases.csv"), index=False)
        population.to_csv(config.with_name("population.csv"), index=False)
        return Atlas(config)

    first, moved = atlas_of("first", cases), cases
    while (moved["area_id"] != cases["area_id"]).sum() < 4:
        trial = moved.copy()
        trial.loc[rng.choice(np.flatnonzero(cases["icd10"] == "C18")), "area_id"] = rng.choice(ids)
        moved = trial if bands(atlas_of("trial", trial).study) == bands(first.study) else moved
    second = atlas_of("second", moved)
    for atlas in (first, second):
        assert len(atlas.publish(atlas.path.with_name("out"), jobs=1).bundle.ready) == 5
    assert contents(tmp_path / "first/out") == contents(tmp_path / "second/out")
    assert contents(first.exact.bundle / "series") != contents(second.exact.bundle / "series")


def test_small_counts_are_recovered_from_exact_fits_but_not_from_a_published_bundle(tmp_path):
    counts = counts_table(["Lung"], mean=3, areas=900)
    atlas = Atlas(write_atlas(tmp_path, counts, areas=900))
    observed, expected = counts["observed"].to_numpy(), counts["expected"].to_numpy()
    medians = (
        bundle.estimates(bundle.ready[0]).areas["p50"].round(2).to_numpy()
        for bundle in (atlas.publish(tmp_path / "out").bundle, atlas.fit())
    )
    edges = atlas.study.geography.edges
    public, exact = (attacks.hits(observed, attacks.formula(observed, x, edges, expected)) for x in medians)
    assert exact > 0.8
    assert public < attacks.hits(observed, np.floor(expected)) + 0.05


def test_a_bundle_holds_only_what_is_allowed(tmp_path):
    atlas = Atlas(write_atlas(tmp_path))
    publication = atlas.publish(tmp_path / "out", jobs=1)
    files = contents(tmp_path / "out")
    assert sorted(name.split("-")[0] for name in files if not name.startswith("site/")) == [
        "areas",
        "index.html",
        "manifest.json",
        "series/sir",
        "series/sir",
        "shapes",
    ]
    secrets = [str(tmp_path), "counts.csv", *(atlas.job(series).key for series in atlas.study.series)]
    assert not any(secret.encode() in content for secret in secrets for content in files.values())
    for entry in publication.bundle.ready:
        tables = {name: tuple(table) for name, table in json.loads(files[entry.file]).items()}
        assert tables == {"areas": AREA_COLUMNS + NUMBER_COLUMNS, "groups": GROUP_COLUMNS}
        assert entry.national.total % 10 == 0
        assert 0 < publication.costs[entry.name].largest_shift < 0.5
        exact = atlas.estimates().query("cancer == @entry.name.cancer").set_index("area_id")["p50"]
        public = publication.bundle.estimates(entry).areas["p50"]
        most = (public / exact - 1).abs().idxmax()
        assert f"{most} {exact[most]:.2f} to {public[most]:.2f}" in str(publication)
    assert atlas.fit().manifest.private and not publication.bundle.manifest.private


def test_public_counts_publish_the_exact_fits(tmp_path):
    atlas = Atlas(write_atlas(tmp_path, extra="[privacy]\ncounts_are_public = true"))
    atlas.publish(tmp_path / "out", jobs=1)
    assert contents(tmp_path / "out/series") == contents(atlas.exact.bundle / "series")


def test_a_failed_fit_is_held_back_by_name(tmp_path, monkeypatch):
    fit = Job.fit
    monkeypatch.setattr(Job, "fit", lambda job: fit(job) if job.series.name.cancer == "Lung" else 1 / 0)
    publication = Atlas(write_atlas(tmp_path)).publish(tmp_path / "out", jobs=1)
    assert "Held back: Bowel SIR, persons. The fit stopped: division by zero" in str(publication)
    assert [(entry.status, str(entry.reason)) for entry in publication.bundle.manifest.series] == [
        ("failed", ""),
        ("ready", ""),
    ]


def test_a_failure_keeps_the_live_edition_unless_the_user_goes_on_without_the_series(tmp_path, monkeypatch):
    out = tmp_path / "out"
    Atlas(write_atlas(tmp_path)).publish(out, jobs=1)
    before, save = contents(out), Cache.save

    def save_unless_full(cache, job, fit):
        if job.series.name.cancer == "Bowel":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return save(cache, job, fit)

    monkeypatch.setattr(Cache, "save", save_unless_full)
    atlas = Atlas(write_atlas(tmp_path, counts_table(seed=2)))
    with pytest.raises(AtlasError, match=r"(?s)Bowel.*No space left.*--without-failed"):
        atlas.publish(out, jobs=1)
    assert contents(out) == before
    assert [e.name.cancer for e in atlas.publish(out, without_failed=True, jobs=1).bundle.ready] == ["Lung"]


def test_overlapping_periods_are_published(tmp_path):
    counts = counts_table(["2010-2014", "2014-2018"]).rename(columns={"cancer": "period"})
    assert len(Atlas(write_atlas(tmp_path, counts)).publish(tmp_path / "out", jobs=1).bundle.ready) == 2


def test_nothing_private_may_lie_inside_the_public_folder(tmp_path):
    config, out = write_atlas(tmp_path / "registry"), tmp_path / "out"
    for folder, work in ((out, out / "work"), (out, out), (tmp_path, None)):
        with pytest.raises(AtlasError, match="goes to the public"):
            Atlas(config, work).publish(folder)
    assert not out.exists()
    Atlas(config).publish(out, jobs=1)
    with pytest.raises(AtlasError, match="inside the bundle"):
        Atlas(config, out / "work").fit()


def test_any_damage_to_a_bundle_is_noticed_but_changed_line_ends_are_none(tmp_path):
    out = Atlas(write_atlas(tmp_path)).publish(tmp_path / "out", jobs=1).bundle.folder
    for name in ("manifest.json", *Bundle.open(out).manifest.files):
        content = (out / name).read_bytes()
        digit = list(re.finditer(rb"[0-8]", content))[-20].start()
        for damaged in (content[:digit] + b"9" + content[digit + 1 :], content[:-40]):
            (out / name).write_bytes(damaged)
            with pytest.raises(AtlasError, match="damaged"):
                Bundle.open(out).verify()
        (out / name).write_bytes(content.replace(b"\n", b"\r\n"))
    assert len(Bundle.open(out).verify().shapes()) == AREAS
    next(out.glob("shapes-*")).write_text("{")
    result = run("figures", out, "--out", tmp_path / "figures")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "is damaged" in result.stderr
    (out / "manifest.json").write_text("{")
    assert Atlas(tmp_path / "atlas.toml").publish(out, jobs=1).bundle.verify().ready


@pytest.mark.parametrize("file", ["thesis.docx", "manifest.json", "series/notes.txt"])
def test_a_folder_that_is_not_a_bundle_is_left_alone(tmp_path, file):
    (tmp_path / "out" / file).parent.mkdir(parents=True)
    (tmp_path / "out" / file).write_text("{}")
    with pytest.raises(AtlasError, match="left as it is"):
        Atlas(write_atlas(tmp_path)).publish(tmp_path / "out")
    assert contents(tmp_path / "out") == {file: b"{}"}


def test_a_disk_that_fills_at_any_write_leaves_the_last_edition_whole(tmp_path, monkeypatch):
    out = tmp_path / "out"
    Atlas(write_atlas(tmp_path)).publish(out, jobs=1)
    (out / "CNAME").write_text("the user's own file")
    before, atlas = contents(out), Atlas(write_atlas(tmp_path, counts_table(["Liver"])))
    fsync = os.fsync
    for allowed in count():
        writes = count()

        def fill(descriptor, allowed=allowed, writes=writes):
            if next(writes) >= allowed:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            fsync(descriptor)

        monkeypatch.setattr(os, "fsync", fill)
        try:
            atlas.publish(out, jobs=1)
            break
        except OSError:
            assert contents(out) == before
    assert allowed > 5
    assert [entry.name.cancer for entry in Bundle.open(out).ready] == ["Liver"]
    assert len(list(out.glob("series/*"))) == 1
    monkeypatch.undo()
    (out / "CNAME").unlink()
    assert contents(out) == contents(atlas.publish(tmp_path / "fresh", jobs=1).bundle.folder)


def test_the_users_own_index_page_is_not_replaced(tmp_path):
    write_small(tmp_path / "out")
    (tmp_path / "out/index.html").write_text("Welcome")
    with pytest.raises(AtlasError, match="would replace this file"):
        Atlas(write_atlas(tmp_path / "in")).publish(tmp_path / "out")
    assert (tmp_path / "out/index.html").read_text() == "Welcome"


def test_nor_is_one_that_has_taken_the_place_of_the_atlass(tmp_path):
    atlas = Atlas(write_atlas(tmp_path / "in"))
    atlas.publish(tmp_path / "out", jobs=1)
    (tmp_path / "out/index.html").write_text("Welcome")
    with pytest.raises(AtlasError, match="would replace this file"):
        atlas.publish(tmp_path / "out")


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": "cancer-atlas-bundle", "version": 99}')
    with pytest.raises(AtlasError, match=r"version 99.*Upgrade"):
        Bundle.open(tmp_path)


def test_an_ehr_is_published_from_bands_close_to_its_exact_fit(tmp_path):
    rng, geography = np.random.default_rng(1), irregular_map(AREAS)
    table = attacks.patients(rng.poisson(40, AREAS), attacks.LUNG, attacks.truth(geography, rng), rng)
    table = table.assign(area_id=geography.areas.index[table["area"]], period="2015-2019")
    sums = table.groupby(["area_id", "period", "follow_up_year"])[
        ["deaths", "expected_deaths", "person_years"]
    ].sum()
    config = write_atlas(tmp_path, extra='[follow_up]\nfile = "follow_up.csv"')
    sums.to_csv(tmp_path / "follow_up.csv")
    publication = Atlas(config).publish(tmp_path / "out", jobs=1)
    (entry,) = (entry for entry in publication.bundle.ready if entry.name.measure == "ehr")
    assert 0 < publication.costs[entry.name].largest_shift < 0.1
    assert entry.national.total == round((sums["deaths"] - sums["expected_deaths"]).sum(), -1)
    assert len(publication.bundle.estimates(entry).groups) == 4


def test_new_words_alone_read_no_table_and_give_what_a_fresh_run_would(tmp_path, monkeypatch):
    config = write_atlas(tmp_path / "files", counts_table())
    Atlas(config).publish(tmp_path / "out", jobs=1)
    config.write_text(f'languages = ["de"]\n{config.read_text()}\n[page]\nsource = "Us"\n')
    (config.parent / "de.po").write_text('msgid "Us"\nmsgstr "Wir"\n')
    fresh = Atlas(config, tmp_path / "work").publish(tmp_path / "fresh", jobs=1)
    monkeypatch.delattr("model.study.prepare.prepare")
    again = Atlas(config).publish(tmp_path / "out", jobs=1)
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh")
    assert str(again).splitlines()[1:] == str(fresh).splitlines()[1:]
    assert Atlas(config).fit().manifest.catalogues == {"de": {"Us": ("Wir",)}}


def test_a_new_title_leaves_the_series_files_alone_and_a_damaged_one_is_mended(tmp_path):
    config, out = write_atlas(tmp_path / "files", counts_table()), tmp_path / "out"
    Atlas(config).publish(out, jobs=1)
    damaged, *others = sorted(out.glob("site/*/*.csv"))
    times = [path.stat().st_mtime_ns for path in others]
    damaged.write_text("area_id\n")
    config.write_text(f'{config.read_text()}\n[page]\nsource = "Another registry"\n')
    Atlas(config).publish(out, jobs=1)
    assert others and [path.stat().st_mtime_ns for path in others] == times
    Atlas(config, tmp_path / "work").publish(tmp_path / "fresh", jobs=1)
    assert contents(out) == contents(tmp_path / "fresh")
    assert all("Another registry" in path.read_text() for path in out.glob("site/*/en/tab-about*"))
