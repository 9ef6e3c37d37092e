"""The list of series and the page's other data, as the browser gets them."""

from dataclasses import asdict
from itertools import chain
from typing import Any

from atlas_dash import colours, wording
from atlas_dash.dashboard import figures
from atlas_dash.dashboard.callbacks import SETTINGS
from atlas_dash.dashboard.columns import Shards
from atlas_dash.dashboard.edition import Edition, libraries_folder
from atlas_dash.dashboard.images import images
from atlas_dash.dashboard.panels import tab_file, tabs
from atlas_dash.dashboard.templates import slot
from atlas_dash.dashboard.texts import texts
from model.bundle.format import Entry, Manifest
from model.core.language import own, phrase, say, spoken
from model.core.names import ABBREVIATIONS, PLAIN
from model.core.scale import RATIO
from model.core.verdict import Verdict

# The words before the bar are set large.
EVIDENCE = {
    "strong": phrase("Strong | evidence that areas differ"),
    "moderate": phrase("Moderate | evidence that areas differ"),
    "weak": phrase("Weak | evidence that areas differ"),
    "none": phrase("No evidence | that areas differ"),
}


def catalogue(edition: Edition) -> dict[str, Any]:
    manifest = edition.manifest
    done = sum(entry.status != "pending" for entry in manifest.series)
    return {
        "folder": edition.folder,
        "frame": edition.frame_folder,
        "plotly": f"{libraries_folder()}/plotly/package_data/plotly.min.js",
        "settings": SETTINGS,
        "allowed": {"tab": list(tabs(edition)), "shading": ["on", "off"]},
        "tabs": {
            name: tab_file(edition, name, slot("first.id"), slot("first.folder"))
            for name, tab in tabs(edition).items()
            if tab.of_series or tab.of_atlas
        },
        "shards": {"folder": edition.figures.folder, "size": Shards(edition).size},
        "title": own(manifest.title),
        "texts": texts(edition),
        "locale": str(spoken().locale).replace("_", "-"),
        "language": spoken().code * (len(manifest.languages) > 1),
        "images": images(manifest),
        "fitting": {"done": done, "all": len(manifest.series)} if done < len(manifest.series) else None,
        "series": [_listing(edition, entry) for entry in manifest.series],
        "verdicts": [
            {
                "label": wording.verdict_label(verdict),
                "words": say(wording.VERDICTS[verdict]),
                "sign": wording.SIGNS[verdict],
            }
            for verdict in Verdict
        ],
        "scale": {
            "noEstimate": colours.NO_ESTIMATE,
            "hatch": colours.HATCH,
            "pins": colours.PINS,
            "pairs": [*chain(*colours.PAIRS), colours.NO_ESTIMATE],
            "axis": RATIO.reach,
            "pairedAxis": 0.96 * figures.SCATTER_EDGE,
        },
        "figures": figures.for_browser(own(manifest.average)),
    }


def _listing(edition: Edition, entry: Entry) -> dict[str, Any]:
    return heading(edition.manifest, entry) | {
        "id": entry.name.slug,
        "name": asdict(entry.name),
        "labels": _labels(entry),
        "choices": _choices(edition.manifest, entry),
        "partner": _partner(edition.manifest, entry),
        "lastStep": max(len(entry.steps) - 1, 0),
        "status": entry.status,
        "message": wording.why_no_map(entry),
        "folder": edition.series_folder(entry),
        "approximate": entry.approximate,
        "steps": [step.period for step in entry.steps] if entry.steps and entry.status == "ready" else None,
    }


def _labels(entry: Entry) -> dict[str, str]:
    return {
        "cancer": own(entry.name.cancer),
        "measure": wording.capital(wording.terms(entry).events),
        "sex": wording.capital(say(wording.SEXES[entry.name.sex])),
        "period": wording.period(entry) or say("Whole period"),
    }


def _choices(manifest: Manifest, entry: Entry) -> dict[str, list[dict[str, str]]]:
    """Each part's options, among the series that agree with this one on the parts before it."""
    among, choices = [one for one in manifest.series if one.name.cancer == entry.name.cancer], {}
    orders = {
        "measure": list(dict.fromkeys(one.name.measure for one in manifest.series)),
        "sex": list(wording.SEXES),
        "period": sorted({one.name.period for one in among}),
    }
    for part, order in orders.items():
        having = {getattr(one.name, part): one for one in among}
        choices[part] = [{"value": x, "label": _labels(having[x])[part]} for x in order if x in having]
        among = [one for one in among if getattr(one.name, part) == getattr(entry.name, part)]
    return choices


def _partner(manifest: Manifest, entry: Entry) -> str:
    """The second map that "Compare maps" opens: best is another measure of the same cancer."""

    def likeness(other: Entry) -> tuple[bool | str, ...]:
        a, b = entry.name, other.name
        twin = a.cancer == b.cancer and a.measure != b.measure
        return (
            other.status == "ready",
            twin,
            a.sex == b.sex,
            b.sex == "persons",
            a.period == b.period,
            b.period,
        )

    return max((one for one in manifest.series if one is not entry), key=likeness, default=entry).name.slug


def heading(manifest: Manifest, entry: Entry) -> dict[str, Any]:
    """What is said of a map. A step of a trend has its own."""
    terms = wording.terms(entry)
    national = [{"value": value, "caption": caption} for value, caption in wording.national_figures(entry)]
    if entry.evidence:
        grade, _, caption = say(EVIDENCE[entry.evidence]).partition("|")
        national.append({"value": grade.strip(), "caption": caption.strip(), "meter": entry.evidence})
    return {
        "title": wording.title(entry),
        "subtitle": wording.subtitle(entry),
        "file": manifest.file_stem(entry),
        "ratio": terms.ratio,
        "flipped": entry.basis.higher_is_better,
        "counted": wording.counted(entry),
        "short": f"{own(entry.name.cancer)}, {terms.events}",
        "ends": [terms.lower, terms.higher],
        "national": national or None,
    }


def search_payload(edition: Edition) -> dict[str, Any]:
    places = edition.bundle.places()
    areas = edition.bundle.names.index.get_indexer(places["area_id"])
    return {
        "places": places["name"][areas >= 0].astype(str).tolist(),
        "areas": areas[areas >= 0].tolist(),
        "letters": PLAIN,
        "abbreviations": ABBREVIATIONS,
    }
