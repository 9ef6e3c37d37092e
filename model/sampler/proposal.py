"""Proposals for theta, from a table of g(theta)."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import interpolate

from model.core.errors import AtlasError
from model.core.series import Floats
from model.sampler.lanes import LANES
from model.sampler.part import Part, Whitening

CELLS = 96  # along each side of the table
DEPTH = 9.0  # the table covers where log g is within this of its peak
TAIL_SHARE = 0.02  # of proposals, from a Cauchy distribution that reaches everywhere
LIMITS = np.array([[-40.0, 14.0], [-30.0, 30.0]])  # of the table, not of the chains
LONG_SIDE = 11.0  # in log variance
WIDEST_START = np.array([[-9.0, 2.0], [-6.0, 10.0]])


@dataclass(frozen=True)
class ThetaTable:
    """A density that is constant on each cell of a box. A fixed rho has one cell along its axis."""

    box: Floats  # (2, 2): the low and high end of each element of theta
    log_g: Floats  # (cell, cell), with its peak at 0

    @cached_property
    def _probability(self) -> Floats:
        return np.exp(self.log_g) / np.exp(self.log_g).sum()

    @cached_property
    def _shape(self) -> Floats:
        return np.array(self.log_g.shape)[:, None]

    @cached_property
    def _free(self) -> NDArray[np.bool_]:
        return self._shape > 1

    @cached_property
    def _step(self) -> Floats:
        return np.diff(self.box) / self._shape

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        centres = _centres(self.box, self.log_g.shape).reshape(2, -1)
        mean = centres @ self._probability.reshape(-1, 1)
        variance = (centres - mean) ** 2 @ self._probability.reshape(-1, 1) + self._step**2 / 12
        return mean, np.sqrt(variance)

    @property
    def spread(self) -> float:
        """The standard deviation of log variance."""
        return float(self._moments[1][0, 0])

    def draw_inside(self, rng: np.random.Generator, count: int) -> Floats:
        cells = np.unravel_index(
            rng.choice(self.log_g.size, count, p=self._probability.ravel()), self.log_g.shape
        )
        return (self.box[:, :1] + (cells + rng.random((2, count))) * self._step) * self._free

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        mean, sd = self._moments
        tail = (mean + sd * rng.standard_cauchy((2, count))) * self._free
        return np.where(rng.random(count) < TAIL_SHARE, tail, self.draw_inside(rng, count))

    def log_density(self, theta: Floats) -> Floats:
        """Of `draw`, for theta of shape (2, count)."""
        mean, sd = self._moments
        tail = np.prod(1 / (np.pi * sd * (1 + ((theta - mean) / sd) ** 2)), axis=0, where=self._free)
        cells = np.floor((theta - self.box[:, :1]) / self._step)
        inside = (cells >= 0) & (cells < self._shape)
        table = (
            self._probability[tuple(np.where(inside, cells, 0).astype(int))] / self._step[self._free].prod()
        )
        return np.log(TAIL_SHARE * tail + (1 - TAIL_SHARE) * table * inside.all(axis=0))

    def nudge(self, rng: np.random.Generator, theta: Floats) -> Floats:
        """A symmetric local step, of any size from a tenth of the table's spread to twice it."""
        size = np.exp(rng.uniform(np.log(0.1), np.log(2), LANES))
        return theta + size * self._moments[1] * rng.standard_normal(theta.shape) * self._free

    def better_box(self) -> Floats:
        """Shrink towards the mass, as far as a coarse table can be trusted, and grow where it is cut."""
        box = self.box.copy()
        for axis in np.flatnonzero(self._free):
            held = np.flatnonzero(self.log_g.max(axis=1 - axis) > -DEPTH)
            ends = np.array([held[0], held[-1] + 1]) / CELLS
            margin = max(0.08 * np.ptp(ends), (0.2 - np.ptp(ends)) / 2)
            growth = max(np.ptp(ends) / 2, 1 - 2 * np.ptp(ends))  # mass pressed against an end lies far off
            ends += np.array([-1, 1]) * np.where([held[0] == 0, held[-1] == CELLS - 1], growth, margin)
            box[axis] = np.clip(box[axis, 0] + ends * np.ptp(box[axis]), *LIMITS[axis])
        return box


def tabulate(part: Part, scratch: Whitening, box: Floats, nodes: int) -> ThetaTable:
    """Find g at `nodes` points a side, and interpolate. The prior is steep but cheap, so it is added after.

    A variance that may be almost 0 makes the box long, while g still turns sharply at its upper end. That
    side then gets more points.
    """
    free = part.problem.rho is None
    along = nodes + LANES * max(round(nodes * (np.ptp(box[0]) / LONG_SIDE - 1) / LANES), 0)
    (left, right), (low, high) = box
    sides = np.linspace(left, right, along), np.linspace(low, high, nodes) if free else np.zeros(1)
    grid = np.array(np.meshgrid(*sides, indexing="ij"))
    weights = part.weights(grid).reshape(2, -1, LANES).swapaxes(0, 1).copy()
    values = np.reshape(
        [part.whiten(batch, scratch) for batch in weights], grid.shape[1:]
    ) + part.half_log_det(grid)
    if not np.isfinite(values).any():
        raise AtlasError.of("The sampler could not start.", "Check the data for extreme values.")
    values = np.where(np.isfinite(values), values, values[np.isfinite(values)].min())
    log_g = _interpolation(along) @ (values @ _interpolation(nodes).T if free else values)
    log_g += part.problem.log_prior(_centres(box, log_g.shape))
    return ThetaTable(box, log_g - log_g.max())


def _centres(box: Floats, shape: tuple[int, ...]) -> Floats:
    sides = (
        low + (np.arange(cells) + 0.5) / cells * (high - low)
        for (low, high), cells in zip(box, shape, strict=True)
    )
    return np.array(np.meshgrid(*sides, indexing="ij"))


@cache
def _interpolation(nodes: int) -> Floats:
    """The (cell, node) matrix of a quintic spline."""
    spline = interpolate.make_interp_spline(np.linspace(0, 1, nodes), np.eye(nodes), k=5)
    return spline((np.arange(CELLS) + 0.5) / CELLS)
