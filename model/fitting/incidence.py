"""The SIR model: Y ~ Poisson(E * SIR), with log SIR = intercept + covariate effects + S."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from model.config.fitting import Model
from model.errors import AtlasError
from model.sampler.likelihoods import Poisson, PoissonRange
from model.sampler.problem import Problem
from model.sampler.run import Draws, to_ratio
from model.series import Counts, Floats, Mask, Positions


@dataclass(frozen=True)
class Incidence:
    counts: Counts
    areas: int
    covariates: pd.DataFrame | None = None

    def problem(self, edges: Positions, settings: Model, apart: Mask) -> Problem:
        counts, design = self.counts.take(~apart[self.counts.area]), self._design()
        if not counts.lower.any():
            raise AtlasError.of("There are no cases to map.", "Pool more years, or leave this series out.")
        if np.isinf(counts.upper).all():
            raise AtlasError.of(
                "No count has an upper limit, so the ratios have none either.",
                "Give the counts that are known.",
            )
        exact = counts.lower == counts.upper
        # Areas' exact rows share one ratio, so their sums say all that they do.
        observed, expected = (
            np.bincount(counts.area[exact], x[exact]) for x in (counts.lower, counts.expected)
        )
        known = np.flatnonzero(expected)
        area = np.concatenate([known, counts.area[~exact]])
        ranges = PoissonRange(
            np.floor(counts.lower[~exact]), np.ceil(counts.upper[~exact]), counts.expected[~exact]
        )
        poisson = Poisson(observed[known].astype(float), expected[known].astype(float))
        return Problem(
            areas=self.areas,
            edges=edges,
            likelihoods=(poisson,) if exact.all() else (poisson, ranges),
            area=area,
            stratum=area if self.covariates is not None else np.zeros_like(area),
            design=design,
            level=np.eye(design.shape[1])[0],
            fixed_mean=np.zeros(design.shape[1]),
            fixed_variance=np.full(design.shape[1], float(settings.intercept_variance)),
            variance_prior=settings.sir_prior,
            rho_prior=settings.rho_prior,
            rho=settings.rho,
        )

    def posterior(self, draws: Draws) -> tuple[dict[str, Any], Floats]:
        """The posterior's variables, and each area's expected count. The ratios overwrite the field."""
        variables: dict[str, Any] = {}
        ratio, intercept = draws.centred, draws.fixed[..., 0]
        ratio += (draws.mean + intercept)[..., None].astype(np.float32)
        if self.covariates is not None:
            standardised = self._design()[:, 1:].T.astype(np.float32)
            for chain, effects in zip(ratio, draws.fixed[..., 1:], strict=True):
                chain += effects.astype(np.float32) @ standardised
            per_unit = draws.fixed[..., 1:] / self.covariates.std(ddof=0).to_numpy()
            intercept = intercept - per_unit @ self.covariates.mean().to_numpy()
            variables["coefficient"] = (("chain", "draw", "covariate"), per_unit)
            variables["covariate"] = (("covariate",), self.covariates.columns.astype(str).to_numpy(object))
        variables["ratio"] = (("chain", "draw", "area"), to_ratio(ratio))
        variables["intercept"] = (("chain", "draw"), intercept)
        return variables, np.bincount(self.counts.area, self.counts.expected, self.areas).astype(float)

    def keep_average(self, posterior: xr.Dataset, expected: Floats) -> Floats:
        """The expected counts fix what a ratio of 1 is, so nothing moves when an area is set apart."""
        return expected

    def _design(self) -> Floats:
        """Covariates are standardised, so that their units do not change what the prior says."""
        if self.covariates is None:
            return np.ones((1, 1))
        values = (self.covariates - self.covariates.mean()) / self.covariates.std(ddof=0)
        design = np.column_stack([np.ones(self.areas), values.to_numpy(float)])
        if (
            not np.isfinite(design).all()
            or np.linalg.matrix_rank(design[np.unique(self.counts.area)], rtol=1e-7) < design.shape[1]
        ):
            raise AtlasError.of(
                "A covariate is missing for some area, is constant, or follows from the others.",
                "Give every area a value, and leave out covariates that add nothing.",
            )
        return design
