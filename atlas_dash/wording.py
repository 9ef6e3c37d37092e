"""What the reader is told about a series, an area and a whole atlas. Plain words come first."""

from dataclasses import replace
from typing import Any

import numpy as np

from model.bundle.format import Entry, Manifest
from model.core.language import number, own, percent, phrase, say
from model.core.scale import Scale
from model.core.series import Floats
from model.measures import MEASURES
from model.measures.base import Terms

SEXES = {"male": phrase("males"), "female": phrase("females"), "persons": phrase("persons")}
SIMULATED = phrase("Simulated data: these are not real cancer rates.")
PRIVATE = phrase("Private: made from exact counts. Do not publish or share.")
PRIVATE_IMPORT = phrase("Private: not cleared for release. Do not publish or share.")
APPROXIMATE = phrase("Waves and some intervals are approximate: they were rebuilt from percentiles.")
NO_MAPS = phrase("There are no maps in this atlas.")
NONE_LIKELY = phrase("No area is clearly above or below average. Real differences may be too small to see.")
VERDICTS = (phrase("likely below"), phrase("uncertain"), phrase("likely above"), phrase("no estimate"))
SIGNS = ("▼", "○", "▲", "")  # by `Verdict`: shapes that say what the colours say
NO_CAUSE = phrase("A pattern among areas does not show that one thing causes the other.")
NOT_A_RISK = phrase("An area's figure is not a person's risk.")
AMONG = {
    "male": phrase("{events} in males"),
    "female": phrase("{events} in females"),
    "persons": phrase("{events} in persons"),
}
SHARE_OF = {
    "male": phrase("proportion of males"),
    "female": phrase("proportion of females"),
    "persons": phrase("proportion of persons"),
}


def terms(entry: Entry) -> Terms:
    """In the reader's language."""
    usual = MEASURES[entry.name.measure].terms(entry.event)
    words, events = usual.turned if usual.turned and entry.basis.higher_is_better else usual, own(entry.event)
    texts: dict[str, Any] = {
        name: say(text, events=events) for name, text in vars(words).items() if isinstance(text, str)
    }
    return replace(words, **texts, turned=usual.turned)


def verdict_label(verdict: int) -> str:
    return capital(say(VERDICTS[verdict]))


def grouping_title(column: str) -> str:
    return capital(column.replace("_", " "))


def marked(manifest: Manifest, text: str) -> str:
    return say("{text} (simulated)", text=text) if manifest.simulated else text


def source(text: str) -> str:
    return say("Source: {source}", source=own(text)) if text else ""


def scale(entry: Entry) -> Scale:
    return replace(MEASURES[entry.name.measure].scale, higher_is_worse=not entry.basis.higher_is_better)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def dashed(span: str) -> str:
    return span.replace("-", "–")


def period(entry: Entry) -> str:
    return dashed(entry.name.period)


def subtitle(entry: Entry) -> str:
    """Such as "diagnoses in males, 2016"."""
    words = terms(entry)
    who = say((SHARE_OF if words.turned else AMONG)[entry.name.sex], events=words.events)
    return ", ".join(
        filter(None, [who, period(entry), "" if entry.age_standardised else say("not age-standardised")])
    )


def title(entry: Entry) -> str:
    return say("{name}: {detail}", name=own(entry.name.cancer), detail=subtitle(entry))


def all_imported(manifest: Manifest) -> bool:
    return {entry.basis.imported for entry in manifest.series} == {True}


def protection(manifest: Manifest) -> str:
    if all_imported(manifest) and manifest.protection:
        return say("These estimates were declared cleared for release, and are shown as they were given.")
    return str(manifest.protection)


def notices(manifest: Manifest, entry: Entry | None = None) -> list[str]:
    """What must go with any copy of the figures."""
    wanted = (
        (SIMULATED, manifest.simulated),
        (PRIVATE_IMPORT if all_imported(manifest) else PRIVATE, manifest.private),
        (APPROXIMATE, entry is not None and entry.approximate),
    )
    return [say(notice) for notice, applies in wanted if applies]


def why_no_map(entry: Entry) -> str:
    """Empty for a series that is ready."""
    opening = {
        "ready": "",
        "pending": say("This map is still being fitted. It will appear here when it is ready."),
        "no_map": say("There is no map for this choice."),
        "failed": say("This map is held back because its model could not be fitted reliably."),
    }[entry.status]
    return f"{opening} {entry.reason}".strip() if opening else ""


def hundredths(ratios: Floats) -> Floats:
    """Ratios times 100, rounded exactly as printing them to two decimals would."""
    rounded = np.rint(100 * ratios)
    close = np.flatnonzero(np.abs(100 * ratios - rounded) > 0.499)  # multiplying can tip a near tie
    rounded[close] = [round(100 * round(ratio, 2)) for ratio in ratios[close].tolist()]
    return rounded


def percent_change(ratio: float) -> int:
    return int(hundredths(np.array([ratio]))[0]) - 100


def difference(ratio: float) -> str:
    """Such as "+23%"."""
    change = percent_change(ratio)
    return "+" * (change > 0) + percent(change / 100)


def interval(low: float, high: float, decimals: int = 2) -> str:
    return f"{number(low, decimals)}–{number(high, decimals)}"


def confidence_percent(confidence: Floats) -> Floats:
    """Rounded down, so that an uncertain area never reads 60% and none reads as certain."""
    return np.minimum(np.floor(np.round(100 * confidence, 6)), 99)


def shown_amount(value: Any) -> Any:
    """A count that was estimated: whole numbers, except close to zero."""
    return np.where(np.abs(value) < 9.95, np.round(value, 1), np.rint(value))


def amount(value: float) -> str:
    return number(float(shown_amount(value)), 1, trim=True)


def shown_share(entry: Entry, ratio: Any) -> Any:
    """An indicator's proportion, with one more decimal where the whole map's is near an end."""
    return np.round(np.minimum((entry.national.proportion or np.nan) * ratio, 1), 2 + _near_an_end(entry))


def _near_an_end(entry: Entry) -> bool:
    return not 0.1 < (entry.national.proportion or 0) < 0.9


def percentage(entry: Entry, ratio: float) -> str:
    """Empty for any but an indicator."""
    return percent(shown_share(entry, ratio), _near_an_end(entry)) if entry.national.proportion else ""


def counted(entry: Entry) -> str:
    """Such as "diagnoses a year"."""
    events = terms(entry).extra
    return say("{events} a year", events=events) if entry.years else say("{events} in all", events=events)


def national_figures(entry: Entry) -> list[tuple[str, str]]:
    """Each figure for the whole map, with its caption."""
    national, events, figures = entry.national, terms(entry).events, []
    how = say("age-standardised") if entry.age_standardised else say("not age-standardised")
    if national.per_year is not None:
        figures.append((amount(national.per_year), say("{events} a year", events=events)))
    elif national.total is not None:
        figures.append((amount(national.total), say("{events} in all", events=events)))
    if national.rate is not None:
        per = (
            say("per 100,000 aged {ages}", ages=dashed(national.ages))
            if national.ages
            else say("per 100,000")
        )
        figures.append((number(national.rate, 1), f"{per}, {how}"))
    if national.proportion:
        figures.append((percentage(entry, 1), say("of people")))
    if national.change is not None:
        figures.append((difference(national.change), f"{say('in the rate in ten years')}, {how}"))
    if national.relative_survival is not None:
        figures.append((percent(national.relative_survival), say("five-year relative survival")))
    return figures
