"""Which areas are neighbours. Edges are (link, 2) positions: each pair once, smaller first, sorted."""

from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.sparse import coo_array, sparray, triu
from scipy.sparse.csgraph import connected_components

from model.core.errors import AtlasError
from model.core.series import Positions
from model.core.text import listed
from model.geography.plane import EARTH_RADIUS, across_date_line, is_on_earth, to_equal_area
from model.geography.repair import repair

Neighbours: TypeAlias = pd.DataFrame | np.ndarray | sparray
SLIVER_METRES = 1.0
SLIVER_SHARE = 1e-3  # of a typical area's width, on a plane whose unit is unknown


def tidy_edges(pairs: np.ndarray) -> Positions:
    pairs = np.sort(np.asarray(pairs, dtype=np.int64).reshape(-1, 2), axis=1)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    return np.column_stack(np.divmod(np.unique(edge_keys(pairs)), 2**32))


def edge_keys(edges: Positions) -> Positions:
    """One number for each link, for set operations."""
    return edges[:, 0] * 2**32 + edges[:, 1]


def components(edges: Positions, size: int) -> Positions:
    """The number of the connected part that each area is in."""
    links = coo_array((np.ones(len(edges), dtype=bool), tuple(edges.T)), shape=(size, size))
    return connected_components(links, directed=False)[1]


def touching(shapes: gpd.GeoSeries, tolerance: float | None = None) -> Positions:
    """Pairs that touch, even at a corner, or come within `tolerance` (metres, or a plain plane's units).

    Pass shapes in the CRS they were drawn in: a long straight border bends when it is reprojected.
    """
    polygons = shapes.to_numpy()
    reach = _in_own_units(shapes, tolerance)
    sure = _sharing_a_vertex(polygons)
    boxes = shapely.box(*(shapely.bounds(polygons) + reach * np.array([-1, -1, 1, 1])).T)
    near = tidy_edges(shapely.STRtree(polygons).query(boxes).T)
    doubtful = near[~np.isin(edge_keys(near), edge_keys(sure))]

    # Only the first shape's index is used, so the more detailed one goes first.
    detail = shapely.get_num_coordinates(polygons)[doubtful]
    first, second = np.where(detail[:, :1] >= detail[:, 1:], doubtful, doubtful[:, ::-1]).T
    detailed = polygons[first[detail.max(axis=1) > 40]]
    shapely.prepare(detailed)
    within = shapely.dwithin(polygons[first], polygons[second], reach)
    shapely.destroy_prepared(detailed)
    return tidy_edges(np.vstack([sure, doubtful[within]]))


def links_to_detached(shapes: gpd.GeoSeries, edges: Positions) -> Positions:
    """The links that connect the map: each detached part to its nearest area, until one part is left."""
    added = np.empty((0, 2), dtype=np.int64)
    part = components(edges, len(shapes))
    if not part.any():
        return added
    tree = shapely.STRtree(to_equal_area(shapes).to_numpy())
    while part.any():
        sizes = np.bincount(part)
        members = np.split(np.argsort(part, kind="stable"), np.cumsum(sizes)[:-1])
        del members[sizes.argmax()]
        added = tidy_edges(np.vstack([added, *(_shortest_link(tree, inside, part) for inside in members)]))
        part = components(np.vstack([edges, added]), len(shapes))
    return added


def edges_for(neighbours: Neighbours, ids: pd.Index, order: pd.Index | None = None) -> Positions:
    """Edges as positions in `ids`, from two columns of id pairs, from shapes, or from an adjacency matrix.

    A matrix is named by its index, or else its header. One that has neither is in the `order` of these ids.
    Shapes are named by an `area_id` column or by their index, and their detached parts are linked.
    Pairs are taken as they are, so they may leave the map in several parts.
    """
    if isinstance(neighbours, gpd.GeoDataFrame | gpd.GeoSeries):
        shapes = _shapes_of(neighbours, ids)
        edges = touching(shapes)
        return tidy_edges(np.vstack([edges, links_to_detached(shapes, edges)]))
    if is_matrix(neighbours):
        labels = _matrix_labels(neighbours, ids)
        names = order if labels is None else labels
        if names is None or len(names) != neighbours.shape[0]:
            what = "It is not known which area each row of `neighbours` is."
            raise AtlasError.of(what, "Pass it as a DataFrame whose index and columns are the area ids.")
        header = neighbours.rename(columns=str) if isinstance(neighbours, pd.DataFrame) else pd.DataFrame()
        if labels is not None and set(header.columns) == set(labels.astype(str)):
            neighbours = header[labels.astype(str)]
        return tidy_edges(_positions(names, ids)[np.column_stack(coo_array(neighbours > 0).nonzero())])
    if not isinstance(neighbours, pd.DataFrame) or neighbours.shape[1] != 2:
        raise AtlasError.of(
            "`neighbours` is neither pairs nor shapes, nor a square matrix of numbers.",
            "Pass a DataFrame with two columns of area ids, a GeoDataFrame, or an adjacency matrix.",
        )
    named = neighbours.to_numpy().ravel()
    return tidy_edges(_positions(pd.Index(named), ids))


def _matrix_labels(matrix: Neighbours, ids: pd.Index) -> pd.Index | None:
    """A header without any of the ids, such as R's V1, V2 and so on, names nothing."""
    if not isinstance(matrix, pd.DataFrame):
        return None
    if not isinstance(matrix.index, pd.RangeIndex):
        return matrix.index
    named = (
        not isinstance(matrix.columns, pd.RangeIndex)
        and matrix.columns.astype(str).isin(ids.astype(str)).any()
    )
    return matrix.columns if named else None


def is_matrix(neighbours: Neighbours) -> bool:
    shape: tuple[int, ...] = getattr(neighbours, "shape", ())
    kinds = (
        neighbours.dtypes if isinstance(neighbours, pd.DataFrame) else [getattr(neighbours, "dtype", None)]
    )
    return len(shape) == 2 and shape[0] == shape[1] > 2 and all(map(pd.api.types.is_numeric_dtype, kinds))


def _positions(named: pd.Index, ids: pd.Index) -> Positions:
    positions = ids.astype(str).get_indexer(named.astype(str))
    if (positions < 0).any():
        raise AtlasError.of(
            f"`neighbours` names areas that the data lacks: {listed(named[positions < 0].unique())}.",
            "Use the same ids in both. Read ids as text, so that leading zeros are kept.",
        )
    return positions


def _shapes_of(table: gpd.GeoDataFrame | gpd.GeoSeries, ids: pd.Index) -> gpd.GeoSeries:
    has_column = isinstance(table, gpd.GeoDataFrame) and "area_id" in table.columns
    positions = _positions(pd.Index(table["area_id"]) if has_column else table.index, ids)
    polygons = table.geometry.to_numpy()
    crs = table.crs if is_on_earth(table.crs) else None
    polygons = repair(across_date_line(polygons) if crs and crs.is_geographic else polygons)
    shapes = merge_by_position(polygons, positions, len(ids))
    if (lacking := shapely.is_missing(shapes)).any():
        raise AtlasError.of(
            f"`neighbours` has no polygon for these areas: {listed(ids[lacking])}.",
            "Add their shapes, or leave them out of the data.",
        )
    return gpd.GeoSeries(shapes, crs=crs)


def merge_by_position(polygons: np.ndarray, positions: Positions, size: int) -> np.ndarray:
    """One shape for each position, None where it has no polygon, whatever order the features came in."""
    present = ~shapely.is_missing(polygons)
    polygons, positions = polygons[present], positions[present]
    merged = np.full(size, None, dtype=object)
    merged[positions] = polygons
    shared = np.bincount(positions, minlength=size)[positions] > 1
    for position, pieces in pd.Series(polygons[shared]).groupby(positions[shared]):
        merged[position] = shapely.union_all(sorted(pieces, key=shapely.to_wkb))
    return merged


def _in_own_units(shapes: gpd.GeoSeries, tolerance: float | None) -> float:
    if shapes.crs is None:
        typical_width = float(np.sqrt(np.median(shapely.area(shapes.to_numpy()))))
        return SLIVER_SHARE * typical_width if tolerance is None else tolerance
    unit = shapes.crs.axis_info[0].unit_conversion_factor  # in metres, or in radians
    metres = SLIVER_METRES if tolerance is None else tolerance
    return metres / (unit * EARTH_RADIUS if shapes.crs.is_geographic else unit)


def _sharing_a_vertex(polygons: np.ndarray) -> Positions:
    """Most neighbours are found this way, for far less than measuring a distance costs."""
    points, area = shapely.get_coordinates(polygons, return_index=True)
    vertex, _ = pd.factorize(points[:, 0] + 1j * points[:, 1])
    uses = coo_array((np.ones(len(area), dtype=bool), (area, vertex))).tocsr()
    return tidy_edges(np.column_stack(triu(uses @ uses.T, k=1).coords))


def _shortest_link(tree: shapely.STRtree, inside: Positions, part: Positions) -> Positions:
    """Widen a box round the part until it is sure to hold the nearest area outside."""
    shapes = tree.geometries
    bounds = shapely.bounds(shapes[inside])
    low, high = bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)
    reach = float((bounds[:, 2:] - bounds[:, :2]).max(axis=1).min()) / 4
    while True:
        near = tree.query(shapely.box(*(low - reach), *(high + reach)))
        outside = near[part[near] != part[inside[0]]]
        if len(outside):
            others = shapely.STRtree(shapes[outside])
            found, distance = others.query_nearest(shapes[inside], max_distance=reach, return_distance=True)
            if len(distance):
                pairs = np.sort(np.column_stack([inside[found[0]], outside[found[1]]]), axis=1)
                return pairs[np.lexsort((pairs[:, 1], pairs[:, 0], distance))[0]]
        reach *= 2
