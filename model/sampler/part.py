"""The fields that share one theta, and their stand-in's normal distribution. `target` has the equations.

Every array holds its fields end to end.

At rho = 1 the field is singular. The first area is then tied to zero with the field's own variance,
which gives the field a level and changes none of its differences. The model's effects are the field
less its mean m, and beta + m level; r makes up the difference that this makes to beta's prior.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from model.core.cores import side_by_side
from model.core.errors import AtlasError
from model.core.series import Floats, Indices
from model.sampler import cholesky
from model.sampler.bend import Bend
from model.sampler.field import field_for
from model.sampler.lanes import LANES, add_to, kernel, load, splat, store, zeros
from model.sampler.problem import FieldModel

WORTH_A_THREAD = 30_000  # entries in a factor


@dataclass(frozen=True)
class Whitening:
    """L and h for one theta in each lane."""

    factor: Floats
    h: Floats


class Part:
    def __init__(self, problem: FieldModel, shares: Floats, first: int) -> None:
        """`first` is the number of fields that come before these."""
        self.problem, self.shares = problem, shares
        self.field = field_for(problem.areas, problem.edges, problem.design.shape[1])
        if problem.rho == 1 and self.field.components > 1:
            raise AtlasError.of(
                f"With rho fixed at 1 the map must join up, but it has {self.field.components} parts.",
                "Link the parts, or let rho be estimated.",
            )
        self.pattern = self.field.pattern
        self.in_x, self.in_eta = (
            slice(first * size, (first + len(shares)) * size)
            for size in (self.pattern.size, len(problem.area))
        )
        self._none = np.zeros(len(shares) * len(problem.area))
        self._column = self.pattern.place[problem.area].astype(np.uint32)
        design = np.ascontiguousarray(problem.design, float)
        self._rows = (
            self._column,
            problem.stratum.astype(np.uint32),
            design,
            zeros(len(design)),
            len(shares),
        )

    def new_whitening(self) -> Whitening:
        return Whitening(*(zeros(len(self.shares) * n) for n in (len(self.pattern.rows), self.pattern.size)))

    def set_stand_in(self, b: Floats, c: Floats) -> None:
        self.b, self.c, fields = b, c, len(self.shares)
        self._matrices, linear, self._pulls = zip(
            *map(self._normal, b.reshape(fields, -1), c.reshape(fields, -1), self.shares), strict=True
        )
        self._linear = np.repeat(np.array(linear)[..., None], LANES, axis=2)
        self.bend: Bend | None = None  # it holds for one stand-in only

    def _normal(self, b: Floats, c: Floats, share: float) -> tuple[np.ndarray, ...]:
        """For one field: the matrices that make H, then L h, and H level."""
        problem, design = self.problem, self.problem.design
        weights = sparse.csr_array((c, (problem.area, problem.stratum)), shape=(problem.areas, len(design)))
        corner = design.T * weights.sum(axis=0) @ design + np.diag(1 / problem.fixed_variance)
        nugget = np.eye(1, problem.areas)[0] if problem.rho == 1 else np.ones(problem.areas)
        matrices = self.field.matrices(weights.sum(axis=1), weights @ design, corner, nugget)
        matrices[:, 1:] /= share
        fixed = (
            np.bincount(problem.stratum, b, len(design)) @ design
            + problem.fixed_mean / problem.fixed_variance
        )
        linear = np.concatenate([np.bincount(self._column, b, problem.areas), fixed])
        pull = np.concatenate([np.bincount(self._column, c, problem.areas), corner @ problem.level])
        return matrices, linear, pull

    def area_weights(self) -> Floats:
        """Each area's share of the stand-in's curvature, in the order of x. The part has one field."""
        return self._pulls[0][: self.problem.areas] / self.c.sum()

    def set_bend(self, skew: float, centre: Floats, usual: float) -> None:
        level = self.problem.level
        push = float(level @ self._linear[0, -len(level) :, 0])
        self.bend = Bend(self.area_weights(), centre, skew, usual, level, self._pulls[0], push)

    def weights(self, theta: Floats) -> Floats:
        """What D - W and the nugget are multiplied by, stacked on the first axis like theta."""
        rho = self.problem.rho
        shares = (expit(theta[1]), expit(-theta[1])) if rho is None else (rho, 1 - rho if rho < 1 else 1)
        precision = np.exp(-theta[0])
        return np.array([precision * share for share in shares])

    def prior_precision(self, theta: Floats) -> Floats:
        """Of each row's area effect given its neighbours, averaged over the lanes."""
        spatial, nugget = self.weights(theta).mean(axis=1)
        return (
            spatial * np.bincount(self.problem.edges.ravel(), minlength=self.problem.areas)[self.problem.area]
            + nugget
        )

    def half_log_det(self, theta: Floats) -> Floats:
        """log|prior precision| / 2, less a constant."""
        spatial = self.field.log_det(theta[1]) if self.problem.rho is None else 0
        return len(self.shares) * (spatial - self.problem.areas * theta[0]) / 2

    def log_prior(self, theta: Floats) -> Floats:
        """The terms of log g that need no factor."""
        return self.problem.log_prior(theta) + self.half_log_det(theta)

    def whiten(self, weights: Floats, into: Whitening) -> Floats:
        """Fill `into`, and return the rest of log g: h'h / 2 - log|L|."""
        fields, pattern = len(self.shares), self.pattern

        def whiten_field(factor: Floats, h: Floats, matrices: Floats, linear: Floats) -> Floats:
            log_det = self.field.factorise(factor, matrices, weights)
            h[:] = linear
            cholesky.solve_lower(factor, pattern.starts, pattern.rows, h)
            return log_det

        each = side_by_side if fields > 1 and len(pattern.rows) > WORTH_A_THREAD else map
        factors, hs = into.factor.reshape(fields, -1, LANES), into.h.reshape(fields, -1, LANES)
        log_det = sum(each(whiten_field, factors, hs, self._matrices, self._linear))
        return half_square(into.h) - log_det

    def solve_lower(self, whitening: Whitening, x: Floats) -> None:
        cholesky.solve_lower(whitening.factor, self.pattern.starts, self.pattern.rows, x)

    def locate(self, whitening: Whitening, z: Floats, x: Floats, eta: Floats) -> None:
        """Write x for this z, and its linear predictor."""
        cholesky.solve_upper(whitening.factor, self.pattern.starts, self.pattern.rows, whitening.h, z, x)
        if self.bend:
            self.bend.apply(x)
        _predict(x, *self._rows, eta)

    def spread(self, whitening: Whitening, a: Floats, b: Floats, x: Floats, rows: Floats) -> None:
        """x = L^-T (a + b), and rows = A x."""
        cholesky.solve_upper(whitening.factor, self.pattern.starts, self.pattern.rows, a, b, x)
        _predict(x, *self._rows, rows)

    def gather(self, rows: Floats, x: Floats) -> None:
        """x = A' rows."""
        _subtract_stand_in(rows, rows, self._none, self._none, *self._rows, x, np.zeros((1, LANES)))

    def subtract(self, x: Floats, eta: Floats, score: Floats, gradient: Floats, total: Floats) -> None:
        """Take the stand-in from the log-likelihood in `total`, and write the gradient of what is left."""
        _subtract_stand_in(eta, score, self.b, self.c, *self._rows, gradient, total)
        if self.problem.rho == 1:
            fields = (a.reshape(len(self.shares), -1, LANES) for a in (x, gradient))
            total += sum(map(self._recentring, *fields))
        if self.bend:
            self.bend.correct(x, gradient, total)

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
    x: Floats, column: Indices, stratum: Indices, design: Floats, fixed: Floats, fields: int, eta: Floats
) -> None:
    size, rows = len(x) // fields, len(column)
    areas = size - design.shape[1]
    for field in range(fields):
        for s in range(len(design)):
            value = splat(0.0)
            for k in range(design.shape[1]):
                value += design[s, k] * load(x, field * size + areas + k)
            store(fixed, s, value)
        for row in range(rows):
            store(eta, field * rows + row, load(x, field * size + column[row]) + load(fixed, stratum[row]))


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
    fields: int,
    gradient: Floats,
    total: Floats,
) -> None:
    size, rows, stand_in = len(gradient) // fields, len(column), splat(0.0)
    areas = size - design.shape[1]
    for j in range(len(gradient)):
        store(gradient, j, splat(0.0))
    for field in range(fields):
        own_b, own_c = b[field * rows :], c[field * rows :]
        for s in range(len(design)):
            store(fixed, s, splat(0.0))
        at, run = stratum[0], splat(0.0)  # a run of rows in one stratum is summed in a register
        for row in range(rows):
            if stratum[row] != at:
                add_to(fixed, at, run)
                at, run = stratum[row], splat(0.0)
            value = load(eta, field * rows + row)
            stand_in += value * (own_b[row] - 0.5 * own_c[row] * value)
            slope = load(score, field * rows + row) - own_b[row] + own_c[row] * value
            add_to(gradient, field * size + column[row], slope)
            run += slope
        add_to(fixed, at, run)
        for s in range(len(design)):
            for k in range(design.shape[1]):
                add_to(gradient, field * size + areas + k, design[s, k] * load(fixed, s))
    add_to(total, 0, 0.0 - stand_in)
