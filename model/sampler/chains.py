"""Four chains side by side, and the two Metropolis-Hastings moves that advance them. NaN is a rejection."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from model.core.series import Floats
from model.sampler.cholesky import restore
from model.sampler.lanes import LANES, kernel, load, store, zeros
from model.sampler.normals import Normals
from model.sampler.part import half_square
from model.sampler.proposal import ThetaTable
from model.sampler.target import Target

# A quarter turn would give an independent z. A little more offsets the repeats that rejections leave.
TURN = 0.54 * math.pi
CAREFUL_EVERY = 16  # iterations; then theta also takes a local step, and z takes shorter ones


class Chains:
    """Lists are by part."""

    def __init__(self, target: Target, rng: np.random.Generator, tables: Sequence[ThetaTable]) -> None:
        self.target, self.rng, self.thetas = target, rng, [table.draw_inside(rng, LANES) for table in tables]
        self.whitenings, self.spares = ([part.new_whitening() for part in target.parts] for _ in range(2))
        self.z, self.x, self._z, self._x, self._gradient = (zeros(target.size) for _ in range(5))
        self._normals = Normals(rng, target.size)
        rng.standard_normal(out=self.z)

    def iterate(
        self, tables: Sequence[ThetaTable], iterations: int, steps: int, local_every: int
    ) -> Iterator[list[Floats]]:
        """Yield after each iteration the log acceptance ratios of each theta's move, and last of z's."""
        self._refresh()
        movers = [self._theta_moves(at, table, iterations, local_every) for at, table in enumerate(tables)]
        for k, jumps in enumerate(zip(*movers, strict=True)):
            yield [*jumps, self._move_z(steps * (3 if k % CAREFUL_EVERY == CAREFUL_EVERY - 1 else 1))]

    def _theta_moves(self, at: int, table: ThetaTable, iterations: int, local_every: int) -> Iterator[Floats]:
        part = self.target.parts[at]
        proposals = table.draw(self.rng, iterations * LANES)
        thetas, weights = (
            a.reshape(2, -1, LANES).swapaxes(0, 1).copy() for a in (proposals, part.weights(proposals))
        )
        priors, densities = (f(proposals).reshape(-1, LANES) for f in (part.log_prior, table.log_density))
        density = table.log_density(self.thetas[at])
        for k in range(iterations):
            jump, accepted = self._move_theta(at, thetas[k], weights[k], priors[k], density - densities[k])
            density = np.where(accepted, densities[k], density)
            if k % local_every == local_every - 1:
                theta = table.nudge(self.rng, self.thetas[at])
                self._move_theta(at, theta, part.weights(theta), part.log_prior(theta), 0)
                density = table.log_density(self.thetas[at])
            yield jump

    def _refresh(self) -> None:
        """Bring what follows from (theta, z) up to date, since warm-up changes the stand-in."""
        self._log_g = [
            part.log_prior(theta) + part.whiten(part.weights(theta), whitening)
            for part, theta, whitening in zip(self.target.parts, self.thetas, self.whitenings, strict=True)
        ]
        self._remainder = self.target.remainder(self.whitenings, self.z, self.x, self._gradient)

    def _move_theta(
        self, at: int, theta: Floats, weights: Floats, prior: Floats, correction: Floats | float
    ) -> tuple[Floats, Floats]:
        """Propose theta with z held, so that the field moves with it."""
        new, old = self.spares[at], self.whitenings[at]
        self.whitenings[at], self.spares[at] = new, old
        log_g = prior + self.target.parts[at].whiten(weights, new)
        remainder = self.target.remainder(self.whitenings, self.z, self._x, self._gradient)
        log_ratio = log_g + remainder - self._log_g[at] - self._remainder + correction
        accepted = self._accept(log_ratio, (new.factor, old.factor), (new.h, old.h), (self._x, self.x))
        self.x, self._x = self._x, self.x
        self.thetas[at] = np.where(accepted, theta, self.thetas[at])
        self._log_g[at] = np.where(accepted, log_g, self._log_g[at])
        self._remainder = np.where(accepted, remainder, self._remainder)
        return log_ratio, accepted

    def _move_z(self, steps: int) -> Floats:
        """Split Hamiltonian Monte Carlo: the normal part is an exact rotation, and r gives the kicks."""
        target, z, momentum, gradient = self.target, self._z, self._normals.draw(), self._gradient
        energy = half_square(self.z) + half_square(momentum) - self._remainder
        angle = TURN / steps
        _kick_and_rotate(self.z, z, momentum, momentum, 0.0, angle / 2)
        for step in range(steps):
            target.force(self.whitenings, z, self._x, gradient)
            _kick_and_rotate(z, z, momentum, gradient, angle, angle if step < steps - 1 else angle / 2)
        remainder = target.remainder(self.whitenings, z, self._x, gradient)
        log_ratio = energy - (half_square(z) + half_square(momentum) - remainder)
        accepted = self._accept(log_ratio, (z, self.z), (self._x, self.x))
        self.z, self._z, self.x, self._x = z, self.z, self._x, self.x
        self._remainder = np.where(accepted, remainder, self._remainder)
        return log_ratio

    def _accept(self, log_ratio: Floats, *pairs: tuple[Floats, Floats]) -> Floats:
        """Decide for each lane, and give each (new, old) pair's `new` the old values where it is rejected."""
        margin = log_ratio + self.rng.standard_exponential((1, LANES))
        accepted = margin[0] > 0
        if not all(accepted.tolist()):
            for new, old in pairs:
                restore(new, old, margin)
        return accepted


def acceptance(log_ratios: Floats) -> float:
    return float(np.nan_to_num(np.exp(np.minimum(log_ratios, 0))).mean())


@kernel
def _kick_and_rotate(
    z: Floats, new_z: Floats, momentum: Floats, force: Floats, kick: float, angle: float
) -> None:
    cos, sin = math.cos(angle), math.sin(angle)
    for j in range(len(z)):
        position, speed = load(z, j), load(momentum, j) + kick * load(force, j)
        store(new_z, j, cos * position + sin * speed)
        store(momentum, j, cos * speed - sin * position)
