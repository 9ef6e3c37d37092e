"""The export as a GeoPackage. Shapes and numbers are each stored once, and views join them into layers."""

import errno
import sqlite3
import warnings
from contextlib import chdir, closing
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from atlas_dash import wording
from atlas_dash.outputs import about
from model.bundle.format import with_steps
from model.bundle.read import Bundle
from model.geography.repair import repair

AREAS, NUMBERS, ESTIMATES = "areas", "numbers", "estimates"
OWN_COLUMNS = ("fid", "geom", "geometry", "area_id", "area_name")


def write_geopackage(table: pd.DataFrame, bundle: Bundle, path: Path) -> None:
    """`table` holds every area of each ready series in turn."""
    areas = _areas(bundle)
    try:
        # pyogrio takes a `!` in a path for the end of an archive's name. A plain plane has no CRS.
        with chdir(path.parent), warnings.catch_warnings(action="ignore", category=UserWarning):
            pyogrio.write_dataframe(areas, path.name, AREAS, use_arrow=True, VERSION="1.3")
            pyogrio.write_dataframe(table, path.name, NUMBERS, use_arrow=True)
        with closing(sqlite3.connect(path)) as database, database:
            _add_views(database, bundle, list(table.columns))
    except (DataSourceError, DataLayerError, sqlite3.OperationalError) as error:
        raise OSError(errno.EIO, "The GeoPackage could not be written. The disk may be full") from error


def _areas(bundle: Bundle) -> gpd.GeoDataFrame:
    areas = bundle.names.rename("area_name").to_frame()
    for name, column in bundle.groups.items():
        while name.lower() in (*OWN_COLUMNS, *areas.columns.str.lower()):
            name += "_group"
        areas[name] = column.astype("str")
    shapes = bundle.shapes()
    polygons = shapes.to_numpy()
    if (
        shapes.crs and np.abs(shapes.total_bounds[::2]).max() > 180
    ):  # the bundle's run on across the date line
        turns = [
            shapes.translate(360 * turn).intersection(shapely.box(-180, -90, 180, 90)) for turn in (-1, 0, 1)
        ]
        polygons = repair(shapely.union_all(np.column_stack(turns), axis=1))
    parts, area = shapely.get_parts(polygons, return_index=True)
    geometry = shapely.multipolygons(parts, indices=area)
    return gpd.GeoDataFrame(areas.reset_index(), geometry=geometry, crs=shapes.crs)


def _add_views(database: sqlite3.Connection, bundle: Bundle, columns: list[str]) -> None:
    """One layer with every row, which comes first so that it opens by default, and one for each series."""
    size, names, maps = len(bundle.names), bundle.manifest.stems, with_steps(bundle.ready)
    layers = {ESTIMATES: ("Every area in every series", 1, size * len(maps))}
    for number, entry in enumerate(maps):
        rows = number * size + 1, (number + 1) * size
        layers[names[entry.name].replace("-", "_")] = (wording.title(entry), *rows)
    notes = " ".join(f"{heading}: {text.rstrip('.')}." for heading, text in about(bundle.manifest).items())
    database.execute("UPDATE gpkg_contents SET description = ?", [notes])
    fields = ", ".join(f"n.{column} AS {column}" for column in columns)
    for layer, (title, first, last) in layers.items():
        database.execute(
            f"CREATE VIEW {layer} AS SELECT n.fid AS fid, a.geom AS geom, {fields} FROM {NUMBERS} n "
            f"CROSS JOIN {AREAS} a ON a.fid = (n.fid - 1) % {size} + 1 WHERE n.fid BETWEEN {first} AND {last}"
        )
        database.execute(
            "INSERT INTO gpkg_contents SELECT :layer, data_type, :layer, :about, last_change, "
            "min_x, min_y, max_x, max_y, srs_id FROM gpkg_contents WHERE table_name = :areas",
            {"layer": layer, "about": f"{title}. {notes}", "areas": AREAS},
        )
        database.execute(
            "INSERT INTO gpkg_geometry_columns SELECT ?, column_name, geometry_type_name, srs_id, z, m "
            "FROM gpkg_geometry_columns WHERE table_name = ?",
            [layer, AREAS],
        )
    for listing in ("gpkg_contents", "gpkg_geometry_columns"):
        database.execute(
            f"UPDATE {listing} SET rowid = (SELECT max(rowid) + 1 FROM {listing}) WHERE table_name = ?",
            [AREAS],
        )
