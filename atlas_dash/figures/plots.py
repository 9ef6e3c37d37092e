"""The V-plot and the waves, which share one axis of log ratio."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path as Outline
from numpy.typing import ArrayLike
from scipy.interpolate import Akima1DInterpolator

from atlas_dash import colours, wording
from atlas_dash.colours import INK, MUTED, RULE
from atlas_dash.figures.sheet import BODY, ONE_COLUMN, SMALL, Sheet, Span, rectangle, shortened, text_width
from model.bundle.format import Estimates, Manifest
from model.core.language import number, say, say_counted
from model.core.series import Floats
from model.core.verdict import LIKELY, Verdict, verdicts
from model.core.wave import decode_waves

V_HEIGHT = 52.0
WAVE_HEIGHT = 8.0
ZONE = "#F1F3F5"


def v_plot(manifest: Manifest, estimates: Estimates, *, shading: bool = True) -> Figure:
    sheet = Sheet(ONE_COLUMN, manifest, estimates.entry)
    span = left, right = sheet.left + 10.5, sheet.right
    counts = np.bincount(verdicts(estimates.areas), minlength=len(Verdict))
    tallies = [
        say("{name}: {detail}", name=wording.verdict_label(verdict), detail=number(counts[verdict]))
        for verdict in Verdict
    ]
    stacked = 3.2 * (text_width(tallies[Verdict.BELOW] + tallies[Verdict.ABOVE]) > right - left - 7)
    top = sheet.y + 3.6 + stacked
    bottom = top + V_HEIGHT

    def height(confidence: ArrayLike) -> Floats:
        return np.interp(np.asarray(confidence, float), [0, 1], [bottom - 1.5, top + 1.5])

    threshold = float(height(LIKELY))
    sheet.shapes([rectangle((left, top, right, threshold))], ZONE)
    _grid(sheet, span, top, bottom)
    sheet.lines([[(left, threshold), (right, threshold)]], MUTED, 0.5, linestyles=[(0, (4, 3))])
    shares = np.linspace(0, 1, 6)
    sheet.lines(
        [[(left, top), (left, bottom)], *([(left - 0.8, y), (left, y)] for y in height(shares))], MUTED
    )
    for share, y in zip(shares, height(shares), strict=True):
        sheet.text(left - 1.3, y + 0.9, f"{100 * share:.0f}", ha="right")
    label = say("Confidence in a difference (%)")
    sheet.text(sheet.left + 2.6, (top + bottom) / 2, label, rotation=90, rotation_mode="anchor", ha="center")
    for verdict, x, y, side in (
        (Verdict.BELOW, left + 2, top - 1.2, "left"),
        (Verdict.ABOVE, right - 2, top - 1.2 - stacked, "right"),
        (Verdict.UNCERTAIN, left + 2, bottom - 2, "left"),
    ):
        sheet.text(x, y, tallies[verdict], ha=side)

    areas = estimates.areas.dropna(subset="p50").sort_values("confidence", kind="stable")
    fills = colours.fills(estimates.entry, areas, shading=shading) / 255
    size = float(np.clip(16 / max(len(areas), 1) ** 0.25, 2.2, 4))
    _marks(sheet, span, areas["p50"].to_numpy(), height(areas["confidence"]), fills, size)
    sheet.y = bottom
    _axis(sheet, span)
    notes = [say("Each dot is an area. Above the dashed line, a difference is likely to be real.")]
    notes += _beyond(sheet, areas)
    if missing := counts[Verdict.NO_ESTIMATE]:
        notes.append(say_counted("{count} area has no estimate.", "{count} areas have no estimate.", missing))
    return sheet.finish(" ".join(notes))


def wave_plot(
    manifest: Manifest, estimates: Estimates, named: dict[str, str], *, shading: bool = True
) -> Figure:
    """A row for each of `named`, which holds labels by area id."""
    sheet = Sheet(ONE_COLUMN, manifest, estimates.entry)
    span = sheet.left + 1, sheet.right - 1
    areas = estimates.areas.loc[list(named)]
    fills = colours.fills(estimates.entry, areas, shading=shading) / 255
    rows = zip(areas.iterrows(), named.values(), map(Verdict, verdicts(areas)), fills, strict=True)
    for (_, area), label, verdict, fill in rows:
        result = wording.verdict_label(verdict)
        if verdict != Verdict.NO_ESTIMATE:
            result = (
                f"{number(area['p50'], 2)} ({wording.interval(area['p10'], area['p90'])}), "
                f"{say(wording.VERDICTS[verdict])}"
            )
        room = span[1] - span[0] - text_width(result) - 3
        sheet.text(span[0], sheet.y + 2.4, shortened(label, room, BODY, "bold"), weight="bold")
        sheet.text(span[1], sheet.y + 2.4, result, ha="right")
        sheet.y += 3.6
        if verdict != Verdict.NO_ESTIMATE:
            _wave(sheet, span, area, fill)
        sheet.y += 1.2
    _axis(sheet, span)
    notes = [
        say(
            "Each wave is the posterior density of the log ratio, scaled to its own peak. The dot is the "
            "median, "
            "and the thick and thin bars are the 60% and 80% intervals. The numbers are the median and the "
            "80% interval."
        )
    ]
    notes += _beyond(sheet, areas)
    return sheet.finish(" ".join(notes))


def _beyond(sheet: Sheet, areas: pd.DataFrame) -> list[str]:
    low, *_, high = sheet.scale.ticks
    any_beyond = not areas["p50"].dropna().between(low, high).all()
    return [
        say(
            "A triangle marks an estimate beyond {low} or {high}.",
            low=number(low, 2, trim=True),
            high=number(high),
        )
    ] * any_beyond


def _wave(sheet: Sheet, span: Span, area: pd.Series, fill: Floats) -> None:
    floor = sheet.y + WAVE_HEIGHT
    level = floor + 1.5
    _grid(sheet, span, sheet.y, level + 1.2)
    low, high = max(area["wave_from"], -sheet.scale.edge), min(area["wave_to"], sheet.scale.edge)
    if low < high:
        (heights,) = decode_waves([area["wave"]])
        curve = Akima1DInterpolator(np.linspace(area["wave_from"], area["wave_to"], len(heights)), heights)
        logs = np.linspace(low, high, 150)
        points = np.column_stack(
            [_along(sheet, span, logs), floor - (WAVE_HEIGHT - 0.3) * curve(logs).clip(0)]
        )
        sheet.shapes([Outline([(points[0, 0], floor), *points, (points[-1, 0], floor)])], [fill])
        sheet.lines([points], INK, 0.6)
    sheet.lines([[(span[0], floor), (span[1], floor)]], MUTED, 0.3)
    for ends, width in ((["p10", "p90"], 0.7), (["p20", "p80"], 2.2)):
        sheet.lines([[(x, level) for x in _along(sheet, span, sheet.scale.position(area[ends]))]], INK, width)
    _marks(sheet, span, np.array([area["p50"]]), np.array([level]), np.ones((1, 3)), 2.8, INK)
    sheet.y = level + 1.2


def _along(sheet: Sheet, span: Span, logs: ArrayLike) -> Floats:
    return np.interp(np.asarray(logs, float), [-sheet.scale.edge, sheet.scale.edge], span)


def _marks(
    sheet: Sheet, span: Span, ratios: Floats, y: Floats, fills: Floats, size: float, rim: str = MUTED
) -> None:
    """Dots, and triangles for ratios that are held at the ends of the axis."""
    logs, reach = sheet.scale.position(ratios), sheet.scale.reach
    points = np.column_stack([_along(sheet, span, logs.clip(-reach, reach)), y])
    for shape, chosen in (("o", np.abs(logs) <= reach), ("<", logs < -reach), (">", logs > reach)):
        if chosen.any():
            marker = MarkerStyle(shape)
            mark = marker.get_path().transformed(marker.get_transform())
            width = size + (shape != "o")
            # All the rims lie under all the dots, so that a dense cloud keeps its colour.
            rims = Line2D(
                *points[chosen].T,
                ls="",
                marker=shape,
                ms=width + 0.7,
                mew=0,
                color=rim,
                transform=sheet.place,
            )
            sheet.add(rims)
            sheet.dots(
                points[chosen],
                mark,
                width,
                facecolors=fills[chosen],
                edgecolors=0.88 * fills[chosen],
                linewidths=0.25,
            )


def _grid(sheet: Sheet, span: Span, top: float, bottom: float) -> None:
    sheet.lines(
        [[(x, top), (x, bottom)] for x in _along(sheet, span, sheet.scale.position(sheet.scale.ticks))],
        RULE,
        0.4,
    )
    sheet.lines([[(sum(span) / 2, top), (sum(span) / 2, bottom)]], MUTED, 0.5)


def _axis(sheet: Sheet, span: Span) -> None:
    (left, right), top, terms = span, sheet.y, wording.terms(sheet.entry)
    sheet.colour_bar((left, top, right, top + 2), sheet.scale.edge)
    places = _along(sheet, span, sheet.scale.position(sheet.scale.ticks))
    sheet.lines([[(x, top + 2), (x, top + 2.8)] for x in places], MUTED, 0.4)
    for x, tick in zip(places, sheet.scale.ticks, strict=True):
        sheet.text(x, top + 5.3, number(tick, 2, trim=True), ha="center")
    sheet.text(left, top + 8.2, f"← {terms.lower}", SMALL, color=MUTED)
    sheet.text(right, top + 8.2, f"{terms.higher} →", SMALL, color=MUTED, ha="right")
    sheet.y = top + 9.2
    sheet.paragraph(sheet.ratio_label, BODY, colour=INK, box=(sheet.left, sheet.right))
