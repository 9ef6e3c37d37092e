"""Bundles with any shapes and names, for the tests of figures and exports."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from model.bundle.format import Entry, Manifest
from model.bundle.read import Bundle
from model.bundle.write import write_manifest, write_map, write_series
from model.core.series import SeriesName
from tests.atlas_dash.bundles import estimates


def squares(columns, rows, *, west=10, south=0, side=1):
    y, x = np.divmod(np.arange(columns * rows), columns)
    return list(shapely.box(west + x * side, south + y * side, west + (x + 1) * side, south + (y + 1) * side))


def bundle_of(
    folder, shapes, *, crs=4326, ids=None, names=None, groups=None, cancers=("Lung",), logs=None, **fields
):
    """`logs` are the areas' log ratios. `fields` go to the manifest."""
    ids = pd.Index(ids or [f"{number:04}" for number in range(len(shapes))], name="area_id")
    areas = gpd.GeoDataFrame({"name": names or ids}, ids, geometry=shapes, crs=crs)
    rng, series = np.random.default_rng(1), []
    for cancer in cancers:
        entry = Entry(name=SeriesName("sir", cancer, "persons", "2020"))
        mean = rng.normal(0, 0.2, len(ids)) if logs is None else np.array(logs, float)
        series.append(write_series(folder, estimates(entry, mean, 0.1, pd.DataFrame(index=ids))))
    settings = {"title": "Test", "average": "national average", "private": False, "simulated": False}
    settings |= write_map(folder, areas, pd.DataFrame(groups, ids), None)
    write_manifest(folder, Manifest(series=tuple(series), **settings | fields))
    return Bundle.open(folder)
