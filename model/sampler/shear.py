"""A shear in the coordinates, for areas whose people all came late or left early.

Their counts fix the level plus some of the change, so the two must move against each other. The level's z is
therefore shifted to where the stand-in would centre it, given the change:

    z' = z - e,    e = L^-1 A' sum over k of C_k (eta_k - centre_k),

where C_k is each row's curvature between its level and mode k. The Jacobian is 1, and r gains z'e + e'e / 2.
"""

import numpy as np

from model.core.series import Floats
from model.sampler.lanes import add_to, kernel, load, splat, store, zeros
from model.sampler.part import Part, Whitening


class Shear:
    def __init__(self, level: Part, cross: Floats, centre: Floats) -> None:
        """`cross` and `centre` are for the rows of the change's modes, end to end."""
        self._level, self._cross, self._centre = level, cross, centre
        self._rows = zeros(level.in_eta.stop)
        self._e, self._z, self._back = (zeros(level.in_x.stop) for _ in range(3))

    def apply(self, whitening: Whitening, z: Floats, change: Floats) -> Floats:
        """z', for the change's eta."""
        _combine(self._cross, self._centre, change, self._rows)
        self._level.gather(self._rows, self._e)
        self._level.solve_lower(whitening, self._e)
        return np.subtract(z, self._e, out=self._z)

    def gain(self) -> Floats:
        """To r, for the z' last made."""
        return np.einsum("jl,jl->l", self._e, self._z + self._e / 2)

    def correct(self, whitening: Whitening, force: Floats, score: Floats) -> None:
        """Turn r's gradient in z' into the whole gradient in z, and add what passes through e to `score`."""
        self._level.spread(whitening, self._z, -force, self._back, self._rows)
        _distribute(self._cross, self._rows, score)
        force += self._e


@kernel
def _combine(cross: Floats, centre: Floats, eta: Floats, rows: Floats) -> None:
    for row in range(len(rows)):
        total = splat(0.0)
        for at in range(row, len(eta), len(rows)):
            total += cross[at] * (load(eta, at) - centre[at])
        store(rows, row, total)


@kernel
def _distribute(cross: Floats, rows: Floats, score: Floats) -> None:
    for first in range(0, len(score), len(rows)):
        for row in range(len(rows)):
            add_to(score, first + row, cross[first + row] * load(rows, row))
