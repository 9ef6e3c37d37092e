"""Small boundary files, drawn in kilometres."""

import geopandas as gpd
import shapely

from model.config.geography import Areas
from model.core.errors import Findings
from model.geography.read import read_geography

BRITISH_GRID = "EPSG:27700"


def square(x, y, side=1.0):
    return shapely.box(*(400_000 + 1000 * km for km in (x, y, x + side, y + side)))


def frame(shapes, crs=BRITISH_GRID, **columns):
    ids, polygons = zip(*(shapes.items() if isinstance(shapes, dict) else shapes), strict=True)
    return gpd.GeoDataFrame({"area_id": ids, **columns}, geometry=list(polygons), crs=crs)


def read(folder, shapes, **settings):
    """The geography and the findings. Parquet is the quickest format to write."""
    (shapes if isinstance(shapes, gpd.GeoDataFrame) else frame(shapes)).to_parquet(folder / "areas.parquet")
    return read_file(folder / "areas.parquet", **settings)


def read_file(path, **settings):
    findings = Findings()
    return read_geography(Areas(file=path, **settings), findings), findings


def links(geography):
    return {"".join(pair) for pair in geography.areas.index.to_numpy()[geography.edges]}
