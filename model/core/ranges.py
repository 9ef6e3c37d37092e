"""Poisson counts that are known only to lie in a range. Arguments broadcast; `upper` may be infinite."""

from dataclasses import replace

import numpy as np
import scipy  # it loads `special` on first use, which serving a bundle never reaches

from model.core.series import Counts, Floats

NARROW = 24  # a range up to this wide is summed term by term
OWN_RATES = 0.002  # room for expected counts that were saved with few digits


def log_point(count: Floats, mean: Floats) -> Floats:
    """The log probability of an exact count, which may be fractional."""
    return scipy.special.xlogy(count, mean) - mean - scipy.special.gammaln(count + 1)


def log_range(lower: Floats, upper: Floats, mean: Floats) -> Floats:
    """log P(lower <= Y <= upper), for whole-number bounds that are not negative."""
    width, mean = upper - lower, np.maximum(mean, 1e-300)
    wide = width > NARROW
    mass = np.ones(np.broadcast_shapes(width.shape, mean.shape))  # relative to the lowest count's
    for k in range(int(width[~wide].max(initial=0)), 0, -1):
        mass *= mean
        mass *= ((k <= width) & ~wide) / (lower + k)
        mass += 1
    result = lower * np.log(mean) - mean - scipy.special.gammaln(lower + 1) + np.log(mass)
    if wide.any():
        wide, *arrays = np.broadcast_arrays(wide, lower, upper, mean)
        result[wide] = _log_wide(*(x[wide] for x in arrays))
    return result


def _log_wide(lower: Floats, upper: Floats, mean: Floats) -> Floats:
    upper = np.minimum(upper, 1e15)
    before = np.maximum(lower - 1, 0)
    # The difference of the two smaller tails keeps its digits.
    mass = np.where(
        mean < lower,
        scipy.special.pdtrc(before, mean) - scipy.special.pdtrc(upper, mean),
        scipy.special.pdtr(upper, mean) - (lower > 0) * scipy.special.pdtr(before, mean),
    )
    # Where even that underflows, the terms fall almost geometrically from the nearer end.
    nearest = np.clip(mean, lower, upper)
    fall = np.minimum(mean / (nearest + 1), nearest / mean)
    far = log_point(nearest, mean) - np.log1p(-fall)
    return np.where(mass > 1e-290, np.log(np.maximum(mass, 1e-290)), far)


def moments(lower: Floats, upper: Floats, mean: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of Y within its range, from E[Y; a..b] = mean * P(a - 1 .. b - 1)."""
    whole = log_range(lower, upper, mean)
    first, second = (
        (upper >= k)
        * np.exp(
            k * np.log(mean) + log_range(np.maximum(lower - k, 0), np.maximum(upper - k, 0), mean) - whole
        )
        for k in (1, 2)
    )
    return first, np.maximum(second + first - first**2, 0)


def at_one_ratio(counts: Counts) -> tuple[Floats, Floats]:
    """Each row's mean and variance within its range, at the one ratio that fits all of the rows best."""
    lower, upper, expected = counts.lower, counts.upper, counts.expected
    hidden = lower < upper
    ends = np.floor(lower[hidden]), np.ceil(upper[hidden])
    values, variance = lower.astype(float), np.zeros(len(lower))
    ratio = max(values.sum(), 1) / expected.sum()
    for _ in range(50 * hidden.any()):  # Fisher scoring, on the log scale
        values[hidden], variance[hidden] = moments(*ends, ratio * expected[hidden])
        total = ratio * expected.sum()
        step = (values.sum() - total) / max(total - variance.sum(), 0.01 * total)
        if abs(step) < 1e-6:
            break
        ratio *= np.exp(np.clip(step, -1, 1))
    return values, variance


def at_own_rates(counts: Counts) -> bool:
    """Whether the expected counts add up to the cases, so that a ratio of 1 is the map's own average."""
    return bool(abs(at_one_ratio(counts)[0].sum() / counts.expected.sum() - 1) < OWN_RATES)


def scaled_to_cases(counts: Counts) -> Counts:
    cases = max(at_one_ratio(counts)[0].sum(), 1)
    return replace(counts, expected=counts.expected * cases / counts.expected.sum())


def draw_within(lower: Floats, upper: Floats, mean: Floats, rng: np.random.Generator) -> Floats:
    """A count in each row's range, for bounds of shape (row, 1) and means of shape (row, draw)."""
    result, level = np.empty(mean.shape), rng.random(mean.shape)
    wide = (upper - lower > NARROW)[:, 0]

    low, width, mu = lower[~wide], (upper - lower)[~wide], mean[~wide]
    term = np.ones(mu.shape)
    cumulative = [term]
    for k in range(1, int(width.max(initial=0)) + 1):
        term = term * mu * ((k <= width) / (low + k))
        cumulative.append(cumulative[-1] + term)
    cut = level[~wide] * cumulative[-1]
    result[~wide] = low + sum(mass < cut for mass in cumulative)

    low, high, mu = lower[wide], np.minimum(upper[wide], 1e15), mean[wide]
    start, end = (low > 0) * scipy.special.pdtr(np.maximum(low - 1, 0), mu), scipy.special.pdtr(high, mu)
    count = np.ceil(scipy.special.pdtrik(start + level[wide] * (end - start), mu))
    result[wide] = np.clip(np.where(end - start > 1e-12, count, mu.round()), low, high)
    return result
