"""Settings for the model, the sampler and the protection of small counts."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from model.core.section import Section

MOST_DRAWS = 100_000


class VariancePrior(Section):
    inverse_gamma: tuple[PositiveFloat, PositiveFloat] | None = None
    """Shape and scale, on the variance."""
    half_normal: PositiveFloat | None = None
    """Scale, on the standard deviation."""

    @model_validator(mode="after")
    def _one_family(self) -> Self:
        if (self.inverse_gamma is None) == (self.half_normal is None):
            raise ValueError("give either inverse_gamma = [shape, scale] or half_normal = scale")
        return self

    def __str__(self) -> str:
        if self.inverse_gamma:
            return "inverse-gamma({:g}, {:g})".format(*self.inverse_gamma)
        return f"half-normal({self.half_normal:g})"


class ModelSettings(Section):
    chains: int = Field(default=4, ge=2, le=64)
    """Independent chains."""
    draws: int = Field(default=1000, ge=100, le=MOST_DRAWS)
    """Draws kept from each chain."""
    sir_prior: VariancePrior = VariancePrior(inverse_gamma=(0.1, 0.01))
    """The SIR model's prior: `{ inverse_gamma = [shape, scale] }` on the variance, or
    `{ half_normal = scale }` on the standard deviation."""
    ehr_prior: VariancePrior = VariancePrior(half_normal=0.5)
    """The EHR model's prior, in either of the same forms."""
    proportion_prior: VariancePrior = VariancePrior(inverse_gamma=(0.1, 0.01))
    """An indicator's prior, on the logit scale."""
    level_prior: VariancePrior = VariancePrior(half_normal=0.5)
    """In a trend, the prior for the areas' overall levels."""
    change_prior: VariancePrior = VariancePrior(half_normal=0.25)
    """And for their changes."""
    rho: float | None = Field(default=None, ge=0, le=1)
    """Fixes the spatial dependence: 0 is none and 1 is the intrinsic CAR prior. Estimated if not set."""
    rho_prior: tuple[PositiveFloat, PositiveFloat] = (1, 1)
    """The two shapes of rho's beta prior."""
    intercept_variance: PositiveFloat = 100_000
    """The variance of the normal prior of the SIR model's intercept and covariate effects."""
    outliers: Literal["apart", "smooth"] = "apart"
    """With "apart", an area whose count its neighbours cannot explain is estimated from that count alone.
    "smooth" is the plain Leroux model."""


class Outlier(Section):
    """A decision on an area that stands far apart, which `atlas publish` asks for."""

    area: str
    """Its id."""
    action: Literal["confirm", "withhold"]
    """With "confirm" it is published as it is. With "withhold" its counts are left out, and it has no
    estimate."""
    cancers: tuple[str, ...] = ()
    """The cancers that this is for. The default is all."""
    measures: tuple[str, ...] = ()
    """Likewise the measures, as exports name them: `["sir"]`."""
    note: str = ""
    """Shown to readers with the area's result."""


class Privacy(Section):
    hide_counts_below: int = Field(default=5, ge=3)
    """A published atlas is fitted from bands of counts this wide: at 5, they are 0, 1-4, 5-9 and so on."""
    counts_are_public: bool = False
    """Publishes the exact fits, and lets `atlas serve` open them to other machines."""
