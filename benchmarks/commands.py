"""Time whole commands on simulated atlases. Linux and macOS only; `python -m benchmarks` prints the rows."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.dashboard import launch
from model import Atlas
from model.bundle.write import write_series
from model.pipeline.estimates import estimates_of
from model.simulation.fields import leroux_field
from tests.maps import irregular_map
from tests.validation import simulate

NATIONAL = 2148
Row = tuple[str, str]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float  # of the command and its workers
    gigabytes: float  # the peak of its largest process

    def __str__(self) -> str:
        return f"{self.wall:.1f} s ({self.cpu:.1f} s of CPU), {self.gigabytes:.2f} GB"


def timed(*arguments: object, checkout: Path | None = None, **environment: str) -> Cost:
    # Started by a bare interpreter, since a child's peak memory is never reported as less than its parent's.
    report = (
        "import os, subprocess as s, sys; _, status, u = os.wait4(s.Popen(sys.argv[1:], stdout=-3).pid, 0)"
    )
    report += "; print(u.ru_utime + u.ru_stime, u.ru_maxrss); sys.exit(status != 0)"
    command = [
        sys.executable,
        "-S",
        "-c",
        report,
        sys.executable,
        "-m",
        "atlas_dash.cli",
        *map(str, arguments),
    ]
    start = time.perf_counter()
    result = subprocess.run(
        command, capture_output=True, text=True, cwd=checkout, env=os.environ | environment
    )
    assert result.returncode == 0, result.stderr
    cpu, peak = map(float, result.stdout.split())
    return Cost(time.perf_counter() - start, cpu, peak * (1 if sys.platform == "darwin" else 1024) / 1e9)


def write_atlas(folder: Path, areas: int, series: int) -> Path:
    """The series take turns at 25, 2 and 250 expected cases an area."""
    folder.mkdir(parents=True)
    geography, rng = irregular_map(areas, seed=7), np.random.default_rng(7)
    geography.areas.set_crs(3857).to_file(folder / "areas.gpkg")
    size, tables = rng.gamma(3, 1 / 3, areas), []
    for number in range(series):
        expected = size * (25, 2, 250)[number % 3]
        field = leroux_field(geography.edges, areas, variance=0.05, rho=0.9, rng=rng)
        observed = rng.poisson(expected * np.exp(field))
        columns = {"observed": observed, "expected": expected * observed.sum() / expected.sum()}
        tables.append(pd.DataFrame({"cancer": f"Cancer {number}", **columns}, geography.areas.index))
    pd.concat(tables).to_csv(folder / "counts.csv")
    config = (
        'simulated = true\nareas = { file = "areas.gpkg", groups = ["region"] }\ncounts.file = "counts.csv"'
    )
    (folder / "atlas.toml").write_text(config)
    return folder / "atlas.toml"


def overhead(folder: Path) -> Iterator[Row]:
    atlas, costs = Atlas(write_atlas(folder, NATIONAL, 7)), []
    for series in atlas.study.series:
        job, start = atlas.job(series), time.process_time()
        fit = job.fit()
        atlas.exact.cache.save(job, fit)
        write_series(atlas.exact.bundle, estimates_of(job, fit))
        sampling = sum(fit["posterior"].attrs[f"{phase}_seconds"] for phase in ("warmup", "sampling"))
        costs.append((time.process_time() - start - sampling, sampling))
    around, sampling = np.mean(costs[1:], axis=0)  # the first one pays for imports
    yield (
        "Everything around the sampler, for a series on 2,148 areas",
        f"{around:.2f} s of CPU; sampling {sampling:.2f} s",
    )


def national(folder: Path, peer_seconds: float | None = None) -> Iterator[Row]:
    config = write_atlas(folder, NATIONAL, 50)
    one, two = (timed("fit", config, "--jobs", jobs, "--work", folder / str(jobs)) for jobs in (1, 2))
    peer = f"; as much CPU as {one.cpu / peer_seconds:.1f} medium fits by nutpie" if peer_seconds else ""
    yield "50 SIR series on 2,148 areas, files to bundle, one core", f"{one}{peer}"
    yield "The same on two cores", f"{two}; {one.wall / two.wall:.2f} times as fast"


def twelve(folder: Path, release: Path | None = None) -> Iterator[Row]:
    config = write_atlas(folder, NATIONAL, 12)
    if release:
        timed("fit", write_atlas(folder / "small", 56, 1), checkout=release)  # to compile it
    ours = timed("fit", config, "--jobs", 1, "--work", folder / "ours")
    theirs = release and timed("fit", config, "--jobs", 1, "--work", folder / "theirs", checkout=release)
    beside = f"; {theirs.wall / ours.wall:.2f} times as fast as the other version" if theirs else ""
    yield "12 SIR series on 2,148 areas, files to bundle, one core", f"{ours}{beside}"


def large(folder: Path) -> Iterator[Row]:
    small, big = (timed("fit", write_atlas(folder / str(areas), areas, 1)) for areas in (6000, 60_000))
    yield "One series on 6,000 areas", str(small)
    yield "One series on 60,000 areas", f"{big}; {big.cpu / small.cpu:.1f} times the CPU"


def trend(folder: Path) -> Iterator[Row]:
    for areas, years in ((NATIONAL, 24), (7907, 25)):
        (here := folder / str(areas)).mkdir(parents=True)
        tables = simulate.over_time(areas, years, 3, np.random.default_rng(7), 0.03)[:2]
        counts = pd.concat([one.stack() for one in tables], axis=1, keys=["observed", "expected"])
        counts.rename_axis(["area_id", "year"]).to_csv(here / "counts.csv")
        irregular_map(areas).areas.set_crs(3857).to_file(here / "areas.gpkg")
        config = 'simulated = true\nareas.file = "areas.gpkg"\ncounts.file = "counts.csv"\n[trends]'
        (here / "atlas.toml").write_text(config + '\n[[cancer]]\nname = "Lung"')
        cost = timed("fit", here / "atlas.toml", "--work", here / "work")
        stored = max(path.stat().st_size for path in here.rglob("*.nc")) / 1e6
        yield f"A trend and its pooled map on {areas:,} areas and {years} years", f"{cost}; {stored:.0f} MB"


def memory(folder: Path) -> Iterator[Row]:
    few, many = (timed("fit", write_atlas(folder / str(n), 400, n), "--jobs", 1) for n in (50, 500))
    yield "Peak memory for 50 and 500 series on 400 areas", f"{few.gigabytes:.2f} and {many.gigabytes:.2f} GB"


def start_up(folder: Path) -> Iterator[Row]:
    config, kernels = write_atlas(folder / "small", 56, 1), str(folder / "kernels")
    first, later = (timed("fit", config, "--work", folder / work, NUMBA_CACHE_DIR=kernels) for work in "ab")
    yield "Compiling, on the first fit", f"{first.wall - later.wall:.1f} s"
    yield "One series on 56 areas, after that", str(later)
    yield "`atlas --help`", f"{min(timed('--help').wall for _ in range(3)):.2f} s"


def first_map(work: Path, *, then_all: bool = False) -> float:
    """Seconds from `atlas demo` to the map in a browser. `then_all` waits for the other fits too."""
    command = [sys.executable, "-m", "atlas_dash.cli", "demo", "--no-browser", "--port", "0", "--work", work]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(work / "kernels")}
    with sync_playwright() as playwright:
        page, start = launch(playwright).new_page(), time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
            page.goto(
                next(word for line in process.stderr for word in line.split() if word.startswith("http://"))
            )
            page.wait_for_selector("body.ready")
            seconds = time.perf_counter() - start
            if then_all:
                next(line for line in process.stderr if "series fitted" in line)
            process.terminate()
    return seconds


def demo(folder: Path) -> Iterator[Row]:
    start, first = time.perf_counter(), first_map(folder, then_all=True)
    yield (
        "The demo's first map after installing",
        f"{first:.1f} s; all of them, {time.perf_counter() - start:.0f} s",
    )
    yield "The same, on a later start", f"{first_map(folder):.1f} s"
    yield "Its folder", f"{sum(path.stat().st_size for path in folder.rglob('*')) / 1e9:.2f} GB"
    config, out = next(folder.rglob("demo.toml")), folder / "site"
    publish = ("publish", config, "--work", folder / "australia", "--out", out)
    yield "Publishing it", str(timed(*publish))
    config.write_text(config.read_text().replace('title = "', 'title = "New ', 1))
    yield "The same with a new title", str(timed(*publish))
    files = [path for path in out.rglob("*") if path.is_file()]
    yield "Its site", f"{len(files)} files, {sum(path.stat().st_size for path in files) / 1e6:.0f} MB"
