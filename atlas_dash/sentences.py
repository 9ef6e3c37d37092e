"""One area's result in plain words, to stand under its name."""

import math

from atlas_dash.wording import percent_change, percentage, terms
from model.bundle.format import Entry, Manifest
from model.core.language import number, own, percent, phrase, say
from model.core.verdict import Verdict

# Each is for below, level and above.
LEVEL = (
    phrase("The {rate} here is estimated to be {size} below the {average}."),
    phrase("The {rate} here is estimated to be within 1% of the {average}."),
    phrase("The {rate} here is estimated to be {size} above the {average}."),
)
SHARE = (
    phrase("The proportion here is estimated to be {share}, which is {size} below the {average}."),
    phrase("The proportion here is estimated to be {share}, which is within 1% of the {average}."),
    phrase("The proportion here is estimated to be {share}, which is {size} above the {average}."),
)
ITSELF = (
    phrase("The {rate} here is likely falling."),
    phrase("The {rate} here could be rising or falling."),
    phrase("The {rate} here is likely rising."),
)
AVERAGE = (
    phrase("The {average} has fallen by {size} in ten years."),
    phrase("The {average} has hardly moved in ten years."),
    phrase("The {average} has risen by {size} in ten years."),
)
AGAINST = (
    phrase("Relative to the {average}, this area has fallen by {size} in ten years."),
    phrase("Relative to the {average}, this area has hardly moved in ten years."),
    phrase("Relative to the {average}, this area has risen by {size} in ten years."),
)


class Sentences:
    def __init__(self, manifest: Manifest, entry: Entry) -> None:
        self._manifest, self._entry, self._terms = manifest, entry, terms(entry)
        self._gaps = {"rate": self._terms.rate, "average": own(manifest.average)}

    def of(self, ratio: float, verdict: Verdict, rising: int = 0) -> str:
        """For a change, `rising` is the side that the area's own rate is on."""
        if verdict == Verdict.NO_ESTIMATE or math.isnan(ratio):
            parts = [say("There is no estimate for this area. That does not mean that it is average.")]
        else:
            words = self._terms
            sure = (words.below, words.uncertain, words.above)[verdict]
            parts = self._change(ratio, sure, rising) if words.over_time else [self._level(ratio), sure]
            parts += [say("These figures are not age-standardised.")] * (not self._entry.age_standardised)
        return say("Simulated: {text}", text=" ".join(parts)) if self._manifest.simulated else " ".join(parts)

    def _sized(self, texts: tuple[str, ...], ratio: float, **gaps: str) -> str:
        change = percent_change(ratio)
        return say(
            texts[1 + (change > 0) - (change < 0)], size=percent(abs(change) / 100), **self._gaps, **gaps
        )

    def _level(self, ratio: float) -> str:
        if share := percentage(self._entry, ratio):
            return self._sized(SHARE, ratio, share=share)
        if (change := percent_change(ratio)) >= 100:
            times = number(1 + change / 100, 1)
            return say(
                "The {rate} here is estimated to be {times} times the {average}.", times=times, **self._gaps
            )
        return self._sized(LEVEL, ratio)

    def _change(self, ratio: float, sure: str, rising: int) -> list[str]:
        """Rising against the average and rising are different things, so each has its own sentence."""
        against, national = [self._sized(AGAINST, ratio), sure], self._entry.national.change
        if national is None:
            return [*against, say("That does not say whether the rate itself is rising or falling.")]
        return [say(ITSELF[rising + 1], **self._gaps), self._sized(AVERAGE, national), *against]
