"""The list of series, each series, and the other data, as the browser gets them."""

from dataclasses import asdict
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from atlas_dash import colours, search, wording
from atlas_dash.dashboard import figures
from atlas_dash.dashboard.callbacks import SETTINGS
from atlas_dash.dashboard.edition import Edition, libraries_folder
from atlas_dash.dashboard.images import images
from atlas_dash.dashboard.panels import tabs
from model.bundle.format import NUMBER_COLUMNS, RISING, Entry, Estimates, Manifest
from model.core.scale import RATIO
from model.core.verdict import Verdict, sides, verdicts
from model.core.wave import WAVE_POINTS, decode_waves

SHOWN_PERCENTILES = ("p10", "p20", "p50", "p80", "p90")
WAVE_LEVELS = 63  # about a pixel each on screen, and it compresses far better than 255
SMALLEST_SHARD, MOST_SHARDS = 32, 400
SHADING_NOTES = {
    "on": "Uncertain areas fade towards yellow.",
    "off": "Uncertain areas are in full colour too.",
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
        "title": manifest.title,
        "average": wording.capital(manifest.average),
        "simulated": manifest.simulated,
        "searchHint": "Find your area"
        + (" or a place in it" if manifest.places_file else f" by {edition.known_by}"),
        "images": images(manifest),
        "shadingNotes": SHADING_NOTES,
        "tiles": {"address": page.tiles, "credit": page.tiles_credit} if tiled else None,
        "order": {
            "measure": list(dict.fromkeys(entry.name.measure for entry in manifest.series)),
            "sex": list(wording.SEXES),
        },
        "series": [_listing(edition, entry) for entry in manifest.series],
        "verdicts": [
            {"label": wording.VERDICTS[verdict], "sign": wording.SIGNS[verdict]} for verdict in Verdict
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
        "figures": figures.for_browser(manifest.average),
    }


def _listing(edition: Edition, entry: Entry) -> dict[str, Any]:
    name = entry.name
    labels = {
        "cancer": name.cancer,
        "measure": wording.terms(entry).events,
        "sex": wording.SEXES[name.sex],
        "period": wording.period(entry) or "Whole period",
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
        grade = "No evidence" if entry.evidence == "none" else wording.capital(entry.evidence)
        caption = "evidence " * (entry.evidence != "none") + "that areas differ"
        national.append({"value": grade, "caption": caption, "meter": entry.evidence})
    return {
        "title": wording.title(entry),
        "subtitle": wording.subtitle(entry),
        "file": manifest.file_stem(entry),
        "ratio": terms.ratio,
        "flipped": entry.basis.higher_is_better,
        "counted": wording.counted(entry),
        "short": f"{entry.name.cancer}, {terms.events.lower()}",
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


class Shards:
    """Every series' figures for a few areas at a time, so that one area's are one small file."""

    def __init__(self, edition: Edition) -> None:
        self._bundle = edition.bundle
        self._tones = {entry.name.slug: colours.tones(entry) for entry in edition.manifest.series}
        areas = len(edition.bundle.names)
        self.size = max(SMALLEST_SHARD, -(-areas // MOST_SHARDS))
        self.count = -(-areas // self.size)

    @cached_property
    def _series(self) -> dict[str, dict[str, np.ndarray]]:
        series: dict[str, dict[str, np.ndarray]] = {}
        for entry in self._bundle.ready:
            areas = self._bundle.estimates(entry).areas
            series[entry.name.slug] = {
                **{
                    name: np.array(_whole(wording.hundredths(areas[name].to_numpy())), np.int32)
                    for name in ("p10", "p50", "p90")
                },
                "verdict": verdicts(areas).astype(np.int8),
                "plain": colours.fills(entry, areas, shading=False),
                "shaded": colours.fills(entry, areas, shading=True),
            }
        return series

    def payload(self, number: int) -> dict[str, Any]:
        """By series, with the columns of `series_payload` that the profile needs."""
        rows, shard = slice(number * self.size, (number + 1) * self.size), {}
        for slug, columns in self._series.items():
            shard[slug] = {
                name: _palette(column[rows]) if column.ndim > 1 else column[rows].tolist()
                for name, column in columns.items()
            }
            shard[slug]["tones"] = self._tones[slug]
            shard[slug]["difference"] = [_difference(value) for value in columns["p50"][rows].tolist()]
        return shard


@lru_cache(4096)
def _difference(hundredths: int) -> str:
    return wording.difference(hundredths / 100)


def series_payload(manifest: Manifest, estimates: Estimates) -> dict[str, Any]:
    """Columns of whole numbers, which are zero where an area has no estimate.

    Percentiles are in hundredths, as the page shows them; `x` and the waves' ends are thousandths of log
    ratio, and numbers of people are in tenths. Colours and sentences come as
    `values` and each area's position among them.
    """
    areas = estimates.areas
    ratio, confidence = areas["p50"].to_numpy(), areas["confidence"].to_numpy()
    calls = verdicts(areas)
    counts = np.bincount(calls, minlength=len(Verdict))
    rising = sides(areas[RISING].fillna(0.5).to_numpy()) if RISING in areas else 0 * calls
    waves = {}
    if "wave" in areas:
        ends = {"waveFrom": areas["wave_from"], "waveTo": areas["wave_to"]}
        waves = {name: _whole(1000 * end.to_numpy()) for name, end in ends.items()} | {
            "waves": _waves(areas["wave"])
        }
    numbers = {name: _whole(10 * areas[name].to_numpy()) for name in NUMBER_COLUMNS if name in areas}
    return (
        waves
        | numbers
        | {
            "tones": colours.tones(estimates.entry),
            "rank": _whole(areas["p50"].rank(method="min", ascending=False).to_numpy()),
            "ranked": f"{areas['p50'].count():,}",
            "remark": "" if counts[Verdict.BELOW] + counts[Verdict.ABOVE] else wording.NONE_LIKELY,
            "plain": _palette(colours.fills(estimates.entry, areas, shading=False)),
            "shaded": _palette(colours.fills(estimates.entry, areas, shading=True)),
            "sentence": _sentences(manifest, estimates.entry, areas.index, ratio, calls, rising),
            "verdict": calls.tolist(),
            "counts": [f"{count:,}" for count in counts],
            "x": _whole(1000 * np.log(np.maximum(ratio, 1e-6))),
            "confidence": _whole(wording.confidence_percent(confidence)),
            **{name: _whole(wording.hundredths(areas[name].to_numpy())) for name in SHOWN_PERCENTILES},
        }
    )


def _whole(values: np.ndarray) -> list[int]:
    return np.rint(np.nan_to_num(values, posinf=0, neginf=0)).astype(np.int64).tolist()


def _palette(rgb: np.ndarray) -> dict[str, list[Any]]:
    codes, distinct = pd.factorize(rgb @ np.array([1 << 16, 1 << 8, 1]))
    return {"values": [f"#{colour:06X}" for colour in distinct.tolist()], "codes": codes.tolist()}


def _sentences(
    manifest: Manifest, entry: Entry, ids: pd.Index, ratio: np.ndarray, calls: np.ndarray, rising: np.ndarray
) -> dict[str, Any]:
    """A sentence depends only on the verdicts and the ratio as shown, so each is worded once."""
    kinds = 3 * (len(Verdict) * np.nan_to_num(wording.hundredths(ratio)) + calls) + rising
    if entry.national.proportion:
        kinds = 1e4 * kinds + pd.factorize(pd.Index([wording.percentage(entry, one) for one in ratio]))[0]
    _, first, codes = np.unique(kinds, return_index=True, return_inverse=True)
    values = [
        wording.sentence(manifest, entry, ratio[area], Verdict(calls[area]), rising[area]) for area in first
    ]
    for area, remark in zip(ids.get_indexer(list(entry.remarks)), entry.remarks.values(), strict=True):
        values.append(f"{values[codes[area]]} {remark}")
        codes[area] = len(values) - 1
    return {"values": values, "codes": codes.tolist()}


def _waves(waves: pd.Series) -> str:
    """One character for each height."""
    return (np.rint(decode_waves(waves) * WAVE_LEVELS).astype(np.uint8) + ord("0")).tobytes().decode()
