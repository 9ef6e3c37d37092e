"""The list of series and the page's other data, as the browser gets them."""

from dataclasses import asdict
from itertools import chain
from typing import Any

from atlas_dash import colours, search, wording
from atlas_dash.dashboard import figures
from atlas_dash.dashboard.callbacks import SETTINGS
from atlas_dash.dashboard.columns import Shards
from atlas_dash.dashboard.edition import Edition, libraries_folder
from atlas_dash.dashboard.images import images
from atlas_dash.dashboard.panels import tabs
from atlas_dash.dashboard.texts import texts
from model.bundle.format import Entry, Manifest
from model.core.language import own, phrase, say, spoken
from model.core.scale import RATIO
from model.core.verdict import Verdict
from model.core.wave import WAVE_POINTS

# The words before the bar are set large.
EVIDENCE = {
    "strong": phrase("Strong | evidence that areas differ"),
    "moderate": phrase("Moderate | evidence that areas differ"),
    "weak": phrase("Weak | evidence that areas differ"),
    "none": phrase("No evidence | that areas differ"),
}


def catalogue(edition: Edition) -> dict[str, Any]:
    manifest, page = edition.manifest, edition.manifest.page
    tiled = page.tiles and not manifest.plane
    return {
        "folder": edition.folder,
        "frame": edition.frame_folder,
        "plotly": f"{libraries_folder()}/plotly/package_data/plotly.min.js",
        "settings": SETTINGS,
        "tabs": {name: {"shared": bool(tab.of_atlas)} for name, tab in tabs(edition).items()},
        "shard": Shards(edition).size,
        "title": own(manifest.title),
        "average": wording.capital(own(manifest.average)),
        "simulated": manifest.simulated,
        "texts": texts(edition),
        "locale": str(spoken().locale).replace("_", "-"),
        "language": spoken().code * (len(manifest.languages) > 1),
        "images": images(manifest),
        "shadingNotes": {
            "on": say("Uncertain areas fade towards yellow."),
            "off": say("Uncertain areas are in full colour too."),
        },
        "tiles": {"address": page.tiles, "credit": own(page.tiles_credit)} if tiled else None,
        "order": {
            "measure": list(dict.fromkeys(entry.name.measure for entry in manifest.series)),
            "sex": list(wording.SEXES),
        },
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
            "stops": colours.STOPS,
            "ticks": RATIO.legend,
            "noEstimate": colours.NO_ESTIMATE,
            "pins": colours.PINS,
            "pairs": [*chain(*colours.PAIRS), colours.NO_ESTIMATE],
            "axis": RATIO.reach,
            "wavePoints": WAVE_POINTS,
        },
        "figures": figures.for_browser(own(manifest.average)),
    }


def _listing(edition: Edition, entry: Entry) -> dict[str, Any]:
    name = entry.name
    labels = {
        "cancer": own(name.cancer),
        "measure": wording.capital(wording.terms(entry).events),
        "sex": wording.capital(say(wording.SEXES[name.sex])),
        "period": wording.period(entry) or say("Whole period"),
    }
    return heading(edition.manifest, entry) | {
        "id": name.slug,
        "name": asdict(name),
        "labels": labels,
        "status": entry.status,
        "message": wording.why_no_map(entry),
        "folder": edition.series_folder(entry),
        "approximate": entry.approximate,
        "steps": [step.period for step in entry.steps] if entry.steps and entry.status == "ready" else None,
    }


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
        "letters": search.PLAIN,
        "abbreviations": search.ABBREVIATIONS,
    }
