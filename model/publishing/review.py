"""What the analyst must see before an atlas goes out: the serious findings of the exact fits."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from pydantic import BaseModel

from model.bundle.format import Entry
from model.bundle.read import Bundle
from model.checks.assess import goodness_of
from model.checks.concerns import Concern, described, far_apart, of_the_data
from model.checks.steps import of_the_steps
from model.core.errors import AtlasError
from model.core.files import write_whole
from model.core.series import SeriesName
from model.core.text import toml_value
from model.fitting.fit import predicted, release
from model.fitting.job import Job, digest
from model.pipeline import cache
from model.pipeline.project import Project
from model.pipeline.workers import run_all, slots_for
from model.study.decisions import decisions_for

SERIES_PER_WORKER = 8  # fewer take less time to review than a process takes to start


@dataclass(frozen=True)
class _Review:
    concerns: list[Concern]
    far: dict[str, str]  # the counts of each area that stands far apart, by id


class _Passed(BaseModel):
    """The last review that raised nothing, and what it was of."""

    of: str
    concerns: list[tuple[SeriesName, list[Concern]]]


def review(atlas: Project, exact: Bundle, jobs: int | None) -> dict[SeriesName, list[Concern]]:
    """Raises an AtlasError if an area stands far apart and the config has no decision on it."""
    path, of = atlas.work / "review.json", digest(atlas.inputs, [entry.file for entry in exact.ready])
    with suppress(OSError, ValueError):
        if (passed := _Passed.model_validate_json(path.read_bytes())).of == of:
            return dict(passed.concerns)
    concerns = _review_all(atlas, exact, jobs)
    write_whole(path, _Passed(of=of, concerns=list(concerns.items())).model_dump_json().encode())
    return concerns


def _review_all(atlas: Project, exact: Bundle, jobs: int | None) -> dict[SeriesName, list[Concern]]:
    fitted = {series.name: series for series in atlas.study.series}
    tasks = [(atlas.job(fitted[entry.name]), entry) for entry in exact.ready if entry.name in fitted]
    reviews = {}
    work = partial(_review, atlas.exact.cache, exact.labels)
    slots = 1 if len(tasks) < SERIES_PER_WORKER else slots_for(jobs, (job.memory for job, _ in tasks))
    for (job, entry), result in run_all(work, tasks, slots):
        if isinstance(result, Exception):
            raise result
        reviews[job.series.name] = result
        if entry.steps:
            result.concerns.extend(of_the_steps(job.series, exact.estimates(entry), exact.labels))

    undecided = [
        (area, name, counts)
        for name, one in reviews.items()
        for area, counts in one.far.items()
        if all(decision.area != area for decision in decisions_for(name, atlas.config.outlier))
    ]
    if undecided:
        raise _ask_for_decisions(sorted(undecided))
    return {name: reviews[name].concerns for name in sorted(reviews) if reviews[name].concerns}


def _ask_for_decisions(undecided: list[tuple[str, SeriesName, str]]) -> AtlasError:
    blocks = ""
    for area in dict.fromkeys(area for area, *_ in undecided):
        names = [name for own, name, _ in undecided if own == area]
        scope = {
            "cancers": sorted({name.cancer for name in names}),
            "measures": sorted({name.base for name in names}),
        }
        keys = {"area": area, **scope, "action": "withhold"}
        blocks += "\n  [[outlier]]\n" + "".join(
            f"  {key} = {toml_value(value)}\n" for key, value in keys.items()
        )
    return AtlasError.of(
        "Nothing was published, because these areas stand far apart from their neighbours:\n"
        + "".join(f"  {counts}: {name}\n" for _, name, counts in undecided)
        + "Check each one's cases, population or follow-up, and geocoding.",
        'Correct the files, or add these blocks to the config. Change the action to "confirm" where the '
        f"area is real, and add a `note` for readers if you wish.\n{blocks}",
    )


def _review(store: cache.Cache, labels: list[str], task: tuple[Job, Entry]) -> _Review:
    job, entry = task
    fit = store.draws(job)
    goodness = goodness_of(job, fit)
    if job.settings.outliers == "smooth":  # the plain model hides the very areas that are looked for
        release(fit)
        fit = replace(job, settings=job.settings.model_copy(update={"outliers": "apart"})).fit()
    by_others = predicted(fit).reindex(job.ids).to_numpy()
    release(fit)
    far = np.flatnonzero(far_apart(goodness, by_others)).tolist()
    counts = {job.ids[goodness.areas[at]]: described(entry, goodness, labels, at) for at in far}
    return _Review(list(of_the_data(entry, goodness, job.ids, labels)), counts)
