"""Settings for excess deaths."""

from itertools import pairwise
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, field_validator

from model.config.sources import Table
from model.core.section import ConfigPath, Section


class LifeTable(Table):
    """Death rates of the general population: national, by `area_id`, or by one of the areas' `groups`."""

    female_file: ConfigPath | None = None
    """The table for females, where each sex has its own. `file`, or the files in `parts`, are then the
    males'."""
    scale: PositiveFloat = 1
    """Multiplies the values: 0.001 for deaths per 1,000, or 365.25 for daily rates."""


class FollowUpTable(Table):
    """Deaths, expected deaths and person-years, already summed by area and stratum."""


class Survival(Section):
    """How patients' time at risk is counted."""

    approach: Literal["period", "cohort"] = "period"
    """The value "period" counts the time at risk inside the period, whenever the diagnosis was;
    "cohort" follows the patients diagnosed in it."""
    age_breaks: tuple[NonNegativeInt, ...] = Field(default=(15, 55, 65, 75, 90), min_length=2)
    """The age at diagnosis at which each age group starts, and last the first age that is left out."""
    min_excess_deaths: int = Field(default=50, ge=1)
    """A series with fewer excess deaths than this gets a reason in place of a map."""

    @field_validator("age_breaks")
    @classmethod
    def _rising(cls, breaks: tuple[int, ...]) -> tuple[int, ...]:
        if any(early >= late for early, late in pairwise(breaks)):
            raise ValueError("give rising ages, such as [15, 55, 65, 75, 90]")
        return breaks
