"""Every area's figures, sorted, filtered and a page at a time."""

from typing import Any

import numpy as np
from dash import html

from atlas_dash import colours, wording
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.panels import parts
from atlas_dash.dashboard.panels.parts import Request, button, note, tag
from model.bundle.format import Entry
from model.core.verdict import Verdict, verdicts

DEFAULT_SORT = "-ratio"  # a minus sign is highest first


def table(edition: Edition, entry: Entry, request: Request) -> list[Any]:
    areas = edition.summary(entry).areas
    calls = verdicts(areas)
    ratio = areas["p50"].to_numpy()
    keys = {
        "name": edition.name_ranks,
        "ratio": ratio,
        "confidence": areas["confidence"].to_numpy(),
        "verdict": np.where(calls == Verdict.NO_ESTIMATE, np.nan, calls),
    }
    sort = request.sort if request.sort.removeprefix("-") in keys else DEFAULT_SORT
    direction = -1 if sort.startswith("-") else 1
    order = np.lexsort((direction * ratio, direction * keys[sort.removeprefix("-")]))  # NaN sorts last
    if request.filter.strip():
        order = order[np.isin(order, edition.finder.areas(request.filter))]
    title = wording.title(entry)
    if request.highlighted is not None:
        order = order[np.isin(order, request.highlighted)]
        title += " (highlighted areas only)"
    if not len(order):
        return [parts.caption(edition.manifest, title), note("No area matches.")]

    shown, pager = parts.paged(order, request.page, "areas")
    page = areas.iloc[shown].assign(verdict=calls[shown], name=edition.bundle.names.iloc[shown].tolist())
    page["colour"] = colours.as_hex(colours.fills(entry, page, shading=request.shading))
    page["confidence"] = wording.confidence_percent(page["confidence"].to_numpy())
    headings = [
        _heading("Area", "name", sort),
        _heading(wording.terms(entry).ratio, "-ratio", sort, "number"),
        tag(html.Th, "80% interval", scope="col", className="number"),
        _heading("Confidence", "-confidence", sort, "number wide"),
        _heading("Verdict", "-verdict", sort),
    ]
    rows = [_row(row, row.Index in request.pins) for row in page.itertuples()]
    return [parts.caption(edition.manifest, title), parts.grid(headings, rows, "areas"), pager]


def _heading(label: str, first: str, sort: str, kind: str | None = None) -> Any:
    """`first` is the order that the first click gives; the next reverses it."""
    key = first.removeprefix("-")
    state = {key: "ascending", f"-{key}": "descending"}.get(sort)
    following = {"ascending": f"-{key}", "descending": key, None: first}[state]
    sorter = button(label, {"sort": following}, data_key=f"sort:{key}")
    return tag(html.Th, sorter, scope="col", aria_sort=state, className=kind)


def _row(row: Any, pinned: bool) -> Any:
    known = row.verdict != Verdict.NO_ESTIMATE
    name = button(row.name, data_area=row.Index, data_key=f"area:{row.Index}", style={"--colour": row.colour})
    cells = [
        tag(html.Th, name, scope="row"),
        tag(html.Td, f"{row.p50:.2f}" if known else "", className="number"),
        tag(html.Td, wording.interval(row.p10, row.p90) if known else "", className="number"),
        tag(html.Td, f"{row.confidence:.0f}%" if known else "", className="number wide"),
        tag(html.Td, parts.verdict_label(row.verdict)),
    ]
    return tag(html.Tr, cells, className="pinned" if pinned else None)
