"""A trend's steps, and its chart over time. All come at once, so that the slider makes no request."""

from typing import Any

import numpy as np

from atlas_dash import wording
from atlas_dash.colours import INK, MUTED
from atlas_dash.dashboard import figures
from atlas_dash.dashboard.columns import SHOWN_PERCENTILES, series_payload, series_words
from atlas_dash.dashboard.payloads import heading
from model.bundle.format import Entry, Estimates, Manifest
from model.core.language import say

TICKS = (0.1, 0.2, 0.33, 0.5, 0.67, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 3, 5, 10)


def steps_payload(steps: tuple[Estimates, ...]) -> dict[str, Any]:
    return {
        "maps": [{"data": series_payload(step)} for step in steps],
        "labels": [wording.period(step.entry) for step in steps],
        "x": [step.entry.name.span.middle for step in steps],
        "groups": _groups(steps),
    }


def steps_words(manifest: Manifest, steps: tuple[Estimates, ...]) -> dict[str, Any]:
    return {
        "maps": [heading(manifest, step.entry) | {"data": series_words(manifest, step)} for step in steps],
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
    """The browser adds areas and groups on the left. On the right is the whole map's rate, or its count."""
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
        "tickvals": TICKS,
        "title": {"text": figures.plain(wording.terms(steps[0]).ratio), "standoff": 2},
    }
    average = {"type": "line", "xref": "x domain", "x0": 0, "x1": 1, "y0": 1, "y1": 1, "layer": "below"}
    layout |= figures.HOVER | {
        "margin": layout["margin"] | {"t": 16, "r": 16},
        "xaxis": years | {"domain": [0, 0.62 if any(values) else 1]},
        "yaxis": level | ratio,
        "shapes": [average | {"line": {"color": MUTED, "width": 1}}],
    }
    if not any(values):
        return {"data": [], "layout": layout}
    label = {
        "text": figures.plain(title),
        "showarrow": False,
        "xanchor": "right",
        "yanchor": "bottom",
    }
    layout |= {
        "xaxis2": years | {"domain": [0.73, 1], "anchor": "y2", "tickvals": [np.ceil(x[0]), np.floor(x[-1])]},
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
    line = {"type": "scatter", "mode": "lines", "line": {"color": INK, "width": 2}, "hoverinfo": "text"}
    return {
        "data": [line | {"x": x, "y": values, "hovertext": texts, "xaxis": "x2", "yaxis": "y2"}],
        "layout": layout,
    }
