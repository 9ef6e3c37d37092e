"""The posterior, in coordinates where it is nearly a standard normal.

x holds the area effects and then the fixed effects, and eta = A x. A stand-in b eta - c eta^2 / 2 takes
the place of each row's log-likelihood, and r(x) is what it leaves out. With

    H(theta) = prior precision + A' diag(c) A = L L',    h = L^-1 (A' b + prior precision @ prior mean),
    x = L^-T (h + z),

the exact posterior, whatever b and c are, is

    p(theta, z)  proportional to  g(theta) Normal(z; 0, I) exp(r(x)),
    log g = log prior(theta) + log|prior precision| / 2 - log|L| + h'h / 2.

A `Bend` may then move the fixed effects, which r makes up for.

At rho = 1 the field is singular. The first area is then tied to zero with the field's own variance,
which gives the field a level and changes none of its differences. The model's effects are the field
less its mean m, and beta + m level; r makes up the difference that this makes to beta's prior.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from model.core.errors import AtlasError
from model.core.series import Floats
from model.sampler import cholesky
from model.sampler.bend import Bend
from model.sampler.field import field_for
from model.sampler.lanes import LANES, add_to, kernel, load, splat, store, zeros
from model.sampler.pattern import Indices
from model.sampler.problem import FieldModel


@dataclass(frozen=True)
class Whitening:
    """L and h for one theta in each lane."""

    factor: Floats
    h: Floats


class Target:
    def __init__(self, problem: FieldModel) -> None:
        self.problem = problem
        self.field = field_for(problem.areas, problem.edges, problem.design.shape[1])
        if problem.rho == 1 and self.field.components > 1:
            raise AtlasError.of(
                f"With rho fixed at 1 the map must join up, but it has {self.field.components} parts.",
                "Link the parts, or let rho be estimated.",
            )
        self.pattern = self.field.pattern
        self._column = self.pattern.place[problem.area].astype(np.uint32)
        self._stratum = problem.stratum.astype(np.uint32)
        self._design = np.ascontiguousarray(problem.design, float)
        self._by_stratum = zeros(len(problem.design))

        guesses = [likelihood.guess() for likelihood in problem.likelihoods]
        self.guess = np.concatenate(guesses)
        self.eta, self.score, self.curvature = (zeros(len(self.guess)) for _ in range(3))
        cuts = np.cumsum([len(guess) for guess in guesses])[:-1]
        blocks = (np.split(rows, cuts) for rows in (self.eta, self.score, self.curvature))
        self._blocks = list(zip(problem.likelihoods, *blocks, strict=True))

    def new_whitening(self) -> Whitening:
        return Whitening(zeros(len(self.pattern.rows)), zeros(self.pattern.size))

    def set_stand_in(self, b: Floats, c: Floats) -> None:
        problem, design = self.problem, self._design
        self.b, self.c = b, c
        weights = sparse.csr_array((c, (problem.area, problem.stratum)), shape=(problem.areas, len(design)))
        corner = design.T * weights.sum(axis=0) @ design + np.diag(1 / problem.fixed_variance)
        nugget = np.eye(1, problem.areas)[0] if problem.rho == 1 else np.ones(problem.areas)
        self._matrices = self.field.matrices(weights.sum(axis=1), weights @ design, corner, nugget)
        fixed = (
            np.bincount(problem.stratum, b, len(design)) @ design
            + problem.fixed_mean / problem.fixed_variance
        )
        linear = np.concatenate([np.bincount(self._column, b, problem.areas), fixed])
        self._linear = np.repeat(linear[:, None], LANES, axis=1)
        self._pull: np.ndarray = np.concatenate(
            [np.bincount(self._column, c, problem.areas), corner @ problem.level]
        )
        self.bend: Bend | None = None  # it holds for one stand-in only

    def area_weights(self) -> Floats:
        """Each area's share of the stand-in's curvature, in the order of x."""
        return self._pull[: self.problem.areas] / self.c.sum()

    def set_bend(self, skew: float, centre: Floats, usual: float) -> None:
        level = self.problem.level
        push = float(level @ self._linear[-len(level) :, 0])
        self.bend = Bend(self.area_weights(), centre, skew, usual, level, self._pull, push)

    def weights(self, theta: Floats) -> Floats:
        """What D - W and the nugget are multiplied by, stacked on the first axis like theta."""
        rho = self.problem.rho
        shares = (expit(theta[1]), expit(-theta[1])) if rho is None else (rho, 1 - rho if rho < 1 else 1)
        precision = np.exp(-theta[0])
        return np.array([precision * share for share in shares])

    def half_log_det(self, theta: Floats) -> Floats:
        """log|prior precision| / 2, less a constant."""
        spatial = self.field.log_det(theta[1]) if self.problem.rho is None else 0
        return (spatial - self.problem.areas * theta[0]) / 2

    def whiten(self, weights: Floats, into: Whitening) -> Floats:
        """Fill `into`, and return the rest of log g: h'h / 2 - log|L|."""
        log_det = self.field.factorise(into.factor, self._matrices, weights)
        into.h[:] = self._linear
        self.solve_lower(into, into.h)
        return half_square(into.h) - log_det

    def solve_lower(self, whitening: Whitening, x: Floats) -> None:
        cholesky.solve_lower(whitening.factor, self.pattern.starts, self.pattern.rows, x)

    def locate(self, whitening: Whitening, z: Floats, x: Floats) -> None:
        """Write x for this z, and leave its linear predictor in `eta`."""
        cholesky.solve_upper(whitening.factor, self.pattern.starts, self.pattern.rows, whitening.h, z, x)
        if self.bend:
            self.bend.apply(x)
        _predict(x, self._column, self._stratum, self._design, self._by_stratum, self.eta)

    def evaluate(self) -> Floats:
        """The log-likelihood at `eta`, with shape (1, LANES). It leaves `score` and `curvature` to match."""
        total = np.zeros((1, LANES))
        for likelihood, eta, score, curvature in self._blocks:
            likelihood.evaluate(eta, score, curvature, total)
        return total

    def remainder(self, whitening: Whitening, z: Floats, x: Floats, gradient: Floats) -> Floats:
        """Write x for this z and the gradient of r with respect to x, and return r(x)."""
        self.locate(whitening, z, x)
        total = self.evaluate()
        rows = (self._column, self._stratum, self._design, self._by_stratum)
        _subtract_stand_in(self.eta, self.score, self.b, self.c, *rows, gradient, total)
        if self.problem.rho == 1:
            total += self._recentring(x, gradient)
        if self.bend:
            self.bend.correct(x, gradient, total)
        return total[0]

    def _recentring(self, x: Floats, gradient: Floats) -> Floats:
        problem, n = self.problem, self.problem.areas
        pull = problem.level / problem.fixed_variance
        mean, offset = x[:n].mean(axis=0), pull @ (x[n:] - problem.fixed_mean[:, None])
        gradient[:n] -= (offset + mean * (pull @ problem.level)) / n
        gradient[n:] -= np.outer(pull, mean)
        return -mean * offset - mean**2 * (pull @ problem.level) / 2


def half_square(x: Floats) -> Floats:
    total = np.empty((1, LANES))
    cholesky.sum_of_squares(x, total)
    return total[0] / 2


@kernel
def _predict(
    x: Floats, column: Indices, stratum: Indices, design: Floats, fixed: Floats, eta: Floats
) -> None:
    areas = len(x) - design.shape[1]
    for s in range(len(design)):
        value = splat(0.0)
        for k in range(design.shape[1]):
            value += design[s, k] * load(x, areas + k)
        store(fixed, s, value)
    for row in range(len(eta)):
        store(eta, row, load(x, column[row]) + load(fixed, stratum[row]))


@kernel
def _subtract_stand_in(
    eta: Floats,
    score: Floats,
    b: Floats,
    c: Floats,
    column: Indices,
    stratum: Indices,
    design: Floats,
    fixed: Floats,
    gradient: Floats,
    total: Floats,
) -> None:
    areas, stand_in = len(gradient) - design.shape[1], splat(0.0)
    for j in range(len(gradient)):
        store(gradient, j, splat(0.0))
    for s in range(len(design)):
        store(fixed, s, splat(0.0))
    for row in range(len(eta)):
        value = load(eta, row)
        stand_in += value * (b[row] - 0.5 * c[row] * value)
        slope = load(score, row) - b[row] + c[row] * value
        add_to(gradient, column[row], slope)
        add_to(fixed, stratum[row], slope)
    for s in range(len(design)):
        for k in range(design.shape[1]):
            add_to(gradient, areas + k, design[s, k] * load(fixed, s))
    add_to(total, 0, 0.0 - stand_in)
