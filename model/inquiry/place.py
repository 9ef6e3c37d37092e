"""The areas that an inquiry is about."""

from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely
from pyproj import Geod, Transformer

from model.core.errors import AtlasError
from model.core.names import positions_of
from model.core.series import Positions
from model.geography.plane import LONGITUDE_LATITUDE, centroids, to_equal_area

EARTH = Geod(ellps="WGS84")


@dataclass(frozen=True)
class Place:
    areas: Positions
    point: tuple[float, float] | None = None  # longitude and latitude, or x and y on a plain plane
    distance: float | None = None  # in kilometres, or the plane's units
    ring: shapely.Polygon | None = None  # at that distance, on the plane of `to_equal_area`


def named(areas: gpd.GeoDataFrame, wanted: Sequence[str]) -> Place:
    return Place(np.unique(positions_of(areas["name"], wanted)))


def around(areas: gpd.GeoDataFrame, point: tuple[float, float], distance: float) -> Place:
    """The area that holds the point, and all those whose centres lie within the distance."""
    if not 0 < distance < np.inf:
        raise AtlasError.of("The distance must be above 0.", place="--distance")
    plane, (x, y) = to_equal_area(areas.geometry), point
    centres = centroids(areas)
    order = "Give the longitude first, then the latitude, in degrees."
    if plane.crs is None:
        spot, order = shapely.Point(point), "Give x, then y, in the units of the boundary file."
        away, ring = np.linalg.norm(centres - point, axis=1), spot.buffer(distance)
    elif abs(x) <= 360 and abs(y) <= 90:
        project = Transformer.from_crs(LONGITUDE_LATITUDE, plane.crs, always_xy=True).transform
        degrees = project(centres[:, 0], centres[:, 1], direction="INVERSE")
        away = EARTH.inv(np.full(len(centres), x), np.full(len(centres), y), degrees[0], degrees[1])[2] / 1000
        rim = EARTH.fwd(np.full(120, x), np.full(120, y), np.arange(0, 360, 3), np.full(120, 1000 * distance))
        spot, ring = shapely.Point(project(x, y)), shapely.Polygon(np.transpose(project(*rim[:2])))
    else:
        raise AtlasError.of(f"{x:g}, {y:g} is not a place on Earth.", order, place="--point")
    inside = (away <= distance) | shapely.intersects_xy(plane.to_numpy(), spot.x, spot.y)
    if not inside.any():
        nearest = f"{areas['name'].iloc[away.argmin()]}, {away.min():,.1f}{' km' * bool(plane.crs)} away"
        what = f"No area lies within that distance. The nearest centre is that of {nearest}."
        raise AtlasError.of(what, order, place="--point")
    return Place(np.flatnonzero(inside), point, distance, ring)
