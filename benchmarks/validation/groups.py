"""The percentage of groups whose 80% interval holds the truth, from exact counts and as published."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from model import Atlas
from model.config.fitting import ModelSettings
from model.core.series import Floats, Series
from model.fitting.job import Job
from model.geography.plane import centroids
from model.pipeline.estimates import estimates_of
from model.privacy.protect import protect_series
from model.publishing.publish import protect
from model.simulation import australia
from model.simulation.australia_people import true_ratios
from tests.maps import irregular_map
from tests.model.fitting import grouped
from tests.model.privacy.attacks import BOWEL, LUNG
from tests.validation.cases import Row

AREAS = 200


def _covered(job: Job, public: Series, ratio: Floats) -> Iterator[pd.DataFrame]:
    weights = None
    for fit, one in (("exact", job), ("published", replace(job, series=public))):
        draws = one.fit()
        weights = draws["constant_data"]["expected"].to_numpy() if weights is None else weights
        table = grouped.covered(estimates_of(one, draws).groups, job.groups, ratio, weights)
        yield table.assign(measure=public.name.measure, fit=fit)


def _rows(tables: list[pd.DataFrame]) -> Iterator[Row]:
    for (measure, grouping), table in pd.concat(tables).groupby(["measure", "grouping"]):
        shares = 100 * table.groupby("fit")["covered"].mean()
        yield {"measure": measure, "grouping": grouping, "groups": len(table) // 2, **shares}


def simulated_rows(quick: bool) -> Iterator[Row]:
    geography, tables = irregular_map(AREAS), []
    for number, (mean, hazard) in enumerate(((2, None), (25, None), (8, LUNG), (25, BOWEL))):
        for seed in range(2 if quick else 75):
            rng = np.random.default_rng([number, seed])
            groups = grouped.classes(geography, rng)
            series, ratio = grouped.series(geography, groups, mean, rng, hazard)
            shared = (geography.areas.index, geography.edges, ModelSettings(draws=400), seed, None, groups)
            job = Job(series, *shared, centroids(geography.areas))
            tables += _covered(job, protect_series((series,), AREAS, 5)[0], ratio)
    return _rows(tables)


def demo_rows(quick: bool) -> Iterator[Row]:
    simulation, tables = australia.simulate(), []
    with tempfile.TemporaryDirectory() as folder:
        atlas = Atlas(australia.write_example(Path(folder)))
        order = simulation.areas.index.get_indexer(atlas.study.geography.areas.index)
        both = zip(atlas.study.series, protect(atlas.study, 5).series, strict=True)
        pooled = [pair for pair in both if pair[0].name.measure in ("sir", "ehr")]
        for series, public in pooled[:: 26 if quick else 1]:
            ratio = true_ratios(simulation.truth, series.name)[order]
            tables += _covered(replace(atlas.job(series), settings=ModelSettings(draws=400)), public, ratio)
    return _rows(tables)
