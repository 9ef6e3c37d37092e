"""The Leroux precision on one map: its entries, their factorisation, and log|Q(rho)|."""

from functools import cached_property, lru_cache

import numpy as np
from scipy import fft, interpolate, sparse
from scipy.sparse import csgraph
from scipy.special import expit

from model.core.series import Floats, Positions
from model.sampler import cholesky
from model.sampler.lanes import LANES, zeros
from model.sampler.pattern import build_pattern

LOGIT_RANGE = (-14.0, 20.0)
NODES = 112


class Field:
    """A precision's elements, in the order: areas' diagonal, links, area by fixed, fixed by fixed."""

    def __init__(self, areas: int, edges: Positions, fixed: int) -> None:
        links = sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(areas, areas))
        adjacency = links + links.T
        self.areas, self.fixed = areas, fixed
        self.components = csgraph.connected_components(adjacency, directed=False, return_labels=False)
        self.pattern = build_pattern(adjacency, fixed)

        place, effects = self.pattern.place, np.arange(areas, areas + fixed)
        below, beside = np.tril_indices(fixed)
        self._links = len(edges)
        self._entries = self.pattern.entries(
            np.concatenate([place, place[edges[:, 0]], np.repeat(place, fixed), effects[below]]),
            np.concatenate([place, place[edges[:, 1]], np.tile(effects, areas), effects[beside]]),
        )
        self._laplacian = np.concatenate([adjacency.sum(axis=1), -np.ones(len(edges))])

    def matrices(self, diagonal: Floats, cross: Floats, corner: Floats, nugget: Floats) -> Floats:
        """For `factorise`: [[diag(diagonal), cross], [cross', corner]], D - W and diag(nugget)."""
        matrices = np.zeros((len(self.pattern.rows), 3))
        blocks = [diagonal, np.zeros(self._links), cross.ravel(), corner[np.tril_indices(self.fixed)]]
        matrices[self._entries, 0] = np.concatenate(blocks)
        matrices[self._entries[: len(self._laplacian)], 1] = self._laplacian
        matrices[self._entries[: self.areas], 2] = nugget
        return matrices

    def factorise(self, factor: Floats, matrices: Floats, weights: Floats) -> Floats:
        """Factorise the first matrix plus `weights` (2, LANES) times the others, and return log|L|."""
        log_det, pattern = np.empty((1, LANES)), self.pattern
        cholesky.assemble(factor, matrices, weights)
        cholesky.factorise(factor, pattern.starts, pattern.panels, pattern.targets, log_det)
        return log_det[0]

    def log_det(self, logit_rho: Floats) -> Floats:
        """log|Q| = n log(1 - rho) + log|I + odds (D - W)|.

        Beyond the tabulated range the last term is, to first order, proportional to the odds on the
        left and linear in the log odds on the right.
        """
        inside = np.minimum(np.maximum(logit_rho, LOGIT_RANGE[0]), LOGIT_RANGE[1])
        beyond = logit_rho - inside
        table = self._log_det_table(inside) * np.exp(np.minimum(beyond, 0))
        table += (self.areas - self.components) * np.maximum(beyond, 0)
        return table - self.areas * np.logaddexp(0, logit_rho)

    @cached_property
    def _log_det_table(self) -> interpolate.BSpline:
        """The function is analytic, so its Chebyshev series converges fast. A spline is quicker to read."""
        low, high = LOGIT_RANGE

        def nodes(count: int) -> Floats:
            return (low + high) / 2 - (high - low) / 2 * np.cos(np.pi * np.arange(count) / (count - 1))

        nothing = np.zeros((self.areas, self.fixed))
        matrices = self.matrices(np.zeros(self.areas), nothing, np.eye(self.fixed), np.ones(self.areas))
        factor, logits = zeros(len(self.pattern.rows)), nodes(NODES)
        log_dets = [self.factorise(factor, matrices, expit([t, -t])) for t in logits.reshape(-1, LANES)]
        coefficients = fft.dct(2 * np.concatenate(log_dets) + self.areas * np.logaddexp(0, logits), 1)
        coefficients[-1] /= 2
        fine = 8 * (NODES - 1) + 1
        return interpolate.make_interp_spline(nodes(fine), 8 * fft.idct(coefficients, 1, n=fine), k=5)


def field_for(areas: int, edges: Positions, fixed: int) -> Field:
    """The series of one atlas share a map, so the last few fields are kept."""
    return _kept_field(areas, edges.astype(np.int64).tobytes(), fixed)


@lru_cache(maxsize=3)
def _kept_field(areas: int, edges: bytes, fixed: int) -> Field:
    return Field(areas, np.frombuffer(edges, np.int64).reshape(-1, 2), fixed)
