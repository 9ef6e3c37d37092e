"""The list of series, and each series, as the browser gets them."""

from typing import Any

import numpy as np
import pandas as pd

from atlas_dash import colours, wording
from atlas_dash.dashboard import figures, guide
from atlas_dash.dashboard.edition import Edition
from model.bundle.format import Entry, Estimates, Manifest
from model.core.scale import RATIO
from model.core.verdict import LIKELY, Verdict, verdicts
from model.core.wave import WAVE_POINTS, decode_waves
from model.measures import MEASURES

EVIDENCE = ("none", "weak", "moderate", "strong")
SHOWN_PERCENTILES = ("p10", "p20", "p50", "p80", "p90")
WAVE_LEVELS = 63  # about a pixel each on screen, and it compresses far better than 255


def catalogue(edition: Edition) -> dict[str, Any]:
    manifest, page = edition.manifest, edition.manifest.page
    tiled = page.tiles and not manifest.plane
    return {
        "edition": edition.token,
        "title": manifest.title,
        "average": manifest.average[:1].upper() + manifest.average[1:],
        "simulated": manifest.simulated,
        "searchHint": "Find your area or a place in it"
        if manifest.places_file
        else "Find your area by name or code",
        "source": page.source,
        "notices": wording.notices(manifest),
        "tiles": {"address": page.tiles, "credit": page.tiles_credit} if tiled else None,
        "map": f"data/map/{edition.map_token}",
        "measures": list(MEASURES),
        "series": [_listing(edition, slug, entry) for slug, entry in edition.entries.items()],
        "verdicts": [
            {"label": wording.VERDICTS[verdict], "sign": wording.SIGNS[verdict]} for verdict in Verdict
        ],
        "scale": {
            "stops": colours.STOPS,
            "ticks": RATIO.legend,
            "noEstimate": colours.NO_ESTIMATE,
            "pins": colours.PINS,
            "axis": RATIO.reach,
            "likely": 100 * LIKELY,
            "wavePoints": WAVE_POINTS,
        },
        "figures": figures.for_browser(manifest.average),
        "tour": guide.tour(manifest.average),
    }


def _listing(edition: Edition, slug: str, entry: Entry) -> dict[str, Any]:
    name, terms, token = entry.name, wording.terms(entry), edition.tokens.get(entry.name)
    return {
        "id": slug,
        "name": {"cancer": name.cancer, "measure": name.measure, "sex": name.sex, "period": name.period},
        "labels": {
            "cancer": name.cancer,
            "measure": terms.events,
            "sex": wording.SEXES[name.sex],
            "period": wording.period(entry),
        },
        "subtitle": wording.subtitle(entry),
        "status": entry.status,
        "message": wording.why_no_map(entry),
        "url": token and f"data/series/{token}",
        "file": edition.manifest.file_stem(entry),
        "ratio": terms.ratio,
        "ends": [terms.lower, terms.higher],
        "approximate": entry.approximate,
        "notices": wording.notices(edition.manifest, entry),
        "national": wording.national_figures(entry),
        "evidence": entry.evidence and {"word": entry.evidence, "level": EVIDENCE.index(entry.evidence)},
    }


def series_payload(manifest: Manifest, estimates: Estimates) -> dict[str, Any]:
    """Columns of whole numbers, which are zero where an area has no estimate.

    Percentiles are in hundredths, as the page shows them; `x` and the waves' ends are thousandths of log
    ratio. Colours and sentences come as `values` and each area's position among them.
    """
    areas = estimates.areas
    ratio, confidence = areas["p50"].to_numpy(), areas["confidence"].to_numpy()
    calls = verdicts(areas)
    counts = np.bincount(calls, minlength=len(Verdict))
    return {
        "remark": "" if counts[Verdict.BELOW] + counts[Verdict.ABOVE] else wording.NONE_LIKELY,
        "plain": _palette(colours.fills(estimates.entry, areas, shading=False)),
        "shaded": _palette(colours.fills(estimates.entry, areas, shading=True)),
        "sentence": _sentences(manifest, estimates.entry, areas.index, ratio, calls),
        "verdict": calls.tolist(),
        "counts": counts.tolist(),
        "x": _whole(1000 * np.log(np.maximum(ratio, 1e-6))),
        "confidence": _whole(wording.confidence_percent(confidence)),
        **{name: _whole(wording.hundredths(areas[name].to_numpy())) for name in SHOWN_PERCENTILES},
        "waveFrom": _whole(1000 * areas["wave_from"].to_numpy()),
        "waveTo": _whole(1000 * areas["wave_to"].to_numpy()),
        "waves": _waves(areas["wave"]),
    }


def _whole(values: np.ndarray) -> list[int]:
    return np.rint(np.nan_to_num(values, posinf=0, neginf=0)).astype(np.int64).tolist()


def _palette(rgb: np.ndarray) -> dict[str, list[Any]]:
    codes, distinct = pd.factorize(rgb @ np.array([1 << 16, 1 << 8, 1]))
    return {"values": [f"#{colour:06X}" for colour in distinct.tolist()], "codes": codes.tolist()}


def _sentences(
    manifest: Manifest, entry: Entry, ids: pd.Index, ratio: np.ndarray, calls: np.ndarray
) -> dict[str, Any]:
    """A sentence depends only on the verdict and the ratio as shown, so each is worded once."""
    kinds = len(Verdict) * np.nan_to_num(wording.hundredths(ratio)) + calls
    _, first, codes = np.unique(kinds, return_index=True, return_inverse=True)
    values = [wording.sentence(manifest, entry, ratio[area], Verdict(calls[area])) for area in first]
    for area, remark in zip(ids.get_indexer(list(entry.remarks)), entry.remarks.values(), strict=True):
        values.append(f"{values[codes[area]]} {remark}")
        codes[area] = len(values) - 1
    return {"values": values, "codes": codes.tolist()}


def _waves(waves: pd.Series) -> str:
    """One character for each height."""
    return (np.rint(decode_waves(waves) * WAVE_LEVELS).astype(np.uint8) + ord("0")).tobytes().decode()
