"""The EHR model: deaths ~ Poisson(expected deaths + person-years * exp(baseline + contrasts + R))."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from model.config.fitting import Model
from model.errors import AtlasError
from model.sampler.likelihoods import ExcessDeaths, ExcessRange
from model.sampler.problem import Problem
from model.sampler.run import Draws, to_ratio
from model.series import Floats, FollowUp, Mask, Positions

BASELINE_MEAN, BASELINE_SD, CONTRAST_SD = -2.0, 3.0, 2.0


@dataclass(frozen=True)
class Excess:
    follow_up: FollowUp
    areas: int

    @cached_property
    def strata(self) -> tuple[Positions, Floats, list[str]]:
        """Each row's stratum, the (stratum, coefficient) design, and the coefficients' names."""
        terms = self.follow_up.terms
        shape = [len(term.levels) for term in terms]
        cells, stratum = np.unique(
            np.ravel_multi_index([term.codes for term in terms], shape), return_inverse=True
        )
        columns, names = [], []
        for position, (term, codes) in enumerate(zip(terms, np.unravel_index(cells, shape), strict=True)):
            first = min(position, 1)  # only the follow-up year keeps its first level
            columns.append(np.eye(len(term.levels))[codes, first:])
            names += [f"{term.name} {level}" for level in term.levels[first:]]
        return stratum, np.hstack(columns), names

    def problem(self, edges: Positions, settings: Model, apart: Mask) -> Problem:
        rows, (stratum, design, _) = self.follow_up, self.strata
        most = rows.deaths if rows.most_deaths is None else rows.most_deaths
        if most.sum() <= rows.expected_deaths.sum():
            raise AtlasError.of("There are too few excess deaths to map.", "Pool more years.")
        if np.ptp(rows.area) == 0:
            raise AtlasError.of("Only one area has patients.", "Comparing survival needs at least two areas.")
        baseline = np.arange(design.shape[1]) < len(rows.terms[0].levels)
        exact, hidden = (
            np.flatnonzero(x & ~apart[rows.area]) for x in (rows.deaths == most, rows.deaths < most)
        )
        known = ExcessDeaths(
            *(x[exact].astype(float) for x in (rows.deaths, rows.expected_deaths, rows.person_years))
        )
        ranges = ExcessRange(
            *(x[hidden].astype(float) for x in (rows.deaths, most, rows.expected_deaths, rows.person_years))
        )
        order = np.concatenate([exact, hidden])
        return Problem(
            areas=self.areas,
            edges=edges,
            likelihoods=tuple(likelihood for likelihood in (known, ranges) if len(likelihood.person_years)),
            area=rows.area[order],
            stratum=stratum[order],
            design=design,
            level=baseline.astype(float),
            fixed_mean=np.where(baseline, BASELINE_MEAN, 0),
            fixed_variance=np.where(baseline, BASELINE_SD, CONTRAST_SD) ** 2,
            variance_prior=settings.ehr_prior,
            rho_prior=settings.rho_prior,
            rho=settings.rho,
        )

    def posterior(self, draws: Draws) -> tuple[dict[str, Any], Floats]:
        """The posterior's variables, and each area's excess deaths at national rates.

        R = log ratio + log_scale, where the scale makes every draw's ratios average 1 under those
        weights. The ratios overwrite the field.
        """
        rows, (stratum, design, names) = self.follow_up, self.strata
        ratio = to_ratio(draws.centred)
        hazard = np.exp(draws.fixed @ design.T + draws.mean[..., None])  # of an area whose R is the mean
        weights = np.bincount(rows.area, rows.person_years * hazard.mean(axis=(0, 1))[stratum], self.areas)
        scale = ratio @ (weights / weights.sum()).astype(np.float32)
        ratio /= scale[..., None]
        variables = {
            "ratio": (("chain", "draw", "area"), ratio),
            "coefficient": (("chain", "draw", "term"), draws.fixed),
            "term": (("term",), np.array(names, object)),
            "log_scale": (("chain", "draw"), draws.mean + np.log(scale)),
        }
        return variables, weights * scale.mean(dtype=float)

    def keep_average(self, posterior: xr.Dataset, expected: Floats) -> Floats:
        """Make the ratios average 1 again, in place, after some were replaced. Returns the new weights."""
        ratio = posterior["ratio"].to_numpy()
        scale = ratio @ (expected / expected.sum()).astype(np.float32)
        ratio /= scale[..., None]
        posterior["log_scale"].to_numpy()[:] += np.log(scale)
        return expected * scale.mean(dtype=float)
