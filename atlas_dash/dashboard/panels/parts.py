"""What the browser asks for, and the small pieces that the tabs share."""

import json
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from dash import html
from pydantic import BaseModel, Field

from atlas_dash import wording
from model.bundle.format import Manifest
from model.core.verdict import Verdict

PAGE_ROWS = 25


class Request(BaseModel):
    """The part of the reader's view that the tabs depend on. Areas are positions."""

    tab: Literal["profile", "groups", "table", "about"]
    series: str = ""
    area: int | None = Field(None, ge=0)
    pins: list[int] = Field(default_factory=list)
    highlighted: list[int] | None = None
    highlight: str = ""
    shading: bool = True
    grouping: str = ""
    sort: str = ""
    filter: str = ""
    page: int = 1


def tag(kind: Any, children: Any = None, **properties: Any) -> Any:
    """An HTML component that counts no clicks, with `aria_x` and `data_x` for the hyphenated attributes."""
    named = {
        name.replace("_", "-") if name.startswith(("aria_", "data_")) else name: value
        for name, value in properties.items()
        if value is not None
    }
    return kind(children, disable_n_clicks=True, **named)


def button(label: Any, change: dict[str, Any] | None = None, **properties: Any) -> Any:
    """`change` is what a click does to the reader's view."""
    return tag(html.Button, label, type="button", data_view=change and json.dumps(change), **properties)


def pressed(state: bool) -> str:
    return json.dumps(bool(state))


def note(text: str) -> Any:
    return tag(html.P, text, className="note")


def caption(manifest: Manifest, text: str) -> Any:
    return tag(html.H3, f"{text} (simulated)" if manifest.simulated else text)


def grid(headings: Sequence[Any], rows: Sequence[Any], kind: str) -> Any:
    """A table. A heading is text or a ready `Th`."""
    cells = [tag(html.Th, text, scope="col") if isinstance(text, str) else text for text in headings]
    return tag(html.Table, [tag(html.Thead, tag(html.Tr, cells)), tag(html.Tbody, rows)], className=kind)


def verdict_label(code: int) -> Any:
    verdict = Verdict(code)
    return tag(
        html.Span,
        wording.VERDICTS[verdict],
        className=f"verdict verdict-{code}",
        data_sign=wording.SIGNS[verdict],
    )


def ratio_with_interval(row: Any) -> list[Any]:
    return [tag(html.B, f"{row.p50:.2f}"), tag(html.Small, wording.interval(row.p10, row.p90))]


def paged(rows: np.ndarray, page: int, things: str) -> tuple[np.ndarray, Any]:
    """One page of rows, and the buttons that lead to the others."""
    last = max(1, -(-len(rows) // PAGE_ROWS))
    page = min(max(page, 1), last)
    start = (page - 1) * PAGE_ROWS
    shown = rows[start : start + PAGE_ROWS]
    if last == 1:
        return shown, None
    parts = [
        button("Previous", {"page": page - 1}, disabled=page == 1, className="tool", data_key="previous"),
        tag(html.Span, f"{start + 1:,}–{start + len(shown):,} of {len(rows):,} {things}"),
        button("Next", {"page": page + 1}, disabled=page == last, className="tool", data_key="next"),
    ]
    return shown, tag(html.Div, parts, className="pager")
