"""Every area's figures, sorted, filtered and a page at a time."""

from dash import html

from atlas_dash import wording
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.panels.parts import caption, figure, listing, note, sorter, verdict_label
from atlas_dash.dashboard.templates import Template, button, given, same, slot, tag, using
from model.bundle.format import Entry


def table(edition: Edition, entry: Entry) -> Template:
    counted = wording.counted(entry)
    headings = [
        sorter("Rank", "rank", "number"),
        sorter("Area", "name"),
        sorter(slot("first.ratio"), "-x", "number"),
        given(
            "pair", sorter("Second map", "-other", "number"), sorter("Confidence", "-sureness", "number wide")
        ),
        given(
            "first.data.number_p50",
            [
                sorter(wording.capital(counted), "-people", "number wide"),
                sorter("Extra", "-beyond", "number"),
            ],
        ),
        sorter("Verdict", "-side"),
    ]
    name = button(slot("name"), "visit", slot("position"), style={"--colour": slot("colour")})
    cells = [
        tag(html.Td, slot("rank"), className="number"),
        tag(html.Th, name, scope="row"),
        figure("ratio", "interval80"),
        given(
            "pair",
            figure("paired.ratio", "paired.interval80"),
            tag(html.Td, slot("confidence"), className="number wide"),
        ),
        given(
            "first.data.number_p50",
            [figure("number", "numberRange", "number wide"), figure("excess", "excessRange")],
        ),
        tag(html.Td, verdict_label()),
    ]
    on_map = button(
        "Show on the map",
        "listed",
        same("listed", "on", "", "on"),
        className="chip",
        aria_pressed=same("listed", "on"),
        data_key="listed",
    )
    summary = [tag(html.Span, f"{slot('selection.words')}: {slot('selection.count')}"), on_map]
    rows = [
        listing(headings, tag(html.Tr, cells, className=given("isPinned", "pinned")), "areas"),
        given("first.data.number_p50", note(f"Extra is the modelled {counted} beyond those at the average.")),
        note(
            "Small figures are 80% intervals. Rank 1 is the highest estimate of "
            f"{slot('first.data.ranked')}; where "
            "intervals overlap, the order is largely chance."
        ),
    ]
    content = [
        caption(edition.manifest, slot("first.title")),
        given("selection.words", tag(html.Div, summary, className="summary")),
        given("rows.length", rows, note("No area matches.")),
    ]
    return using("areas", content, order="-x")
