"""The words of the guided tour and of the method."""

from atlas_dash.wording import NOT_A_RISK, all_imported, terms
from model.bundle.format import Manifest
from model.core.scale import RATIO
from model.core.verdict import LIKELY

IMPORTED = "These estimates were made elsewhere and imported. Their source describes its own model."


def _events(manifest: Manifest) -> str:
    """What this atlas counts, such as "diagnoses or deaths"."""
    return " or ".join(dict.fromkeys(terms(entry).extra for entry in manifest.series)) or "events"


def tour(manifest: Manifest) -> tuple[tuple[str, str, str], ...]:
    """Each step: the id of the element that it is about, its title and its text."""
    average = manifest.average
    return (
        (
            "legend",
            "Colour compares each area with the average",
            f"Red areas are above the {average}, blue areas are below it, and yellow is close to it."
            + " Every map has the same scale." * (len(manifest.series) > 1),
        ),
        (
            "shading",
            "Shading fades what may be chance",
            f"Small areas have few {_events(manifest)}, so their figures are uncertain. With confidence "
            "shading on, only differences that are likely to be real keep their full colour. Try the switch.",
        ),
        (
            "vplot-section",
            "The V-plot shows every area at once",
            "Each dot is an area. The further from the middle, the bigger its difference; the higher, the "
            "surer we are of it. Above the dashed line a difference is likely to be real. Drag across dots "
            "to find them on the map.",
        ),
        (
            "wave-section",
            "The wave shows how sure one estimate is",
            "A narrow wave is a precise estimate, and a wide one leaves room for doubt. The thick bar has a "
            "60% chance of holding the true ratio, and the thin bar 80%. Click up to five areas to compare.",
        ),
    )


def method(manifest: Manifest) -> dict[str, list[str]]:
    """Paragraphs under their headings, for the measures that this atlas has."""
    average = manifest.average
    shown = list(dict.fromkeys(terms(entry).explanation for entry in manifest.series))
    shown.append(f"A ratio of 1 is the {average}; 1.2 is 20% above it and 0.8 is 20% below.")
    if not all(entry.age_standardised for entry in manifest.series):
        shown.append(
            "A map marked “not age-standardised” was made without ages, so an area may be high only because "
            "its people are older."
        )
    return {
        "What is shown": shown,
        "What it cannot tell you": [
            f"{NOT_A_RISK} It describes where people lived, and says nothing of the cause. "
            "Smoking, screening, income and access to care all differ from place to place.",
            f"“Uncertain” does not mean “the same as average”: there may be too few {_events(manifest)} to "
            "tell. A hatched grey area has no estimate at all.",
        ],
        "How sure the figures are": [
            "The estimate is the middle of the values that fit the data. There is a 60% chance that the true "
            "ratio is in the 60% interval, and an 80% chance that it is in the 80% interval.",
            "Confidence is the chance that an area is on one side of the average, less the chance that it is "
            f"on the other. From {LIKELY:.0%}, which is odds of four to one, a difference is called likely "
            "to be real. That is when the 60% interval leaves out 1; the wider 80% interval may still "
            "include it. Among many areas, some will reach that by chance.",
            f"Colours run from {1 / RATIO.limit:.2f} to {RATIO.limit:g} times the average. Confidence "
            "shading mixes an uncertain area's colour with the average's yellow.",
            "Evidence of variation, where it is given, is Tango's test of whether the map as a whole varies "
            "more than chance would make it: strong below p = 0.01, moderate below 0.05 and weak below 0.10.",
        ],
        "The model": _model(manifest),
    }


def _model(manifest: Manifest) -> list[str]:
    source = (
        "the Australian Cancer Atlas (Duncan, Cramb, Aitken, Mengersen and Baade 2019, International Journal "
        "of Health Geographics 18:21)."
    )
    if all_imported(manifest):
        return [IMPORTED, f"The displays follow {source}"]
    return [
        "Counts in small areas swing by chance, so each estimate borrows strength from the area's neighbours "
        f"in a Bayesian spatial model (Leroux, Lei and Breslow 2000). Areas with many {_events(manifest)} "
        "are changed least. An area that its neighbours cannot explain may be set apart, and its result then "
        "says so."
        + " This does not apply to the maps that were imported."
        * any(entry.basis.imported for entry in manifest.series),
        f"The method and the displays follow {source}",
    ]
