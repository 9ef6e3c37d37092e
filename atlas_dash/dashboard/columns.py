"""A series' figures by area, as the browser gets them. Every language shares all but its words."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from atlas_dash import colours, wording
from atlas_dash.dashboard.edition import Edition
from atlas_dash.sentences import Sentences
from model.bundle.format import NUMBER_COLUMNS, RISING, Estimates, Manifest
from model.core.language import number, say
from model.core.verdict import Verdict, sides, verdicts
from model.core.wave import WAVE_POINTS, decode_waves

SHOWN_PERCENTILES = ("p10", "p20", "p50", "p80", "p90")
WAVE_LEVELS = 63  # about a pixel each on screen, and it compresses far better than 255
TOUR_CONFIDENCE = 0.85  # of the area that the tour pins
SMALLEST_SHARD, MOST_SHARDS = 32, 400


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
        return shard


def series_payload(estimates: Estimates) -> dict[str, Any]:
    """Columns of whole numbers, which are zero where an area has no estimate.

    Percentiles are in hundredths, as the page shows them; `x` is thousandths of log ratio, and numbers of
    people are in tenths. Colours and sentences come as `values` and each area's position among them.
    """
    areas = estimates.areas
    ratio, confidence = areas["p50"].to_numpy(), areas["confidence"].to_numpy()
    numbers = {
        name: _whole(10 * wording.shown_amount(areas[name].to_numpy()))
        for name in NUMBER_COLUMNS
        if name in areas
    }
    return numbers | {
        "tones": colours.tones(estimates.entry),
        "rank": _whole(areas["p50"].rank(method="min", ascending=False).to_numpy()),
        "plain": _palette(colours.fills(estimates.entry, areas, shading=False)),
        "shaded": _palette(colours.fills(estimates.entry, areas, shading=True)),
        "sentence": {"codes": _kinds(estimates)[1].tolist()},
        "verdict": verdicts(areas).tolist(),
        "x": _whole(1000 * np.log(np.maximum(ratio, 1e-6))),
        "confidence": _whole(wording.confidence_percent(confidence)),
        "example": int(np.nan_to_num(np.abs(confidence - TOUR_CONFIDENCE), nan=1).argmin()),
        **{name: _whole(wording.hundredths(areas[name].to_numpy())) for name in SHOWN_PERCENTILES},
    }


def waves_payload(estimates: Estimates) -> dict[str, Any]:
    """The ends are thousandths of log ratio, and `levels` has one character for each height."""
    areas = estimates.areas
    levels = np.rint(decode_waves(areas["wave"]) * WAVE_LEVELS).astype(np.uint8) + ord("0")
    ends = {end: _whole(1000 * areas[f"wave_{end}"].to_numpy()) for end in ("from", "to")}
    return ends | {"points": WAVE_POINTS, "levels": levels.tobytes().decode()}


def _whole(values: np.ndarray) -> list[int]:
    return np.rint(np.nan_to_num(values, posinf=0, neginf=0)).astype(np.int64).tolist()


def _palette(rgb: np.ndarray) -> dict[str, list[Any]]:
    codes, distinct = pd.factorize(rgb @ np.array([1 << 16, 1 << 8, 1]))
    return {"values": [f"#{colour:06X}" for colour in distinct.tolist()], "codes": codes.tolist()}


def series_words(manifest: Manifest, estimates: Estimates) -> dict[str, Any]:
    """What the browser adds to `series_payload` in one language."""
    areas, sentences, remarks = estimates.areas, Sentences(manifest, estimates.entry), estimates.entry.remarks
    ratio, calls, rising = areas["p50"].to_numpy(), verdicts(areas), _rising(areas)
    counts = np.bincount(calls, minlength=len(Verdict))
    firsts = _kinds(estimates)[0]
    values = [
        f"{sentences.of(ratio[at], Verdict(calls[at]), int(rising[at]))} {remarks.get(area, '')}".strip()
        for at, area in zip(firsts.tolist(), areas.index[firsts], strict=True)
    ]
    return {
        "sentence": {"values": values},
        "counts": [number(count) for count in counts],
        "ranked": number(areas["p50"].count()),
        "remark": "" if counts[Verdict.BELOW] + counts[Verdict.ABOVE] else say(wording.NONE_LIKELY),
    }


def _rising(areas: pd.DataFrame) -> np.ndarray:
    return sides(areas[RISING].fillna(0.5).to_numpy()) if RISING in areas else np.zeros(len(areas), int)


def _kinds(estimates: Estimates) -> tuple[np.ndarray, np.ndarray]:
    """Areas that read alike share a sentence. This gives one area of each kind, and each area's kind."""
    areas, entry = estimates.areas, estimates.entry
    ratio = areas["p50"].to_numpy()
    kinds = (
        3 * (len(Verdict) * np.nan_to_num(wording.hundredths(ratio)) + verdicts(areas)) + _rising(areas) + 1
    )
    if entry.national.proportion:
        kinds = 1e4 * kinds + np.nan_to_num(wording.shown_share(entry, ratio)) * 1e3
    remarked = areas.index.get_indexer(list(entry.remarks))
    kinds[remarked] = -1 - remarked
    return np.unique(kinds, return_index=True, return_inverse=True)[1:]
