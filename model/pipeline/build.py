"""Bring a workspace's bundle up to date with a study."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import loky

from model import sampler
from model.bundle.format import MANIFEST, Entry, Estimates, Manifest
from model.bundle.write import remove_unused, write_manifest, write_map, write_series
from model.config.file import Config
from model.core.cores import on_cores
from model.core.errors import AtlasError
from model.core.messages import message
from model.fitting.job import Job, digest
from model.geography.display import simplify
from model.geography.plane import centroids
from model.pipeline import cache
from model.pipeline.estimates import entry_of, estimates_of
from model.pipeline.words import Words
from model.pipeline.workers import cluster, run_all, slots_for
from model.pipeline.workspace import Outcome, Record, Workspace, program
from model.sources.study import Study

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Progress:
    """Sent when the bundle is first written, and again whenever a series is added to it."""

    manifest: Manifest
    sampled: int  # series fitted in this run, not taken from the cache
    latest: Entry | None


@dataclass(frozen=True)
class RunOptions:
    """How the work is spread. None of it changes a number."""

    jobs: int | None = None
    scheduler: str | None = None
    progress: Callable[[Progress], None] | None = None


def jobs_of(study: Study, config: Config) -> list[Job]:
    areas = study.geography.areas
    shared = (areas.index, study.geography.edges, config.model, config.seed)
    groups, centres = areas[list(study.geography.groups)], centroids(areas)
    return [
        Job(
            series,
            *shared,
            study.covariates and study.covariates.during(series.name.span),
            groups,
            centres,
            config.covariates,
        )
        for series in study.series
        if not series.no_map
    ]


def build(
    study: Study,
    config: Config,
    words: Words,
    workspace: Workspace,
    options: RunOptions,
    *,
    inputs: str = "",
    description: str = "",
) -> None:
    """The bundle is valid throughout, with unfinished series pending. `inputs` marks a finished run."""
    folder, geography, before = workspace.bundle, study.geography, workspace.record()
    jobs = {job.series.name: job for job in jobs_of(study, config)}
    keys = {
        name: digest(program(), job.key, entry_of(job.series), job.groups, job.centroids, job.described)
        for name, job in jobs.items()
    }
    known = {key: before.outcomes[key] for key in keys.values() if key in before.outcomes}
    intact = {key: done for key, done in known.items() if workspace.unchanged(done.marks)}
    record = Record(outcomes=intact, site=before.site)

    entries = {series.name: entry_of(series) for series in study.series}
    entries |= {done.entry.name: done.entry for done in record.outcomes.values()}
    entries |= {estimates.entry.name: write_series(folder, estimates) for estimates in study.imported}
    manifest = Manifest(
        average=config.average,
        private=not config.privacy.counts_are_public,
        simulated=config.simulated,
        **words.fields,
        **write_map(folder, simplify(geography.areas), geography.areas[list(geography.groups)], study.places),
    )

    def announce(sampled: int, latest: Entry | None = None) -> Manifest:
        edition = manifest.model_copy(update={"series": tuple(entries.values())})
        write_manifest(folder, edition)
        if options.progress:
            options.progress(Progress(edition, sampled, latest))
        return edition

    sampled, finished = 0, True
    edition = announce(sampled)
    workspace.cache.keep_only({cache.stem(job) for job in jobs.values()})
    # The dashboard opens on an SIR for persons, so the first of those is made first.
    waiting = [job for name, job in jobs.items() if entries[name].status == "pending"]
    opening = [job for job in waiting if job.series.name.sex == "persons"][:1]
    waiting.sort(key=lambda job: not any(job is first for first in opening))
    with closing(_finish_all(waiting, workspace.cache, options)) as results:
        for job, result in results:
            name = job.series.name
            if isinstance(result, Exception):
                entries[name] = _failed(entries[name], result)
                # Trying again would fail in the same way, unless the fault was the machine's.
                if isinstance(result, AtlasError):
                    record.outcomes[keys[name]] = Outcome(entry=entries[name], marks={})
                else:
                    finished = False
            else:
                entry = entries[name] = write_series(folder, result.estimates)
                marks = workspace.marks([result.draws, folder / str(entry.file)])
                record.outcomes[keys[name]] = Outcome(entry=entry, marks=marks)
                sampled += result.sampled
            edition = announce(sampled, entries[name])

    remove_unused(folder, edition)
    record.inputs, record.description = inputs if finished else "", description
    record.marks = workspace.marks(folder / name for name in (*edition.files, MANIFEST))
    for outcome in record.outcomes.values():
        record.marks |= outcome.marks
    workspace.keep(record)


def _failed(entry: Entry, error: Exception) -> Entry:
    if isinstance(error, AtlasError):
        reason = str(error)
    else:
        reason = f"The fit stopped: {getattr(error, 'strerror', None) or str(error) or type(error).__name__}."
    return entry.model_copy(update={"status": "failed", "reason": message("verbatim", text=reason)})


@dataclass(frozen=True)
class _Finished:
    estimates: Estimates
    draws: Path
    sampled: bool


def _fit_and_summarise(
    store: cache.Cache, fit: Callable[[Job], "xr.DataTree"], cores_a_byte: float, job: Job
) -> _Finished:
    """A series that is much of the whole run gets that share of the cores."""
    from model.fitting.fit import release

    cached = store.find(job)
    with on_cores(max(round(cores_a_byte * job.memory), 1)):
        draws = cache.load(cached) if cached else fit(job)
        try:
            path = cached or store.save(job, draws)
            return _Finished(estimates_of(job, draws), path, sampled=not cached)
        finally:
            release(draws)


def _finish_all(
    jobs: Sequence[Job], store: cache.Cache, options: RunOptions
) -> Generator[tuple[Job, _Finished | Exception], None, None]:
    if not jobs:
        return
    sizes = [job.memory for job in jobs]
    if options.scheduler is None:
        cores = options.jobs or loky.cpu_count()
        finish = partial(_fit_and_summarise, store, Job.fit, cores / sum(sizes))
        yield from run_all(finish, jobs, slots_for(options.jobs, sizes))
        return
    with cluster(options.scheduler) as client:
        # Only the sampling is sent away. A thread here waits for each fit, then stores and summarises it.
        slots = slots_for(options.jobs, sizes, max(2 * sum(client.nthreads().values()), 16))
        yield from run_all(
            partial(_fit_and_summarise, store, partial(_fit_on, client), 0), jobs, slots, threads=True
        )


def _fit_on(client: Any, job: Job) -> "xr.DataTree":
    fit = client.submit(Job.fit, job, pure=False).result()
    if fit.attrs["sampler_version"] != sampler.VERSION:
        raise RuntimeError("the cluster has another version of cancer-atlas")
    return fit
