"""One series' map, on panels that were laid out once for the whole atlas."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Affine2D

from atlas_dash import colours, wording
from atlas_dash.colours import HATCH, INK, MUTED
from atlas_dash.figures.sheet import (
    BODY,
    POINT,
    SMALL,
    TWO_COLUMNS,
    Box,
    Sheet,
    rectangle,
    shortened,
    text_width,
)
from atlas_dash.outputs import round_distance
from model.bundle.format import Estimates, Manifest
from model.core.language import number, percent, phrase, say
from model.core.series import Floats, Positions
from model.core.verdict import LIKELY, Verdict

CAPTION = 4.0  # the room above an inset
SCALE_BAR = 4.5  # and below any panel
BORDER_TONE = 0.7  # of an area's own colour
MOST_STEPS, TALLEST_STEP = 12, 56.0  # as fit on a page
FADED = phrase("Where confidence in a difference is below {level}, they are faded towards yellow.")


@dataclass(frozen=True)
class Panel:
    """The main map or an inset, in millimetres from the top left corner of all the panels."""

    box: Box
    caption: str | None  # the main map has none
    letter: str
    areas: Positions  # largest first
    outlines: list[Outline]
    widths: Floats
    borders: Outline  # the coast, and the borders of regions
    metres: float | None  # on the ground for each millimetre


@dataclass(frozen=True)
class Locator:
    """Where an inset lies on the main map, and the centre of its letter there."""

    letter: str
    corners: Floats
    at: Floats


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    panels: list[Panel]
    locators: list[Locator]


def map_figure(layout: Layout, manifest: Manifest, estimates: Estimates, *, shading: bool = True) -> Figure:
    sheet = Sheet(layout.width, manifest, estimates.entry)
    ratio = estimates.areas["p50"].to_numpy()
    fills = colours.fills(estimates.entry, estimates.areas, shading=shading) / 255
    with sheet.moved(Affine2D().translate(0, sheet.y)):
        for panel in layout.panels:
            _panel(sheet, panel, fills[panel.areas], np.isnan(ratio[panel.areas]))
        halo = [withStroke(linewidth=1.8, foreground="white")]
        for locator in layout.locators:
            sheet.lines([locator.corners], INK, 0.6, capstyle="projecting")
            x, y = locator.at
            style: dict[str, Any] = {"weight": "bold", "ha": "center", "path_effects": halo}
            sheet.text(x, y + 0.36 * BODY * POINT, locator.letter, **style)
    sheet.y += layout.height + 1.5
    _legend(sheet)
    notes = [say("Colours show posterior medians.")]
    if shading:
        notes.append(say(FADED, level=percent(LIKELY)))
    if apart := len(estimates.entry.apart):
        notes.append(
            say(
                "Areas that stand apart, and are estimated from their own counts alone: {count}.",
                count=number(apart),
            )
        )
    if not manifest.plane:
        notes.append(say("Lambert azimuthal equal-area projection."))
    return sheet.finish(" ".join(notes))


def steps_figure(layout: Layout, manifest: Manifest, estimates: Estimates, *, shading: bool = True) -> Figure:
    """Small multiples of the main map, for a trend's steps."""
    count = min(len(estimates.steps), MOST_STEPS)
    steps = [
        estimates.steps[at] for at in np.linspace(0, len(estimates.steps) - 1, count).round().astype(int)
    ]
    whole = steps[0].entry.model_copy(update={"name": estimates.entry.name.at(estimates.entry.name.period)})
    sheet, main, columns = Sheet(TWO_COLUMNS, manifest, whole), layout.panels[0], min(count, 3 + (count > 9))
    (left, top, right, bottom), width = main.box, (sheet.right - sheet.left) / columns
    scale = min((width - 2) / (right - left), TALLEST_STEP / (bottom - top))
    height, small = (
        scale * (bottom - top) + CAPTION + 1,
        replace(main, widths=main.widths * scale, metres=None),
    )
    for at, step in enumerate(steps):
        x, y = sheet.left + at % columns * width, sheet.y + at // columns * height + CAPTION
        sheet.text(x, y - 1.1, wording.period(step.entry), weight="bold")
        fills = colours.fills(step.entry, step.areas, shading=shading)[main.areas] / 255
        with sheet.moved(Affine2D().translate(-left, -top).scale(scale).translate(x, y)):
            _panel(sheet, small, fills, step.areas["p50"].isna().to_numpy()[main.areas])
    sheet.y += -(-count // columns) * height + 1
    _legend(sheet)
    notes = [say("Colours show posterior medians, each against the average of its own years.")]
    notes += [say(FADED, level=percent(LIKELY))] * shading
    notes += [say("{shown} of the {all} steps are shown.", shown=count, all=len(estimates.steps))] * (
        count < len(estimates.steps)
    )
    return sheet.finish(" ".join(notes))


def _panel(sheet: Sheet, panel: Panel, fills: Floats, missing: np.ndarray) -> None:
    # Every area is edged, which closes the seams. A small one's edge is its own colour, lest edges drown it.
    tone = np.interp(panel.widths, [0.3, 2.5], [1, BORDER_TONE])
    sheet.shapes(panel.outlines, fills, fills * tone[:, None], 0.25)
    if missing.any():
        _hatch(sheet, Outline.make_compound_path(*(panel.outlines[at] for at in np.flatnonzero(missing))))
    sheet.shapes([panel.borders], "none", INK, 0.3)
    left, top, right, bottom = panel.box
    if panel.caption is not None:
        sheet.shapes([rectangle(panel.box)], "none", INK, 0.5)
        indent = text_width(panel.letter, BODY, "bold") + 1.2 * bool(panel.letter)
        room = right - left - indent
        size = BODY if panel.letter and text_width(panel.caption) <= room else SMALL
        sheet.text(left, top - 1.1, panel.letter, weight="bold")
        sheet.text(left + indent, top - 1.1, shortened(panel.caption, room, size), size)
    if panel.metres:
        _scale_bar(sheet, left, bottom + 2.4, min(0.4 * (right - left), 32), panel.metres)


def _hatch(sheet: Sheet, outline: Outline) -> None:
    sheet.add(PathPatch(outline, fill=False, hatch="/" * 9, ec=HATCH, linewidth=0, transform=sheet.place))


def _scale_bar(sheet: Sheet, x: float, y: float, longest: float, metres: float) -> None:
    distance = round_distance(longest * metres)
    end = x + distance / metres
    sheet.lines([[(x, y - 0.9), (x, y), (end, y), (end, y - 0.9)]], INK, 0.5)
    sheet.text(
        end + 1,
        y + 0.3,
        f"{number(distance / 1000)} km" if distance >= 1000 else f"{number(distance, 3, trim=True)} m",
        SMALL,
    )


def _legend(sheet: Sheet) -> None:
    terms = wording.terms(sheet.entry)
    label = wording.verdict_label(Verdict.NO_ESTIMATE)
    swatch = 6 + text_width(label)
    length = min(80, sheet.right - sheet.left - swatch - 14)
    left = (sheet.width - length - swatch - 8) / 2 + 1
    right = left + length
    sheet.paragraph(sheet.ratio_label, BODY, "bold", INK, (sheet.left, sheet.right))
    top = sheet.y + 3.6
    sheet.text(left, top - 1, terms.lower, SMALL)
    sheet.text(right, top - 1, terms.higher, SMALL, ha="right")
    sheet.colour_bar((left, top, right, top + 3), np.log(sheet.scale.limit))
    places = np.linspace(left, right, len(sheet.scale.legend))
    sheet.lines([[(x, top + 3), (x, top + 3.8)] for x in places], MUTED, 0.4)
    for x, tick in zip(places, sheet.scale.legend, strict=True):
        sheet.text(x, top + 6.3, tick, ha="center")
    box = rectangle((right + 8, top, right + 12.5, top + 3))
    sheet.shapes([box], colours.NO_ESTIMATE, MUTED, 0.3)
    _hatch(sheet, box)
    sheet.text(right + 14, top + 2.4, label)
    sheet.y = top + 7
