"""A trend's steps, and its chart over time. They are one file, so that moving the slider makes no request."""

from typing import Any

import numpy as np

from atlas_dash import wording
from atlas_dash.colours import INK, MUTED
from atlas_dash.dashboard import figures
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.payloads import SHOWN_PERCENTILES, heading, series_payload
from model.bundle.format import Entry, Estimates

TICKS = (0.1, 0.2, 0.33, 0.5, 0.67, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 3, 5, 10)


def steps_payload(edition: Edition, entry: Entry) -> dict[str, Any]:
    manifest, steps = edition.manifest, edition.bundle.estimates(entry).steps
    return {
        "maps": [heading(manifest, step.entry) | {"data": series_payload(manifest, step)} for step in steps],
        "labels": [wording.period(step.entry) for step in steps],
        "x": [step.entry.name.span.middle for step in steps],
        "groups": _groups(steps),
        "figure": time_plot([step.entry for step in steps], manifest.simulated),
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


def time_plot(steps: list[Entry], simulated: bool) -> figures.Figure:
    """The browser adds areas and groups on the left. On the right is the whole map's rate, or its count."""
    rates, counts = ([getattr(step.national, name) for step in steps] for name in ("rate", "per_year"))
    values, title = (rates, "Rate per 100,000") if any(rates) else (counts, "Number a year")
    x, layout = [step.name.span.middle for step in steps], figures.blank_layout(bottom=20)
    years = layout["yaxis"] | {"range": [x[0], x[-1]], "tickformat": "d", "tickangle": 0, "nticks": 5}
    years |= {"dtick": 1} if np.ptp(x) < 4 else {}
    level = layout["yaxis"] | {"showgrid": True, "ticklabelstandoff": 3}
    ratio = {
        "type": "log",
        "tickvals": TICKS,
        "title": {"text": wording.terms(steps[0]).ratio, "standoff": 2},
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
        "text": f"All areas: {title.lower()}",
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
                f"<b>{wording.period(step)}</b>{' (simulated)' * simulated}",
                *map(" ".join, wording.national_figures(step)),
            ]
        )
        for step in steps
    ]
    line = {"type": "scatter", "mode": "lines", "line": {"color": INK, "width": 2}, "hoverinfo": "text"}
    return {
        "data": [line | {"x": x, "y": values, "hovertext": texts, "xaxis": "x2", "yaxis": "y2"}],
        "layout": layout,
    }
