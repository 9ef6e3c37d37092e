"""Warm up and draw."""

import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from model.core.series import Floats, Positions
from model.sampler.chains import Chains, acceptance
from model.sampler.lanes import LANES, kernel
from model.sampler.problem import FieldModel
from model.sampler.target import Target
from model.sampler.warmup import Tuning, warm_up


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


def sample(problem: FieldModel, rng: np.random.Generator, *, chains: int, draws: int, thin: int = 1) -> Draws:
    """Keep every `thin`th iteration. Warm-up is `thin` times as thorough too."""
    shape = (chains, draws, sum(len(shares) for _, shares in problem.parts))
    centred = np.empty((*shape, problem.areas), np.float32)
    mean, fixed = np.empty(shape), np.empty((*shape, len(problem.level)))
    theta = np.empty((chains, draws, len(problem.parts), 2))
    start = time.process_time()
    with np.errstate(all="ignore"):
        target = Target(problem)
        state, tuning = warm_up(target, rng, effort=thin)
        warm = time.process_time()
        for first in range(0, chains, LANES):
            if first:
                state = Chains(target, rng, tuning.tables)
                list(state.iterate(tuning.tables, 50 * thin, tuning.steps, tuning.local_every))
            lanes = slice(first, first + LANES)
            moves = _draw(state, tuning, thin, theta[lanes], centred[lanes], mean[lanes], fixed[lanes])
    if problem.rho == 1:
        fixed, mean = fixed + mean[..., None] * problem.level, np.zeros(shape)
    stats = {
        "warmup_seconds": warm - start,
        "sampling_seconds": time.process_time() - warm,
        "theta_acceptance": min(acceptance(moves[:, at]) for at in range(len(problem.parts))),
        "field_acceptance": acceptance(moves[:, -1]),
        "steps": tuning.steps,
        "thin": thin,
    }
    rho = expit(theta[..., 1]) if problem.rho is None else np.full(theta.shape[:3], float(problem.rho))
    return Draws(problem, centred, mean, fixed, np.exp(theta[..., 0]), rho, stats)


def _draw(state: Chains, tuning: Tuning, thin: int, theta: Floats, *out: np.ndarray) -> Floats:
    moves = np.empty((theta.shape[1] * thin, len(tuning.tables) + 1, LANES))
    thetas = np.empty((*theta.shape[1:], LANES))
    for k, ratios in enumerate(state.iterate(tuning.tables, len(moves), tuning.steps, tuning.local_every)):
        moves[k] = ratios
        if k % thin == thin - 1:
            thetas[k // thin] = state.thetas
            _record(state.x, state.target.parts[0].pattern.place, k // thin, *out)
    theta[:] = np.moveaxis(thetas, -1, 0)[: len(theta)]
    return moves


@kernel
def _record(
    fields: Floats, place: Positions, draw: int, centred: np.ndarray, mean: Floats, fixed: Floats
) -> None:
    areas, effects = len(place), fixed.shape[3]
    for mode in range(mean.shape[2]):
        x = fields[mode * (areas + effects) :]
        for lane in range(len(centred)):
            total = 0.0
            for j in range(areas):
                total += x[j, lane]
            mean[lane, draw, mode] = total = total / areas
            for area in range(areas):
                centred[lane, draw, mode, area] = x[place[area], lane] - total
            for k in range(effects):
                fixed[lane, draw, mode, k] = x[areas + k, lane]
