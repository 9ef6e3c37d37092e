"""Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman 2018).

Draw the parameters from the prior and data from them, then fit. If the sampler is exact, the true value's
rank among the draws is uniform, for every function of the parameters and the data.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from model.config.fitting import VariancePrior
from model.core.series import Floats, Proportions
from model.measures.proportion import likelihood_of
from model.measures.trend import time_basis
from model.sampler.field import field_for
from model.sampler.likelihoods import ExcessDeaths, ExcessRange, Likelihood, Poisson, PoissonRange
from model.sampler.problem import FieldModel, OverTime
from model.sampler.run import Run
from tests.validation.cases import Row
from tests.validation.simulate import map_of

LEVEL = 0.001  # an exact sampler fails a setting less often than this
DESIGN = np.array([[1.0, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1]])  # two baselines and a contrast
FIXED_MEAN, FIXED_SD = np.array([0.2, -0.3, 0]), 0.4
HALF_NORMAL, INVERSE_GAMMA = VariancePrior(half_normal=0.5), VariancePrior(inverse_gamma=(3, 0.4))


def _ranges(events: Floats) -> tuple[Floats, Floats]:
    """0, 1-4, or 5 and over."""
    band = np.digitize(events, [1, 5])
    return np.array([0.0, 1, 5])[band], np.array([0, 4, np.inf])[band]


@dataclass(frozen=True)
class Setting:
    observe: Callable[[Floats, Floats], Likelihood]  # from the events and the exposures
    prior: VariancePrior
    background: float = 0  # other deaths, for each unit of exposure
    strata: int = 4
    trials: int = 0  # in each row of a proportion


def _out_of(trials: int, width: int) -> Callable[[Floats, Floats], Likelihood]:
    def observe(events: Floats, _: Floats) -> Likelihood:
        lower, total = events // width * width, np.full(len(events), float(trials))
        upper = np.minimum(lower + width - 1, total)
        return likelihood_of(Proportions(np.arange(len(events)), lower, upper, total, total, 0 * total))

    return observe


SETTINGS = {
    "counts": Setting(Poisson, INVERSE_GAMMA, strata=1),
    "ranges": Setting(lambda y, exposure: PoissonRange(*_ranges(y), exposure), HALF_NORMAL, strata=1),
    "excess deaths": Setting(lambda y, exposure: ExcessDeaths(y, exposure, exposure), HALF_NORMAL, 1),
    "excess deaths in ranges": Setting(
        lambda y, exposure: ExcessRange(*_ranges(y), exposure, exposure), HALF_NORMAL, 1
    ),
    "proportions": Setting(_out_of(12, 1), INVERSE_GAMMA, strata=1, trials=12),
    "proportions in ranges": Setting(_out_of(14, 5), HALF_NORMAL, strata=1, trials=14),
}
KINDS = [*SETTINGS, "trends"]


class NoVarianceJacobian(FieldModel):
    def log_prior(self, theta: Floats) -> Floats:
        return super().log_prior(theta) - theta[0]


class NoRhoJacobian(FieldModel):
    def log_prior(self, theta: Floats) -> Floats:
        return super().log_prior(theta) + np.logaddexp(0, theta[1]) + np.logaddexp(0, -theta[1])


class NoLogDeterminant(FieldModel):
    def log_prior(self, theta: Floats) -> Floats:
        field = field_for(self.areas, self.edges, len(self.level))
        return super().log_prior(theta) - field.log_det(theta[1]) / 2


FAULTS = {
    "no Jacobian for the variance": NoVarianceJacobian,
    "no Jacobian for rho": NoRhoJacobian,
    "no log-determinant": NoLogDeterminant,
}


def ranks(setting: Setting, areas: int, rng: np.random.Generator, kind: type[FieldModel] = FieldModel) -> Row:
    """For one simulated data set, each quantity's rank, spread evenly over 0 to 1."""
    place, prior = map_of(areas), setting.prior
    if prior.inverse_gamma:
        variance = prior.inverse_gamma[1] / rng.gamma(prior.inverse_gamma[0])
    else:
        variance = rng.normal(0, prior.half_normal) ** 2
    rho, fixed = rng.uniform(), rng.normal(FIXED_MEAN, FIXED_SD)
    field = place.field(rng, variance, rho)
    area = np.repeat(np.arange(areas), setting.strata)
    stratum = np.arange(len(area)) % len(DESIGN)
    exposure = 3 / setting.strata * place.sizes(rng)[area]

    def mean(field: Floats, fixed: Floats) -> Floats:
        return exposure * (setting.background + np.exp(field[..., area] + (fixed @ DESIGN.T)[..., stratum]))

    rate = mean(field, fixed)
    events = 1.0 * (
        rng.binomial(setting.trials, rate / (exposure + rate)) if setting.trials else rng.poisson(rate)
    )

    def quantities(field: Floats, fixed: Floats, variance: Floats, rho: Floats) -> dict[str, Floats]:
        mu = mean(field, fixed)
        return {
            "variance": variance,
            "rho": rho,
            "baseline": fixed[..., 0],
            "contrast": fixed[..., 2],
            "one area": mu[..., 0],
            "total": mu.sum(axis=-1),
            "roughness": (np.diff(field[..., place.edges]) ** 2).sum(axis=(-1, -2)) / variance,
            "fit to the data": (np.sign(events) * np.log(mu) - mu).sum(axis=-1),
        }

    problem = FieldModel(
        areas=areas,
        edges=place.edges,
        likelihoods=(setting.observe(events, exposure),),
        area=area,
        stratum=stratum,
        design=DESIGN,
        level=np.array([1.0, 1, 0]),
        fixed_mean=FIXED_MEAN,
        fixed_variance=np.full(3, FIXED_SD**2),
        variance_prior=prior,
    )
    draws = Run(kind(**vars(problem)), rng, chains=4).finish(60)
    drawn = quantities(draws.centred + draws.mean[..., None], draws.fixed, draws.variance, draws.rho)
    true = quantities(field, fixed, np.array(variance), np.array(rho))
    return _ranked(true, drawn, rng)


def trend_ranks(areas: int, rng: np.random.Generator) -> Row:
    """Likewise over five uneven steps, with some counts in ranges and some areas that start empty."""
    place, middles, change_prior = map_of(areas), np.array([0.0, 1, 2, 4, 5]), VariancePrior(half_normal=0.4)
    exposure = 2 * place.sizes(rng)[:, None] * np.where(np.arange(areas)[:, None] % 4, 1, [0, 0, 0.5, 2, 4])
    basis, share = time_basis(middles, exposure.sum(axis=0))
    variances, rhos = rng.normal(0, [0.5, 0.4]) ** 2, rng.uniform(size=2)
    fields = [
        place.field(rng, variances[0], rhos[0]),
        *(place.field(rng, variances[1] * s, rhos[1]) for s in share),
    ]
    modes, (row, step) = np.array(fields) + rng.normal(0, 0.3, (len(basis), 1)), np.nonzero(exposure)
    expected, half = exposure[row, step], len(row) // 2
    events = 1.0 * rng.poisson(np.minimum(expected * np.exp(basis @ modes)[step, row], 1e15))
    if events.max() > 1e6:  # as near rho = 1. Choosing by the data alone leaves the ranks uniform
        return trend_ranks(areas, rng)
    rows = Poisson(events[:half], expected[:half]), PoissonRange(*_ranges(events[half:]), expected[half:])
    area, one = np.arange(areas), np.ones(1)
    time = OverTime(row, step, basis, share, change_prior, 0.09 * one)
    problem = FieldModel(
        areas,
        place.edges,
        rows,
        area,
        0 * area,
        one[:, None],
        one,
        0 * one,
        0.09 * one,
        HALF_NORMAL,
        time=time,
    )

    def quantities(modes: Floats, variances: Floats, rhos: Floats) -> dict[str, Floats]:
        eta = (basis @ modes)[..., step, row]
        thetas = {
            f"{name} {k}": x[..., k] for name, x in (("variance", variances), ("rho", rhos)) for k in (0, 1)
        }
        fit = (np.sign(events) * eta - expected * np.exp(eta)).sum(axis=-1)
        return thetas | {
            "a late area": eta[..., 0],
            "its slope": modes[..., 1, 0],
            "last": eta[..., -1],
            "fit": fit,
        }

    draws = Run(problem, rng, chains=4).finish(60)
    drawn = quantities(draws.fields + draws.means[..., None] + draws.effects, draws.variances, draws.rhos)
    return _ranked(quantities(modes, variances, rhos), drawn, rng)


def _ranked(true: dict[str, Floats], drawn: dict[str, Floats], rng: np.random.Generator) -> Row:
    thinned = {name: values[:, 3::4] for name, values in drawn.items()}
    return {name: ((x < true[name]).sum() + rng.uniform()) / (x.size + 1) for name, x in thinned.items()}


def uniformity(table: pd.DataFrame) -> float:
    """Kolmogorov-Smirnov tests of each column's ranks, for bias, and of their distance from the middle, for
    spread. This is the smallest p-value times the number of tests."""
    both = np.hstack([table, np.abs(2 * table - 1)])
    return min(1.0, both.shape[1] * stats.kstest(both, stats.uniform.cdf).pvalue.min())


def calibrate(name: str, areas: int, repeats: int, fault: str = "") -> Row:
    rng = np.random.default_rng([areas, KINDS.index(name)])
    table = pd.DataFrame(
        ranks(SETTINGS[name], areas, rng, FAULTS.get(fault, FieldModel))
        if name in SETTINGS
        else trend_ranks(areas, rng)
        for _ in range(repeats)
    )
    p = uniformity(table)
    passed = (p < LEVEL) if fault else (p >= LEVEL)
    return {
        "likelihood": name,
        "fault": fault,
        "areas": areas,
        "data sets": repeats,
        "p": p,
        "passed": passed,
    }


def rows(quick: bool) -> Iterator[Row]:
    for areas, repeats in ((20, 100),) if quick else ((20, 500), (300, 150)):
        for name in KINDS:
            yield calibrate(name, areas, repeats)
    for fault in FAULTS:
        yield calibrate("ranges", 20, 50, fault)
