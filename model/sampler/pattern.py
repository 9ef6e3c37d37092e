"""Where the Cholesky factor of a map's precision is not zero. This is worked out once for each map."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from model.core.errors import AtlasError
from model.core.series import Indices, Positions
from model.sampler.lanes import kernel

PANEL_WIDTH = 24  # a panel of this many columns stays in the processor's cache
MAX_UPDATES = 1_000_000_000  # 4 GB of indices; a flat map of 250,000 areas needs about a tenth


@dataclass(frozen=True)
class Pattern:
    """The lower triangle by columns, each starting at its diagonal. Areas come first, then fixed effects.

    A panel is a run of columns that share their rows. `targets` lists, in the order that `factorise`
    makes them, the entry that each of a panel's updates is subtracted from.
    """

    place: Positions  # each area's column
    starts: Positions
    rows: Indices
    panels: Positions
    targets: Indices

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def entries(self, a: Positions, b: Positions) -> Indices:
        """Where the elements (a, b) of a symmetric matrix are stored."""
        keys = np.repeat(np.arange(self.size), np.diff(self.starts)) * self.size + self.rows
        return np.searchsorted(keys, np.minimum(a, b) * self.size + np.maximum(a, b)).astype(np.uint32)


def build_pattern(adjacency: sparse.csr_array, fixed: int) -> Pattern:
    """Order the areas to keep the factor sparse, and add `fixed` dense rows after them."""
    areas = adjacency.shape[0]
    definite = sparse.csc_array(csgraph.laplacian(adjacency) + sparse.eye_array(areas))
    options = {"SymmetricMode": True}
    order = np.argsort(
        linalg.splu(definite, "MMD_AT_PLUS_A", 0, relax=1, panel_size=1, options=options).perm_c
    )

    # Visiting the elimination tree depth first fills the same entries, and puts like columns side by side.
    parent, _, _ = _fill(*_neighbours(adjacency, order), 0)
    tree = sparse.csr_array((np.ones(areas), (parent, np.arange(areas))), shape=(areas + 1, areas + 1))
    order = order[csgraph.depth_first_order(tree, areas, return_predecessors=False)[:0:-1]]
    _, starts, rows = _fill(*_neighbours(adjacency, order), fixed)

    heights = np.diff(starts)
    continues = np.append(
        False, (heights[:-1] == heights[1:] + 1) & (rows[starts[:-2] + 1] == rows[starts[1:-1]])
    )
    columns = np.arange(len(heights))
    into_run = columns - np.maximum.accumulate(np.where(continues, 0, columns))
    firsts = np.flatnonzero(into_run % PANEL_WIDTH == 0)
    updates = int((heights[firsts] * (heights[firsts] - 1) // 2).sum())
    if updates > MAX_UPDATES:
        raise AtlasError.of(
            "The neighbours are too entangled to fit: they link many areas that are far apart.",
            "Link only areas that touch, or leave out `neighbours` to have them found from the shapes.",
        )
    targets = np.empty(updates, np.uint32)
    _find_targets(starts, rows, firsts, targets)
    return Pattern(np.argsort(order), starts, rows, np.append(firsts, len(heights)), targets)


def _neighbours(adjacency: sparse.csr_array, order: Positions) -> tuple[Positions, Positions]:
    ordered = adjacency[order][:, order]
    return ordered.indptr.astype(np.int64), ordered.indices.astype(np.int64)


@kernel
def _fill(bounds: Positions, neighbours: Positions, fixed: int) -> tuple[Positions, Positions, Indices]:
    """The elimination tree and the factor's columns: row i fills the paths from its neighbours up to i."""
    n = len(bounds) - 1
    parent, seen = np.empty(n, np.int64), np.empty(n, np.int64)
    starts, ends = np.empty(n + fixed + 1, np.int64), np.empty(n + fixed, np.int64)
    rows = np.empty(0, np.uint32)
    for j in range(n + fixed):
        ends[j] = 0
    for writing in range(2):  # count, then write
        for i in range(n + fixed):
            if i < n:
                parent[i], seen[i] = n, i
                for link in range(bounds[i], bounds[i + 1]):
                    j = neighbours[link]
                    while j < i and seen[j] != i:
                        if writing:
                            rows[ends[j]] = i
                        ends[j] += 1
                        seen[j], parent[j] = i, min(parent[j], i)
                        j = parent[j]
            for j in range(i if i < n else 0, i + 1):
                if writing:
                    rows[ends[j]] = i
                ends[j] += 1
        if not writing:
            starts[0] = 0
            for j in range(n + fixed):
                starts[j + 1], ends[j] = starts[j] + ends[j], starts[j]
            rows = np.empty(starts[n + fixed], np.uint32)
    return parent, starts, rows


@kernel
def _find_targets(starts: Positions, rows: Indices, firsts: Positions, targets: Indices) -> None:
    update = 0
    for first in firsts:
        for j in range(starts[first] + 1, starts[first + 1]):
            entry = starts[rows[j]]
            for i in range(j, starts[first + 1]):
                while rows[entry] != rows[i]:
                    entry += 1
                targets[update] = entry
                update += 1
