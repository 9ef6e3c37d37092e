"""All that one series' estimates depend on: aggregated arrays only, which can go to any worker."""

import dataclasses
import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pydantic import BaseModel

from model import sampler
from model.bundle.format import EXCESS_COLUMNS, CovariateEffect, Entry, Estimates
from model.config.fitting import Model
from model.series import Counts, Floats, Positions, Series

if TYPE_CHECKING:
    import xarray as xr

FIT_STREAM, VARIATION_STREAM, GROUPS_STREAM = range(3)


@dataclass(frozen=True)
class Job:
    series: Series
    ids: pd.Index
    edges: Positions
    settings: Model
    seed: int
    covariates: pd.DataFrame | None
    groups: pd.DataFrame
    centroids: Floats

    @cached_property
    def key(self) -> str:
        """Changes when, and only when, the draws would."""
        unused = {"ehr_prior"} if self.series.name.measure == "sir" else {"sir_prior", "intercept_variance"}
        unused |= {"outliers"} if self.settings.outliers == "smooth" else set()  # as in draws of format 1
        settings = self.settings.model_dump_json(exclude=unused)
        return digest(
            sampler.VERSION,
            self.series.name,
            self.series.data,
            self.ids,
            self.edges,
            settings,
            self.seed,
            self.covariates,
        )

    def fit(self) -> "xr.DataTree":
        from model.fitting.fit import fit_series

        rng = self._random(FIT_STREAM)
        fit = fit_series(self.series.data, self.ids, self.edges, self.settings, rng, self.covariates)
        fit.attrs |= dataclasses.asdict(self.series.name)
        return fit

    def estimates(self, fit: "xr.DataTree") -> Estimates:
        from model.checks.variation import variation_p
        from model.fitting.events import Events
        from model.fitting.fit import predicted
        from model.fitting.groups import summarise_groups
        from model.fitting.summary import summarise, summarise_covariates
        from model.ranges import at_own_rates

        data, areas = self.series.data, summarise(fit, waves=True)
        effects = summarise_covariates(fit).rename_axis("name").reset_index().to_dict("records")
        found = {
            "covariates": tuple(map(CovariateEffect.model_validate, effects)),
            "variation_p": variation_p(data, fit, self.centroids, self._random(VARIATION_STREAM)),
            "apart": tuple(predicted(fit).index),
        }
        groups = summarise_groups(
            Events.of(data, fit["constant_data"]["expected"].to_numpy()),
            areas["p50"].to_numpy(),
            self.groups,
            self._random(GROUPS_STREAM),
            own_average=not isinstance(data, Counts) or at_own_rates(data),
            years=self.series.years,
        )
        if not self.series.complete:
            groups[list(EXCESS_COLUMNS)] = np.nan
        return Estimates(entry_of(self.series).model_copy(update=found), areas, groups)

    def _random(self, stream: int) -> np.random.Generator:
        """From the seed and the name alone, so that no other series can change this one's numbers."""
        return np.random.default_rng([self.seed, int(digest(self.series.name), 16), stream])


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
    )


def digest(*values: object) -> str:
    """Of the content of arrays, tables, dataclasses and plain values."""
    hasher = hashlib.sha256()
    for value in values:
        if isinstance(value, np.ndarray):
            content = np.ascontiguousarray(value, "<f8").tobytes()
        elif isinstance(value, pd.Index | pd.Series):
            content = repr(value.tolist()).encode()
        elif isinstance(value, pd.DataFrame):
            content = digest(value.columns, *(column for _, column in value.items())).encode()
        elif isinstance(value, BaseModel):
            content = value.model_dump_json().encode()
        elif dataclasses.is_dataclass(value):
            content = digest(*(getattr(value, field.name) for field in dataclasses.fields(value))).encode()
        elif isinstance(value, tuple | list):
            content = digest(*value).encode()
        else:
            content = value if isinstance(value, bytes) else repr(value).encode()
        hasher.update(len(content).to_bytes(8) + content)
    return hasher.hexdigest()[:20]
