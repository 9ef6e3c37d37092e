"""The SIR model over time: log ratio = the sum over modes of basis * (intercept + S). It maps the change."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from model.config.fitting import ModelSettings, VariancePrior
from model.core.events import Events
from model.core.language import phrase
from model.core.packing import round_logs
from model.core.series import CHANGE, CountsOverTime, Event, Floats, Mask
from model.core.trend import MOST_MODES, decade_slope
from model.measures import sir
from model.measures.base import Rates, Terms

if TYPE_CHECKING:
    import xarray as xr

    from model.sampler.problem import FieldModel
    from model.sampler.run import Draws

OWN_VARIANCE = 9.0  # of the level of an area that is set apart
NO_VARIANCE = 1e-10  # its change is smoothed like any other


def time_basis(middles: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """A random walk's smoothest modes as (step, mode), and each one's share of the variance after the first.

    They are orthonormal under `weights`. The walk moves further over a longer gap.
    """
    differences = np.diff(np.eye(len(middles)), axis=0) / np.sqrt(np.diff(middles))[:, None]
    scale = np.sqrt(weights.sum() / weights)
    roughness, vectors = np.linalg.eigh((differences * scale).T @ (differences * scale))
    basis, share = (vectors * scale[:, None])[:, :MOST_MODES], 1 / roughness[1:MOST_MODES]
    return basis * np.where(basis[-1] < 0, -1, 1), share / share.sum()


class Trend(sir.Incidence):
    code, rank, prior, settings = "sir" + CHANGE, 2, "change_prior", ("level_prior", "intercept_variance")
    takes_covariates, own_effects, bytes_a_draw = False, True, 80
    mapped, theta = "change", ("change_variance", "change_rho")
    other_priors = (VariancePrior(half_normal=0.1), VariancePrior(half_normal=0.5))
    references = (
        "Knorr-Held L (2000). Bayesian modelling of inseparable space-time variation in disease risk. "
        "Statistics in Medicine 19:2555–2567.",
    )
    data: CountsOverTime

    @staticmethod
    def terms(event: Event) -> Terms:
        return replace(
            sir.Incidence.terms(event),
            events=phrase("trend in {events}"),
            ratio=phrase("Change"),
            ratio_in_full=phrase("change in the ratio over ten years"),
            explanation=phrase(
                "A trend in {events} compares each area with the whole map, year by year. A change of 1.1 "
                "means that the area's rate rose by 10% against the average in ten years. The average "
                "moves too, so such a rate may itself be falling, only more slowly."
            ),
            lower=phrase("Relative fall"),
            higher=phrase("Relative rise"),
            hint=phrase("in ten years, against the average"),
            over_time=True,
        )

    def method(self, settings: ModelSettings, event: Event) -> str:
        return (
            f"For trends in {event}, each area's count in each step was Poisson, with its expected count at "
            "that step's own rates. Its log ratio was a level plus the smoothest modes of a random walk, "
            f"{MOST_MODES} in all at most, each with an intercept and a Leroux field (Knorr-Held 2000). The "
            f"level's prior was {settings.level_prior}, and the other fields shared a rho and a variance "
            f"whose prior was {settings.change_prior}. Change is the weighted least-squares slope of the "
            "log ratio over ten years. The checks of fit used each area's count over all of the steps."
        )

    @cached_property
    def _weights(self) -> Floats:
        return np.bincount(self.data.step, self.data.expected).astype(float)

    @cached_property
    def _modes(self) -> tuple[Floats, Floats]:
        return time_basis(self.data.middles, self._weights)

    @cached_property
    def _expected(self) -> np.ndarray:
        """(area, step)"""
        data, steps = self.data, len(self.data.middles)
        return np.bincount(data.area * steps + data.step, data.expected, self.areas * steps).reshape(
            -1, steps
        )

    def problem(self, edges: np.ndarray, settings: ModelSettings, apart: Mask) -> "FieldModel":
        from model.sampler.problem import FieldModel, OverTime

        cells = self.data.take(
            np.lexsort((self.data.step, self.data.area, self.data.lower < self.data.upper))
        )
        (area, row), own = np.unique(cells.area, return_inverse=True), int(apart.sum())
        level, intercept = np.eye(own + 1)[0], [settings.intercept_variance]
        variances = np.array(intercept + [NO_VARIANCE] * own, float)
        return FieldModel(
            areas=self.areas,
            edges=edges,
            likelihoods=sir.poisson_rows(cells.lower, cells.upper, cells.expected),
            area=area,
            stratum=np.where(apart, np.cumsum(apart), 0)[area],
            design=np.maximum(np.eye(own + 1), level),
            level=level,
            fixed_mean=np.zeros(own + 1),
            fixed_variance=np.array(intercept + [OWN_VARIANCE] * own, float),
            variance_prior=settings.level_prior,
            rho_prior=settings.rho_prior,
            rho=settings.rho,
            time=OverTime(row, cells.step, *self._modes, settings.change_prior, variances),
        )

    def posterior(self, draws: "Draws") -> tuple[dict[str, Any], Floats]:
        modes, rows = draws.fields, draws.problem
        modes += (draws.means + draws.effects[..., 0])[..., None].astype(np.float32)
        own = rows.stratum > 0
        modes[:, :, 0, rows.area[own]] += draws.fixed[..., rows.stratum[own]]
        variables = {
            "modes": (("chain", "draw", "mode", "area"), modes, round_logs(modes)),
            "change": (("chain", "draw", "area"), change_of(modes, self.constants()["slope"][1])),
            "change_variance": (("chain", "draw"), draws.variances[..., 1]),
            "change_rho": (("chain", "draw"), draws.rhos[..., 1]),
        }
        return variables, self._expected.sum(axis=1)

    def constants(self) -> dict[str, Any]:
        basis = self._modes[0]
        return {
            "basis": (("period", "mode"), basis),
            "slope": (("mode",), decade_slope(self.data.middles, self._weights) @ basis),
            "expected_by_period": (("area", "period"), self._expected),
        }

    def level(self, posterior: "xr.Dataset", draws: "Draws") -> np.ndarray:
        """The mean over the steps in which an area's people lived, less any effect of its own."""
        weights = (self._expected + 1e-9) @ self._modes[0]
        level = np.einsum("cdka,ak->cda", posterior["modes"].to_numpy(), weights / weights[:, :1])
        rows = draws.problem
        level[..., rows.area] -= draws.fixed[..., rows.stratum] * (rows.stratum > 0)
        return level

    def judged(self, posterior: "xr.Dataset") -> Iterator[np.ndarray]:
        yield from super().judged(posterior)
        basis = self._modes[0].astype(np.float32)
        for step in sorted({0, len(basis) // 2, len(basis) - 1}):
            yield basis[step] @ posterior["modes"].to_numpy()

    def observations(self, expected: Floats, draws: Callable[[str], Floats]) -> tuple[Events, Rates]:
        data, basis, modes = self.data, self._modes[0], np.ascontiguousarray(draws("modes").T)
        events = Events(data.area, data.lower, data.upper, 0 * data.expected, data.expected)
        return events, lambda rows: np.exp((basis[data.step[rows], None] @ modes[data.area[rows]])[:, 0])


def change_of(modes: np.ndarray, slope: Floats) -> np.ndarray:
    return np.exp(slope.astype(np.float32) @ modes)
