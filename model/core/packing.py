"""Draws that are rounded in place, so that 16 bits can store them and a fit is the same as its stored copy.

A draw becomes the middle of its step, which is a power of two. None is then 0 or 1, or changes side.
"""

import numpy as np
from numpy.typing import NDArray

STEP, FIRST = "packed_step", "packed_first"
LARGEST_LOG = 15.9  # a log ratio beyond this is an area without data or links
COARSEST = 1e-3  # step, as a share of the lowest area's usual ratio


def round_logs(draws: NDArray[np.float32]) -> dict[str, float]:
    """Returns the variable's attributes."""
    np.clip(draws, -LARGEST_LOG, LARGEST_LOG, out=draws)
    step = _step(2 * max(-draws.min(), draws.max()))
    return _round(draws, step, -(2**15) * step)


def round_ratios(draws: NDArray[np.float32]) -> dict[str, float]:
    """Those that range too widely to keep three figures are left as they are."""
    step = _step(draws.max())
    return _round(draws, step, 0) if step <= COARSEST * draws[0].mean(axis=0).min() else {}


def _step(span: float) -> float:
    return float(2.0 ** np.ceil(np.log2(span / (2**16 - 2))))


def _round(draws: NDArray[np.float32], step: float, start: float) -> dict[str, float]:
    for block in np.array_split(draws.reshape(-1), -(-draws.size // 2**16)):
        block *= 1 / step
        np.floor(block, out=block)
        block += 0.5
        block *= step
    return {STEP: step, FIRST: start + step / 2}


def packed(draws: NDArray[np.float32], step: float, first: float) -> NDArray[np.uint16]:
    whole = np.empty(draws.shape, np.uint16)
    for block, into in zip(
        *(np.array_split(x.reshape(-1), -(-x.size // 2**16)) for x in (draws, whole)), strict=True
    ):
        into[:] = (block - first) * (1 / step)
    return whole
