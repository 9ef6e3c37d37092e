"""The picture of the neighbour graph."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely
from markupsafe import Markup
from scipy.spatial import KDTree

from atlas_dash.report.outlines import Frame
from atlas_dash.report.svg import path, segments
from model.core.series import Floats, Positions
from model.geography.map import Geography
from model.geography.plane import to_equal_area

SIZE, CLOSE_UP_SIZE = 1400, 500  # the longer side of a picture, in whole-number coordinates
CLOSE_UPS = 4  # at most
CLOSE_UP_AREAS = 60
CLOSE_UP_ZOOM = 5  # the least that earns a picture


@dataclass(frozen=True)
class Graph:
    whole: Markup
    close_ups: list[tuple[tuple[int, ...], Markup]]  # around the densest area, or an added link's two
    degrees: Positions  # each area's number of neighbours
    added: list[tuple[int, int, float | None]]  # two areas, and the kilometres between their edges


def graph(geography: Geography) -> Graph:
    plane = to_equal_area(geography.areas.geometry)
    shapes, edges = plane.to_numpy(), geography.edges
    centres = shapely.get_coordinates(shapely.centroid(shapes))
    added = plane.index.get_indexer([area for pair in geography.added_links for area in pair]).reshape(-1, 2)
    gaps = shapely.distance(*shapes[added].T) / 1000
    draw = partial(_draw, shapes, centres, edges, added)

    whole = shapely.total_bounds(shapes)
    reach = KDTree(centres).query(centres, [CLOSE_UP_AREAS])[0][:, 0]  # infinite on a small map
    lengths = np.linalg.norm(centres[added[:, 0]] - centres[added[:, 1]], axis=1)
    views: list[tuple[tuple[int, ...], float]] = [((int(reach.argmin()),), reach.min())]
    views += [(tuple(added[k]), 2 * lengths[k]) for k in np.argsort(lengths)[: CLOSE_UPS - 1]]
    close_ups = []
    for areas, radius in views:
        if 0 < 2 * radius * CLOSE_UP_ZOOM < (whole[2:] - whole[:2]).max():
            middle = centres[list(areas)].mean(axis=0)
            close_ups.append((areas, draw(np.append(middle - radius, middle + radius), CLOSE_UP_SIZE)))
    return Graph(
        draw(whole, SIZE),
        close_ups,
        np.bincount(edges.ravel(), minlength=len(shapes)),
        [(a, b, gap if plane.crs else None) for (a, b), gap in zip(added.tolist(), gaps, strict=True)],
    )


def _draw(
    shapes: np.ndarray, centres: Floats, edges: Positions, added: Positions, box: Floats, size: int
) -> Markup:
    frame, bounds = Frame.around(shapely.box(*box), size, 16 / size), shapely.bounds(shapes)
    seen = (bounds[:, :2] <= box[2:]).all(axis=1) & (bounds[:, 2:] >= box[:2]).all(axis=1)
    links, new = (
        frame.place(centres)[pairs[seen[pairs].any(axis=1)]].reshape(-1, 4) for pairs in (edges, added)
    )
    layers = [path(frame.steps(shapes[seen]), "land"), segments(links, "link"), segments(new, "added")]
    layers.append(segments(np.tile(new.reshape(-1, 2), 2), "added ends"))
    return frame.picture(layers, "Links between neighbours")
