"""Every check of one fitted series."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from model.checks.geweke import LEVEL, geweke_p
from model.checks.goodness import Goodness, goodness
from model.checks.observations import Observations
from model.checks.verdicts import Alternative, Reliability, reliability, sensitivity
from model.config.fitting import VariancePrior
from model.core.series import Floats
from model.fitting.job import Job
from model.fitting.summary import all_draws, mapped
from model.fitting.threads import one_thread


@dataclass(frozen=True)
class Convergence:
    chains: int
    draws: int  # kept from each chain
    thin: int
    by_parameter: pd.DataFrame  # `r_hat`, `ess_bulk` and `ess_tail`
    areas: pd.Series  # the worst of each over the areas
    geweke_share: float  # of the tests, one for each chain and area with data, that fall below LEVEL
    worst_areas: dict[int, list[str]]  # by position: the diagnostics in which the area comes last


@dataclass(frozen=True)
class Checks:
    prior: VariancePrior
    variance: Floats  # percentiles 2.5, 50 and 97.5
    rho: Floats | None  # None where it is fixed
    convergence: Convergence
    goodness: Goodness
    reliability: Reliability
    alternatives: list[Alternative]


@one_thread
def assess(job: Job, fit: xr.DataTree) -> Checks:
    """`fit` is the job's. It is fitted again under any other prior that its draws cannot stand in for."""
    key = job.measure.prior
    prior = getattr(job.settings, key)

    def refit(other: VariancePrior) -> xr.DataTree:
        return replace(job, settings=job.settings.model_copy(update={key: other})).fit()

    def percentiles(name: str) -> Floats:
        return np.quantile(all_draws(fit, name), [0.025, 0.5, 0.975])

    return Checks(
        prior,
        percentiles(job.measure.theta[0]),
        percentiles(job.measure.theta[1]) if job.settings.rho is None else None,
        convergence(fit),
        goodness_of(job, fit),
        reliability(fit),
        sensitivity(fit, job.measure, prior, refit),
    )


@one_thread
def goodness_of(job: Job, fit: xr.DataTree) -> Goodness:
    expected, rng = fit["constant_data"]["expected"].to_numpy(), np.random.default_rng(int(job.key, 16))
    return goodness(Observations.of(job.measure, fit), expected, job.edges, rng)


def convergence(fit: xr.DataTree) -> Convergence:
    ratio = fit["posterior"][mapped(fit)].to_numpy()
    by_area = pd.DataFrame(fit["diagnostics"]["by_area"].to_pandas()).reset_index(drop=True)
    shown = np.flatnonzero(fit["constant_data"]["expected"])
    geweke = geweke_p(ratio)[:, shown]
    worst: dict[int, list[str]] = {}
    for diagnostic, badness in (
        ("r_hat", by_area["r_hat"].to_numpy()[shown]),
        ("ess", -by_area[["ess_bulk", "ess_tail"]].to_numpy().min(axis=1)[shown]),
        ("geweke", -geweke.min(axis=0)),
    ):
        worst.setdefault(int(shown[badness.argmax()]), []).append(diagnostic)
    return Convergence(
        chains=ratio.shape[0],
        draws=ratio.shape[1],
        thin=int(fit["posterior"].attrs["thin"]),
        by_parameter=pd.DataFrame(fit["diagnostics"]["by_parameter"].to_pandas()),
        areas=by_area.agg({"r_hat": "max", "ess_bulk": "min", "ess_tail": "min"}),
        geweke_share=float(np.mean(geweke < LEVEL)),
        worst_areas=worst,
    )
