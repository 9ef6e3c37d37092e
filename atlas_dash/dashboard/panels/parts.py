"""The small pieces that the tabs share."""

from collections.abc import Sequence
from typing import Any

from dash import html

from atlas_dash.dashboard.templates import Template, button, each, given, slot, tag, when
from atlas_dash.wording import marked
from model.bundle.format import Manifest
from model.core.language import say


def note(text: Template) -> Any:
    return tag(html.P, text, className="note")


def caption(manifest: Manifest, text: str) -> Any:
    return tag(html.H3, marked(manifest, text))


def grid(headings: Sequence[Any], rows: Template, kind: str) -> Any:
    """A table. A heading is text or a ready `Th`."""
    cells = [tag(html.Th, text, scope="col") if isinstance(text, str) else text for text in headings]
    return tag(html.Table, [tag(html.Thead, tag(html.Tr, cells)), tag(html.Tbody, rows)], className=kind)


def verdict_label(text: Template = None) -> Any:
    """For a row with a verdict's `tone`, `sign` and `label`."""
    return tag(
        html.Span, text or slot("label"), className=f"verdict verdict-{slot('tone')}", data_sign=slot("sign")
    )


def figure(value: str, interval: str, kind: str = "number") -> Any:
    """A cell for two fields of a row, the second in small type."""
    return tag(html.Td, [tag(html.B, slot(value)), tag(html.Small, slot(interval))], className=kind)


def sorter(label: str, first: str, kind: str | None = None) -> Any:
    """A listing's heading. `first` is the order that the first click gives; the next reverses it."""
    field = first.removeprefix("-")
    following = when("order", {field: f"-{field}", f"-{field}": field}, first)
    state = when("order", {field: "ascending", f"-{field}": "descending"})
    sort = button(label, "sort", following, data_key=field)
    return tag(html.Th, sort, scope="col", aria_sort=state, className=kind)


def listing(headings: Sequence[Any], row: Template, things: str) -> Template:
    """One page of sorted rows, and the buttons that lead to the others.

    Only that page is ever made into components. dash-ag-grid would add half a megabyte of script.
    """

    def turn(label: str, to: str) -> Any:
        return button(label, "page", slot(to), disabled=given(to, False, True), className="tool", data_key=to)

    pager = [turn(say("Previous"), "previous"), tag(html.Span, slot("span")), turn(say("Next"), "next")]
    return [
        grid(headings, each("rows", row), things),
        given("span", tag(html.Div, pager, className="pager")),
    ]
