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
from model.config.fitting import ModelSettings
from model.config.geography import Covariates
from model.core.series import Floats, Positions, Series
from model.measures import MEASURES
from model.measures.base import Measure

if TYPE_CHECKING:
    import xarray as xr

FIT_STREAM, VARIATION_STREAM, GROUPS_STREAM, CLUSTERS_STREAM = 0, 1, 2, 19
SHARED_SETTINGS = ("chains", "draws", "rho", "rho_prior")  # those that change every measure's draws


@dataclass(frozen=True)
class Job:
    series: Series
    ids: pd.Index
    edges: Positions
    settings: ModelSettings
    seed: int
    covariates: pd.DataFrame | None
    groups: pd.DataFrame
    centroids: Floats
    described: Covariates | None = None  # for its labels and units

    @cached_property
    def measure(self) -> Measure:
        kind = MEASURES[self.series.name.measure]
        return kind(self.series.data, len(self.ids), self.covariates if kind.takes_covariates else None)

    @cached_property
    def key(self) -> str:
        """Changes when, and only when, the draws would. A new setting enters only where it is named."""
        measure = self.measure
        used = {
            *SHARED_SETTINGS,
            measure.prior,
            *measure.settings,
            *["outliers"] * (self.settings.outliers != "smooth"),
        }
        settings = self.settings.model_dump_json(include=used)
        name, data = self.series.name, self.series.data
        return digest(
            sampler.VERSION, name, data, self.ids, self.edges, settings, self.seed, measure.covariates
        )

    @property
    def memory(self) -> int:
        """Roughly the most bytes that it needs."""
        return self.measure.bytes_a_draw * len(self.ids) * self.settings.chains * self.settings.draws

    def fit(self) -> "xr.DataTree":
        from model.fitting.fit import fit_series
        from model.fitting.stored import rounded

        rng = self.random(FIT_STREAM)
        fit = rounded(fit_series(self.measure, self.ids, self.edges, self.settings, rng))
        if self.series.steps:
            fit["constant_data"].coords["period"] = [step.period for step in self.series.steps]
        fit.attrs |= dataclasses.asdict(self.series.name)
        return fit

    def random(self, stream: int) -> np.random.Generator:
        """From the seed and the name alone, so that no other series can change this one's numbers."""
        return np.random.default_rng([self.seed, int(digest(self.series.name), 16), stream])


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
            # A field that is added later must be keyword-only: it then counts only where it is used.
            fields = [
                f
                for f in dataclasses.fields(value)
                if not f.kw_only or getattr(value, f.name) is not f.default
            ]
            content = digest(*(getattr(value, field.name) for field in fields)).encode()
        elif isinstance(value, tuple | list):
            content = digest(*value).encode()
        else:
            content = value if isinstance(value, bytes) else repr(value).encode()
        hasher.update(len(content).to_bytes(8) + content)
    return hasher.hexdigest()[:20]
