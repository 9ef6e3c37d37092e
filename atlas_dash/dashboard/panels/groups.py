"""States, cities and other groups of areas."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from atlas_dash import colours, wording
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.panels import parts
from atlas_dash.dashboard.panels.parts import Request, button, note, tag
from model.bundle.format import Entry
from model.core.verdict import Verdict, verdicts

BAR_STEPS = 80


def groups(edition: Edition, entry: Entry, request: Request) -> list[Any]:
    if not edition.groupings:
        return [note("This atlas has no groups of areas.")]
    chosen = request.grouping if request.grouping in edition.groupings else next(iter(edition.groupings))
    grouping, summary = edition.groupings[chosen], edition.summary(entry)
    results = summary.groups[summary.groups["grouping"] == chosen].set_index("group")
    results = results.reindex(grouping.labels).drop(columns="grouping").astype(float)
    results["verdict"] = verdicts(results)
    has_ratio, has_excess = results["p50"].notna().any(), results["excess_p50"].notna().any()

    shown, pager = parts.paged(np.arange(len(grouping.labels)), request.page, "groups")
    rows = []
    for code, result in zip(shown, results.iloc[shown].itertuples(), strict=True):
        highlight = f"group:{chosen}:{result.Index}"
        active = request.highlight == highlight
        name = button(
            [result.Index, _bar(entry, summary.areas[grouping.codes == code], request.shading)],
            {"highlight": "" if active else highlight},
            aria_pressed=parts.pressed(active),
            data_key=highlight,
        )
        cells = [tag(html.Th, name, scope="row")]
        known = result.verdict != Verdict.NO_ESTIMATE
        if has_ratio:
            cells.append(tag(html.Td, parts.ratio_with_interval(result) if known else "", className="number"))
            cells.append(tag(html.Td, parts.verdict_label(result.verdict)))
        if has_excess:
            cells.append(tag(html.Td, _excess(result), className="number"))
        rows.append(tag(html.Tr, cells))

    terms = wording.terms(entry)
    extra = f"Extra {terms.extra}"
    headings = [grouping.title]
    key = "Each bar shows the colours of a group's areas, from lowest to highest. Choose one to highlight it."
    if has_ratio:
        headings += [tag(html.Th, terms.ratio, scope="col", className="number"), "Verdict"]
        key += " Small figures are 80% intervals."
    if has_excess:
        headings.append(tag(html.Th, extra + " a year" * bool(entry.years), scope="col", className="number"))
        key += f" {extra} are those beyond what the {edition.manifest.average} would give; minus is fewer."
    return [
        _choices(edition, chosen),
        parts.caption(edition.manifest, wording.title(entry)),
        parts.grid(headings, rows, "groups"),
        pager,
        note(key),
    ]


def _choices(edition: Edition, chosen: str) -> Any:
    buttons = [
        button(
            grouping.title,
            {"grouping": name},
            className="chip",
            aria_pressed=parts.pressed(name == chosen),
            data_key=f"grouping:{name}",
        )
        for name, grouping in edition.groupings.items()
    ]
    return (
        tag(html.Div, buttons, className="chips", role="group", aria_label="Group by")
        if buttons[1:]
        else None
    )


def _bar(entry: Entry, areas: pd.DataFrame, shading: bool) -> Any:
    """Likely below on the left and likely above on the right, so that shading leaves three clean bands."""
    calls = verdicts(areas)
    steps = min(len(areas), BAR_STEPS)
    order = np.lexsort((areas["p50"], calls))
    sample = areas.iloc[order[((np.arange(steps) + 0.5) * len(areas) / steps).astype(int)]]
    fills = colours.as_hex(colours.fills(entry, sample, shading=shading))
    stops = ", ".join(f"{fill} 0 {100 * (step + 1) / steps:.2f}%" for step, fill in enumerate(fills))
    counts = np.bincount(calls, minlength=len(Verdict))
    words = ", ".join(
        f"{counts[kind]:,} {wording.VERDICTS[kind].lower()}" for kind in Verdict if counts[kind]
    )
    return tag(
        html.Span,
        className="colour-bar",
        style={"background": f"linear-gradient(to right, {stops})"},
        role="img",
        title=f"Areas: {words}",
    )


def _excess(result: Any) -> list[Any]:
    if np.isnan(result.excess_p50):
        return []
    low, middle, high = map(wording.amount, (result.excess_p10, result.excess_p50, result.excess_p90))
    return [tag(html.B, middle), tag(html.Small, f"{low} to {high}")]
