"""A wave is a density at WAVE_POINTS even steps: one byte each with the peak at 255, in base64."""

import base64
from collections.abc import Iterable

import numpy as np

from model.core.series import Floats

WAVE_POINTS = 36  # a multiple of three, so that waves can be joined without decoding


def encode_waves(density: Floats) -> np.ndarray:
    """For densities of shape (area, WAVE_POINTS), at any scale."""
    heights = np.rint(255 * density / density.max(axis=1, keepdims=True)).astype(np.uint8)
    return np.array([base64.b64encode(row.tobytes()).decode() for row in heights], object)


def decode_waves(waves: Iterable[object]) -> Floats:
    """(area, WAVE_POINTS), from 0 to 1. A missing wave is flat."""
    text = "".join(wave if isinstance(wave, str) else "A" * (4 * WAVE_POINTS // 3) for wave in waves)
    return np.frombuffer(base64.b64decode(text), np.uint8).reshape(-1, WAVE_POINTS) / 255
