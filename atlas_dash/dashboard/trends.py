"""A trend's steps, and its chart over time. All come at once, so that the slider makes no request."""

from typing import Any

import numpy as np

from atlas_dash import wording
from atlas_dash.colours import INK, MUTED
from atlas_dash.dashboard import figures
from atlas_dash.dashboard.columns import SHOWN_PERCENTILES, series_payload, series_words
from atlas_dash.dashboard.payloads import heading
from atlas_dash.dashboard.templates import each, given, slot
from model.bundle.format import Entry, Estimates, Manifest
from model.core.language import say

TICKS = (0.1, 0.2, 0.33, 0.5, 0.67, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 3, 5, 10)


def steps_payload(steps: tuple[Estimates, ...]) -> dict[str, Any]:
    return {
        "maps": [{"data": series_payload(step)} for step in steps],
        "x": [step.entry.name.span.middle for step in steps],
        "groups": _groups(steps),
    }


def steps_words(manifest: Manifest, steps: tuple[Estimates, ...]) -> dict[str, Any]:
    return {
        "maps": [
            heading(manifest, step.entry)
            | {"step": wording.period(step.entry), "data": series_words(manifest, step)}
            for step in steps
        ],
        "figure": time_plot(manifest, [step.entry for step in steps]),
    }


def _groups(steps: tuple[Estimates, ...]) -> dict[str, list[list[float] | None]]:
    """By the highlight that names a group: its percentiles at each step."""
    curves: dict[str, list[list[float] | None]] = {}
    for at, step in enumerate(steps):
        values = wording.hundredths(step.groups[list(SHOWN_PERCENTILES)].to_numpy(float).ravel()) / 100
        rows = zip(step.groups["grouping"], step.groups["group"], values.reshape(-1, 5).tolist(), strict=True)
        for grouping, group, row in rows:
            curves.setdefault(f"group:{grouping}:{group}", [None] * len(steps))[at] = row
    return curves


def time_plot(manifest: Manifest, steps: list[Entry]) -> figures.Figure:
    """On the left are the `lines` of `assets/years.js`. On the right is the whole map's rate or count."""
    rates, counts = ([getattr(step.national, name) for step in steps] for name in ("rate", "per_year"))
    values, title = (
        (rates, say("All areas, per 100,000")) if any(rates) else (counts, say("All areas, a year"))
    )
    x, layout = [step.name.span.middle for step in steps], figures.blank_layout(bottom=20)
    years = layout["yaxis"] | {"range": [x[0], x[-1]], "tickformat": "d", "tickangle": 0, "nticks": 5}
    years |= {"dtick": 1} if np.ptp(x) < 4 else {}
    level = layout["yaxis"] | {"showgrid": True, "ticklabelstandoff": 3}
    ratio = {
        "type": "log",
        "range": slot("range"),
        "tickvals": TICKS,
        "title": {"text": figures.plain(wording.terms(steps[0]).ratio), "standoff": 2},
    }
    rule = {"type": "line", "layer": "below", "line": {"color": MUTED, "width": 1}}
    average = rule | {"xref": "x domain", "x0": 0, "x1": 1, "y0": 1, "y1": 1}
    now = rule | {"x0": slot("now"), "x1": slot("now"), "yref": "paper", "y0": 0, "y1": 1}
    colour, faint = (given("colour", f"{slot('colour')}{end}", f"{INK}{end}") for end in ("", figures.FAINT))
    curve = figures.curve({"color": colour, "dash": given("group", "dash", "solid")})
    lines = each("lines", [figures.bands("toself", faint), curve])
    layout |= figures.HOVER | {
        "margin": layout["margin"] | {"t": 16, "r": 16},
        "xaxis": years | {"domain": [0, 0.62 if any(values) else 1]},
        "yaxis": level | ratio,
        "shapes": given("now", [average, now], [average]),
    }
    if not any(values):
        return {"data": lines, "layout": layout}
    label = {
        "text": figures.plain(title),
        "showarrow": False,
        "xanchor": "right",
        "yanchor": "bottom",
    }
    layout |= {
        "xaxis2": years
        | {
            "ticklabelstandoff": 4,
            "domain": [0.73, 1],
            "anchor": "y2",
            "tickvals": [np.ceil(x[0]), np.floor(x[-1])],
        },
        "yaxis2": level | {"anchor": "x2", "rangemode": "tozero", "nticks": 4},
        "annotations": [label | {"xref": "paper", "yref": "paper", "x": 1, "y": 1}],
    }
    texts = [
        "<br>".join(
            [
                f"<b>{figures.plain(wording.marked(manifest, wording.period(step)))}</b>",
                *(figures.plain(" ".join(figure)) for figure in wording.national_figures(step)),
            ]
        )
        for step in steps
    ]
    line = figures.LINE | {"line": {"color": INK, "width": 2}, "hoverinfo": "text"}
    return {
        "data": [line | {"x": x, "y": values, "hovertext": texts, "xaxis": "x2", "yaxis": "y2"}, lines],
        "layout": layout,
    }
