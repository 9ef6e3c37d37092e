"""What the reader is told about a series, an area and a whole atlas. Plain words come first."""

import math
from dataclasses import replace

import numpy as np

from model.bundle import table
from model.bundle.format import Entry, Manifest
from model.core.scale import Scale
from model.core.series import Floats
from model.core.verdict import Verdict
from model.measures import MEASURES
from model.measures.base import Terms

SEXES = {"male": "Males", "female": "Females", "persons": "Persons"}
SIMULATED = f"{table.SIMULATED} data: these are not real cancer rates."
PRIVATE = f"{table.PRIVATE} made from exact counts. Do not publish or share."
PRIVATE_IMPORT = f"{table.PRIVATE} not cleared for release. Do not publish or share."
APPROXIMATE = "Waves and some intervals are approximate: they were rebuilt from percentiles."
NO_MAPS = "There are no maps in this atlas."
NONE_LIKELY = "No area is clearly above or below average. Real differences may be too small to see."
VERDICTS = ("Likely below", "Uncertain", "Likely above", "No estimate")  # by `Verdict`
SIGNS = ("▼", "○", "▲", "")  # shapes that say what the colours say
NO_CAUSE = "A pattern among areas does not show that one thing causes the other."
NOT_A_RISK = "An area's figure is not a person's risk."


def terms(entry: Entry) -> Terms:
    usual = MEASURES[entry.name.measure].terms(entry.event)
    return usual.turned if usual.turned and entry.basis.higher_is_better else usual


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
    parts = [
        f"{terms(entry).events.lower()} {terms(entry).among} {SEXES[entry.name.sex].lower()}",
        period(entry),
    ]
    return ", ".join(filter(None, [*parts, "" if entry.age_standardised else "not age-standardised"]))


def title(entry: Entry) -> str:
    return f"{entry.name.cancer}: {subtitle(entry)}"


def all_imported(manifest: Manifest) -> bool:
    return {entry.basis.imported for entry in manifest.series} == {True}


def protection(manifest: Manifest) -> str:
    if all_imported(manifest) and manifest.protection:
        return "These estimates were declared cleared for release, and are shown as they were given."
    return str(manifest.protection)


def notices(manifest: Manifest, entry: Entry | None = None) -> list[str]:
    """What must go with any copy of the figures."""
    wanted = (
        (SIMULATED, manifest.simulated),
        (PRIVATE_IMPORT if all_imported(manifest) else PRIVATE, manifest.private),
        (APPROXIMATE, entry is not None and entry.approximate),
    )
    return [notice for notice, applies in wanted if applies]


def why_no_map(entry: Entry) -> str:
    """Empty for a series that is ready."""
    opening = {
        "ready": "",
        "pending": "This map is still being fitted. It will appear here when it is ready.",
        "no_map": "There is no map for this choice.",
        "failed": "This map is held back because its model could not be fitted reliably.",
    }[entry.status]
    return f"{opening} {entry.reason}".strip() if opening else ""


def hundredths(ratios: Floats) -> Floats:
    """Ratios times 100, rounded exactly as printing them to two decimals would."""
    rounded = np.rint(100 * ratios)
    close = np.flatnonzero(np.abs(100 * ratios - rounded) > 0.499)  # multiplying can tip a near tie
    rounded[close] = [round(100 * round(ratio, 2)) for ratio in ratios[close].tolist()]
    return rounded


def _percent(ratio: float) -> int:
    return int(hundredths(np.array([ratio]))[0]) - 100


def difference(ratio: float) -> str:
    """Such as "+23%"."""
    percent = _percent(ratio)
    return f"{percent:+,}%".replace("-", "−") if percent else "0%"


def interval(low: float, high: float) -> str:
    return f"{low:.2f}–{high:.2f}"


def confidence_percent(confidence: Floats) -> Floats:
    """Rounded down, so that an uncertain area never reads 60% and none reads as certain."""
    return np.minimum(np.floor(np.round(100 * confidence, 6)), 99)


def amount(value: float) -> str:
    """A count that was estimated: whole numbers, except close to zero."""
    rounded = round(value, 1 if abs(value) < 9.95 else None) + 0  # adding zero drops the sign of -0.0
    return f"{rounded:,}".removesuffix(".0").replace("-", "−")


def percentage(entry: Entry, ratio: float) -> str:
    """An indicator's, with a decimal where the whole map's is near either end. It is empty for any other."""
    whole = entry.national.proportion
    return f"{min(whole * ratio, 1):.{int(not 0.1 < whole < 0.9)}%}" if whole else ""


def counted(entry: Entry) -> str:
    """Such as "diagnoses a year"."""
    return terms(entry).extra + " a year" * bool(entry.years)


def sentence(manifest: Manifest, entry: Entry, ratio: float, verdict: Verdict, rising: int = 0) -> str:
    """One area's result, to stand under its name. For a change, `rising` is its own rate's side."""
    label = "Simulated: " if manifest.simulated else ""
    if verdict == Verdict.NO_ESTIMATE or math.isnan(ratio):
        return f"{label}There is no estimate for this area. That does not mean that it is average."
    percent = _percent(ratio)
    if terms(entry).over_time:
        return label + _change_sentence(manifest, entry, percent, verdict, rising)
    if percent >= 100:
        size = f"{1 + percent / 100:.1f} times"
    elif percent:
        size = f"{abs(percent)}% {'above' if percent > 0 else 'below'}"
    else:
        size = "within 1% of"
    words = terms(entry)
    ending = f"but this is uncertain: {words.uncertain}"
    if verdict != Verdict.UNCERTAIN:
        meaning = words.above if verdict == Verdict.ABOVE else words.below
        ending = "and this is likely a real difference" + f": {meaning}" * bool(meaning)
    rate = words.rate + ("" if entry.age_standardised else " (not age-standardised)")
    if share := percentage(entry, ratio):
        size = f"{share}, which is {size}"
    return f"{label}The {rate} here is estimated to be {size} the {manifest.average}, {ending}."


def _moved(percent: int) -> str:
    return f"{'risen' if percent > 0 else 'fallen'} by {abs(percent)}%" if percent else "moved by under 1%"


def _change_sentence(manifest: Manifest, entry: Entry, percent: int, verdict: Verdict, rising: int) -> str:
    """Rising against the average and rising are different things, so each has its own sentence."""
    rate = terms(entry).rate + ("" if entry.age_standardised else " (not age-standardised)")
    sure = "but this is uncertain" if verdict == Verdict.UNCERTAIN else "and this is likely real"
    moved = f"has {_moved(percent)}"
    if entry.national.change is None:
        against = f"Against the {manifest.average}, the {rate} here {moved} in ten years, {sure}."
        return f"{against} That does not say whether the rate itself is rising or falling."
    own = ("is likely falling", "could be rising or falling", "is likely rising")[rising + 1]
    average = f"The {manifest.average} has {_moved(_percent(entry.national.change))} in ten years"
    return f"The {rate} here {own}. {average}. Relative to that, this area {moved}, {sure}."


def national_figures(entry: Entry) -> list[tuple[str, str]]:
    """Each figure for the whole map, with its caption."""
    national, events = entry.national, terms(entry).events.lower()
    figures, standardised = [], "not " * (not entry.age_standardised) + "age-standardised"
    if national.per_year is not None:
        figures.append((amount(national.per_year), f"{events} a year"))
    elif national.total is not None:
        figures.append((amount(national.total), f"{events} in all"))
    if national.rate is not None:
        ages = f" aged {national.ages.replace('-', '–')}" if national.ages else ""
        figures.append((f"{national.rate:,.1f}", f"per 100,000{ages}, {standardised}"))
    if national.proportion:
        figures.append((percentage(entry, 1), "of people"))
    if national.change is not None:
        figures.append((difference(national.change), f"in the rate in ten years, {standardised}"))
    if national.relative_survival is not None:
        figures.append((f"{national.relative_survival:.0%}", "five-year relative survival"))
    return figures
