"""What a measure supplies. Serving a bundle needs only its words, so methods import the sampler late."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from model.config.fitting import ModelSettings, VariancePrior
from model.core.events import Events
from model.core.language import phrase
from model.core.scale import RATIO, Scale
from model.core.series import Counts, Event, Floats, FollowUp, Mask, National, Positions, Proportions

if TYPE_CHECKING:
    import xarray as xr

    from model.sampler.problem import FieldModel
    from model.sampler.run import Draws

Data = TypeVar("Data", bound=Counts | FollowUp | Proportions)
Rates = Callable[[Positions], np.ndarray]  # (row, draw), for some rows

# The three that the Australian Cancer Atlas compared, and the default for excess deaths.
PRIORS = (
    VariancePrior(inverse_gamma=(1, 0.01)),
    VariancePrior(inverse_gamma=(0.1, 0.01)),
    VariancePrior(inverse_gamma=(0.5, 0.0005)),
    VariancePrior(half_normal=0.5),
)
LIKELY_REAL = phrase("This is likely a real difference.")


@dataclass(frozen=True)
class Terms:
    """The words for one kind of series, before translation. Any may have a gap for the {events}."""

    events: str
    rate: str  # the subject of a sentence
    ratio: str
    ratio_in_full: str
    explanation: str
    extra: str  # what a group has more or fewer of
    lower: str = phrase("Lower")  # the two ends of the legend
    higher: str = phrase("Higher")
    hint: str = phrase("higher is more common")
    below: str = LIKELY_REAL  # the sentence for each verdict
    above: str = LIKELY_REAL
    uncertain: str = phrase("This is uncertain: it could be higher or lower.")
    counted: str = ""  # for the analyst: what an area's count is, where that is not the events
    turned: "Terms | None" = None  # for a proportion, where higher is better
    over_time: bool = False  # the figure is a change, not a level


@dataclass(frozen=True)
class Measure(ABC, Generic[Data]):
    """One series' data under its model."""

    code: ClassVar[str]
    rank: ClassVar[int]
    prior: ClassVar[str]  # the setting that holds its variance's prior
    settings: ClassVar[tuple[str, ...]] = ()  # any others of its own that change the draws
    scale: ClassVar[Scale] = RATIO
    takes_covariates: ClassVar[bool] = False
    mapped: ClassVar[str] = "ratio"  # the posterior's variable that is drawn
    theta: ClassVar[tuple[str, str]] = ("variance", "rho")  # the two that smooth it
    other_priors: ClassVar[tuple[VariancePrior, ...]] = PRIORS  # that the report tries
    own_effects: ClassVar[bool] = False  # its model keeps the areas that are set apart, each with an effect
    bytes_a_draw: ClassVar[int] = 12  # for each area, while it is fitted and stored
    poisson_counts: ClassVar[bool] = True  # false where they have only a Poisson mean and variance
    references: ClassVar[tuple[str, ...]] = ()

    data: Data
    areas: int
    covariates: pd.DataFrame | None = None

    @staticmethod
    @abstractmethod
    def terms(event: Event) -> Terms: ...

    @abstractmethod
    def method(self, settings: ModelSettings, event: Event) -> str:
        """Its paragraph of the report's methods."""

    @abstractmethod
    def problem(self, edges: Positions, settings: ModelSettings, apart: Mask) -> "FieldModel":
        """In which the counts of the areas in `apart` say nothing of their neighbours' levels."""

    @abstractmethod
    def posterior(self, draws: "Draws") -> tuple[dict[str, Any], Floats]:
        """The posterior's variables, and each area's expected count. The ratios overwrite the field."""

    @abstractmethod
    def events(self, expected: Floats) -> Events:
        """`expected` is what `posterior` gave."""

    @property
    @abstractmethod
    def confidential(self) -> Counts:
        """The counts that publishing turns into bands."""

    @abstractmethod
    def from_bands(self, bands: Counts, national: National, width: int) -> tuple[Data, National]:
        """What a public fit is made from. It may reveal nothing of any area but its bands."""

    @property
    def own_average(self) -> bool:
        """Whether a ratio of 1 is this map's own average."""
        return True

    def constants(self) -> dict[str, Any]:
        """Further variables for the fit's `constant_data`."""
        return {}

    def level(self, posterior: "xr.Dataset", draws: "Draws") -> np.ndarray:
        """By (chain, draw, area): the log ratio that an area's whole count is compared with."""
        return np.log(posterior["ratio"].to_numpy() + 1e-30)

    def judged(self, posterior: "xr.Dataset") -> Iterator[np.ndarray]:
        """The (chain, draw, area) arrays that must converge."""
        yield posterior[self.mapped].to_numpy()

    def keep_average(self, posterior: "xr.Dataset", expected: Floats) -> Floats:
        """Called after some areas' ratios were replaced. Returns the expected counts."""
        return expected

    def observations(self, expected: Floats, draws: Callable[[str], Floats]) -> tuple[Events, Rates]:
        """For the checks: rows, and what multiplies their exposure."""
        events, ratio = self.events(expected), draws("ratio")
        return events, lambda rows: ratio[:, events.area[rows]].T

    def without(self, areas: Positions) -> Self:
        return replace(self, data=self.data.take(~np.isin(self.data.area, areas)))  # type: ignore[arg-type]
