"""Rank-normalised split R-hat, and bulk and tail effective sample sizes (ESS).

The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021), as in ArviZ.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import ndtri

from model.core.cores import side_by_side
from model.core.series import Floats, Indices, Positions, Singles

POSITION = np.uint64(2**29 - 1)  # the bits of a float64 that a float32 leaves empty
NO_LAG = np.int64(0)  # numba would compile a function once more for each plain number that it is given
BLOCK = 16  # variables at a time, so that the work stays in cache and memory stays flat

# The sums may be reordered, which lets them use vector instructions.
_kernel = njit(cache=True, error_model="numpy", nogil=True, fastmath={"reassoc", "contract"})


@dataclass(frozen=True)
class Convergence:
    r_hat: Floats
    ess_bulk: Floats
    ess_tail: Floats


def diagnose(draws: NDArray[np.floating]) -> Convergence:
    """For draws of shape (chain, draw, variable), compared at the precision of a float32."""
    chains, length, variables = draws.shape
    half = length // 2
    size = 2 * chains * half
    scores = ndtri((np.arange(2 * size - 1) / 2 + 1 - 3 / 8) / (size + 1 / 4))  # by twice the rank from 0
    scores, results = scores.astype(np.float32), np.empty((variables, 3))
    kept = np.flatnonzero(np.tile(np.arange(length) != (half if length % 2 else -1), chains))
    rows = np.ascontiguousarray(draws, np.float32).reshape(-1, variables)

    def diagnose_block(first: int) -> None:
        out = results[first : first + BLOCK]
        keys = np.empty((len(out), size))
        _pack(rows, kept, first, keys.view(np.uint64))
        keys.sort()
        _diagnose(keys, scores, 2 * chains, out)

    side_by_side(diagnose_block, range(0, variables, BLOCK))
    return Convergence(*results.T)


@_kernel
def _pack(rows: Singles, kept: Positions, first: int, keys: NDArray[np.uint64]) -> None:
    """A float64 has room for a float32 and its position. Sorting that is much faster than an argsort."""
    for k in range(len(kept)):
        row = rows[kept[k], first:]
        for v in range(len(keys)):
            keys[v, k] = np.float64(row[v]).view(np.uint64) | np.uint64(k)


@_kernel
def _diagnose(keys: Floats, scores: Singles, chains: int, out: Floats) -> None:
    size, bits = keys.shape[1], keys.view(np.uint64)
    ordered, folded, work = np.empty(size), np.empty(size), np.empty(size, np.float32)
    order, folded_order = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for v in range(len(keys)):
        if not math.isfinite(keys[v, 0] + keys[v, -1]):  # ranks would hide it; NaN sorts to an end
            out[v, 0], out[v, 1], out[v, 2] = math.nan, 0, 0
            continue
        for k in range(size):
            order[k], ordered[k] = bits[v, k] & POSITION, np.uint64(bits[v, k] & ~POSITION).view(np.float64)
        _normal_scores(ordered, order, scores, work)
        r_hat, out[v, 1] = _r_hat_and_ess(work, chains, size)
        _fold(ordered, order, folded, folded_order)
        _normal_scores(folded, folded_order, scores, work)
        out[v, 0] = max(r_hat, _r_hat_and_ess(work, chains, NO_LAG)[0])

        out[v, 2] = math.inf
        for tail in (0.05, 0.95):
            beyond = int(tail * (size - 1)) + 1
            while beyond < size and ordered[beyond] == ordered[beyond - 1]:
                beyond += 1
            for k in range(size):
                work[k] = 0
            for k in range(0 if tail < 0.5 else beyond, beyond if tail < 0.5 else size):
                work[order[k]] = 1
            out[v, 2] = min(out[v, 2], _r_hat_and_ess(work, chains, size)[1])


@_kernel
def _fold(ordered: Floats, order: Indices, folded: Floats, folded_order: Indices) -> None:
    """Distances from the median, in order. The halves are merged from both ends, whose work can overlap."""
    size, one = np.uint64(len(order)), np.uint64(1)  # unsigned, so that nothing branches on an index
    low, lowest = (size >> one) - one, np.uint64(0)
    median = (ordered[low] + ordered[low + one]) / 2
    for k in range(size >> one):
        high, last = low + k + one, size - k - one
        below, above = median - ordered[low], ordered[high] - median
        folded[k], folded_order[k] = min(below, above), order[low if below <= above else high]
        low -= np.uint64(below <= above)
        below, above = median - ordered[lowest], ordered[lowest + last] - median
        folded[last], folded_order[last] = (
            max(below, above),
            order[lowest if below > above else lowest + last],
        )
        lowest += np.uint64(below > above)


@_kernel
def _normal_scores(ordered: Floats, order: Indices, scores: Singles, out: Singles) -> None:
    """Ties share their mean rank."""
    first = 0
    for k in range(len(ordered)):
        out[order[k]] = scores[2 * k]
        if k + 1 == len(ordered) or ordered[k + 1] != ordered[k]:
            if first < k:
                for tied in range(first, k + 1):
                    out[order[tied]] = scores[first + k]
            first = k + 1


@_kernel
def _r_hat_and_ess(x: Singles, chains: int, max_lag: int | np.int64) -> tuple[float, float]:
    """x holds the chains end to end, and is centred in place. A `max_lag` of 0 skips the ESS."""
    n = len(x) // chains
    total = squares = 0.0
    for c in range(chains):
        chain, mean = x[c * n : (c + 1) * n], np.float32(0)
        for k in range(n):
            mean += chain[k]
        mean /= np.float32(n)
        for k in range(n):
            chain[k] -= mean
        total, squares = total + np.float64(mean), squares + np.float64(mean) ** 2
    within = _autocovariance(x, chains, NO_LAG) * n / (n - 1)
    pooled = within * (n - 1) / n + (squares - total * total / chains) / (chains - 1)
    r_hat = math.sqrt(pooled / within)
    if max_lag == 0 or not pooled > 0:
        return r_hat, 0.0

    # Geyer's initial positive sequence of pairs, made monotone.
    even, odd = 1.0, 1 - (within - _autocovariance(x, chains, NO_LAG + 1)) / pooled
    lag, ceiling, time = 1, math.inf, -1.0
    while lag < n - 3 and even + odd > 0:
        ceiling = min(ceiling, even + odd)
        time += 2 * ceiling
        even = 1 - (within - _autocovariance(x, chains, lag + 1)) / pooled
        odd = 1 - (within - _autocovariance(x, chains, lag + 2)) / pooled
        lag += 2
    if even > 0 or even + odd >= 0:
        time += even
    return r_hat, len(x) / max(time, 1 / math.log10(len(x)))


@_kernel
def _autocovariance(x: Singles, chains: int, lag: int | np.int64) -> float:
    n, total = len(x) // chains, 0.0
    for c in range(chains):
        early, late, own = x[c * n : (c + 1) * n - lag], x[c * n + lag : (c + 1) * n], np.float32(0)
        for k in range(n - lag):
            own += early[k] * late[k]
        total += np.float64(own)
    return total / len(x)
