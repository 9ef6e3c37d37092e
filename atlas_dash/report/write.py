"""Check every series, and put the page together."""

import gc
import platform
import re
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np
import pandas as pd
from markupsafe import Markup, escape

from atlas_dash import wording
from atlas_dash.outputs import ratio_name
from atlas_dash.report import charts, clusters
from atlas_dash.report.neighbours import graph
from atlas_dash.report.pages import templates_in
from model import sampler
from model.atlas import Atlas
from model.bundle.format import Entry, Estimates
from model.bundle.read import refuse_bundle_folder
from model.checks import concerns, geweke
from model.checks.assess import Checks, assess
from model.checks.closeness import SCALES
from model.checks.concerns import Concern
from model.checks.importance import RELIABLE_K
from model.checks.steps import of_the_steps
from model.checks.variation import REPLICATES
from model.core.errors import AtlasError, Problem
from model.core.files import write_whole
from model.core.verdict import LIKELY, sides
from model.fitting.fit import MAX_R_HAT, MIN_ESS
from model.fitting.job import Job
from model.fitting.outliers import APART
from model.fitting.summary import all_draws
from model.measures import MEASURES
from model.pipeline import cache
from model.pipeline.workers import run_all, slots_for

LIBRARIES = ("numpy", "scipy", "numba")
WITH_A_REFIT = 1.4  # times a fit's memory


@dataclass(frozen=True)
class Section:
    """One series of the report. Without `checks`, `remark` says why."""

    entry: Entry
    remark: str = ""
    checks: Checks | None = None
    concerns: tuple[Concern, ...] = ()
    charts: dict[str, Markup | None] = field(default_factory=dict)
    area_traces: dict[int, Markup] = field(default_factory=dict)  # by position
    scan: clusters.Found | None = None


def write_report(atlas: Atlas, out: Path, *, jobs: int | None = None) -> None:
    """Make any missing fits and write the report. If a check breaks, the rest is written before the error."""
    refuse_bundle_folder(out)
    bundle = atlas.fit(jobs=jobs)
    fitted = {series.name: series for series in atlas.study.series}
    sections = {entry.name: _unchecked(entry, entry.name in fitted) for entry in bundle.manifest.series}
    tasks = [
        (atlas.job(fitted[entry.name]), entry, bundle.estimates(entry))
        for entry in bundle.ready
        if entry.name in fitted
    ]
    problems = []
    slots = slots_for(jobs, (WITH_A_REFIT * job.memory for job, *_ in tasks))
    for (_, entry, _), result in run_all(partial(_checked, atlas.exact.cache, bundle.labels), tasks, slots):
        if isinstance(result, Exception):
            why = f"The checks could not be made: {str(result).rstrip('.') or type(result).__name__}."
            problems.append(Problem(why, place=str(entry.name)))
            result = Section(entry, why, concerns=(Concern(why, "Run the report again, with fewer --jobs."),))
        sections[entry.name] = result
    write_whole(
        out, _page(atlas, bundle.labels, list(sections.values())).encode(), private=bundle.manifest.private
    )
    if problems:
        raise AtlasError(*problems)


def _unchecked(entry: Entry, fitted_here: bool) -> Section:
    if not fitted_here:
        return Section(entry, "Imported estimates: there are no counts or draws to check.")
    if entry.status == "failed":
        return Section(entry, concerns=(Concern("The fit failed, so there is no map.", str(entry.reason)),))
    return Section(entry, f"Not fitted. {entry.reason}")


def _checked(store: cache.Cache, labels: list[str], task: tuple[Job, Entry, Estimates]) -> Section:
    job, entry, estimates = task
    gc.collect()  # the last series' draws and refits are trees, which only a collection frees
    fit = store.draws(job)
    checks, posterior = assess(job, fit), fit["posterior"]
    shown, (variance, rho) = estimates.areas.iloc[checks.goodness.areas], job.measure.theta
    side = sides(shown["prob_above"].to_numpy())
    drawn = {
        "variance_trace": charts.trace(posterior[variance].to_numpy(), "the variance", log=True),
        "variance": charts.variance_against_prior(all_draws(fit, variance), checks.prior),
        "smoothing": None
        if entry.steps
        else charts.raw_against_smoothed(checks.goodness.raw, shown["p50"].to_numpy(), side),
        "predictive": (charts.bands if job.measure.poisson_counts else charts.distances)(checks.goodness),
    }
    if checks.rho is not None:
        drawn["rho_trace"] = charts.trace(posterior[rho].to_numpy(), "rho")
        drawn["rho"] = charts.rho_against_prior(all_draws(fit, rho), job.settings.rho_prior)
    traces = {
        area: charts.trace(posterior[job.measure.mapped].to_numpy()[..., area], "the area's ratio", log=True)
        for area in checks.convergence.worst_areas
    }
    found = (
        *concerns.of_the_data(entry, checks.goodness, job.ids, labels),
        *of_the_steps(job.series, estimates, labels),
        *concerns.of_the_verdicts(entry, checks, pd.Series(side != 0, shown.index), labels),
    )
    return Section(entry, "", checks, found, drawn, traces, clusters.search(job))


def _version() -> str:
    try:
        return version("cancer-atlas")
    except PackageNotFoundError:
        return "run from source"


def _with_code(text: str) -> Markup:
    """Messages put settings between backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _page(atlas: Atlas, labels: list[str], sections: list[Section]) -> str:
    templates = templates_in(__package__)
    templates.filters |= {"estimate": wording.amount, "terms": wording.terms, "with_code": _with_code}
    templates.globals |= {
        "wording": wording,
        "ratio_name": ratio_name,
        "attention": concerns,
        "MEASURES": MEASURES,
        "np": np,
        "config": atlas.config,
        "study": atlas.study,
        "labels": labels,
        "limits": {
            "r_hat": MAX_R_HAT,
            "ess": MIN_ESS,
            "geweke": geweke.LEVEL,
            "apart": APART,
            "k": RELIABLE_K,
            "confidence": LIKELY,
            "replicates": REPLICATES,
            "scales": SCALES,
        },
    }
    mapped = [series for series in atlas.study.series if not series.no_map]
    return templates.get_template("page.html").render(
        sections=sections,
        checked=[section for section in sections if section.checks],
        graph=graph(atlas.study.geography) if atlas.study.series else None,
        cluster_maps=clusters.ClusterMaps(atlas.study.geography),
        measures={one.name.measure: (atlas.job(one).measure, one.event) for one in mapped}.values(),
        any_ranges=any((one.data.lower < one.data.upper).any() for one in mapped),
        config_name=atlas.path.name,
        today=date.today().isoformat(),
        program=_version(),
        sampler_version=sampler.VERSION,
        libraries={"Python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    )
