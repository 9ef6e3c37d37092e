"""From a series and its draws to what a bundle holds of it."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from model.bundle.format import EXCESS_COLUMNS, NUMBER_COLUMNS, RISING, CovariateEffect, Entry, Estimates
from model.core.events import Events
from model.core.series import Series
from model.core.trend import national_change, steps_of
from model.fitting.job import GROUPS_STREAM, VARIATION_STREAM, Job
from model.measures import MEASURES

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
        steps=series.steps,
    )


def estimates_of(job: Job, fit: "xr.DataTree") -> Estimates:
    from model.checks.variation import variation_p
    from model.fitting.fit import predicted
    from model.fitting.summary import summarise_map

    areas = summarise_map(fit, waves=True)
    entry = entry_of(job.series).model_copy(
        update={"covariates": _effects(job, fit), "apart": tuple(predicted(fit).index)}
    )
    if entry.steps:
        return _with_steps(job, fit, entry, areas)
    events = job.measure.events(fit["constant_data"]["expected"].to_numpy())
    if job.series.complete:
        expected = fit["constant_data"]["expected"].to_numpy()[:, None] / (job.series.years or 1)
        ratios = areas[["p10", "p50", "p90"]].to_numpy()
        areas[list(NUMBER_COLUMNS)] = np.hstack([expected * ratios, expected * (ratios - 1)])
    p = variation_p(events, job.centroids, job.random(VARIATION_STREAM))
    groups = _groups(job, job.series, events, areas, job.random(GROUPS_STREAM))
    return Estimates(entry.model_copy(update={"variation_p": p}), areas, groups)


def _groups(
    job: Job, series: Series, events: Events, areas: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    from model.fitting.groups import summarise_groups

    own_average = bool(job.series.steps) or job.measure.own_average
    groups = summarise_groups(
        events, areas["p50"].to_numpy(), job.groups, rng, own_average=own_average, years=series.years
    )
    if not series.complete:
        groups[list(EXCESS_COLUMNS)] = np.nan
    return groups


def _with_steps(job: Job, fit: "xr.DataTree", entry: Entry, areas: pd.DataFrame) -> Estimates:
    from model.fitting.groups import summarise_changes
    from model.fitting.summary import prob_rising, summarise

    table, rng, steps, counted = summarise(fit), job.random(GROUPS_STREAM), [], []
    for at, (series, step) in enumerate(zip(steps_of(job.series), entry.step_entries, strict=True)):
        own = table.iloc[at :: len(entry.steps)].droplevel("period")
        events = MEASURES[series.name.measure](series.data, len(job.ids)).events(np.zeros(0))
        steps.append(Estimates(step, own, _groups(job, series, events, own, rng)))
        counted.append((series.name.span.middle, events, own["p50"].to_numpy()))
    if national := national_change(entry.steps):
        areas[RISING] = np.where(areas["p50"].isna(), np.nan, prob_rising(fit, *national, rng))
    return Estimates(entry, areas, summarise_changes(counted, job.groups), tuple(steps))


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
