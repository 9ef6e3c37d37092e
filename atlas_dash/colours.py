"""The colours of every map and chart, on screen and in print."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from atlas_dash import wording
from model.bundle.format import Entry
from model.core.scale import RATIO, Scale
from model.core.verdict import is_likely

STOPS = ("#2C7BB6", "#ABD9E9", "#FFFFBF", "#FDAE61", "#D7191C")
AVERAGE = STOPS[2]
HATCH = "#6B7580"
NO_ESTIMATE = "#C9CDD2"  # always hatched as well

# Two maps in one, by the tones of the second and then of the first. They differ in lightness and from blue to
# orange, which colour-blind readers can both see.
PAIRS = (
    ("#E6F5F0", "#F7D9A0", "#F09A12"),
    ("#B3D9F5", "#B9B6B0", "#A85F14"),
    ("#3F9BE0", "#2F5C94", "#1E1626"),
)

INK = "#16283C"
MUTED = "#526171"
RULE = "#DDE2E8"

# Pinned areas' lines: none is on the map's scale, and each has 4.5:1 contrast with white.
PINS = ("#5B2C9F", "#00775F", "#B0246F", "#7A5A00", "#3D4F63")


def _channels(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))


def rgb(ratio: ArrayLike, confidence: ArrayLike | None = None, scale: Scale = RATIO) -> NDArray[np.uint8]:
    """Colours, shaped (area, 3). Giving `confidence` turns the shading on; a missing ratio is NO_ESTIMATE.

    An uncertain area keeps a share of its colour equal to its confidence, and the rest is AVERAGE.
    """
    place = np.atleast_1d(scale.badness(ratio))
    stops = np.array([_channels(stop) for stop in STOPS])
    mixed = np.column_stack([np.interp(place, np.linspace(-1, 1, len(STOPS)), row) for row in stops.T])
    if confidence is not None:
        confidence = np.atleast_1d(np.asarray(confidence, float))
        share = np.where(is_likely(confidence), 1.0, np.nan_to_num(confidence))[:, None]
        mixed = share * mixed + (1 - share) * _channels(AVERAGE)
    mixed[np.isnan(place)] = _channels(NO_ESTIMATE)
    return np.rint(mixed).astype(np.uint8)


def fills(entry: Entry, areas: pd.DataFrame, *, shading: bool) -> NDArray[np.uint8]:
    return rgb(areas["p50"], areas["confidence"] if shading else None, wording.scale(entry))


def as_hex(colours: NDArray[np.uint8]) -> list[str]:
    return [f"#{digits}" for digits in colours.tobytes().hex(" ", 3).upper().split()]


def tones(entry: Entry) -> list[int]:
    """For each `Verdict`, the one whose colour it takes, so that red is always the worse side."""
    return [2, 1, 0, 3] if entry.basis.higher_is_better else [0, 1, 2, 3]
