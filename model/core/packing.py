"""Draws that are stored as 16-bit whole numbers, which xarray scales back as it opens them."""

import numpy as np
from numpy.typing import NDArray

LARGEST = 15.99  # a log ratio beyond this is an area without data or links
STEP = "packed_step"


def round_to_pack(draws: NDArray[np.float32]) -> dict[str, float]:
    """Round in place, so that a fit and its stored copy are the same. Returns the variable's attributes."""
    step = 2.0 ** np.ceil(np.log2(min(max(-draws.min(), draws.max()), LARGEST) / 32767))
    for chain in draws:
        np.clip(chain, -LARGEST, LARGEST, out=chain)
        chain /= step
        np.rint(chain, out=chain)
        chain *= step
    return {STEP: float(step)}


def packed(draws: NDArray[np.float32], step: float) -> NDArray[np.int16]:
    return np.divide(draws, np.float32(step), out=np.empty(draws.shape, np.int16), casting="unsafe")
