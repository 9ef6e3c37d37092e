"""Time reading boundaries with their neighbours, and simplifying them, against `geopandas.read_file` alone.

python benchmarks/geography.py
"""

import tempfile
import time
from pathlib import Path

import geopandas as gpd

from model.config.geography import Areas
from model.core.errors import Findings
from model.geography.display import simplify
from model.geography.read import read_geography
from tests.maps import irregular_map


def main() -> None:
    print("map                      links  added  read_file  read_geography  simplify  (CPU s)")
    for size in (2_000, 60_000):
        clean = irregular_map(size).areas.segmentize(2)
        maps = {"clean": clean, "slivers": clean.buffer(-1e-4), "all islands": clean.scale(0.9, 0.9)}
        for kind, shapes in maps.items():
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder) / "areas.gpkg"
                shapes.set_crs("EPSG:27700").scale(20, 20, origin=(0, 0)).to_file(file)
                times = [time.process_time()]
                gpd.read_file(file)
                times.append(time.process_time())
                geography = read_geography(Areas(file=file), Findings())
                times.append(time.process_time())
                simplify(geography.areas)
                times.append(time.process_time())
            loading, reading, simplifying = (times[step + 1] - times[step] for step in range(3))
            print(
                f"{size:6,} {kind:14} {len(geography.edges):8,} {len(geography.added_links):6,} "
                f"{loading:10.2f} {reading:15.2f} {simplifying:9.2f}"
            )


if __name__ == "__main__":
    main()
