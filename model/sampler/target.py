"""The posterior, in coordinates where it is nearly a standard normal.

x holds the area effects and then the fixed effects, and eta = A x. A stand-in b eta - c eta^2 / 2 takes
the place of each row's log-likelihood, and r(x) is what it leaves out. With

    H(theta) = prior precision + A' diag(c) A = L L',    h = L^-1 (A' b + prior precision @ prior mean),
    x = L^-T (h + z),

the exact posterior, whatever b and c are, is

    p(theta, z)  proportional to  g(theta) Normal(z; 0, I) exp(r(x)),
    log g = log prior(theta) + log|prior precision| / 2 - log|L| + h'h / 2.

A `Bend` may then move the fixed effects, which r makes up for.

Over time there is a field for each mode. Expected counts are nearly an area's size times a step's weight, so
in that basis the likelihood's curvature is nearly diagonal. The stand-in keeps only the diagonal, so H has a
block for each field, and g is a product over the `Part`s. A `Shear` follows most of the rest.
"""

from collections.abc import Sequence

import numpy as np

from model.core.series import Floats
from model.sampler.lanes import LANES, zeros
from model.sampler.modes import Cells
from model.sampler.part import Part, Whitening
from model.sampler.problem import FieldModel
from model.sampler.shear import Shear


class Target:
    def __init__(self, problem: FieldModel) -> None:
        self.problem = problem
        self.parts = [Part(priors, shares, first) for first, (priors, shares) in enumerate(problem.parts)]
        self.size = self.parts[-1].in_x.stop
        self.eta, self.score, self.curvature = (zeros(self.parts[-1].in_eta.stop) for _ in range(3))
        self.cross = zeros(len(self.eta))  # each mode's curvature with the level
        self.shear: Shear | None = None
        self._cells = problem.time and Cells(problem.time, problem.likelihoods)
        if self._cells:
            self.guess = self._cells.guess(len(self.eta))
        else:
            guesses = [likelihood.guess() for likelihood in problem.likelihoods]
            self.guess, cuts = np.concatenate(guesses), np.cumsum([len(guess) for guess in guesses])[:-1]
            blocks = (np.split(values, cuts) for values in (self.eta, self.score, self.curvature))
            self._blocks = list(zip(problem.likelihoods, *blocks, strict=True))

    def stand_in(self) -> Floats:
        """b and c."""
        return np.hstack([(part.b, part.c) for part in self.parts])

    def set_stand_in(self, b: Floats, c: Floats) -> None:
        for part in self.parts:
            part.set_stand_in(b[part.in_eta], c[part.in_eta])

    def locate(self, whitenings: Sequence[Whitening], z: Floats, x: Floats) -> None:
        """Write x for this z, and leave its linear predictor in `eta`."""
        for part, whitening in reversed(list(zip(self.parts, whitenings, strict=True))):
            own = z[part.in_x]
            if self.shear and part is self.parts[0]:
                own = self.shear.apply(whitening, own, self.eta[self.parts[1].in_eta])
            part.locate(whitening, own, x[part.in_x], self.eta[part.in_eta])

    def evaluate(self, order: int = 2) -> Floats:
        """The log-likelihood at `eta`, with shape (1, LANES). It leaves its derivatives up to `order`."""
        total = np.zeros((1, LANES))
        if self._cells:
            derivatives = self.score, self.curvature, self.cross
            self._cells.evaluate(self.eta, total, *derivatives[: (0, 1, 3)[order]])
        else:
            for likelihood, eta, score, curvature in self._blocks:
                likelihood.evaluate(eta, score, curvature, total)
        return total

    def remainder(self, whitenings: Sequence[Whitening], z: Floats, x: Floats, scratch: Floats) -> Floats:
        """Write x for this z, and return r."""
        self.locate(whitenings, z, x)
        total = self.evaluate(0)
        for part in self.parts:
            self._subtract(part, x, scratch, total)
        return total[0] + self.shear.gain() if self.shear else total[0]

    def force(self, whitenings: Sequence[Whitening], z: Floats, x: Floats, force: Floats) -> None:
        """Write x for this z, and the gradient of r with respect to z."""
        self.locate(whitenings, z, x)
        total = self.evaluate(1)
        for part, whitening in zip(self.parts, whitenings, strict=True):
            self._subtract(part, x, force, total)
            part.solve_lower(whitening, force[part.in_x])
            if self.shear and part is self.parts[0]:
                self.shear.correct(whitening, force[part.in_x], self.score[self.parts[1].in_eta])

    def _subtract(self, part: Part, x: Floats, gradient: Floats, total: Floats) -> None:
        part.subtract(
            x[part.in_x], self.eta[part.in_eta], self.score[part.in_eta], gradient[part.in_x], total
        )
