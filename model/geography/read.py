"""From [areas] to checked shapes and a connected graph of neighbours."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from model.config.geography import PLANE, Areas
from model.core.errors import AtlasError, Findings
from model.core.text import listed
from model.geography.boundary_file import read_features
from model.geography.links import build_links
from model.geography.map import Geography
from model.geography.neighbours import merge_by_position
from model.geography.plane import LONGITUDE_LATITUDE, across_date_line, is_on_earth
from model.geography.repair import repair


def read_geography(areas: Areas, findings: Findings) -> Geography:
    """Raises AtlasError where there is no map to go on with; lesser problems go to `findings`."""
    features = _with_ids(read_features(areas, findings), areas)
    every = pd.Index(features[areas.id].unique())
    for column, values in areas.keep.items():
        if absent := sorted(set(map(str, values)) - set(features[column])):
            remedy = f"Its values are: {listed(features[column].dropna().unique(), 20)}."
            raise AtlasError.of(
                f"No feature has `{column}` equal to {listed(absent)}.", remedy, file=areas.file
            )
        features = features[features[column].isin(map(str, values))]
    ids = pd.Index(features[areas.id].unique(), name="area_id").sort_values()
    positions = ids.get_indexer(features[areas.id])

    crs = _choose_crs(features, areas, findings)
    polygons = shapely.force_2d(features.geometry.to_numpy())
    invalid = ~shapely.is_valid(polygons) & ~shapely.is_missing(polygons)
    if crs is not None and crs.is_geographic:
        polygons = across_date_line(polygons)
        invalid[invalid] = ~shapely.is_valid(polygons[invalid])  # some only ran across the line unsplit
    shapes = gpd.GeoSeries(merge_by_position(repair(polygons), positions, len(ids)), ids, crs=crs)
    shapeless = tuple(ids[shapes.isna()])
    shapes = shapes.dropna()
    if len(shapes) < 2:
        raise AtlasError.of(
            f"A map needs at least two areas with polygons, and this file has {len(shapes)}.",
            "Give area boundaries, not points or lines, and set `id` to a column that differs between areas.",
            file=areas.file,
        )
    if len(shapeless) > max(25, len(ids) / 10):  # a few are usual, for people of no fixed address
        findings.refuse(
            f"{len(shapeless):,} of its {len(ids):,} areas have no polygon: {listed(shapeless)}.",
            "The file may be damaged or cut short. If not, delete these records.",
            file=areas.file,
        )

    remarks = {
        "invalid shapes were repaired": ids[np.unique(positions[invalid])],
        "features that share an id were merged": ids[np.bincount(positions) > 1],
        "records without a shape are left off the map, and their cases count as unlocated": shapeless,
    }
    for what, which in remarks.items():
        if len(which):
            findings.note(f"{areas.file.name}: {what} ({len(which):,}): {listed(which)}.")

    table = gpd.GeoDataFrame(
        _labels(features, shapely.area(polygons), areas, findings).loc[shapes.index],
        geometry=_in_degrees(shapes, areas),
    )
    not_kept = tuple(every.difference(ids))
    edges, added = build_links(shapes, table["name"], every, areas, findings)
    return Geography(table, edges, added, areas.groups, shapeless, not_kept)


def _with_ids(features: gpd.GeoDataFrame, areas: Areas) -> gpd.GeoDataFrame:
    unnamed = features[areas.id].isna()
    drawn = ~(features.geometry.isna() | features.geometry.is_empty)
    if (unnamed & drawn).any():
        raise AtlasError.of(
            f"These features have no `{areas.id}`: {listed(np.flatnonzero(unnamed & drawn) + 1)}.",
            "Give each an id, or delete it.",
            file=areas.file,
        )
    return features[~unnamed]


def _choose_crs(features: gpd.GeoDataFrame, areas: Areas, findings: Findings) -> CRS | None:
    if areas.crs == PLANE:
        return None
    crs = CRS(areas.crs) if areas.crs else features.crs if is_on_earth(features.crs) else None
    if crs is not None and not crs.is_geographic:
        return crs
    west, south, east, north = features.total_bounds if len(features) else np.zeros(4)
    could_be_degrees = west >= -360 and east <= 360 and south >= -90.001 and north <= 90.001
    if crs is not None and could_be_degrees:
        return crs
    # No country lies at latitude 0 and longitude 0, which is where home-made coordinates start.
    if could_be_degrees and max(abs(west), abs(south)) > 1:
        findings.note(
            f"{areas.file.name} names no coordinate system, and was read as longitude and latitude. "
            f'If that is wrong, set `crs = "{PLANE}"` under [areas].'
        )
        return CRS(LONGITUDE_LATITUDE)
    findings.note(
        f"{areas.file.name} is not in degrees and names no projection, so it is drawn as a plain plane. "
        'If you know its coordinate system, give it under [areas], as in `crs = "EPSG:27700"`.'
    )
    return None


def _in_degrees(shapes: gpd.GeoSeries, areas: Areas) -> gpd.GeoSeries:
    if shapes.crs is None or shapes.crs == LONGITUDE_LATITUDE:
        return shapes
    degrees = shapes.to_crs(LONGITUDE_LATITUDE)
    if not np.isfinite(degrees.bounds).all(axis=None):
        raise AtlasError.of(
            f"The coordinates do not fit their coordinate system, {shapes.crs.name}.",
            f'Give the right one as `crs` under [areas], or set `crs = "{PLANE}"`.',
            file=areas.file,
        )
    return gpd.GeoSeries(repair(across_date_line(degrees.to_numpy())), shapes.index, crs=LONGITUDE_LATITUDE)


def _labels(features: gpd.GeoDataFrame, sizes: np.ndarray, areas: Areas, findings: Findings) -> pd.DataFrame:
    """An area is named after its largest feature. Its features must agree on its groups."""
    ids = features[areas.id].rename("area_id")

    def first(column: str) -> pd.Series:
        order = pd.DataFrame({"size": -sizes, "text": features[column]}).sort_values(["size", "text"])
        return order["text"].groupby(ids).first()

    for group in areas.groups:
        counts = features[group].groupby(ids).nunique()
        if (counts > 1).any():
            findings.refuse(
                f"Features with one id differ in `{group}`: {listed(counts.index[counts > 1])}.",
                "Set `id` to a column that is unique across the map, or correct these features.",
                file=areas.file,
            )
    names = first(areas.name or areas.id).fillna(first(areas.id))
    return pd.DataFrame({"name": names, **{group: first(group) for group in areas.groups}})
