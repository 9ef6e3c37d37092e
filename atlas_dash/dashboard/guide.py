"""The words of the guided tour and of the method."""

from atlas_dash.wording import NOT_A_RISK, all_imported, terms
from model.bundle.format import Manifest
from model.core.language import joined, number, own, percent, phrase, say
from model.core.scale import RATIO
from model.core.verdict import LIKELY

IMPORTED = phrase("These estimates were made elsewhere and imported. Their source describes its own model.")
ATLAS = "Duncan, Cramb, Aitken, Mengersen & Baade 2019, International Journal of Health Geographics 18:21"
LEROUX = "Leroux, Lei & Breslow 2000"


def _events(manifest: Manifest) -> str:
    """What this atlas counts, such as "diagnoses or deaths"."""
    return joined(dict.fromkeys(terms(entry).extra for entry in manifest.series), "or") or say("people")


def tour(manifest: Manifest) -> tuple[tuple[str, str, str], ...]:
    """Each step: the id of the element that it is about, its title and its text."""
    colours = [
        say(
            "Red areas are above the {average}, blue areas are below it, and yellow is close to it.",
            average=own(manifest.average),
        )
    ]
    if any(entry.basis.higher_is_better for entry in manifest.series):
        colours.append(say("Where higher is better, red and blue change places."))
    elif len(manifest.series) > 1:
        colours.append(say("Every map has the same scale."))
    return (
        ("legend", say("Colour compares each area with the average"), " ".join(colours)),
        (
            "shading",
            say("Shading fades what may be chance"),
            say(
                "Small areas have few {events}, so their figures are uncertain. With confidence shading "
                "on, only differences that are likely to be real keep their full colour. Try the switch.",
                events=_events(manifest),
            ),
        ),
        (
            "vplot-section",
            say("The V-plot shows every area at once"),
            say(
                "Each dot is an area. The further from the middle, the bigger its difference; the higher, "
                "the surer we are of it. Above the dashed line a difference is likely to be real. Drag "
                "across dots to find them on the map."
            ),
        ),
        (
            "wave-section",
            say("The wave shows how sure one estimate is"),
            say(
                "A narrow wave is a precise estimate, and a wide one leaves room for doubt. The thick bar "
                "has a 60% chance of holding the true ratio, and the thin bar 80%. Click up to five areas "
                "to compare."
            ),
        ),
    )


def method(manifest: Manifest) -> dict[str, list[str]]:
    """Paragraphs under their headings, for the measures that this atlas has."""
    shown = list(dict.fromkeys(terms(entry).explanation for entry in manifest.series))
    shown.append(
        say(
            "A ratio of 1 is the {average}; 1.2 is 20% above it and 0.8 is 20% below.",
            average=own(manifest.average),
        )
    )
    if not all(entry.age_standardised for entry in manifest.series):
        shown.append(
            say(
                "A map marked “not age-standardised” was made without ages, so an area may be high only "
                "because its people are older."
            )
        )
    cause = say(
        "It describes where people lived, and says nothing of the cause. Smoking, screening, income and "
        "access to care all differ from place to place."
    )
    return {
        say("What is shown"): shown,
        say("What it cannot tell you"): [
            f"{say(NOT_A_RISK)} {cause}",
            say(
                "“Uncertain” does not mean “the same as average”: there may be too few {events} to tell. A "
                "hatched grey area has no estimate at all.",
                events=_events(manifest),
            ),
        ],
        say("How sure the figures are"): [
            say(
                "The estimate is the middle of the values that fit the data. There is a 60% chance that "
                "the true ratio is in the 60% interval, and an 80% chance that it is in the 80% interval."
            ),
            say(
                "Confidence is the chance that an area is on one side of the average, less the chance that "
                "it is on the other. From {level}, which is odds of four to one, a difference is called "
                "likely to be real. That is when the 60% interval leaves out 1; the wider 80% interval may "
                "still include it. Among many areas, some will reach that by chance.",
                level=percent(LIKELY),
            ),
            say(
                "Colours run from {low} to {high} times the average. Confidence shading mixes an uncertain "
                "area's colour with the average's yellow.",
                low=number(1 / RATIO.limit, 2),
                high=number(RATIO.limit, 2, trim=True),
            ),
            say(
                "Evidence of variation, where it is given, is Tango's test of whether the map as a whole "
                "varies more than chance would make it: strong below p = 0.01, moderate below 0.05 and "
                "weak below 0.10."
            ),
        ],
        say("The model"): _model(manifest),
    }


def _model(manifest: Manifest) -> list[str]:
    if all_imported(manifest):
        return [say(IMPORTED), say("The displays follow the Australian Cancer Atlas ({paper}).", paper=ATLAS)]
    smoothing = say(
        "Counts in small areas swing by chance, so each estimate borrows strength from the area's "
        "neighbours in a Bayesian spatial model ({paper}). Areas with many {events} are changed least. An "
        "area that its neighbours cannot explain may be set apart, and its result then says so.",
        paper=LEROUX,
        events=_events(manifest),
    )
    if any(entry.basis.imported for entry in manifest.series):
        smoothing += " " + say("This does not apply to the maps that were imported.")
    return [
        smoothing,
        say("The method and the displays follow the Australian Cancer Atlas ({paper}).", paper=ATLAS),
    ]
