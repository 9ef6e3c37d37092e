"""The map as the browser gets it: whole-number steps on a grid, already projected.

The grid lies on Web Mercator, in Leaflet's pixels at zoom 0, so that tiles line up with it. A map without a
CRS is laid flat on a small part of the same surface.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from atlas_dash.borders import outlined_grouping, read_rings, shared_segments
from atlas_dash.dashboard.edition import Edition, Grouping
from model.config.page import Box
from model.core.language import named, phrase, say
from model.core.series import Floats, Positions

WHOLE = phrase("Whole map")
WORLD = 256  # the width of the world at zoom 0
PLANE_WIDTH = 16
MOST_STEPS = 2**22  # a canvas holds coordinates as 32-bit floats
MOST_BUTTONS, LONGEST_BUTTON = 11, 14  # beyond this many places or letters, they go in a menu
SHORTEST_UNMATCHED = 1 / 1000  # of the map's width: a shorter gap in an outline cannot be seen


@dataclass(frozen=True)
class Grid:
    bounds: Floats  # west, south, east and north, in the bundle's coordinates
    plane: bool

    def nearby(self, box: Box) -> Floats:
        """The same box on the map's side of the date line."""
        turns = 0 if self.plane else round((self.bounds[::2].mean() - box[0]) / 360)
        return np.add(box, [360 * turns, 0] * 2)

    def project(self, points: ArrayLike) -> Floats:
        x, y = np.reshape(points, (-1, 2)).T
        if self.plane:
            west, south, east, north = self.bounds
            scale = PLANE_WIDTH / max(east - west, north - south)
            return WORLD / 2 + scale * np.column_stack([x - (west + east) / 2, (south + north) / 2 - y])
        mercator = np.arcsinh(np.tan(np.radians(np.clip(y, -85, 85))))
        return WORLD * np.column_stack([0.5 + x / 360, 0.5 - mercator / (2 * np.pi)])


@lru_cache(1)
def map_payload(edition: Edition) -> dict[str, Any]:
    """Rings are closed. `steps` holds x and y, each as the change from the point before."""
    page = edition.manifest.page
    points, ring, ring_area = read_rings(edition.bundle)
    area = ring_area[ring]
    grid = Grid(np.concatenate([points.min(axis=0), points.max(axis=0)]), edition.manifest.plane)
    projected = grid.project(points)
    origin = projected.min(axis=0)
    unit = _unit(projected, area)

    def snap(projected: Floats) -> Positions:
        return np.rint((projected - origin) / unit).astype(np.int64)

    snapped = snap(projected)
    inside, sizes = _anchors(projected, ring, ring_area)
    anchors = snap(inside)
    borders = shared_segments(snapped, ring)
    outlined = outlined_grouping(edition.bundle, area[borders])
    outline = np.empty(0, np.int64)
    labels = []
    if outlined:
        borders = np.vstack([borders, _touching_segments(snapped, ring, borders)])
        first, second = edition.groupings[outlined].codes[area[borders]].T
        outline = np.unique(borders[first != second, 0])
        labels = _group_labels(edition.groupings[outlined], anchors, sizes / unit**2)
    presets: list[dict[str, Any]] = [
        {"name": name, "box": np.sort(snap(grid.project(grid.nearby(box))), axis=0).ravel().tolist()}
        for name, box in page.zoom.items()
    ]
    places = presets or (_regions(edition.groupings[outlined], snapped, area) if outlined else [])
    zooms = [{"name": WHOLE, "box": _box(snapped)}, *places]
    return {
        "origin": origin.tolist(),
        "unit": unit,
        "rings": np.bincount(ring_area).tolist(),
        "points": np.bincount(ring).tolist(),
        "steps": np.diff(snapped, axis=0, prepend=0).ravel().tolist(),
        "anchors": (anchors - snapped[np.searchsorted(area, np.arange(len(anchors)))]).ravel().tolist(),
        "outline": _path(snapped, outline),
        "corner": _emptiest_corner(snapped),
        "outlined": outlined,
        "labels": labels,
        "presets": presets,
        "zooms": [
            {"value": str(at), "label": one["name"], "box": one["box"]} for at, one in enumerate(zooms)
        ],
        "ids": edition.bundle.names.index.tolist(),
        "names": edition.bundle.names.tolist(),
        "groupings": [
            {
                "name": name,
                "keys": grouping.labels,
                "labels": grouping.labels,
                "codes": grouping.codes.tolist(),
            }
            for name, grouping in edition.groupings.items()
        ],
    }


def map_words(edition: Edition) -> dict[str, Any]:
    """What the browser lays over `map_payload` in one language."""
    shapes = map_payload(edition)
    zooms = [say(WHOLE), *(named(one["label"]) for one in shapes["zooms"][1:])]
    return {
        "labels": [{"text": named(one["text"])} for one in shapes["labels"]],
        "presets": [{"name": named(one["name"])} for one in shapes["presets"]],
        "zooms": [{"label": label} for label in zooms],
        "zoomButtons": 1 < len(zooms) <= MOST_BUTTONS and max(map(len, zooms)) <= LONGEST_BUTTON,
        "names": {at: named(name) for at, name in enumerate(shapes["names"]) if named(name) != name},
        "groupings": [{"labels": list(map(named, one["labels"]))} for one in shapes["groupings"]],
    }


def _box(points: Positions) -> list[int]:
    return [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()]


def _path(points: Positions, segments: Positions) -> str:
    """In SVG's notation. A segment runs from that point to the next."""
    moves = zip(points[segments].tolist(), (points[segments + 1] - points[segments]).tolist(), strict=True)
    apart = (np.diff(segments, prepend=-2) > 1).tolist()
    return "".join(
        f"M{x} {y}l" * new + f" {dx} {dy}" for new, ((x, y), (dx, dy)) in zip(apart, moves, strict=True)
    )


def _emptiest_corner(points: Positions) -> str:
    """Where the zoom buttons hide least of the map."""
    x, y = (points / np.maximum(points.max(axis=0), 1)).T
    left, right, top, bottom = x < 0.12, x > 0.88, y < 0.18, y > 0.82
    corners = {"topleft": top & left, "topright": top & right, "bottomright": bottom & right}
    return min(corners, key=lambda name: corners[name].sum())


def _regions(grouping: Grouping, points: Positions, area: Positions) -> list[dict[str, Any]]:
    """The outlined groups stand in where the atlas names no places to zoom to."""
    codes = grouping.codes[area]
    return [{"name": label, "box": _box(points[codes == code])} for code, label in enumerate(grouping.labels)]


def _unit(points: Floats, area: Positions) -> float:
    """A grid step that is fine beside the smallest areas, and no finer: finer steps are a bigger download."""
    starts = np.flatnonzero(np.diff(area, prepend=-1))
    widths = (np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)).max(axis=1)
    extent = np.ptp(points, axis=0).max()
    return float(np.clip(np.quantile(widths, 0.01) / 64, extent / MOST_STEPS, extent / 8000))


def _anchors(points: Floats, ring: Positions, ring_area: Positions) -> tuple[Floats, Floats]:
    """A point inside each area's largest part, and that part's size."""
    parts = shapely.polygons(shapely.linearrings(points, indices=ring))
    sizes = shapely.area(parts)
    order = np.lexsort((-sizes, ring_area))
    largest = order[np.flatnonzero(np.diff(ring_area, prepend=-1))]
    return shapely.get_coordinates(shapely.point_on_surface(parts[largest])), sizes[largest]


def _touching_segments(points: Positions, ring: Positions, shared: Positions) -> Positions:
    """(segment, 2): the start of a segment that has no twin, and a point of a ring that runs along it.

    Two areas often have different vertices along a long straight border.
    """
    lengths = np.abs(np.diff(points, axis=0, append=0)).sum(axis=1) * (np.diff(ring, append=-1) == 0)
    lengths[shared] = 0
    start = np.flatnonzero(lengths > np.ptp(points) * SHORTEST_UNMATCHED)
    middles = shapely.points((points[start] + points[start + 1]) / 2)
    rings = shapely.STRtree(shapely.linestrings(points, indices=ring))
    segment, other = rings.query(middles, "dwithin", distance=np.ptp(points) * SHORTEST_UNMATCHED / 3)
    return np.column_stack([start[segment], np.searchsorted(ring, other)])


def _group_labels(grouping: Grouping, anchors: Positions, sizes: Floats) -> list[dict[str, Any]]:
    """Each group's name at its centre of area, largest group first."""
    member = grouping.codes >= 0
    codes, weights = grouping.codes[member], sizes[member] + 1e-30
    totals = np.bincount(codes, weights)
    x, y = (np.bincount(codes, weights * column) / totals for column in anchors[member].T)
    return [
        {
            "text": grouping.labels[code],
            "size": round(totals[code] ** 0.5),
            "at": [round(x[code]), round(y[code])],
        }
        for code in np.argsort(-totals)
    ]
