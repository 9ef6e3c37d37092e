"""Irregular maps of any size."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from model.geography.map import Geography
from model.geography.neighbours import touching
from model.simulation.maps import tile


def irregular_map(size: int, seed: int = 1) -> Geography:
    """Voronoi areas on a plain plane, crowded into towns as real ones are, in four groups called `region`."""
    rng = np.random.default_rng(seed)
    width = 10 * np.sqrt(size)
    towns = rng.uniform(0, width, (max(1, size // 150), 2))
    points = rng.uniform(0, width, (size, 2))
    urban = size // 2
    points[:urban] = (towns[rng.integers(len(towns), size=urban)] + rng.normal(0, 10, (urban, 2))) % width
    points = rng.permutation(points)

    cells = tile(points, shapely.box(0, 0, width, width))
    ids = pd.Index([f"A{number:0{len(str(size))}}" for number in range(1, size + 1)], name="area_id")
    quarter = (points > width / 2) @ np.array([1, 2])
    region = np.array(["South-west", "South-east", "North-west", "North-east"])[quarter]
    areas = gpd.GeoDataFrame({"name": "Area " + ids, "region": region}, ids, geometry=cells)
    return Geography(areas, touching(areas.geometry, tolerance=0), groups=("region",))
