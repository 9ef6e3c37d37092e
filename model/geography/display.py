"""Shapes for the page: few vertices and short numbers, with shared borders still shared.

Each area chooses the vertices that it needs at a tolerance in proportion to its own size, and every area
then keeps all the chosen vertices on its border. A suburb so stays sharp beside a desert, which the single
tolerance of `shapely.coverage_simplify` cannot give, and slivers or overlaps in the source do no harm.
"""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from model.core.series import Floats, Positions
from model.geography.repair import repair

AREA_SHARE = 1 / 80  # the tolerance, as a share of an area's width...
MAP_SHARE = 1 / 3000  # ...and at most this share of the map's
VERTEX_BUDGET = 110_000
VERTICES_PER_AREA = 23  # the budget of a map with very many areas
COARSENINGS = (1, 1.6, 2.5, 4, 6, 10)


def simplify(areas: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The same table with lighter shapes, all valid and none empty."""
    shapes = areas.geometry.to_numpy()
    parts, part_area = shapely.get_parts(shapes, return_index=True)
    rings, ring_part = shapely.get_rings(parts, return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    vertex, vertices = pd.factorize(_as_complex(points))
    lookup = pd.Index(vertices)
    junction = _junctions(vertex, ring, len(vertices))

    west, south, east, north = shapely.total_bounds(shapes)
    finest = np.minimum(
        AREA_SHARE * np.sqrt(shapely.area(shapes)), MAP_SHARE * max(east - west, north - south)
    )
    outlines = shapely.linestrings(points, indices=ring)
    ring_area = part_area[ring_part]
    for coarsening in COARSENINGS:
        tolerance = coarsening * finest[ring_area]
        # A coarser pass only removes vertices, so it can start from the last one's result.
        outlines = shapely.simplify(outlines, tolerance, preserve_topology=False)
        chosen = junction.copy()
        chosen[lookup.get_indexer(_as_complex(shapely.get_coordinates(outlines)))] = True
        if chosen[vertex].sum() <= max(VERTEX_BUDGET, VERTICES_PER_AREA * len(shapes)):
            break

    precision = np.full(len(vertices), np.inf)
    np.minimum.at(precision, vertex, tolerance[ring])
    kept = chosen[vertex] & (np.diff(ring, append=-1) == 0)  # a ring's last point repeats its first
    rounded = _round(points[kept], precision[vertex[kept]])
    light = repair(_assemble(rounded, ring[kept], ring_part, part_area, len(shapes)))

    lost = ~(shapely.area(light) > 0.7 * shapely.area(shapes))  # such as a thin strip, or a scatter of atolls
    thickness = 2 * shapely.area(shapes[lost]) / shapely.length(shapes[lost])
    light[lost] = repair(shapely.simplify(shapes[lost], thickness / 4))
    return areas.set_geometry(gpd.GeoSeries(light, areas.index, crs=areas.crs, name=areas.geometry.name))


def _as_complex(points: Floats) -> np.ndarray:
    return points[:, 0] + 1j * points[:, 1]


def _junctions(vertex: Positions, ring: Positions, size: int) -> np.ndarray:
    """Vertices where more than two distinct border segments meet."""
    step = (ring[1:] == ring[:-1]) & (vertex[1:] != vertex[:-1])
    start, end = vertex[:-1][step], vertex[1:][step]
    segments = pd.unique(np.minimum(start, end) * size + np.maximum(start, end))
    return np.bincount(np.concatenate(np.divmod(segments, size)), minlength=size) > 2


def _round(points: Floats, tolerance: Floats) -> Floats:
    scale = 10.0 ** np.maximum(np.ceil(-np.log10(tolerance)), 0)[:, None]
    return np.round(points * scale) / scale


def _assemble(
    points: Floats, ring: Positions, ring_part: Positions, part_area: Positions, size: int
) -> np.ndarray:
    """Rebuild the areas from open rings, without the rings that are down to a line or a point."""
    is_shell = np.diff(ring_part, prepend=-1) != 0
    alive = np.bincount(ring, minlength=len(ring_part)) >= 3
    part_alive = alive[is_shell]
    alive &= part_alive[ring_part]
    shapes = np.full(size, None, dtype=object)
    if alive.any():
        rings = shapely.linearrings(points[alive[ring]], indices=(np.cumsum(alive) - 1)[ring[alive[ring]]])
        parts = shapely.polygons(rings, indices=(np.cumsum(part_alive) - 1)[ring_part[alive]])
        shapely.multipolygons(parts, indices=part_area[part_alive], out=shapes)
    return np.where(shapely.get_num_geometries(shapes) == 1, shapely.get_geometry(shapes, 0), shapes)
