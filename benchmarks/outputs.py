"""CPU time of exports and print figures, beside the usual way to make each, in one run.

    python -m benchmarks.outputs [BUNDLE]

Without a bundle it makes one of 2,148 areas and 12 series. The usual ways are pandas' writers, a GeoPackage
with a shape in every row, and one geopandas map for each series, with no insets and no V-plot.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import geopandas as gpd
from matplotlib.figure import Figure

from atlas_dash.export.write import estimates_table, write_export
from atlas_dash.figures import write_figures
from benchmarks.dashboard import made_up_map, write_bundle
from model.bundle.read import Bundle


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def usual_export(bundle: Bundle, out: Path) -> None:
    table = estimates_table(bundle)
    if out.suffix == ".gpkg":
        gpd.GeoDataFrame(table, geometry=bundle.shapes()[table["area_id"]].array).to_file(out)
    elif out.suffix == ".xlsx":
        table.to_excel(out, index=False, engine="xlsxwriter")
    else:
        getattr(table, f"to_{out.suffix[1:]}")(out, index=False)


def usual_maps(bundle: Bundle, out: Path) -> None:
    shapes = bundle.shapes()
    for entry in bundle.ready:
        figure = Figure()
        areas = gpd.GeoDataFrame(bundle.estimates(entry).areas, geometry=shapes)
        areas.plot("p50", ax=figure.subplots(), legend=True)
        figure.savefig(out)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if len(sys.argv) < 2:
            write_bundle(folder / "bundle", made_up_map(2148), 12)
        bundle = Bundle.open(sys.argv[1] if sys.argv[1:] else folder / "bundle")
        print(f"{len(bundle.names):,} areas, {len(bundle.ready)} series\n")
        print("| File | Ours | Usual |\n|---|---|---|")
        for suffix in (".csv", ".parquet", ".xlsx", ".gpkg"):
            ours, usual = folder / f"ours{suffix}", folder / f"usual{suffix}"
            times = (
                seconds(partial(write_export, bundle, bundle, ours, counts=False)),
                seconds(partial(usual_export, bundle, usual)),
            )
            cells = (
                f"{t:.1f} s, {path.stat().st_size / 1e6:.1f} MB"
                for t, path in zip(times, (ours, usual), strict=True)
            )
            print(f"| {suffix} | {' | '.join(cells)} |", flush=True)
        figures = seconds(partial(write_figures, bundle, folder / "figures", jobs=1))
        maps = seconds(partial(usual_maps, bundle, folder / "usual.pdf"))
        print(f"| PDF figures | {figures:.1f} s | {maps:.1f} s |")


if __name__ == "__main__":
    main()
