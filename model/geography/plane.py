"""Coordinates: longitudes that run on across the date line, and a plane for distances and print."""

from typing import TypeVar

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from model.core.series import Floats

Shapes = TypeVar("Shapes", gpd.GeoSeries, gpd.GeoDataFrame)

LONGITUDE_LATITUDE = "EPSG:4326"
EARTH_RADIUS = 6_371_007  # metres, of the sphere with the Earth's area
OCEAN = 30  # degrees; a map with no empty band this wide goes round the world and is left as it is


def across_date_line(shapes: np.ndarray) -> np.ndarray:
    """Move longitudes by 360 degrees where that frames the shapes together. The larger side stays put."""
    west, _, east, _ = shapely.total_bounds(shapes)
    if not east - west > 180:
        return shapes
    longitudes = np.sort(shapely.get_coordinates(shapes)[:, 0])
    gaps = np.diff(longitudes)
    widest = gaps.argmax()
    if gaps[widest] <= max(360 - (east - west), OCEAN):
        return shapes
    cut = longitudes[widest] + gaps[widest] / 2
    left, right = (360, 0) if widest + 1 <= len(longitudes) / 2 else (0, -360)

    def shift(points: Floats) -> Floats:
        points[:, 0] += np.where(points[:, 0] < cut, left, right)
        return points

    return shapely.transform(shapes, shift)


def equal_area_crs(shapes: gpd.GeoSeries | gpd.GeoDataFrame) -> CRS | None:
    """Lambert's azimuthal equal-area projection, in metres, centred on the shapes. None on a plain plane."""
    if not is_on_earth(shapes.crs):
        return None
    degrees = shapes.geometry.to_crs(LONGITUDE_LATITUDE).to_numpy()
    west, south, east, north = shapely.bounds(across_date_line(degrees)).T
    # The middle of nearly all the areas, so that a few far territories do not tilt the mainland.
    longitude = (np.nanquantile(west, 0.02) + np.nanquantile(east, 0.98)) / 2
    latitude = (np.nanquantile(south, 0.02) + np.nanquantile(north, 0.98)) / 2
    return CRS(
        proj="laea", lon_0=round((longitude + 180) % 360 - 180, 2), lat_0=round(latitude, 2), R=EARTH_RADIUS
    )


def is_on_earth(crs: CRS | None) -> bool:
    return crs is not None and (crs.is_geographic or crs.is_projected) and "Undefined" not in crs.name


def to_equal_area(shapes: Shapes) -> Shapes:
    """The shapes in metres on an equal-area plane, north up. Those with no CRS come back as they are."""
    crs = equal_area_crs(shapes)
    return shapes if crs is None else shapes.to_crs(crs)


def centroids(areas: gpd.GeoSeries | gpd.GeoDataFrame) -> Floats:
    """(area, 2): the centre of each area on the plane of `to_equal_area`."""
    return shapely.get_coordinates(shapely.centroid(to_equal_area(areas.geometry).to_numpy()))
