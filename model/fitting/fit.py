"""Fit one series, for as long as it takes to converge."""

import time
from dataclasses import asdict, astuple
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from model import sampler
from model.config.fitting import MOST_DRAWS, ModelSettings
from model.core.errors import AtlasError
from model.core.series import Mask, Positions
from model.fitting.diagnostics import diagnose
from model.fitting.outliers import Prediction, Trial, own_ratios, without_outliers
from model.fitting.stored import completed
from model.fitting.threads import one_thread
from model.measures.base import Measure
from model.sampler.run import Draws, Run

FORMAT_VERSION = 2
MAX_R_HAT, MIN_ESS = 1.01, 400
EFFORTS = (1, 3, 10, 30)  # each attempt's length, as a multiple of the first's
ENOUGH_DRAWS = 4000  # a longer run keeps this many, or as many as were asked for, and thins the rest


@one_thread
def fit_series(
    measure: Measure, ids: pd.Index, edges: Positions, settings: ModelSettings, rng: np.random.Generator
) -> xr.DataTree:
    """Converged draws, or an AtlasError. The groups are `posterior`, `constant_data` and `diagnostics`.

    `constant_data["expected"]` holds the areas' weights: expected counts, or excess deaths at national
    rates. It is 0 for an area without data, whose draws are only its neighbours' prediction.
    `constant_data["predicted"]` is the ratio that the other areas predict for one that is set apart, and
    NaN for the rest.
    """
    start = time.process_time()

    def begin(apart: Mask, rng: np.random.Generator, thin: int = 1) -> Trial:
        run = Run(measure.problem(edges, settings, apart), rng, chains=settings.chains, thin=thin)
        return Trial(run, _prediction(measure, ids, run.preview(), apart))

    trial = begin(np.zeros(len(ids), bool), rng)
    if settings.outliers == "apart":
        trial = without_outliers(trial, lambda apart: begin(apart, rng.spawn(1)[0]))
    (run, prediction), fit = trial, xr.DataTree()
    for effort in EFFORTS:
        longer = min(effort, -(-ENOUGH_DRAWS // (settings.chains * settings.draws)))
        if effort > 1:
            release(fit)
            run, prediction = begin(prediction.left_out, rng, thin=-(-effort // longer))
        fit = _labelled(measure, ids, run.finish(settings.draws * longer))
        fit["diagnostics"] = diagnostics = _diagnostics(measure, fit["posterior"].to_dataset(), settings)
        r_hat, ess = worst(diagnostics)
        if r_hat < MAX_R_HAT and ess >= MIN_ESS:
            _set_apart(measure, fit, prediction, rng)
            fit.attrs = {
                "format_version": FORMAT_VERSION,
                "sampler_version": sampler.VERSION,
                "measure": measure.code,
                "settings": settings.model_dump_json(),
                "seconds": time.process_time() - start,
            }
            return completed(fit)
        if effort > 1 and ess * EFFORTS[-1] / effort < MIN_ESS / 2:
            break
    raise AtlasError.of(
        f"The fit did not converge in {effort} times the usual run: the largest R-hat is {r_hat:.3f} and the "
        f"smallest ESS is {ess:.0f}, where under {MAX_R_HAT} and at least {MIN_ESS} are needed.",
        _remedy(settings, measure.prior),
    )


def _prediction(measure: Measure, ids: pd.Index, drawn: Draws, apart: Mask) -> Prediction:
    field = (drawn.centred + drawn.mean[..., None]).reshape(-1, len(ids))
    fit = _labelled(measure, ids, drawn)
    log_ratio = measure.level(fit["posterior"].to_dataset(), drawn).reshape(field.shape)
    events = measure.events(fit["constant_data"]["expected"].to_numpy())
    release(fit)
    theta = drawn.variance.ravel(), drawn.rho.ravel()
    return Prediction.of(log_ratio, field, *theta, drawn.problem.edges, events, apart)


def _remedy(settings: ModelSettings, prior: str) -> str:
    """The first setting that is likely to help and is not set already."""
    untried = {
        'outliers = "apart"': settings.outliers == "smooth",
        f"{prior} = {{ half_normal = 0.5 }}": not getattr(settings, prior).half_normal,
        "rho = 0.9": settings.rho is None,
        f"draws = {min(4 * settings.draws, MOST_DRAWS)}": settings.draws < MOST_DRAWS,
    }
    setting = next((setting for setting, helps in untried.items() if helps), None)
    return f"Set `{setting}` under [model], or pool more years." if setting else "Pool more years."


def _set_apart(measure: Measure, fit: xr.DataTree, prediction: Prediction, rng: np.random.Generator) -> None:
    """Give each area that was left out of the fit the draws of its own count."""
    apart, posterior, constants = prediction.left_out, fit["posterior"].to_dataset(), fit["constant_data"]
    expected = constants["expected"].to_numpy()
    if apart.any() and not measure.own_effects:
        ratio = posterior["ratio"].to_numpy()
        own = own_ratios(measure.events(expected), apart, ratio[..., 0].size, rng)
        ratio[..., apart] = own.reshape(*ratio.shape[:2], -1)
        expected = measure.keep_average(posterior, expected)
    by_others = np.where(apart, prediction.ratios(), np.nan)
    fit["constant_data"] = xr.Dataset(
        {"expected": ("area", expected), "predicted": ("area", by_others), **measure.constants()},
        {"area": constants["area"].to_numpy()},
    )


def predicted(fit: xr.DataTree) -> pd.Series:
    """By id, for each area that is set apart. Draws of format 1 have none."""
    constants = fit["constant_data"]
    return constants["predicted"].to_series().dropna() if "predicted" in constants else pd.Series(dtype=float)


def release(fit: xr.DataTree) -> None:
    """Free the draws now. A tree's nodes refer to each other, so they would wait for a garbage collection."""
    fit.children = {}


def worst(diagnostics: xr.Dataset) -> tuple[float, float]:
    """The largest R-hat and the smallest ESS, bulk or tail, over areas and parameters."""
    values = np.concatenate([diagnostics["by_area"], diagnostics["by_parameter"]])
    return float(values[:, 0].max()), float(values[:, 1:].min())


def _labelled(measure: Measure, ids: pd.Index, draws: Draws) -> xr.DataTree:
    with np.errstate(over="ignore"):
        variables, expected = measure.posterior(draws)
    variables |= {"variance": (("chain", "draw"), draws.variance), "rho": (("chain", "draw"), draws.rho)}
    area = {"area": ids.to_numpy()}
    chains, length = draws.rho.shape
    posterior = xr.Dataset(
        variables, {"chain": np.arange(chains), "draw": np.arange(length), **area}, draws.stats
    )
    return xr.DataTree.from_dict(
        {"posterior": posterior, "constant_data": xr.Dataset({"expected": ("area", expected)}, area)}
    )


def _diagnostics(measure: Measure, posterior: xr.Dataset, settings: ModelSettings) -> xr.Dataset:
    """The intercept is not judged: near rho = 1 its tails are too heavy, and no estimate depends on it."""
    with np.errstate(divide="ignore", invalid="ignore"):
        mapped = posterior[measure.mapped].to_numpy()
        blocks = np.array_split(mapped, mapped.shape[1] // 16, axis=1)  # each stays in the cache
        mean = np.hstack([np.einsum("cda->cd", np.log(block)) for block in blocks]) / mapped.shape[2]
    thetas = dict.fromkeys([("variance", "rho"), measure.theta])
    names = [name for theta in thetas for name in theta[: 1 + (settings.rho is None)]]
    parameters: dict[str, Any] = {name: posterior[name] for name in names} | {
        f"mean log {measure.mapped}": mean
    }
    if "covariate" in posterior.coords:
        parameters |= {
            f"effect of {name}": posterior["coefficient"].sel(covariate=name)
            for name in posterior["covariate"].values
        }
    by_parameter = asdict(diagnose(np.stack(list(parameters.values()), axis=-1)))
    each = np.array([astuple(diagnose(draws)) for draws in measure.judged(posterior)])
    by_area = np.column_stack([each[:, 0].max(axis=0), *each[:, 1:].min(axis=0)])
    return xr.Dataset(
        {
            "by_area": (("area", "diagnostic"), by_area),
            "by_parameter": (("parameter", "diagnostic"), np.column_stack(list(by_parameter.values()))),
        },
        {"area": posterior["area"], "parameter": list(parameters), "diagnostic": list(by_parameter)},
    )
