"""The likelihood ratio of every window. Arrays by step are running totals that start with a zero.

With c cases in a window where e are expected, of n on the map (Kulldorff 1997, Commun Stat 26:1481):

    log LR = c log(c / e) + (n - c) log((n - c) / (n - e))    where c > e, and otherwise 0
"""

import numpy as np
from numba import njit

from model.core.series import Floats, Mask

LARGEST_ROOT = 5.0  # of a log LR that `_slack` must allow for. Larger ones are only worked out more often


@njit(cache=True, error_model="numpy")
def log_ratio(c: float, e: float, n: float) -> float:
    if not 0 < e < n or c <= e * (1 + 1e-12):
        return 0.0
    return c * np.log(c / e) + ((n - c) * np.log((n - c) / (n - e)) if c < n else 0.0)


@njit(cache=True, error_model="numpy")
def likeliest(
    nearest: np.ndarray, closes: Mask, observed: Floats, expected: Floats, n: float, taken: Mask
) -> tuple[float, int, int, int]:
    """Of one centre's windows without a `taken` area: the log LR, the areas, the first step and the last."""
    edges = observed.shape[1]
    c, e = np.zeros(edges), np.zeros(edges)
    best = (0.0, 0, 0, 0)
    for rank, area in enumerate(nearest):
        if taken[area]:
            break
        for t in range(edges):
            c[t] += observed[area, t]
            e[t] += expected[area, t]
        for b in range(1, edges if closes[rank] else 0):
            for a in range(b):
                value = log_ratio(c[b] - c[a], e[b] - e[a], n)
                if value > best[0]:
                    best = (value, rank + 1, a, b - 1)
    return best


@njit(cache=True, error_model="numpy", inline="always")
def _slack(e: float, n: float) -> float:
    """An s such that c - e <= s * root implies log LR <= root^2, for any root up to LARGEST_ROOT.

    The second derivative of log LR in c is 1 / v(c), with v(c) = c (1 - c / n). As v is concave, it is
    least at an end of the range of c, and log LR <= (c - e)^2 / (2 min v).
    """
    v = e * (1 - e / n)
    if n - 2 * e <= 0 or (n - 2 * e) ** 2 < 2 * v * LARGEST_ROOT**2:
        furthest = e + LARGEST_ROOT * np.sqrt(2 * max(v, 0.0))
        v = min(v, furthest * (1 - furthest / n))
    return 0.999 * np.sqrt(2 * max(v, 0.0))  # with room for single precision


@njit(cache=True, error_model="numpy")
def largest(
    nearest: np.ndarray, closes: Mask, sizes: np.ndarray, maps: np.ndarray, expected: Floats, n: float
) -> Floats:
    """The largest log LR of each map, for whole `maps` of shape (area, step + 1, map).

    Few windows beat a map's best so far. One multiplication, for many maps at once, rules out the rest.
    """
    _, edges, width = maps.shape
    best, root = np.zeros(width), np.zeros(width, np.float32)
    c, e = np.zeros((edges, width), np.int32), np.zeros(edges)
    for centre in range(len(nearest)):
        c[:], e[:] = 0, 0
        for rank in range(sizes[centre]):
            area = nearest[centre, rank]
            for t in range(1, edges):
                e[t] += expected[area, t]
                for m in range(width):
                    c[t, m] += maps[area, t, m]
            for b in range(1, edges if closes[centre, rank] else 0):
                for a in range(b):
                    mean = e[b] - e[a]
                    whole = np.int32(mean)
                    part, slack = np.float32(mean - whole), np.float32(_slack(mean, n))
                    hits = np.int32(0)
                    for m in range(width):
                        over = np.float32(np.int32(c[b, m] - c[a, m] - whole))
                        hits = np.int32(hits + np.int32(over > part + slack * root[m]))
                    for m in range(width if hits else 0):
                        count = c[b, m] - c[a, m]
                        if count - mean > slack * root[m]:
                            best[m] = max(best[m], log_ratio(float(count), mean, n))
                            root[m] = min(np.sqrt(best[m]), LARGEST_ROOT)
    return best
