"""Settings for proportions, such as screening or late stage."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from model.config.sources import CountRange, Periods, Table
from model.core.series import Sex

NO_FILE = "(the case list)"


class Indicator(Table):
    """A proportion: a table of `area_id`, `events` and `trials`, or a `column` of the case list."""

    heading = "[[indicator]]"

    name: str = Field(min_length=1)
    """What the page calls it."""
    higher_is: Literal["better", "worse"]
    """Decides the colours and the words."""
    suppressed: CountRange | None = None
    """The smallest and largest count of events behind a word such as `n.p.`."""
    sexes: tuple[Sex, ...] = ()
    """A map is made for each. The default is one for all whom the data has."""
    periods: Periods = ()
    """Likewise. By default single years are pooled, or a case list's cancer keeps its own periods."""
    column: str | None = None
    """In place of `file`: the case list's column that says who has the event, such as "stage"."""
    yes: tuple[str | int, ...] = ()
    """Its values that are events, such as `["III", "IV"]`."""
    no: tuple[str | int, ...] = ()
    """Its values that are not. Cases with any other are left out."""
    cancer: str | None = None
    """The cancer whose cases these are."""

    @model_validator(mode="before")
    @classmethod
    def _column_needs_no_file(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and fields.get("column"):
            if "file" in fields:
                raise ValueError("give `file` for a table or `column` for the case list, not both")
            return fields | {"file": NO_FILE}
        return fields

    @model_validator(mode="after")
    def _column_has_its_values(self) -> Self:
        if len({bool(one) for one in (self.column, self.yes, self.no, self.cancer)}) > 1:
            raise ValueError("`column`, `yes`, `no` and `cancer` go together")
        return self
