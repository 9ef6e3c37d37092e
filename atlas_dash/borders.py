"""A bundle's rings, the borders that they share, and the grouping whose regions are outlined."""

import numpy as np
import pandas as pd
from pydantic_core import from_json

from model.bundle.read import Bundle
from model.core.series import Floats, Positions

MOST_OUTLINED_GROUPS = 60
MOST_CROSSINGS = 0.3  # of shared border segments, for a grouping to count as a set of regions


def read_rings(bundle: Bundle) -> tuple[Floats, Positions, Positions]:
    """Every point, each point's ring and each ring's area. This is several times faster than a GIS reader."""
    features = from_json(bundle.content(bundle.manifest.shapes_file))["features"]
    rings, counts = [], []
    for feature in features:
        shape = feature["geometry"]
        parts = [shape["coordinates"]] if shape["type"] == "Polygon" else shape["coordinates"]
        rings += [ring for part in parts for ring in part]
        counts.append(sum(map(len, parts)))
    points = np.fromiter((value for ring in rings for point in ring for value in point[:2]), float)
    ring = np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])
    return points.reshape(-1, 2), ring, np.repeat(np.arange(len(counts)), counts)


def shared_segments(points: np.ndarray, ring: Positions) -> Positions:
    """(segment, 2): for each border segment that two rings share, the point where it starts in each."""
    vertex = pd.factorize(points @ [1, 1j], sort=True)[0]
    start = np.flatnonzero((ring[1:] == ring[:-1]) & (vertex[1:] != vertex[:-1]))
    low, high = np.sort([vertex[start], vertex[start + 1]], axis=0)
    order = np.lexsort((high, low))
    twin = np.flatnonzero((np.diff(low[order]) == 0) & (np.diff(high[order]) == 0))
    return start[np.column_stack([order[twin], order[twin + 1]])]


def outlined_grouping(bundle: Bundle, neighbours: Positions) -> str | None:
    """`neighbours` has the two areas beside each shared segment."""
    groups, chosen = bundle.groups.dropna(axis=1, how="all"), bundle.manifest.page.outline
    if chosen is not None:
        return chosen if chosen in groups else None
    for name, column in groups.items():
        codes, labels = pd.factorize(column)
        first, second = codes[neighbours].T
        if 1 < len(labels) <= MOST_OUTLINED_GROUPS and (first != second).sum() <= MOST_CROSSINGS * len(
            neighbours
        ):
            return str(name)
    return None
