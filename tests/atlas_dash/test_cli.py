import os
import re
import subprocess
import sys
import time
import urllib.request
import zipfile
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from model import Atlas
from model.bundle.read import Bundle
from tests.atlases import AREAS, COMMAND, ROOT, contents, counts_table, run, write_atlas


@contextmanager
def serving(*command, **options):
    """The address that a command which serves a page prints."""
    arguments = [*map(str, command), "--port", "0", "--no-browser"]
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, **{"cwd": ROOT, **options}
    ) as process:
        try:
            said = ""
            while not (found := re.search(r"http://\S+", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            yield found[0]
        finally:
            process.kill()


def fetch(address):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as response:
        return response.read().decode()


def test_from_files_to_a_published_export(tmp_path):
    config = write_atlas(tmp_path)
    config.unlink()
    assert run("init", tmp_path).returncode == 0
    assert f"{AREAS} areas" in run("check", config).stdout
    assert "2 series fitted" in run("fit", config, "--jobs", 1).stderr
    assert "0 series fitted, 2 already made" in run("fit", config).stderr
    assert "Verdicts changed" in run("publish", config, "--out", tmp_path / "public", "--jobs", 1).stdout
    assert run("export", tmp_path / "public", "--out", tmp_path / "public.csv").returncode == 0
    table = pd.read_csv(tmp_path / "public.csv")
    assert ", ".join(table) == (
        "measure, cancer, sex, period, area_id, area_name, "
        "p025, p10, p20, p50, p80, p90, p975, prob_above, confidence, "
        "number_p10, number_p50, number_p90, excess_p10, excess_p50, excess_p90"
    )
    assert len(table) == 2 * AREAS
    assert run("export", config, "--out", tmp_path / "private.csv").returncode == 0
    assert pd.read_csv(tmp_path / "private.csv")["notice"].str.startswith("Private").all()
    assert os.name == "nt" or (tmp_path / "private.csv").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["fit", "{}/none.toml"], "`atlas init FOLDER` writes a config"),
        (["serve", "{}/atlas.toml", "--host", "0.0.0.0"], "atlas publish"),
        (["export", "{}/atlas.toml", "--out", "{}/counts.csv"], "overwrite one of the atlas's own files"),
        (["fit", "{}/atlas.toml", "--work", "{}/counts.csv"], "Not a directory"),
        (["demo", "atlantis"], "Choose australia or germany"),
    ],
)
def test_a_refusal_is_a_message_and_loses_nothing(tmp_path, arguments, words):
    write_atlas(tmp_path)
    before = contents(tmp_path)
    result = run(*(argument.format(tmp_path) for argument in arguments))
    assert result.returncode == 1
    assert words in result.stderr
    assert "Traceback" not in result.stderr
    assert contents(tmp_path) == before


def test_killing_a_publication_leaves_a_whole_edition_and_the_next_run_finishes_it(tmp_path):
    out, counts = tmp_path / "out", counts_table(["Liver", "Brain", "Kidney"])
    wanted = (
        Atlas(write_atlas(tmp_path / "clean", counts)).publish(tmp_path / "wanted", jobs=1).bundle.manifest
    )
    old = Atlas(write_atlas(tmp_path)).publish(out, jobs=1).bundle.manifest
    command = [*COMMAND, "publish", write_atlas(tmp_path, counts), "--out", out, "--jobs", "1"]
    for lines, delay in zip((1, 2, 6), np.random.default_rng(1).uniform(0, 0.1, 3), strict=True):
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, cwd=ROOT
        ) as process:
            for _ in range(lines):
                process.stderr.readline()
            time.sleep(delay)
            process.kill()
        bundle = Bundle.open(out)
        assert bundle.manifest in (old, wanted)
        assert all(bundle.estimates(entry).areas["p50"].notna().all() for entry in bundle.ready)
    Atlas(tmp_path).publish(out, jobs=1)
    assert contents(out) == contents(tmp_path / "wanted")
    assert not list(tmp_path.rglob(".partial*"))


def test_the_layers_import_only_what_they_need(tmp_path):
    def imported(code):
        script = f"import sys\n{code}\nprint(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split())

    config, out = str(write_atlas(tmp_path)), str(tmp_path / "out")
    assert not {"dash", "plotly"} & imported(f"import model; model.Atlas({config!r}).fit(jobs=1)")
    assert run("publish", config, "--out", out).returncode == 0
    assert not {"numba", "xarray"} & imported(
        "import atlas_dash.cli, atlas_dash.running, atlas_dash.serve, atlas_dash.wsgi\n"
        f"assert atlas_dash.serve.create_server({out!r}).test_client().get('/').status_code == 200"
    )
    assert "pandas" not in imported("import atlas_dash.cli")


def test_a_built_wheel_runs_the_real_example_away_from_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    with serving(*COMMAND, "demo", "germany", "--work", tmp_path / "work", **options) as address:
        page = fetch(address)
        assert "Oral cavity cancer deaths in Germany" in page
        assert fetch(address + re.search(r"site/[\w/-]+\.css", page)[0])
    assert list((tmp_path / "site/model/sampler/__pycache__").glob("*.nbi"))
    (entry,) = Bundle.open(next((tmp_path / "work").rglob("manifest.json")).parent).ready
    assert (entry.event, entry.evidence) == ("deaths", "strong")


def test_a_report_and_figures_from_the_command_line_are_private(tmp_path):
    config = write_atlas(tmp_path, counts_table(["肺", "胃"]))
    assert run("report", config, "--out", tmp_path / "out/checks.html", "--jobs", 1).returncode == 0
    assert "2 series converged" in (tmp_path / "out/checks.html").read_text(encoding="utf-8")
    assert "Wrote 6 files" in run("figures", config, "--out", tmp_path / "out", "--area", "A01").stdout
    assert len(list(tmp_path.glob("out/private-sir-persons-*-map.pdf"))) == 2
    assert os.name == "nt" or all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.glob("out/*"))


def test_app_py_opens_the_demo(tmp_path):
    with serving(sys.executable, ROOT / "app.py", "germany", "--work", tmp_path) as address:
        assert "Oral cavity cancer deaths in Germany" in fetch(address)
