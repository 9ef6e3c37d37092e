"""Every figure of an inquiry."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
import pandas as pd

from model.clusters.kernels import log_ratio
from model.clusters.scan import LEVEL, MAX_SHARE, Chance, Cluster, Scan
from model.core.errors import AtlasError
from model.core.series import Counts, CountsOverTime, Floats, Series
from model.fitting.job import CLUSTERS_STREAM, Job
from model.fitting.summary import summarise
from model.inquiry.excess import TAIL, Detectable, Excess
from model.inquiry.place import Place
from model.inquiry.selection import Selection
from model.pipeline.build import jobs_of
from model.pipeline.project import Project


class Finding(Enum):
    NO_EXCESS = auto()
    WITHIN_CHANCE = auto()  # even for a place named in advance
    COMMON_SOMEWHERE = auto()
    BEYOND_CHANCE = auto()
    OPEN = auto()  # it depends on hidden counts


@dataclass(frozen=True)
class Search:
    """A scan of the whole map, and how the place's excess compares with what chance gives there."""

    scan: Scan
    chance: Chance
    clusters: list[Cluster]
    p_values: tuple[float, float]  # of the place: at its least count, and at its most


@dataclass(frozen=True)
class Smoothed:
    areas: pd.DataFrame  # of the whole map, as `summarise` gives it
    together: Floats  # percentiles 2.5, 50 and 97.5 of the place's ratio


@dataclass(frozen=True)
class Answer:
    selection: Selection
    place: Place
    finding: Finding
    whole: Excess
    by_area: dict[int, Excess]  # by position; nothing is expected in an area without data
    by_step: list[tuple[Series, Excess]]
    map_ratio: float  # the whole map's cases over its expected count
    share: float  # of the map's expected count, in the place
    anywhere: Search
    any_time: Search | None  # over every run of the data's steps
    named_first: Detectable
    searched: Detectable | None  # None if the map has too few cases for any excess to stand out
    smoothed: Smoothed | str  # or why the fit failed


def answer(project: Project, selection: Selection, place: Place, max_share: float = MAX_SHARE) -> Answer:
    series, counts = selection.series, selection.series.data
    assert isinstance(counts, Counts)
    if series.no_map or not counts.lower.any():
        why = str(series.no_map) or "No case is certain anywhere on the map."
        raise AtlasError.of(f"There is nothing to compare for {series.name}.", why)
    whole = Excess.of(counts, place.areas)
    if not whole.expected:
        what = f"None of these areas has data for {series.name}."
        raise AtlasError.of(what, "They may lack residents or counts, or be withheld: see `atlas check`.")
    if np.isin(counts.area, place.areas).all():
        what = "The place takes in every area with data, so nothing is left to compare it with."
        raise AtlasError.of(what, "Give fewer areas, or a shorter distance.")

    [job] = jobs_of(replace(project.study, series=(series,)), project.config)
    rng, scan = job.random(CLUSTERS_STREAM), Scan.of(counts, job.centroids, max_share)
    map_ratio = scan.cases / counts.expected.sum()

    def strength(count: float) -> float:
        return log_ratio(min(float(count), scan.cases), whole.expected * map_ratio, scan.cases)

    def search(scan: Scan, chance: Chance) -> Search:
        least, most = (chance.p_value(strength(count)) for count in (whole.least, whole.most))
        return Search(scan, chance, scan.notable(chance), (least, most))

    anywhere, any_time = search(scan, scan.chance(rng, also=place.areas)), None
    tables = [one.data for one in selection.steps if isinstance(one.data, Counts)]
    if sum(table.lower.any() for table in tables) > 1:
        middles = [one.name.span.middle for one in selection.steps]
        longer = Scan.of(CountsOverTime.of(tables, middles), job.centroids, max_share)
        any_time = search(longer, longer.chance(rng))
        # A wider search cannot find less, though its smaller circles and its own replicates might.
        least, most = map(max, any_time.p_values, anywhere.p_values)
        any_time = replace(any_time, p_values=(least, most))

    alone = _first(lambda count: whole.tail(count) <= TAIL, 2 * whole.expected + 20)
    searched = _first(lambda count: anywhere.chance.p_value(strength(count)) <= LEVEL, scan.cases)
    assert alone
    return Answer(
        selection,
        place,
        _finding(whole, anywhere.p_values),
        whole,
        {int(area): Excess.of(counts, area) for area in place.areas},
        [
            (step, Excess.of(table, place.areas))
            for step, table in zip(selection.steps, tables, strict=True)
            if table.lower.any()
        ],
        map_ratio,
        whole.expected / counts.expected.sum(),
        anywhere,
        any_time,
        Detectable.of(alone, whole.expected),
        Detectable.of(max(searched, alone), whole.expected) if searched else None,
        _smoothed(project, job, selection.mapped, place),
    )


def _first(passes: Callable[[int], bool], most: float) -> int | None:
    counts = range(int(most) + 1)
    found = bisect_left(counts, True, key=passes)
    return found if found in counts else None


def _finding(whole: Excess, p_values: tuple[float, float]) -> Finding:
    def at(count: float, p_value: float) -> Finding:
        if whole.tail(count) > TAIL:
            return Finding.WITHIN_CHANCE
        return Finding.COMMON_SOMEWHERE if p_value > LEVEL else Finding.BEYOND_CHANCE

    if whole.most <= whole.expected:
        return Finding.NO_EXCESS
    least, most = map(at, (whole.least, whole.most), p_values)
    return least if least == most else Finding.OPEN


def _smoothed(project: Project, job: Job, cached: bool, place: Place) -> Smoothed | str:
    try:
        fit = project.draws(job.series.name) if cached else job.fit()
    except AtlasError as error:
        return str(error)
    weights = fit["constant_data"]["expected"].to_numpy()[place.areas]
    together = fit["posterior"]["ratio"].to_numpy()[..., place.areas] @ weights / weights.sum()
    return Smoothed(summarise(fit), np.quantile(together, [0.025, 0.5, 0.975]))
