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
    """Each array starts with the axes (chain, draw).

    The field's mean is kept apart from its shape. Near rho = 1 it wanders far, against the intercept,
    and would use up the digits of a float32.
    """

    centred: NDArray[np.float32]  # by area: S less its mean
    mean: Floats
    fixed: Floats  # by fixed effect
    variance: Floats
    rho: Floats
    stats: dict[str, float]

    def to_ratio(self) -> NDArray[np.float32]:
        """Overwrites `centred`. Near rho = 1 an area with no links or cases can leave a float32's range."""
        return np.exp(np.clip(self.centred, -60, 60, out=self.centred), out=self.centred)


def sample(problem: FieldModel, rng: np.random.Generator, *, chains: int, draws: int, thin: int = 1) -> Draws:
    """Keep every `thin`th iteration. Warm-up is `thin` times as thorough too."""
    shape = (chains, draws)
    centred = np.empty((*shape, problem.areas), np.float32)
    mean, fixed, theta = np.empty(shape), np.empty((*shape, len(problem.level))), np.empty((*shape, 2))
    start = time.process_time()
    with np.errstate(all="ignore"):
        target = Target(problem)
        state, tuning = warm_up(target, rng, effort=thin)
        warm = time.process_time()
        for first in range(0, chains, LANES):
            if first:
                state = Chains(target, rng, tuning.table.draw_inside(rng, LANES))
                list(state.iterate(tuning.table, 50 * thin, tuning.steps, tuning.local_every))
            lanes = slice(first, first + LANES)
            moves = _draw(state, tuning, thin, centred[lanes], mean[lanes], fixed[lanes], theta[lanes])
    if problem.rho == 1:
        fixed, mean = fixed + mean[..., None] * problem.level, np.zeros(shape)
    stats = {
        "warmup_seconds": warm - start,
        "sampling_seconds": time.process_time() - warm,
        "theta_acceptance": acceptance(moves[:, 0]),
        "field_acceptance": acceptance(moves[:, 1]),
        "steps": tuning.steps,
        "thin": thin,
    }
    rho = expit(theta[..., 1]) if problem.rho is None else np.full(shape, float(problem.rho))
    return Draws(centred, mean, fixed, np.exp(theta[..., 0]), rho, stats)


def _draw(state: Chains, tuning: Tuning, thin: int, *out: np.ndarray) -> Floats:
    moves = np.empty((out[0].shape[1] * thin, 2, LANES))
    for k, ratios in enumerate(state.iterate(tuning.table, len(moves), tuning.steps, tuning.local_every)):
        moves[k] = ratios
        if k % thin == thin - 1:
            _record(state.x, state.theta, state.target.pattern.place, k // thin, *out)
    return moves


@kernel
def _record(
    x: Floats,
    theta: Floats,
    place: Positions,
    draw: int,
    centred: np.ndarray,
    mean: Floats,
    fixed: Floats,
    thetas: Floats,
) -> None:
    areas = len(place)
    for lane in range(len(centred)):
        total = 0.0
        for j in range(areas):
            total += x[j, lane]
        mean[lane, draw] = total = total / areas
        for area in range(areas):
            centred[lane, draw, area] = x[place[area], lane] - total
        for k in range(fixed.shape[2]):
            fixed[lane, draw, k] = x[areas + k, lane]
        for k in range(2):
            thetas[lane, draw, k] = theta[k, lane]
