"""From the rows' modes to their cells in time, through the likelihoods, and back by the chain rule."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from model.core.series import Floats, Indices
from model.core.trend import MOST_MODES
from model.sampler.lanes import add_to, kernel, load, splat, store, zeros
from model.sampler.likelihoods import Likelihood
from model.sampler.problem import OverTime

BLOCK = 4096  # cells at a time, so that their values never leave the processor's cache


class Cells:
    def __init__(self, time: OverTime, likelihoods: tuple[Likelihood, ...]) -> None:
        self._row, self._modes = time.row, time.basis.shape[1]
        self._basis = np.ascontiguousarray(np.pad(time.basis, ((0, 0), (0, MOST_MODES - self._modes))), float)
        self._guess = np.concatenate([likelihood.guess() for likelihood in likelihoods])
        self._blocks: list[tuple[Likelihood, tuple[Indices, ...], list[Floats]]] = []
        shared, first = [zeros(BLOCK) for _ in range(3)], 0
        for likelihood in likelihoods:
            for start in range(0, len(likelihood.guess()), BLOCK):
                block = _some_rows(likelihood, slice(start, start + BLOCK))
                row, step = (x[first : first + len(block.guess())] for x in (time.row, time.step))
                starts = np.flatnonzero(np.diff(row, prepend=-1, append=-1))  # of runs of cells in one row
                runs = tuple(x.astype(np.uint32) for x in (starts, row[starts[:-1]], step))
                self._blocks.append((block, runs, [values[: len(row)] for values in shared]))
                first += len(row)

    def guess(self, size: int) -> Floats:
        """Each row's mean, and no change."""
        return np.bincount(self._row, self._guess, size) / np.bincount(self._row, minlength=size).clip(1)

    def evaluate(self, modes: Floats, total: Floats, *derivatives: Floats) -> None:
        """`derivatives` are the first few of the modes' score, curvature, and curvature with the level."""
        bases = self._basis, self._basis**2, self._basis
        for values in derivatives:
            values[:] = 0
        for likelihood, runs, (eta, score, curvature) in self._blocks:
            _expand(modes, *runs, self._basis, self._modes, eta)
            likelihood.evaluate(eta, score, curvature, total)
            for values, cells, basis in zip(derivatives, (score, curvature, curvature), bases, strict=False):
                _contract(cells, *runs, basis, self._modes, values)


def _some_rows(likelihood: Any, rows: slice) -> Likelihood:
    return replace(likelihood, **{f.name: getattr(likelihood, f.name)[rows] for f in fields(likelihood)})


# A row's eight modes stay in registers while its cells go by. Any that it lacks have a basis of zeros.


@kernel
def _expand(
    modes: Floats, starts: Indices, row: Indices, step: Indices, basis: Floats, count: int, cells: Floats
) -> None:
    at = np.arange(MOST_MODES) % count * (len(modes) // count)
    for run in range(len(row)):
        j = row[run]
        a, b, c, d = load(modes, j), load(modes, at[1] + j), load(modes, at[2] + j), load(modes, at[3] + j)
        e, f = load(modes, at[4] + j), load(modes, at[5] + j)
        g, h = load(modes, at[6] + j), load(modes, at[7] + j)
        for cell in range(starts[run], starts[run + 1]):
            v = basis[step[cell]]
            first = v[0] * a + v[1] * b + v[2] * c + v[3] * d
            store(cells, cell, first + (v[4] * e + v[5] * f + v[6] * g + v[7] * h))


@kernel
def _contract(
    cells: Floats, starts: Indices, row: Indices, step: Indices, basis: Floats, count: int, modes: Floats
) -> None:
    rows = len(modes) // count
    for run in range(len(row)):
        a = b = c = d = e = f = g = h = splat(0.0)
        for cell in range(starts[run], starts[run + 1]):
            v, x = basis[step[cell]], load(cells, cell)
            a, b, c, d = a + v[0] * x, b + v[1] * x, c + v[2] * x, d + v[3] * x
            e, f, g, h = e + v[4] * x, f + v[5] * x, g + v[6] * x, h + v[7] * x
        sums = a, b, c, d, e, f, g, h
        for k in range(count):
            add_to(modes, k * rows + row[run], sums[k])
