"""Choose the stand-in, the table and the step count. They decide the speed, never the answer."""

import math
from dataclasses import dataclass

import numpy as np

from model.core.series import Floats
from model.sampler.chains import CAREFUL_EVERY, Chains, acceptance
from model.sampler.lanes import LANES, zeros
from model.sampler.proposal import WIDEST_START, ThetaTable, tabulate
from model.sampler.target import Target, Whitening

REJECTION = 0.15  # aimed at, for z
MAX_STEPS = 48
MAX_SEARCHES = 16
STUCK, STIFFER = 0.3, 1.25  # see `warm_up`
WINDOW = 12  # iterations
NUDGE = 0.01  # in eta, for derivatives by differences
LEAST_CURVATURE = 0.4  # of an area, as a share of Fisher's
UNSURE = 0.35  # with a smaller sd of log variance, a bend costs more than it saves
MAX_SKEW = 3.0  # it is 1 for a Poisson count, and nears 3 as excess deaths vanish among the others


@dataclass(frozen=True)
class Tuning:
    table: ThetaTable
    steps: int
    local_every: int


class _Averages:
    """The best stand-in has c = mean curvature and b = mean score + c mean eta."""

    def __init__(self, target: Target) -> None:
        self._target, self._count = target, 0
        self.sums = np.zeros((3, *target.eta.shape))

    def add(self) -> None:
        for total, rows in zip(
            self.sums, (self._target.eta, self._target.score, self._target.curvature), strict=True
        ):
            total += rows
        self._count += 1

    def adopt(self, share: float = 1) -> None:
        target = self._target
        eta, score, curvature = self.sums @ np.full(LANES, 1 / (LANES * self._count))
        c = np.maximum(curvature, 0)
        b = score + c * eta
        if share < 1:
            b, c = share * b + (1 - share) * target.b, share * c + (1 - share) * target.c
        if np.isfinite(b).all():
            target.set_stand_in(b, c)


def warm_up(target: Target, rng: np.random.Generator, effort: int = 1) -> tuple[Chains, Tuning]:
    table = _approximate(target, rng)
    chains = Chains(target, rng, table.draw_inside(rng, LANES))
    steps = 2
    for _ in range(6):  # until the chains move at all
        moves = np.array(list(chains.iterate(table, 4, steps, CAREFUL_EVERY)))
        if acceptance(moves[:, 1]) > 0.5:
            break
        steps = min(2 * steps, MAX_STEPS)

    # The longer the z move, the less normal the posterior, and the more the stand-in gains from real draws.
    window = WINDOW * effort * min(steps // 2, 4)
    centre, box = _learn(chains, table, window, steps), table.better_box()
    nodes = 10 if target.problem.rho is None else 16
    table = tabulate(target, chains.spare, box, nodes)
    steps, jumps = _tune(chains, table, window, steps)

    # Where the likelihood is not log-concave, too little curvature gives g a false peak at a large variance,
    # and theta sticks. More curvature removes it.
    for _ in range(5):
        if jumps >= STUCK:
            break
        target.set_stand_in(target.b + (STIFFER - 1) * target.c * centre, STIFFER * target.c)
        table = tabulate(target, chains.spare, tabulate(target, chains.spare, box, nodes).better_box(), nodes)
        chains = Chains(target, rng, table.draw_inside(rng, LANES))
        steps, jumps = _tune(chains, table, window, steps)
    return chains, Tuning(table, steps, CAREFUL_EVERY if jumps > 0.75 else 3 if jumps > 0.4 else 1)


def _tune(chains: Chains, table: ThetaTable, window: int, steps: int) -> tuple[int, float]:
    """The number of steps for z, and the share of theta's proposals that are accepted."""
    for _ in range(4):
        moves = np.array(list(chains.iterate(table, window, steps, CAREFUL_EVERY)))
        # Rejections fall with the square of the step count.
        wanted = steps * math.sqrt((1 - acceptance(moves[:, 1])) / REJECTION)
        # A single step is worse than that rule says, so it is kept for posteriors that are all but normal.
        tried, steps = steps, min(max(math.ceil(wanted), 1 if wanted < 0.6 else 2), MAX_STEPS)
        if steps <= tried + 1:
            break
    return steps, acceptance(moves[:, 0])


def _learn(chains: Chains, table: ThetaTable, window: int, steps: int) -> Floats:
    """Fit the stand-in and the bend to real draws, and return their mean eta."""
    target, areas = chains.target, chains.target.problem.areas
    averages, x, weights = _Averages(target), zeros(target.pattern.size), target.area_weights()
    up, down, field, square = zeros(len(target.eta)), zeros(len(target.eta)), zeros(areas), 0.0
    for _ in chains.iterate(table, window, steps, CAREFUL_EVERY):
        target.locate(chains.whitening, chains.z, x)
        target.evaluate()
        averages.add()
        for scores, shift in ((up, NUDGE), (down, -2 * NUDGE)):
            target.eta += shift
            target.evaluate()
            scores += target.score
        centred = x[:areas] - weights @ x[:areas]
        field += centred
        square += (weights @ centred**2).mean() / window

    # Excess deaths give Fisher's curvature, but the spread of the field answers to each area's real one.
    # That may be negative, which the stand-in's must not be.
    lanes, area = np.full(LANES, 1 / (LANES * window)), target.problem.area
    second = (down - up) @ lanes / (2 * NUDGE)
    third = ((2 * averages.sums[1] - up - down) @ lanes).sum() / NUDGE**2
    given = np.bincount(area, averages.sums[2] @ lanes)
    real = np.maximum(np.bincount(area, second), LEAST_CURVATURE * given)
    real *= np.clip(second.sum() / real.sum(), 0.5, 1)
    averages.sums[2] *= np.where(given > 0, real / given, 1)[area, None]
    averages.adopt()
    centre, skew = field @ lanes, min(third / real.sum(), MAX_SKEW)
    if table.spread > UNSURE and skew > 0 and np.isfinite(square):
        target.set_bend(skew, centre, square - weights @ centre**2)
    return averages.sums[0] @ lanes


def _approximate(target: Target, rng: np.random.Generator) -> ThetaTable:
    """Before any chain runs: fit the stand-in and close in on theta by turns."""
    scratch, centre = target.new_whitening(), target.guess
    target.eta[:] = centre[:, None]
    target.evaluate()
    averages = _Averages(target)
    averages.add()
    averages.adopt()

    free = target.problem.rho is None
    theta, box = (
        np.tile([[-2.0], [0.0]], LANES),
        WIDEST_START if free else np.array([WIDEST_START[0], [-1, 1]]),
    )
    centre = _refit(target, rng, scratch, theta, centre)
    for _ in range(MAX_SEARCHES):
        table = tabulate(target, scratch, box, nodes=6 if free else 8)
        centre = _refit(target, rng, scratch, table.draw_inside(rng, LANES), centre)
        searched, box = box, table.better_box()
        if (np.abs(box - searched) <= 0.25 * np.diff(searched)).all():
            break
    return table


def _refit(
    target: Target, rng: np.random.Generator, scratch: Whitening, theta: Floats, centre: Floats
) -> Floats:
    """Newton steps on the likelihood averaged over the stand-in's own normal; returns the mean eta."""
    z, x, lanes = zeros(target.pattern.size), zeros(target.pattern.size), np.full(LANES, 1 / LANES)
    for attempt in range(12):
        target.whiten(target.weights(theta), scratch)
        z[:] = 0
        target.locate(scratch, z, x)
        mean = target.eta.copy()
        step = np.clip(np.nan_to_num(mean @ lanes - centre), -1.5, 1.5)
        centre = centre + step
        target.locate(scratch, rng.standard_normal(out=z), x)
        noise, averages = np.clip(np.nan_to_num(target.eta - mean), -2.5, 2.5), _Averages(target)
        for mirrored in (np.add, np.subtract):
            mirrored(centre[:, None], noise, out=target.eta)
            target.evaluate()
            averages.add()
        averages.adopt(share=0.7 if attempt else 1)
        if np.abs(step).max() < 0.5:
            break
    return centre
