"""How far the verdicts can be trusted: wrong sides, Monte Carlo error, and other priors for the variance."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.special import erf, gammaincc, ndtr

from model.checks.importance import RELIABLE_K, smoothed_weights
from model.config.fitting import VariancePrior
from model.core.errors import AtlasError
from model.core.series import Floats
from model.core.verdict import LIKELY, sides
from model.fitting.summary import all_draws, mapped
from model.measures.base import Measure
from model.sampler.problem import log_variance_density

THRESHOLD = (1 + LIKELY) / 2  # as a probability
END_DRAWS, END_WEIGHT = 0.01, 0.05  # the share of draws at either end, and the most weight it may take
BLOCK = 256  # areas at a time, so that memory stays flat


@dataclass(frozen=True)
class Reliability:
    above: int
    below: int
    wrong_side: float  # how many of those are expected to lie on the other side of 1
    wrong_side_range: tuple[float, float]  # 95%
    borderline: int  # verdicts within two Monte Carlo standard errors of the threshold
    rerun_changes: float  # verdicts expected to change with another seed


@dataclass(frozen=True)
class Alternative:
    """The map under one prior. Where its refit failed, `failure` says why and the figures are absent."""

    prior: VariancePrior
    pareto_k: float | None  # None for the prior that was fitted
    refitted: bool
    variance: float = np.nan  # the posterior median
    above: int = 0
    below: int = 0
    changed: int = 0
    failure: str = ""


def reliability(fit: xr.DataTree) -> Reliability:
    prob_above = _prob_above(fit)
    side = sides(prob_above)
    wrong = sum(
        (above[:, side[here] < 0].sum(axis=1) + (~above[:, side[here] > 0]).sum(axis=1))
        for here, above in _above(fit)
    )
    # A probability of 0.8 lies between the bulk and the tails, so the lower of their ESS is taken.
    ess = fit["diagnostics"]["by_area"].sel(diagnostic=["ess_bulk", "ess_tail"]).to_numpy().min(axis=1)
    error = np.sqrt(THRESHOLD * (1 - THRESHOLD) / ess[_has_data(fit)])
    distance = np.abs(np.maximum(prob_above, 1 - prob_above) - THRESHOLD) / error
    low, high = np.quantile(wrong, [0.025, 0.975], method="inverted_cdf")
    return Reliability(
        above=int((side > 0).sum()),
        below=int((side < 0).sum()),
        wrong_side=float(np.mean(wrong)),
        wrong_side_range=(float(low), float(high)),
        borderline=int((distance < 2).sum()),
        rerun_changes=float(ndtr(-distance / np.sqrt(2)).sum()),  # both runs have the error
    )


def sensitivity(
    fit: xr.DataTree, measure: Measure, prior: VariancePrior, refit: Callable[[VariancePrior], xr.DataTree]
) -> list[Alternative]:
    """The fitted prior, then the measure's others: by reweighting, or by `refit` where that is unsafe."""
    fitted, name = sides(_prob_above(fit)), measure.theta[0]

    def alternative(
        other: VariancePrior, k: float | None, draws: xr.DataTree, weights: Floats | None
    ) -> Alternative:
        side = sides(_prob_above(draws, weights))
        variance = np.quantile(all_draws(draws, name), 0.5, weights=weights, method="inverted_cdf")
        above, below, changed = (int(x.sum()) for x in (side > 0, side < 0, side != fitted))
        return Alternative(other, k, draws is not fit, float(variance), above, below, changed)

    log_variance = np.log(all_draws(fit, name))
    ess = float(fit["diagnostics"]["by_parameter"].sel(parameter=name, diagnostic="ess_bulk"))
    results = [alternative(prior, None, fit, None)]
    for other in measure.other_priors:
        if other == prior:
            continue
        log_ratios = log_variance_density(other, log_variance) - log_variance_density(prior, log_variance)
        weights, k = smoothed_weights(log_ratios, min(ess / len(log_variance), 1))
        if k < RELIABLE_K and not _leans_on_an_end(log_variance, weights):
            results.append(alternative(other, k, fit, weights))
            continue
        try:
            results.append(alternative(other, k, refit(other), None))
        except AtlasError as error:
            results.append(Alternative(other, k, refitted=True, failure=error.problems[0].what))
    return results


def _leans_on_an_end(variance: Floats, weights: Floats) -> bool:
    """Whether the other posterior runs on past the draws, which Pareto k often misses.

    An inverse-gamma prior all but rules out small variances. No draw is there to earn a large weight, so
    k can pass while half of the other posterior is out of reach.
    """
    ordered, end = weights[np.argsort(variance)], int(END_DRAWS * len(weights))
    return max(ordered[:end].sum(), ordered[-end:].sum()) > END_WEIGHT


def variance_shares(prior: VariancePrior, edges: Floats) -> Floats:
    """The prior probability that the variance lies between each edge and the next."""
    if prior.inverse_gamma:
        shape, scale = prior.inverse_gamma
        return np.diff(gammaincc(shape, scale / edges))
    assert prior.half_normal
    return np.diff(erf(np.sqrt(edges / 2) / prior.half_normal))


def _has_data(fit: xr.DataTree) -> NDArray[np.bool_]:
    return fit["constant_data"]["expected"].to_numpy() > 0


def _above(fit: xr.DataTree) -> Iterator[tuple[slice, NDArray[np.bool_]]]:
    """Runs of the areas with data, and whether each (draw, area) is above 1."""
    ratio, has_data, done = all_draws(fit, mapped(fit)), _has_data(fit), 0
    for first in range(0, len(has_data), BLOCK):
        above, kept = ratio[:, first : first + BLOCK] > 1, has_data[first : first + BLOCK]
        yield slice(done, done := done + kept.sum()), above if kept.all() else above.compress(kept, axis=1)


def _prob_above(fit: xr.DataTree, weights: Floats | None = None) -> Floats:
    if weights is None:
        return np.concatenate([above.sum(axis=0, dtype=np.int32) / len(above) for _, above in _above(fit)])
    return np.concatenate([weights.astype(np.float32) @ above for _, above in _above(fit)], dtype=float)
