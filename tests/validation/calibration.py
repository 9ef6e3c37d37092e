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
from model.core.series import Floats
from model.sampler.field import field_for
from model.sampler.likelihoods import ExcessDeaths, ExcessRange, Likelihood, Poisson, PoissonRange
from model.sampler.problem import FieldModel
from model.sampler.run import sample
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


SETTINGS = {
    "counts": Setting(Poisson, INVERSE_GAMMA, strata=1),
    "ranges": Setting(lambda y, exposure: PoissonRange(*_ranges(y), exposure), HALF_NORMAL, strata=1),
    "excess deaths": Setting(lambda y, exposure: ExcessDeaths(y, exposure, exposure), HALF_NORMAL, 1),
    "excess deaths in ranges": Setting(
        lambda y, exposure: ExcessRange(*_ranges(y), exposure, exposure), HALF_NORMAL, 1
    ),
}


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

    events = rng.poisson(mean(field, fixed)).astype(float)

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
    draws = sample(kind(**vars(problem)), rng, chains=4, draws=60)
    drawn = quantities(draws.centred + draws.mean[..., None], draws.fixed, draws.variance, draws.rho)
    true = quantities(field, fixed, np.array(variance), np.array(rho))
    thinned = {name: values[:, 3::4] for name, values in drawn.items()}
    return {name: ((x < true[name]).sum() + rng.uniform()) / (x.size + 1) for name, x in thinned.items()}


def uniformity(table: pd.DataFrame) -> float:
    """Kolmogorov-Smirnov tests of each column's ranks, for bias, and of their distance from the middle, for
    spread. This is the smallest p-value times the number of tests."""
    both = np.hstack([table, np.abs(2 * table - 1)])
    return min(1.0, both.shape[1] * stats.kstest(both, stats.uniform.cdf).pvalue.min())


def calibrate(name: str, areas: int, repeats: int, fault: str = "") -> Row:
    rng = np.random.default_rng([areas, list(SETTINGS).index(name)])
    table = pd.DataFrame(
        ranks(SETTINGS[name], areas, rng, FAULTS.get(fault, FieldModel)) for _ in range(repeats)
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
        for name in SETTINGS:
            yield calibrate(name, areas, repeats)
    for fault in FAULTS:
        yield calibrate("ranges", 20, 50, fault)
