"""From the rows' modes to their cells in time, and back by the chain rule."""

import numpy as np

from model.core.series import Floats
from model.sampler.lanes import add_to, kernel, load, splat, store, zeros
from model.sampler.pattern import Indices
from model.sampler.problem import OverTime

AT_ONCE = 4  # modes, which stay in registers while a run of cells goes by. The basis is padded with zeros


class Cells:
    def __init__(self, time: OverTime) -> None:
        self._row, self._modes = time.row, time.basis.shape[1]
        starts = np.flatnonzero(np.diff(time.row, prepend=-1, append=-1))  # of runs of cells in one row
        self._at = tuple(x.astype(np.uint32) for x in (starts, time.row[starts[:-1]], time.step))
        self._basis = np.ascontiguousarray(np.pad(time.basis, ((0, 0), (0, -self._modes % AT_ONCE))), float)
        self.arrays = self.eta, self.score, self.curvature = [zeros(len(time.row)) for _ in range(3)]

    def guess(self, by_cell: list[Floats], size: int) -> Floats:
        """Each row's mean, and no change."""
        row = self._row
        return np.bincount(row, np.concatenate(by_cell), size) / np.bincount(row, minlength=size).clip(1)

    def expand(self, modes: Floats) -> None:
        _expand(modes, *self._at, self._basis, self._modes, self.eta)

    def contract(self, cells: Floats, modes: Floats, power: int = 1) -> None:
        """Each row's sum of these values times a power of the basis."""
        _contract(cells, *self._at, self._basis**power, self._modes, modes)


@kernel
def _expand(
    modes: Floats, starts: Indices, row: Indices, step: Indices, basis: Floats, count: int, cells: Floats
) -> None:
    rows, last = len(modes) // count, count - 1
    for run in range(len(row)):
        for cell in range(starts[run], starts[run + 1]):
            store(cells, cell, splat(0.0))
        for k in range(0, count, AT_ONCE):
            a, b = load(modes, k * rows + row[run]), load(modes, min(k + 1, last) * rows + row[run])
            c = load(modes, min(k + 2, last) * rows + row[run])
            d = load(modes, min(k + 3, last) * rows + row[run])
            part = basis[:, k:]
            for cell in range(starts[run], starts[run + 1]):
                at = step[cell]
                add_to(cells, cell, part[at, 0] * a + part[at, 1] * b + (part[at, 2] * c + part[at, 3] * d))


@kernel
def _contract(
    cells: Floats, starts: Indices, row: Indices, step: Indices, basis: Floats, count: int, modes: Floats
) -> None:
    rows, last = len(modes) // count, count - 1
    for j in range(len(modes)):
        store(modes, j, splat(0.0))
    for run in range(len(row)):
        for k in range(0, count, AT_ONCE):
            a = b = c = d = splat(0.0)
            part = basis[:, k:]
            for cell in range(starts[run], starts[run + 1]):
                at, value = step[cell], load(cells, cell)
                a, b = a + part[at, 0] * value, b + part[at, 1] * value
                c, d = c + part[at, 2] * value, d + part[at, 3] * value
            add_to(modes, k * rows + row[run], a)
            add_to(modes, min(k + 1, last) * rows + row[run], b)
            add_to(modes, min(k + 2, last) * rows + row[run], c)
            add_to(modes, min(k + 3, last) * rows + row[run], d)
