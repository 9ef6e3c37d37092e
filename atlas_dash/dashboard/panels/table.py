"""Every area's figures, sorted, filtered and a page at a time."""

from dash import html

from atlas_dash import wording
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.panels.parts import caption, figure, listing, note, sorter, verdict_label
from atlas_dash.dashboard.templates import Template, button, given, same, slot, tag, using, when
from model.bundle.format import Entry
from model.core.language import say


def table(edition: Edition, entry: Entry) -> Template:
    counted = wording.counted(entry)
    ratio = sorter(slot("first.ratio"), "-x", "number"), figure("ratio", "interval80")
    usual = [
        ratio,
        (
            sorter(say("Confidence"), "-sureness", "number wide"),
            tag(html.Td, slot("confidence"), className="number wide"),
        ),
    ]
    people = [
        (
            sorter(wording.capital(counted), "-people", "number wide"),
            figure("number", "numberRange", "number wide"),
        ),
        (sorter(say("Extra"), "-beyond", "number"), figure("excess", "excessRange")),
    ]
    pair = [
        ratio,
        (sorter(say("Second map"), "-other", "number"), figure("paired.ratio", "paired.interval80")),
    ]

    def figures(part: int) -> Template:
        """The headings or the cells that go with the way in which the map is shown."""
        plain, numbers, both = ([column[part] for column in columns] for columns in (usual, people, pair))
        return when("shown", {"number": numbers, "excess": numbers, "pair": both}, plain)

    headings = [
        sorter(say("Rank"), "rank", "number"),
        sorter(say("Area"), "name"),
        figures(0),
        given("pair", None, sorter(say("Verdict"), "-side")),
    ]
    name = button(slot("name"), "visit", slot("position"), style={"--colour": slot("colour")})
    cells = [
        tag(html.Td, slot("rank"), className="number"),
        tag(html.Th, name, scope="row"),
        figures(1),
        given("pair", None, tag(html.Td, verdict_label())),
    ]
    on_map = button(
        say("Show on the map"),
        "listed",
        same("listed", "on", "", "on"),
        className="chip",
        aria_pressed=same("listed", "on"),
        data_key="listed",
    )
    summary = [tag(html.Span, f"{slot('selection.words')}: {slot('selection.count')}"), on_map]
    rows = [
        listing(headings, tag(html.Tr, cells, className=given("isPinned", "pinned")), "areas"),
        when(
            "shown",
            dict.fromkeys(
                ("number", "excess"),
                note(say("Extra is the {events} beyond what the average would give.", events=counted)),
            ),
        ),
        given(
            "shown",
            None,
            given(
                "first.data.number_p50",
                button(say("Show numbers of people"), "show", "number", className="tool"),
            ),
        ),
        note(
            say(
                "Small figures are 80% intervals. Rank 1 is the highest estimate of {count}; where "
                "intervals overlap, the order is largely chance.",
                count=slot("first.data.ranked"),
            )
        ),
    ]
    content = [
        caption(edition.manifest, slot("first.title")),
        given("selection.words", tag(html.Div, summary, className="summary")),
        given("rows.length", rows, note(say("No area matches."))),
    ]
    return using("areas", content, order="-x")
