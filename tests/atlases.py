"""Small simulated atlases on disk."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from tests.maps import irregular_map

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "atlas_dash.cli"]
AREAS = 40


def counts_table(cancers=("Lung", "Bowel"), mean=8.0, seed=1, areas=AREAS):
    rng = np.random.default_rng(seed)
    ids = irregular_map(areas).areas.index
    tables = []
    for cancer in cancers:
        expected = np.round(mean * rng.gamma(4, 1 / 4, areas), 3)
        observed = rng.poisson(expected * rng.lognormal(0, 0.3, areas))
        tables.append(
            pd.DataFrame({"area_id": ids, "cancer": cancer, "observed": observed, "expected": expected})
        )
    return pd.concat(tables, ignore_index=True)


def write_atlas(folder, counts=None, extra="", *, areas=AREAS, shuffle=False):
    """Returns the config's path. `extra` is added to the end of it."""
    folder.mkdir(parents=True, exist_ok=True)
    shapes = irregular_map(areas).areas.reset_index()
    counts = counts_table(areas=areas) if counts is None else counts
    if shuffle:
        shapes, counts = (table.sample(frac=1, random_state=1) for table in (shapes, counts))
    shapes.set_crs(3857).to_file(folder / "areas.gpkg")
    counts.to_csv(folder / "counts.csv", index=False)
    config = folder / "atlas.toml"
    config.write_text(
        f'[areas]\nfile = "areas.gpkg"\ngroups = ["region"]\n[counts]\nfile = "counts.csv"\n{extra}'
    )
    return config


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def run(*arguments):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=ROOT, timeout=300
    )
