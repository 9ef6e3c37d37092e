"""The SIR model: Y ~ Poisson(E * SIR), with log SIR = intercept + covariate effects + S."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from model.config.fitting import ModelSettings
from model.core.errors import AtlasError
from model.core.events import Events
from model.core.language import phrase
from model.core.ranges import at_one_ratio, at_own_rates, scaled_to_cases
from model.core.series import Counts, Event, Floats, Mask, National, Positions, round_significant
from model.measures.base import Measure, Terms

if TYPE_CHECKING:
    from model.sampler.likelihoods import Likelihood
    from model.sampler.problem import FieldModel
    from model.sampler.run import Draws

EXPECTED_DIGITS = 3  # that a public fit sees
WORDS = {
    phrase("diagnoses"): (
        phrase("diagnosis rate"),
        phrase("SIR"),
        phrase("standardised incidence ratio"),
        phrase(
            "Diagnoses are shown as a standardised incidence ratio (SIR): an area's cases compared with "
            "the number expected from the size and ages of its population."
        ),
    ),
    phrase("deaths"): (
        phrase("death rate"),
        phrase("SMR"),
        phrase("standardised mortality ratio"),
        phrase(
            "Deaths are shown as a standardised mortality ratio (SMR): an area's deaths compared with the "
            "number expected from the size and ages of its population."
        ),
    ),
}
OWN_WORDS = (
    phrase("rate of {events}"),
    phrase("Ratio"),
    phrase("standardised ratio"),
    phrase(
        "A standardised ratio compares an area's {events} with the number expected from the size and ages "
        "of its population."
    ),
)


class Incidence(Measure[Counts]):
    code, rank, prior, takes_covariates = "sir", 0, "sir_prior", True
    settings: ClassVar[tuple[str, ...]] = ("intercept_variance",)

    @staticmethod
    def terms(event: Event) -> Terms:
        rate, ratio, in_full, explanation = WORDS.get(event, OWN_WORDS)
        return Terms("{events}", rate, ratio, in_full, explanation, "{events}")

    def method(self, settings: ModelSettings, event: Event) -> str:
        names = "" if self.covariates is None else ", ".join(self.covariates)
        return (
            f"For the {self.terms(event).ratio_in_full}, each area's count was Poisson, with its mean the "
            "expected count times the ratio. The log ratio was an intercept plus the area effect"
            + f" and linear effects of the standardised covariates ({names})"
            * bool(names)
            + f". The intercept{' and covariate effects' * bool(names)} had a normal prior with mean 0 and "
            f"variance {settings.intercept_variance:,g}."
        )

    def problem(self, edges: Positions, settings: ModelSettings, apart: Mask) -> "FieldModel":
        from model.sampler.problem import FieldModel

        counts, design = self.data.take(~apart[self.data.area]), self._design()
        rows = _merged(counts)
        area, likelihoods = rows.area, poisson_rows(rows.lower, rows.upper, rows.exposure)
        return FieldModel(
            areas=self.areas,
            edges=edges,
            likelihoods=likelihoods,
            area=area,
            stratum=area if self.covariates is not None else np.zeros_like(area),
            design=design,
            level=np.eye(design.shape[1])[0],
            fixed_mean=np.zeros(design.shape[1]),
            fixed_variance=np.full(design.shape[1], float(settings.intercept_variance)),
            variance_prior=getattr(settings, self.prior),
            rho_prior=settings.rho_prior,
            rho=settings.rho,
        )

    def posterior(self, draws: "Draws") -> tuple[dict[str, Any], Floats]:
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
        variables["ratio"] = (("chain", "draw", "area"), draws.to_ratio())
        variables["intercept"] = (("chain", "draw"), intercept)
        return variables, np.bincount(self.data.area, self.data.expected, self.areas).astype(float)

    def events(self, expected: Floats) -> Events:
        return _merged(self.data)

    @property
    def own_average(self) -> bool:
        return at_own_rates(self.data)

    def without(self, areas: Positions) -> Self:
        """Counts that are not to be trusted must not set the average either."""
        rest = super().without(areas).data
        rest = scaled_to_cases(rest) if len(rest.area) and self.own_average else rest
        return type(self)(rest, self.areas, self.covariates)

    @property
    def confidential(self) -> Counts:
        return self.data

    def from_bands(self, bands: Counts, national: National, width: int) -> tuple[Counts, National]:
        """The exact total is kept out too, wherever two editions' totals could settle the new cases.

        Expected counts at the map's own rates add up to it, so they are scaled to what the bands suggest. So
        is the national figure of a cancer that most areas do not have, as each new case then shows by itself.
        """
        suggested = at_one_ratio(bands)[0].sum()
        scale = suggested / bands.expected.sum() if self.own_average else 1
        if national.total and len(np.unique(bands.area[bands.lower > 0])) < len(np.unique(bands.area)) / 2:
            rate = national.rate and national.rate * suggested / national.total
            national = replace(national, total=suggested, rate=rate)
        return replace(bands, expected=round_significant(bands.expected * scale, EXPECTED_DIGITS)), national

    def _design(self) -> Floats:
        """Covariates are standardised, so that their units do not change what the prior says."""
        if self.covariates is None:
            return np.ones((1, 1))
        values = (self.covariates - self.covariates.mean()) / self.covariates.std(ddof=0)
        design = np.column_stack([np.ones(self.areas), values.to_numpy(float)])
        if (
            not np.isfinite(design).all()
            or np.linalg.matrix_rank(design[np.unique(self.data.area)], rtol=1e-7) < design.shape[1]
        ):
            raise AtlasError.of(
                "A covariate is missing for some area, is constant, or follows from the others.",
                "Give every area a value, and leave out covariates that add nothing.",
            )
        return design


def poisson_rows(lower: Floats, upper: Floats, expected: Floats) -> tuple["Likelihood", ...]:
    """The exact counts must come before the ranges."""
    from model.sampler.likelihoods import Poisson, PoissonRange

    if not lower.any():
        raise AtlasError.of("There are no cases to map.", "Pool more years, or leave this series out.")
    if np.isinf(upper).all():
        raise AtlasError.of(
            "No count has an upper limit, so the ratios have none either.", "Give the counts that are known."
        )
    exact = lower == upper
    ranges = PoissonRange(np.floor(lower[~exact]), np.ceil(upper[~exact]), expected[~exact])
    return (Poisson(lower[exact], expected[exact]), *[ranges] * (not exact.all()))


def _merged(counts: Counts) -> Events:
    """An area's exact rows share one ratio, so their sums say all that they do. The ranges come after."""
    exact = counts.lower == counts.upper
    observed, expected = (np.bincount(counts.area[exact], x[exact]) for x in (counts.lower, counts.expected))
    known, hidden = np.flatnonzero(expected), counts.take(~exact)
    lower, upper = (
        np.append(observed[known], x).astype(float) for x in (np.floor(hidden.lower), np.ceil(hidden.upper))
    )
    return Events(
        np.append(known, hidden.area), lower, upper, 0 * lower, np.append(expected[known], hidden.expected)
    )
