"""Warm up and draw."""

import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from model.core.series import Floats, Positions
from model.sampler.chains import Chains, acceptance
from model.sampler.lanes import LANES, kernel, load, splat, store
from model.sampler.problem import FieldModel
from model.sampler.target import Target
from model.sampler.warmup import warm_up

PREVIEW = 200  # draws in all


@dataclass(frozen=True)
class Draws:
    """Each array starts with the axes (chain, draw). The properties are those of the first field.

    A field's mean is kept apart from its shape. Near rho = 1 it wanders far, against the intercept,
    and would use up the digits of a float32.
    """

    problem: FieldModel
    fields: NDArray[np.float32]  # by mode and area: S less its mean
    means: Floats  # by mode
    effects: Floats  # by mode and fixed effect
    variances: Floats  # by part
    rhos: Floats
    stats: dict[str, float]

    centred = property(lambda self: self.fields[:, :, 0])
    mean = property(lambda self: self.means[:, :, 0])
    fixed = property(lambda self: self.effects[:, :, 0])
    variance = property(lambda self: self.variances[:, :, 0])
    rho = property(lambda self: self.rhos[:, :, 0])

    def to_ratio(self) -> NDArray[np.float32]:
        """Overwrites `centred`. Near rho = 1 an area with no links or cases can leave a float32's range."""
        return np.exp(np.clip(self.centred, -60, 60, out=self.centred), out=self.centred)


class Run:
    """Keeps every `thin`th iteration. Warm-up is `thin` times as thorough too, and is done at once.

    A look at `preview` shows whether the run is worth finishing.
    """

    @np.errstate(all="ignore")
    def __init__(self, problem: FieldModel, rng: np.random.Generator, *, chains: int, thin: int = 1) -> None:
        self._problem, self._rng, self._chains, self._thin = problem, rng, chains, thin
        start = time.process_time()
        self._state, self._tuning = warm_up(Target(problem), rng, effort=thin)
        self._stats = {"warmup_seconds": time.process_time() - start, "sampling_seconds": 0.0}
        self._moves = np.empty((0, len(problem.parts) + 1, LANES))  # log acceptance ratios
        self._first = self._arrays(min(chains, LANES), PREVIEW // min(chains, LANES))
        self._draw(self._first)

    def preview(self) -> Draws:
        return self._labelled([values.copy() for values in self._first])

    @np.errstate(all="ignore")
    def finish(self, draws: int) -> Draws:
        """For each chain, at least as many as the preview has, which they begin with."""
        arrays, begun, tuning = self._arrays(self._chains, draws), self._first[0].shape[1], self._tuning
        for values, first in zip(arrays, self._first, strict=True):
            values[:LANES, :begun] = first
        self._draw([values[:LANES] for values in arrays], begun)
        for chain in range(LANES, self._chains, LANES):
            self._state = Chains(self._state.target, self._rng, tuning.tables)
            list(self._state.iterate(tuning.tables, 50 * self._thin, tuning.steps, tuning.local_every))
            self._draw([values[chain : chain + LANES] for values in arrays])
        return self._labelled(arrays)

    def _arrays(self, chains: int, draws: int) -> list[np.ndarray]:
        """For theta, and for each field's shape, mean and fixed effects."""
        problem = self._problem
        shape = (chains, draws, sum(len(shares) for _, shares in problem.parts))
        theta = np.empty((chains, draws, len(problem.parts), 2))
        centred = np.empty((*shape, problem.areas), np.float32)
        return [theta, centred, np.empty(shape), np.empty((*shape, len(problem.level)))]

    def _draw(self, arrays: list[np.ndarray], first: int = 0) -> None:
        state, tuning, thin, (theta, *out) = self._state, self._tuning, self._thin, arrays
        start, thetas = time.process_time(), np.empty((*theta.shape[1:], LANES))
        moves = np.empty(((len(thetas) - first) * thin, len(tuning.tables) + 1, LANES))
        for k, ratios in enumerate(
            state.iterate(tuning.tables, len(moves), tuning.steps, tuning.local_every)
        ):
            moves[k] = ratios
            if k % thin == thin - 1:
                thetas[first + k // thin] = state.thetas
                _record(state.x, state.target.parts[0].pattern.place, first + k // thin, *out)
        theta[:, first:] = np.moveaxis(thetas[first:], -1, 0)[: len(theta)]
        self._stats["sampling_seconds"] += time.process_time() - start
        self._moves = np.concatenate([self._moves, moves])

    def _labelled(self, arrays: list[np.ndarray]) -> Draws:
        problem, (theta, centred, mean, fixed) = self._problem, arrays
        if problem.rho == 1:
            fixed, mean = fixed + mean[..., None] * problem.level, np.zeros(mean.shape)
        *jumps, field = map(acceptance, self._moves.swapaxes(0, 1))
        stats = self._stats | {
            "theta_acceptance": min(jumps),
            "field_acceptance": field,
            "steps": self._tuning.steps,
            "thin": self._thin,
        }
        rho = expit(theta[..., 1]) if problem.rho is None else np.full(theta.shape[:3], float(problem.rho))
        return Draws(problem, centred, mean, fixed, np.exp(theta[..., 0]), rho, stats)


@kernel
def _record(
    fields: Floats, place: Positions, draw: int, centred: np.ndarray, mean: Floats, fixed: Floats
) -> None:
    areas, effects, means = len(place), fixed.shape[3], np.empty((1, LANES))
    for mode in range(mean.shape[2]):
        x = fields[mode * (areas + effects) :]
        total = splat(0.0)
        for j in range(areas):
            total += load(x, j)
        store(means, 0, total / areas)
        for lane in range(len(centred)):
            mean[lane, draw, mode] = level = means[0, lane]
            for area in range(areas):
                centred[lane, draw, mode, area] = x[np.uint32(place[area]), lane] - level
            for k in range(effects):
                fixed[lane, draw, mode, k] = x[areas + k, lane]
