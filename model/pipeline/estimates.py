"""From a series and its draws to what a bundle holds of it."""

from typing import TYPE_CHECKING

import numpy as np

from model.bundle.format import EXCESS_COLUMNS, CovariateEffect, Entry, Estimates
from model.core.series import Series
from model.fitting.job import GROUPS_STREAM, VARIATION_STREAM, Job

if TYPE_CHECKING:
    import xarray as xr


def entry_of(series: Series) -> Entry:
    """A series' entry before it is fitted."""
    return Entry(
        name=series.name,
        status="no_map" if series.no_map else "pending",
        reason=series.no_map,
        event=series.event,
        age_standardised=series.age_standardised,
        years=series.years,
        national=series.national,
        notes=series.notes,
        basis=series.basis,
    )


def estimates_of(job: Job, fit: "xr.DataTree") -> Estimates:
    from model.checks.variation import variation_p
    from model.fitting.fit import predicted
    from model.fitting.groups import summarise_groups
    from model.fitting.summary import summarise

    areas, events = (
        summarise(fit, waves=True),
        job.measure.events(fit["constant_data"]["expected"].to_numpy()),
    )
    found = {
        "covariates": _effects(job, fit),
        "variation_p": variation_p(events, job.centroids, job.random(VARIATION_STREAM)),
        "apart": tuple(predicted(fit).index),
    }
    groups = summarise_groups(
        events,
        areas["p50"].to_numpy(),
        job.groups,
        job.random(GROUPS_STREAM),
        own_average=job.measure.own_average,
        years=job.series.years,
    )
    if not job.series.complete:
        groups[list(EXCESS_COLUMNS)] = np.nan
    return Estimates(entry_of(job.series).model_copy(update=found), areas, groups)


def _effects(job: Job, fit: "xr.DataTree") -> tuple[CovariateEffect, ...]:
    from model.fitting.summary import readable_step, summarise_covariates

    if job.measure.covariates is None:
        return ()
    steps = [readable_step(values) for _, values in job.measure.covariates.items()]
    table = summarise_covariates(fit, steps).rename_axis("name").reset_index().assign(step=steps)
    if job.described:
        table["label"] = [job.described.labels.get(name, "") for name in table["name"]]
        table["unit"] = [job.described.units.get(name, "") for name in table["name"]]
    return tuple(map(CovariateEffect.model_validate, table.to_dict("records")))
