"""Time checking and tabulating a simulated case list, against `pandas.read_csv` loading the same file.

    python benchmarks/case_list.py [--rows 1000000 5000000] [--areas 2500]

Each measurement runs in a fresh process, so that its peak memory is its own. Linux and macOS only.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import shapely

from model.config.file import load_config
from model.study.prepare import prepare

CONFIG = """\
simulated = true
areas = { file = "areas.gpkg" }
cases = { file = "cases.csv" }
population = { file = "population.csv" }
"""


def write_registry(folder: Path, rows: int, areas: int) -> None:
    """Ten years of tumours with about 900 codes, which the twenty shipped groups turn into 50 series."""
    rng = np.random.default_rng(1)
    ids = np.array([f"{area:06}" for area in range(areas)])
    x, y = np.divmod(np.arange(areas), int(areas**0.5))
    shapes = shapely.box(x * 1000, y * 1000, x * 1000 + 1000, y * 1000 + 1000)
    gpd.GeoDataFrame({"area_id": ids}, geometry=shapes, crs=3857).to_file(folder / "areas.gpkg")
    ages = [*(f"{age}-{age + 4}" for age in range(0, 85, 5)), "85+"]
    strata = pd.MultiIndex.from_product(
        [ids, ["male", "female"], ages], names=["area_id", "sex", "age_group"]
    )
    pd.DataFrame({"population": rng.integers(50, 500, len(strata))}, strata).to_csv(folder / "population.csv")

    codes = [f"C{site:02}.{part}" for site in range(98) if site != 42 for part in range(9)]
    diagnosed = np.datetime64("2010-01-01") + rng.integers(0, 3652, rows)
    code = rng.integers(0, len(codes), rows)
    site = np.array([int(text[1:3]) for text in codes])[code]
    female = np.where((site > 50) & (site < 64), site < 60, rng.integers(0, 2, rows))
    cases = {
        "patient_id": np.arange(rows),
        "area_id": pa.array(ids).take(rng.integers(0, areas, rows)),
        "sex": pa.array(["M", "F"]).take(female),
        "birth_date": diagnosed - rng.integers(0, 36_000, rows),
        "diagnosis_date": diagnosed,
        "icd10": pa.array(codes).take(code),
    }
    pyarrow.csv.write_csv(
        pa.table(cases), folder / "cases.csv", pyarrow.csv.WriteOptions(quoting_style="none")
    )
    (folder / "atlas.toml").write_text(CONFIG)


def measure(folder: Path, job: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak gigabytes."""
    wall, cpu = time.perf_counter(), time.process_time()
    if job == "read_csv":
        pd.read_csv(folder / "cases.csv")
    else:
        with patch("model.study.prepare.doubts", return_value=[]) if job == "no rules" else nullcontext():
            prepare(load_config(folder / "atlas.toml"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - wall, time.process_time() - cpu, peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 5_000_000])
    parser.add_argument("--areas", type=int, default=2_500)
    options = parser.parse_args()
    print("      rows  read_csv CPU  prepare CPU  prepare wall  CPU ratio  peak GB  plausibility adds")
    for rows in options.rows:
        with (
            tempfile.TemporaryDirectory() as name,
            ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
        ):
            pool.submit(write_registry, Path(name), rows, options.areas).result()
            _, loading, _ = pool.submit(measure, Path(name), "read_csv").result()
            _, bare, _ = pool.submit(measure, Path(name), "no rules").result()
            wall, cpu, peak = pool.submit(measure, Path(name), "all").result()
        print(
            f"{rows:10,} {loading:12.1f}s {cpu:11.1f}s {wall:12.1f}s {cpu / loading:10.1f} {peak:8.2f} "
            f"{cpu / bare - 1:18.0%}"
        )


if __name__ == "__main__":
    main()
