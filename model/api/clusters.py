"""Search one map for clusters, from pandas objects."""

from numbers import Integral, Real
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from model.api.arguments import counts_by_period, counts_of, generator
from model.clusters.scan import MAX_SHARE, REPLICATES, Scan
from model.core.errors import AtlasError
from model.core.series import Counts, CountsOverTime, Floats
from model.core.text import listed
from model.geography.plane import centroids

Table: TypeAlias = pd.Series | pd.DataFrame


def find_clusters(
    observed: Table,
    expected: Table,
    areas: gpd.GeoDataFrame,
    *,
    at_most: Table | None = None,
    max_share: float = MAX_SHARE,
    max_areas: int | None = None,
    replicates: int = REPLICATES,
    seed: int = 1,
) -> pd.DataFrame:
    """Kulldorff's Poisson scan for high rates: a row for each cluster, likeliest first.

    The counts are Series as for `fit_incidence`, or DataFrames as for `fit_trends`, and then every run of
    years is scanned too. `areas` has shapes or points, and is indexed by id or has an `area_id` column.
    A circle holds up to `max_share` of the expected cases and up to `max_areas` areas: by default 500, or
    100 with years. Clusters share no area. After the first, those that every replicate beats are left out.
    The column `expected` is at the whole map's rate.
    """
    if not (isinstance(max_share, Real) and 0 < float(max_share) < 1):
        raise AtlasError.of("`max_share` must lie between 0 and 1.", "For a tenth of the cases, give 0.1.")
    for name, value in (("max_areas", 1 if max_areas is None else max_areas), ("replicates", replicates)):
        if not (isinstance(value, Integral) and int(value) > 0):
            raise AtlasError.of(f"`{name}` must be a whole number of 1 or more.")
    counts: Counts
    if isinstance(observed, pd.DataFrame):
        ids, steps = counts_by_period(observed, expected, at_most)
        counts, columns = CountsOverTime.of(*zip(*steps.values(), strict=True)), list(steps)
    else:
        (ids, counts), columns = counts_of(observed, expected, at_most), []
    scan = Scan.of(counts, _centres(areas, ids, np.unique(counts.area)), float(max_share), max_areas)
    found = scan.notable(scan.chance(generator(seed), replicates), replicates / (replicates + 1))
    table = pd.DataFrame({"areas": pd.Series([ids[one.areas].tolist() for one in found], dtype=object)})
    for name in ("observed", "expected", "log_likelihood_ratio", "p_value"):
        table[name] = np.array([getattr(one, name) for one in found], float)
    table["ratio"] = table["observed"] / table["expected"]
    for end in ("first", "last") if columns else ():
        table[end] = [columns[getattr(one, end)] for one in found]
    return table


def _centres(areas: gpd.GeoDataFrame, ids: pd.Index, used: np.ndarray) -> Floats:
    """(area, 2), for the areas that are `used`. A projected map keeps its own plane."""
    if not isinstance(areas, gpd.GeoDataFrame) or areas.active_geometry_name is None:
        raise AtlasError.of("`areas` must be a GeoDataFrame of shapes or points.")
    shapes = (areas.set_index("area_id") if "area_id" in areas else areas).geometry
    if not shapes.index.is_unique:
        raise AtlasError.of("`areas` has several rows for one id.", 'Merge them with `dissolve("area_id")`.')
    shapes = shapes.reindex(ids[used])
    if len(lacking := shapes.index[shapely.is_missing(shapes.array) | shapely.is_empty(shapes.array)]):
        raise AtlasError.of(
            f"These areas have counts but no shape: {listed(lacking)}.",
            "Index `areas` by the same ids as the counts, or set `observed` to NaN there.",
        )
    centres = np.zeros((len(ids), 2))
    if len(shapes):
        in_degrees = shapes.crs is not None and shapes.crs.is_geographic
        if in_degrees and np.abs(shapes.total_bounds[[1, 3]]).max() > 90.001:
            raise AtlasError.of("The latitudes of `areas` go beyond 90 degrees.", "Correct its `crs`.")
        plain = shapely.get_coordinates(shapely.centroid(shapes.to_numpy()))
        centres[used] = centroids(shapes) if in_degrees else plain
    if not np.isfinite(centres).all():
        raise AtlasError.of("Some coordinates of `areas` are not finite.", "Correct them, or its `crs`.")
    return centres
