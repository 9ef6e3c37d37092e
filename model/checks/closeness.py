"""Tango's quadratic forms z' A z, with A_ij = exp(-4 (d_ij / scale)^2), without the n x n matrix.

At each scale, areas far closer together than the scale are pooled, and pairs far beyond it are dropped.
What is left is cut into small dense tiles, which multiply many times faster than a sparse matrix.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from model.core.series import Floats, Positions, Singles

SCALES = 20
SMALL_MAP = 200  # areas; up to here A is used as it is
CELL = 1 / 6  # the side of the squares that areas are pooled in, as a share of the scale
REACH = 1.1  # times the scale; A is under 0.008 beyond it
TILE = 32


@dataclass(frozen=True)
class Form:
    """A at one scale. Tile (first, columns, block) holds its rows from `first`, on and above the diagonal."""

    pool: sparse.csr_array  # (pool, area)
    tiles: list[tuple[int, Positions, Singles]]

    def __call__(self, z: Singles) -> Singles:
        """For z of shape (area, replicate)."""
        pooled, total = self.pool @ z, np.zeros(z.shape[1], np.float32)
        for first, columns, block in self.tiles:
            total += np.einsum("ij,ij->j", pooled[first : first + len(block)], block @ pooled[columns])
        return total


def scales(centroids: Floats) -> Floats:
    """In equal ratios, from the usual distance to the nearest area up to half the map's width.

    Equal steps would never look inside a city. There are none for a map that is a single point.
    """
    points = np.unique(centroids, axis=0)
    if len(points) < 2:
        return np.empty(0)
    nearest = np.median(KDTree(points).query(points, 2)[0][:, 1])
    longest = np.ptp(points, axis=0).max() / 2
    return np.geomspace(min(nearest, longest / 2), longest, SCALES)


def forms(centroids: Floats) -> list[Form]:
    """One for each of `scales`. The last map's are kept, since every series of an atlas shares them."""
    return _forms(np.ascontiguousarray(centroids, float).tobytes())


@lru_cache(maxsize=1)
def _forms(content: bytes) -> list[Form]:
    centroids = np.frombuffer(content).reshape(-1, 2)
    return [_form((centroids - centroids.min(axis=0)) / scale) for scale in scales(centroids)]


def _form(points: Floats) -> Form:
    """For points in units of the scale."""
    areas = np.arange(len(points))
    if len(points) <= SMALL_MAP:
        whole = _closeness(cdist(points, points))
        return Form(sparse.eye_array(len(points), dtype=np.float32, format="csr"), [(0, areas, whole)])

    _, pool, sizes = np.unique((points // CELL) @ [1, 1j], return_inverse=True, return_counts=True)
    centres = np.column_stack([np.bincount(pool, x) / sizes for x in points.T])
    order = KDTree(centres, TILE // 4).indices  # runs of this order lie close together
    centres, pool = centres[order], np.argsort(order)[pool]

    pairs = KDTree(centres).query_pairs(REACH, output_type="ndarray")  # the smaller position first
    rows, near = (np.concatenate([x, np.arange(len(centres))]) for x in pairs.T)
    reached = sparse.csr_array((np.ones(len(rows), bool), (rows // TILE, near)))
    tiles = []
    for tile, columns in enumerate(np.split(reached.indices, reached.indptr[1:-1])):
        first = tile * TILE
        block = _closeness(cdist(centres[first : first + TILE], centres[columns]))
        block[:, columns >= first + TILE] *= 2  # these stand for their mirror images too
        tiles.append((first, columns, block))
    return Form(sparse.csr_array((np.ones(len(points), np.float32), (pool, areas))), tiles)


def _closeness(distance: Floats) -> Singles:
    """Tiny values become 0, since subnormal floats are slow to multiply."""
    return np.where(distance < 2.5, np.exp(-4 * np.minimum(distance, 2.5) ** 2), 0).astype(np.float32)
