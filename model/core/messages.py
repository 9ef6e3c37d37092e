"""What a bundle tells its readers. It stores a code and arguments, so that the words can change."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from model.core.language import own, phrase, say

TEXTS = {
    "": "",
    "verbatim": "{text}",
    "none_recorded": phrase("No {events} were recorded."),
    "no_patients": phrase("No patients were being followed up in this period."),
    "few_excess_deaths": phrase(
        "There are too few excess deaths to compare areas: these patients had few or no more deaths than "
        "other people of their age and sex."
    ),
    "too_few_to_protect": phrase(
        "There are too few cases to show where they occur without the risk of identifying someone."
    ),
    "too_few_steps": phrase("Too few of the years have enough cases to show a trend."),
    "too_few_a_step": phrase(
        "Some years have too few cases to show where they occur without the risk of identifying someone. A "
        "trend in longer steps might be shown."
    ),
    "all_alike": phrase("Everyone, or nobody, had this, so no area differs."),
    "all_withheld": phrase("Every area with data is withheld."),
    "withheld": phrase("The registry has withheld this area's figures."),
    "apart": phrase(
        "This area stands apart from its neighbours, so it is estimated from its own count alone."
    ),
    "level_apart": phrase(
        "This area stands apart from its neighbours, so its overall level is estimated from its own count."
    ),
    "public_counts": phrase(
        "The counts were declared public, so these estimates are fitted from the exact counts."
    ),
    "banded": phrase(
        "No exact count but zero was used. Before fitting, every area's count was replaced by its band: "
        "{bands} and so on. Bands were widened where a total would have given a small count away, and "
        "patients' time at risk was rounded. National figures are rounded, and withheld when small. These "
        "files hold no counts, expected counts or posterior draws for any area."
    ),
}


class Message(BaseModel):
    """The empty one is false. Plain text stands for itself, as in a bundle of format 1."""

    model_config = ConfigDict(frozen=True)

    code: str = ""
    arguments: tuple[tuple[str, str], ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return dict(message("verbatim", text=value) if value else cls()) if isinstance(value, str) else value

    def __bool__(self) -> bool:
        return bool(self.code)

    def __str__(self) -> str:
        return say(TEXTS.get(self.code, ""), **{name: own(text) for name, text in self.arguments})


def message(code: str, **arguments: str) -> Message:
    assert code in TEXTS
    return Message(code=code, arguments=tuple(arguments.items()))
