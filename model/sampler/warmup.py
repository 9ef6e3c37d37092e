"""Choose the stand-in, the table and the step count. They decide the speed, never the answer."""

import math
from dataclasses import dataclass

import numpy as np

from model.core.series import Floats
from model.sampler.chains import CAREFUL_EVERY, Chains, acceptance
from model.sampler.lanes import LANES, zeros
from model.sampler.part import Whitening, half_square
from model.sampler.proposal import WIDEST_START, ThetaTable, tabulate
from model.sampler.shear import Shear
from model.sampler.target import Target

REJECTION = 0.15  # aimed at, for z
MAX_STEPS = 48
MAX_SEARCHES = 16
STUCK, STIFFER = 0.3, 1.25  # see `warm_up`
CLIMBS, LEVEL_ENOUGH = 30, 0.002  # see `_climb`
WINDOW = 12  # iterations
NUDGE = 0.01  # in eta, for derivatives by differences
LEAST_CURVATURE = 0.4  # of an area, as a share of Fisher's
UNSURE = 0.35  # with a smaller sd of log variance, a bend costs more than it saves
MAX_SKEW = 3.0  # it is 1 for a Poisson count, and nears 3 as excess deaths vanish among the others


@dataclass(frozen=True)
class Tuning:
    tables: list[ThetaTable]  # by part
    steps: int
    local_every: int


class _Averages:
    """The best stand-in has c = mean curvature and b = mean score + c mean eta."""

    def __init__(self, target: Target) -> None:
        self._target, self._count = target, 0
        self.sums = np.zeros((4, *target.eta.shape))

    def add(self) -> None:
        target = self._target
        for total, rows in zip(
            self.sums, (target.eta, target.score, target.curvature, target.cross), strict=True
        ):
            total += rows
        self._count += 1

    def adopt(self, theta: Floats, share: float = 1) -> None:
        """`theta` is the first part's."""
        target, (level, *others) = self._target, self._target.parts
        eta, score, curvature, cross = self.sums @ np.full(LANES, 1 / (LANES * self._count))
        c = np.maximum(curvature, 0)
        for change in others if np.isfinite(cross).all() else ():
            # The level follows the change, and so takes some of the curvature off it.
            held = np.tile(c[level.in_eta] + level.prior_precision(theta), len(change.shares))
            c[change.in_eta] = np.maximum(c[change.in_eta] - cross[change.in_eta] ** 2 / held, 0)
            target.shear = Shear(level, cross[change.in_eta], eta[change.in_eta])
        b = score + c * eta
        if share < 1:
            b, c = share * np.array([b, c]) + (1 - share) * target.stand_in()
        if np.isfinite(b).all():
            target.set_stand_in(b, c)


def warm_up(target: Target, rng: np.random.Generator, effort: int = 1) -> tuple[Chains, Tuning]:
    tables = _approximate(target, rng)
    chains = Chains(target, rng, tables)
    steps = 2
    for _ in range(6):  # until the chains move at all
        moves = np.array(list(chains.iterate(tables, 4, steps, CAREFUL_EVERY)))
        if acceptance(moves[:, -1]) > 0.5:
            break
        steps = min(2 * steps, MAX_STEPS)

    # The longer the z move, the less normal the posterior, and the more the stand-in gains from real draws.
    window = WINDOW * effort * min(steps // 2, 4)
    centre, boxes = _learn(chains, tables, window, steps), _boxes(tables)
    nodes = 10 if target.problem.rho is None else 16
    tables = _tabulate(target, chains.spares, boxes, nodes)
    steps, jumps = _tune(chains, tables, window, steps)

    # Where the likelihood is not log-concave, too little curvature gives g a false peak at a large variance,
    # and theta sticks. More curvature removes it.
    for _ in range(5):
        if jumps >= STUCK:
            break
        b, c = target.stand_in()
        target.set_stand_in(b + (STIFFER - 1) * c * centre, STIFFER * c)
        tables = _tabulate(
            target, chains.spares, _boxes(_tabulate(target, chains.spares, boxes, nodes)), nodes
        )
        chains = Chains(target, rng, tables)
        steps, jumps = _tune(chains, tables, window, steps)
    return chains, Tuning(tables, steps, CAREFUL_EVERY if jumps > 0.75 else 3 if jumps > 0.4 else 1)


def _boxes(tables: list[ThetaTable]) -> Floats:
    return np.array([table.better_box() for table in tables])


def _tabulate(target: Target, scratch: list[Whitening], boxes: Floats, nodes: int) -> list[ThetaTable]:
    return [tabulate(*one, nodes) for one in zip(target.parts, scratch, boxes, strict=True)]


def _tune(chains: Chains, tables: list[ThetaTable], window: int, steps: int) -> tuple[int, float]:
    """The number of steps for z, and the least share of a theta's proposals that are accepted."""
    for _ in range(4):
        moves = np.array(list(chains.iterate(tables, window, steps, CAREFUL_EVERY)))
        # Rejections fall with the square of the step count.
        wanted = steps * math.sqrt((1 - acceptance(moves[:, -1])) / REJECTION)
        # A single step is worse than that rule says, so it is kept for posteriors that are all but normal.
        tried, steps = steps, min(max(math.ceil(wanted), 1 if wanted < 0.6 else 2), MAX_STEPS)
        if steps <= tried + 1:
            break
    return steps, min(acceptance(moves[:, at]) for at in range(len(tables)))


def _learn(chains: Chains, tables: list[ThetaTable], window: int, steps: int) -> Floats:
    """Fit the stand-in and the first field's bend to real draws, and return their mean eta."""
    target, areas, first = chains.target, chains.target.problem.areas, chains.target.parts[0]
    averages, x, weights, rows = _Averages(target), zeros(target.size), first.area_weights(), first.in_eta
    up, down, field, square = zeros(rows.stop), zeros(rows.stop), zeros(areas), 0.0
    for _ in chains.iterate(tables, window, steps, CAREFUL_EVERY):
        target.locate(chains.whitenings, chains.z, x)
        target.evaluate()
        averages.add()
        for scores, shift in ((up, NUDGE), (down, -2 * NUDGE)):
            target.eta[rows] += shift
            target.evaluate(1)
            scores += target.score[rows]
        centred = x[:areas] - weights @ x[:areas]
        field += centred
        square += (weights @ centred**2).mean() / window

    # Excess deaths give Fisher's curvature, but the spread of the field answers to each area's real one.
    # That may be negative, which the stand-in's must not be.
    lanes, area = np.full(LANES, 1 / (LANES * window)), target.problem.area
    second = (down - up) @ lanes / (2 * NUDGE)
    third = ((2 * averages.sums[1, rows] - up - down) @ lanes).sum() / NUDGE**2
    given = np.bincount(area, averages.sums[2, rows] @ lanes)
    real = np.maximum(np.bincount(area, second), LEAST_CURVATURE * given)
    real *= np.clip(second.sum() / real.sum(), 0.5, 1)
    averages.sums[2, rows] *= np.where(given > 0, real / given, 1)[area, None]
    averages.adopt(chains.thetas[0])
    centre, skew = field @ lanes, min(third / real.sum(), MAX_SKEW)
    if tables[0].spread > UNSURE and skew > 0 and np.isfinite(square):
        first.set_bend(skew, centre, square - weights @ centre**2)
    return averages.sums[0] @ lanes


def _approximate(target: Target, rng: np.random.Generator) -> list[ThetaTable]:
    """Before any chain runs: fit the stand-in and close in on theta by turns."""
    scratch, centre = [part.new_whitening() for part in target.parts], target.guess
    target.eta[:] = centre[:, None]
    target.evaluate()
    averages = _Averages(target)
    averages.add()
    theta = np.tile([[-2.0], [0.0]], LANES)
    averages.adopt(theta)

    free = target.problem.rho is None
    boxes = np.array([WIDEST_START if free else [WIDEST_START[0], [-1, 1]]] * len(scratch))
    centre = _refit(target, rng, scratch, [theta] * len(scratch), centre)
    for _ in range(MAX_SEARCHES):
        tables = _tabulate(target, scratch, boxes, nodes=6 if free else 8)
        centre = _refit(target, rng, scratch, [table.draw_inside(rng, LANES) for table in tables], centre)
        searched, boxes = boxes, _boxes(tables)
        if (np.abs(boxes - searched) <= 0.25 * np.diff(searched)).all():
            break
    return tables


def _refit(
    target: Target, rng: np.random.Generator, scratch: list[Whitening], thetas: list[Floats], centre: Floats
) -> Floats:
    """Newton steps on the likelihood averaged over the stand-in's own normal; returns the mean eta."""
    z, x, lanes = zeros(target.size), zeros(target.size), np.full(LANES, 1 / LANES)
    for attempt in range(12):
        for part, theta, whitening in zip(target.parts, thetas, scratch, strict=True):
            part.whiten(part.weights(theta), whitening)
        z[:] = 0
        target.locate(scratch, z, x)
        mean = target.eta.copy()
        if target.shear:
            _climb(target, scratch, z, x)
        step = np.clip(np.nan_to_num(target.eta @ lanes - centre), -1.5, 1.5)
        centre = centre + step
        target.locate(scratch, rng.standard_normal(out=z), x)
        noise, averages = np.clip(np.nan_to_num(target.eta - mean), -2.5, 2.5), _Averages(target)
        for mirrored in (np.add, np.subtract):
            mirrored(centre[:, None], noise, out=target.eta)
            target.evaluate()
            averages.add()
        averages.adopt(thetas[0], share=0.7 if attempt else 1)
        if np.abs(step).max() < 0.5:
            break
    return centre


def _climb(target: Target, scratch: list[Whitening], z: Floats, x: Floats) -> None:
    """Move towards the posterior's peak, and leave its eta.

    Where a few years hold all of an area's cases, every mode would explain them at once and overshoot.
    """
    force, rate, trial = zeros(target.size), np.ones(LANES), zeros(target.size)
    height = target.remainder(scratch, z, x, force)
    for _ in range(CLIMBS):
        target.force(scratch, z, x, force)
        slope = np.nan_to_num(force - z)
        if half_square(slope).max() < LEVEL_ENOUGH * len(z):
            break
        np.add(z, rate * slope / np.maximum(np.abs(slope).max(axis=0) / 10, 1), out=trial)
        reached = target.remainder(scratch, trial, x, force) - half_square(trial)
        better = reached > height
        z[:], height = np.where(better, trial, z), np.where(better, reached, height)
        rate = np.where(better, np.minimum(1.5 * rate, 1), rate / 3)
    target.locate(scratch, z, x)
