"""What `ranges` does for Poisson counts, for counts out of a number of trials. Arguments broadcast."""

import numpy as np
import scipy

from model.core.series import Floats

EDGE = 1e-12


def share(mean: Floats, trials: Floats) -> Floats:
    return np.clip(mean / np.maximum(trials, EDGE), EDGE, 1 - EDGE)


def at_least(count: Floats, p: Floats, trials: Floats) -> Floats:
    inside = scipy.special.betainc(np.maximum(count, EDGE), np.maximum(trials - count + 1, EDGE), p)
    return np.where(count <= 0, 1, np.where(count > trials, 0, inside))


def log_range(lower: Floats, upper: Floats, mean: Floats, trials: Floats) -> Floats:
    p = share(mean, trials)
    if np.array_equal(lower, upper):
        return scipy.stats.binom.logpmf(np.rint(lower), np.rint(trials), p)
    # The difference of the two smaller tails keeps its digits.
    upwards = at_least(lower, p, trials) - at_least(upper + 1, p, trials)
    downwards = at_least(trials - upper, 1 - p, trials) - at_least(trials - lower + 1, 1 - p, trials)
    return np.log(np.maximum(np.where(mean < lower, upwards, downwards), 1e-300))


def _terms(lower: Floats, upper: Floats, mean: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """Along a new first axis, the counts in each range and their probabilities within it."""
    steps = np.arange((upper - lower).max(initial=0) + 1).reshape(-1, *[1] * np.ndim(mean))
    count = lower + steps
    chance = scipy.stats.binom.logpmf(count, np.maximum(np.rint(trials), upper), share(mean, trials))
    return count, scipy.special.softmax(np.where(count <= upper, chance, -np.inf), axis=0)


def moments(lower: Floats, upper: Floats, mean: Floats, trials: Floats) -> tuple[Floats, Floats]:
    count, chance = _terms(lower, upper, mean, trials)
    first = (count * chance).sum(axis=0)
    return first, ((count - first) ** 2 * chance).sum(axis=0)


def draw_within(
    lower: Floats, upper: Floats, mean: Floats, trials: Floats, rng: np.random.Generator
) -> Floats:
    return lower + (_terms(lower, upper, mean, trials)[1].cumsum(axis=0)[:-1] < rng.random(mean.shape)).sum(
        axis=0
    )
