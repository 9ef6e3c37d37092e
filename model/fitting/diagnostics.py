"""Rank-normalised split R-hat, and bulk and tail effective sample sizes (ESS).

The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021), as in ArviZ.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import ndtri

from model.core.series import Floats

BLOCK = 64  # variables at a time, so that the work stays in cache and memory stays flat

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
    results = np.empty((variables, 3))
    for first in range(0, variables, BLOCK):
        block = draws[:, :, first : first + BLOCK]
        if length % 2:
            block = np.delete(block, half, axis=1)
        values = np.ascontiguousarray(block.reshape(size, -1).T, np.float32)
        # Sorting integers that hold a value above its position is several times faster than an argsort.
        keys = np.empty(values.shape, np.int64)
        _pack(values.view(np.int32), keys)
        keys.sort()
        _diagnose(values, keys, scores, 2 * chains, results[first : first + BLOCK])
    return Convergence(*results.T)


@_kernel
def _pack(bits: NDArray[np.int32], keys: NDArray[np.int64]) -> None:
    for v in range(len(bits)):
        for k in range(bits.shape[1]):
            value = np.int64(bits[v, k])
            keys[v, k] = ((value ^ ((value >> 63) & 0x7FFFFFFF)) << 32) | k


@_kernel
def _diagnose(
    values: NDArray[np.float32], keys: NDArray[np.int64], scores: Floats, chains: int, out: Floats
) -> None:
    size = values.shape[1]
    ordered, folded, work = np.empty(size), np.empty(size), np.empty(size)
    order, folded_order = np.empty(size, np.int64), np.empty(size, np.int64)
    for v in range(len(values)):
        for k in range(size):
            order[k] = keys[v, k] & 0xFFFFFFFF
            ordered[k] = values[v, order[k]]
        if not math.isfinite(ordered[0] + ordered[-1]):  # ranks would hide it; NaN sorts to an end
            out[v, 0], out[v, 1], out[v, 2] = math.nan, 0, 0
            continue
        _normal_scores(ordered, order, scores, work)
        r_hat, out[v, 1] = _r_hat_and_ess(work, chains, size)

        # Distances from the median, in order, by merging the two halves.
        low, high = size // 2 - 1, size // 2
        median = (ordered[low] + ordered[high]) / 2
        for k in range(size):
            below = median - ordered[low] if low >= 0 else math.inf
            above = ordered[high] - median if high < size else math.inf
            down = high == size or below <= above
            folded[k], folded_order[k] = min(below, above), order[low if down else high]
            low, high = low - down, high + 1 - down
        _normal_scores(folded, folded_order, scores, work)
        out[v, 0] = max(r_hat, _r_hat_and_ess(work, chains, 0)[0])

        out[v, 2] = math.inf
        for tail in (0.05, 0.95):
            cut = ordered[int(tail * (size - 1))]
            for k in range(size):
                work[k] = 1.0 if values[v, k] <= cut else 0.0
            out[v, 2] = min(out[v, 2], _r_hat_and_ess(work, chains, size)[1])


@_kernel
def _normal_scores(ordered: Floats, order: NDArray[np.int64], scores: Floats, out: Floats) -> None:
    """Ties share their mean rank."""
    first = 0
    while first < len(ordered):
        last = first
        while last + 1 < len(ordered) and ordered[last + 1] == ordered[first]:
            last += 1
        for k in range(first, last + 1):
            out[order[k]] = scores[first + last]
        first = last + 1


@_kernel
def _r_hat_and_ess(x: Floats, chains: int, max_lag: int) -> tuple[float, float]:
    """x holds the chains end to end, and is centred in place. A `max_lag` of 0 skips the ESS."""
    n = len(x) // chains
    total = squares = 0.0
    for c in range(chains):
        chain, mean = x[c * n : (c + 1) * n], 0.0
        for k in range(n):
            mean += chain[k]
        mean /= n
        for k in range(n):
            chain[k] -= mean
        total, squares = total + mean, squares + mean * mean
    within = _autocovariance(x, chains, 0) * n / (n - 1)
    pooled = within * (n - 1) / n + (squares - total * total / chains) / (chains - 1)
    r_hat = math.sqrt(pooled / within)
    if max_lag == 0 or not pooled > 0:
        return r_hat, 0.0

    # Geyer's initial positive sequence of pairs, made monotone.
    even, odd = 1.0, 1 - (within - _autocovariance(x, chains, 1)) / pooled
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
def _autocovariance(x: Floats, chains: int, lag: int) -> float:
    n, total = len(x) // chains, 0.0
    for c in range(chains):
        early, late = x[c * n : (c + 1) * n - lag], x[c * n + lag : (c + 1) * n]
        for k in range(n - lag):
            total += early[k] * late[k]
    return total / len(x)
