"""Pareto smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024, JMLR 25:72)."""

import math

import numpy as np
from scipy.special import exprel, softmax

from model.core.series import Floats

RELIABLE_K = 0.7


def smoothed_weights(log_ratios: Floats, efficiency: float = 1) -> tuple[Floats, float]:
    """Weights that sum to 1, and the shape k of their tail, which is infinite if it cannot be estimated.

    `efficiency` is the draws' effective sample size over their number.
    """
    weights = np.exp(log_ratios - log_ratios.max())
    length = int(min(len(weights) / 5, 3 * math.sqrt(len(weights) / efficiency)))
    order = np.argsort(weights)
    tail, cut = order[-length:], weights[order[-length - 1]]
    k, scale = _fit_pareto(weights[tail] - cut)
    if math.isfinite(k):
        depth = -np.log1p(-(np.arange(length) + 0.5) / length)
        weights[tail] = np.minimum(cut + scale * depth * exprel(k * depth), 1)
    return weights / weights.sum(), k


def _fit_pareto(excess: Floats) -> tuple[float, float]:
    """The shape and scale of a generalised Pareto for sorted values, after Zhang and Stephens (2009)."""
    n = len(excess)
    quartile = excess[int(n / 4 + 0.5) - 1]
    if quartile < 1e-100:
        return math.inf, math.nan
    points = 30 + int(math.sqrt(n))
    theta = 1 / excess[-1] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-theta[:, None] * excess).mean(axis=1)
    best = theta @ softmax(n * (np.log(-theta / shapes) - shapes - 1))
    k = np.log1p(-best * excess).mean()
    return float((n * k + 10 * 0.5) / (n + 10)), float(-k / best)  # a weak prior draws k towards 0.5
