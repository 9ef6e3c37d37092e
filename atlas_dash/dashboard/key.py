"""The key under the maps, as templates: the colours, and the notes on shading and circles."""

from collections.abc import Callable
from typing import Any

from dash import html

from atlas_dash import colours, wording
from atlas_dash.dashboard.templates import Template, button, given, same, slot, tag, when
from model.bundle.format import Manifest
from model.core.language import own, phrase, say
from model.core.scale import RATIO
from model.core.verdict import Verdict

CIRCLES = {
    "number": phrase("Circles are modelled {events}. Their colour is the ratio."),
    "excess": phrase("Circles are {events} above or below the average, as their colour says."),
}


def circles_note() -> Template:
    def of(which: str, lead: str = "") -> Template:
        events = slot(f"{which}.counted")
        return when("shown", {name: lead + say(text, events=events) for name, text in CIRCLES.items()})

    own_words = same("first.counted", slot("second.counted"), None, of("second", f" {say('Second map')}. "))
    return [of("first"), given("second.data.number_p50", own_words)]


def shading_note(on: str = "", off: str = "") -> Template:
    notes = say("Uncertain areas fade towards yellow."), say("Uncertain areas are in full colour too.")
    return same("shading", "on", f"{on} {notes[0]}".strip(), f"{off} {notes[1]}".strip())


def map_note() -> Template:
    return given("pair", say(wording.NO_CAUSE), [circles_note(), " ", shading_note()])


def legends(scale: Callable[[str, str, list[str]], Template]) -> Template:
    """Maps of different measures share the plain ends. Those whose colours run opposite ways have one each.

    `scale` takes a title, the gap that says whether its colours are flipped, and its two ends.
    """

    def of(which: str, title: str = "") -> Template:
        return scale(title, f"{which}.flipped", [slot(f"{which}.ends.{end}") for end in (0, 1)])

    plain = scale("", "first.flipped", [say("Lower"), say("Higher")])
    shared = same("first.ends.0", slot("second.ends.0"), of("first"), plain)
    both = [of("first", say("First map")), of("second", say("Second map"))]
    return given(
        "second",
        same("first.flipped", slot("second.flipped"), shared, both),
        given("first", of("first"), plain),
    )


def legend(manifest: Manifest) -> Template:
    def row(kind: str, texts: list[Template]) -> Any:
        return tag(html.Div, [tag(html.Span, text) for text in texts], className=kind)

    def scale(title: str, flipped: str, ends: list[str]) -> Any:
        ramps = [f"linear-gradient(to {side}, {', '.join(colours.STOPS)})" for side in ("left", "right")]
        parts = [
            tag(html.B, title) if title else None,
            row("ends", [ends[0], wording.capital(own(manifest.average)), ends[1]]),
            tag(html.Div, className="ramp", style={"background": given(flipped, *ramps)}),
            row("ticks", RATIO.legend),
        ]
        return tag(html.Div, parts, className="scale")

    patch = tag(html.Span, className="hatched", style={"backgroundColor": colours.NO_ESTIMATE})
    return [
        given("pair", _pair_key(), legends(scale)),
        tag(html.Div, [patch, wording.verdict_label(Verdict.NO_ESTIMATE)], className="no-estimate"),
    ]


def _pair_key() -> Any:
    """Its cells lie as the dots do on the scatter plot, and each lists its areas."""

    def cell(first: int, second: int) -> Any:
        key, at = f"pair:{first},{second}", f"pair.cells.{3 * second + first}"
        choose = button(
            tag(html.Span, slot(f"{at}.count")),
            "list",
            same("highlight", key, "", key),
            aria_label=f"{slot(f'{at}.words')}: {slot(f'{at}.count')}",
            aria_pressed=same("highlight", key),
            data_key=key,
            style={"background": slot(f"{at}.colour")},
        )
        return tag(html.Td, choose)

    across = [tag(html.Th, wording.verdict_label(code), scope="col") for code in range(3)]
    rows = [
        tag(
            html.Tr,
            [
                tag(html.Th, wording.verdict_label(second), scope="row"),
                *(cell(first, second) for first in range(3)),
            ],
        )
        for second in (2, 1, 0)
    ]
    title = tag(
        html.Caption,
        say("Across: {first}. Down: {second}.", first=slot("first.short"), second=slot("second.short")),
    )
    return tag(
        html.Table,
        [title, tag(html.Tbody, [tag(html.Tr, [tag(html.Td), *across]), *rows])],
        className="pairs",
    )
