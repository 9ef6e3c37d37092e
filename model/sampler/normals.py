"""Standard normals by Box and Muller's transform, which in lanes takes half the time of NumPy's ziggurat."""

import math

import numpy as np

from model.core.series import Floats
from model.sampler.lanes import kernel, load, log, sine, sqrt, store, zeros


class Normals:
    def __init__(self, rng: np.random.Generator, rows: int) -> None:
        self._rng, self._pairs = rng, zeros(rows + rows % 2)
        self._rows = self._pairs[:rows]

    def draw(self) -> Floats:
        """A (rows, LANES) array, which the next draw overwrites."""
        _transform(self._rng.random(out=self._pairs))
        return self._rows


@kernel
def _transform(pairs: Floats) -> None:
    for row in range(0, len(pairs), 2):  # in two loops, each short enough for the processor to overlap
        store(pairs, row, sqrt(-2.0 * log(1.0 - load(pairs, row))))
    for row in range(0, len(pairs), 2):
        radius, quarter = load(pairs, row), math.pi / 2 * load(pairs, row + 1)  # of the angle
        cos, sin = sine(math.pi / 2 - quarter), sine(quarter)
        cos, sin = cos * cos - sin * sin, 2.0 * cos * sin
        store(pairs, row, radius * (cos * cos - sin * sin))
        store(pairs, row + 1, radius * 2.0 * cos * sin)
