"""The parts of the page that change with the reader's view, as templates."""

from typing import Any

from dash import dcc, html

from atlas_dash import wording
from atlas_dash.dashboard import figures, guide
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.panels.parts import note, verdict_label
from atlas_dash.dashboard.templates import Template, button, each, filled, given, same, slot, tag, using, when
from model.bundle.format import Manifest
from model.core.language import own, phrase, say
from model.core.verdict import Verdict

STOPPED = phrase("The server has stopped answering, so no more maps are arriving.")
LIKELY = phrase("“Likely” means that the 60% interval leaves out 1.")


def switcher(part: str) -> Template:
    pressed = same(f"picked.name.{part}", slot("value"))
    return each(f"picked.choices.{part}", button(slot("label"), part, slot("value"), aria_pressed=pressed))


def matches() -> Template:
    states = {"loading": say("Loading…"), "unreachable": say("Search could not be loaded.")}
    none = tag(
        html.Li, when("searchState", states, say("No area matches.")), role="option", aria_disabled="true"
    )
    option = tag(
        html.Li,
        [slot("name"), tag(html.Small, slot("details"))],
        id=f"match-{slot('at')}",
        role="option",
        value=slot("at"),
        data_action="match",
        aria_selected=same("at", slot("active")),
    )
    return given("matches.length", each("matches", option), none)


def progress() -> Template:
    counts = {name: slot(f"catalogue.fitting.{name}") for name in ("done", "all")}
    fitting = say("Fitting maps: {done} of {all} done", **counts)
    return given("catalogue.fitting", given("stopped", say(STOPPED), fitting))


def alert() -> Template:
    texts = {
        "absent": say("This atlas has no map for “{asked}”, so another is shown.", asked=slot("alert.asked")),
        "lost": say("This atlas has no area “{asked}”, so it is not pinned.", asked=slot("alert.asked")),
        "renewing": say("A new edition of this atlas has been published. Loading it…"),
        "renewed": say(
            "A new edition of this atlas has been published, and this page now shows it. "
            "Ask again for any download that did not arrive."
        ),
        "unsaved": say("The download failed. Check your connection, and try again."),
    }
    parts = [tag(html.P, when("alert.kind", texts)), button(say("Dismiss"), "alert", className="tool")]
    return given("alert", parts)


def failure(what: str) -> Any:
    parts = [f"{what} ", button(say("Try again"), "retry", className="tool")]
    return tag(html.P, parts, className="message", role="alert")


def tour(manifest: Manifest) -> Template:
    steps, cases = guide.tour(manifest), {}
    for at, (target, title, text) in enumerate(steps):
        more = at + 1 < len(steps)
        foot = [
            tag(html.Span, say("{step} of {steps}", step=at + 1, steps=len(steps))),
            button(say("Close"), "tour", className="tool"),
            button(say("Back"), "tour", str(at - 1), className="tool", hidden=not at),
            button(
                say("Next") if more else say("Done"), "tour", str(at + 1) * more, className="tool primary"
            ),
        ]
        cases[str(at)] = [
            tag(html.H2, title, id="tour-title", data_target=target),
            tag(html.P, text, id="tour-text"),
            tag(html.Div, foot),
        ]
    return when("step", cases)


def zooms() -> Template:
    return each("shapes.zooms", button(slot("label"), "zoom", slot("value"), className="chip"))


def saves(edition: Edition) -> Template:
    areas = given(
        "selection", say("The highlighted areas' estimates (CSV)"), say("All areas' estimates (CSV)")
    )
    wave = [say("The wave plot as an image"), given("pins.length", None, f" ({say('pin an area first')})")]
    return [
        button(given("second", say("Both maps as an image"), say("This map as an image")), "image", "map"),
        button(
            given("pair", say("The scatter plot as an image"), say("The V-plot as an image")),
            "image",
            "vplot",
        ),
        given(
            "first.year",
            None,
            button(
                wave,
                "image",
                "wave",
                disabled=given("pins.length", same("waves", "ready", False, True), True),
            ),
        ),
        given("first.trend", button(say("The chart over time as an image"), "image", "time")),
        button(areas, "csv", "areas"),
        button(say("The groups' estimates (CSV)"), "csv", "groups", hidden=not edition.groupings),
    ]


def heading() -> Template:
    name = say("{name}: {detail}", name=slot("first.labels.cancer"), detail="")
    title = [tag(html.B, name), slot("first.subtitle")]
    return given("first", title, say("No maps"))


def overlay(which: str) -> Template:
    """`which` is the first or the second map."""

    def message(text: Template) -> Any:
        return tag(html.P, text, className="message", role="status")

    why = slot(f"{which}.message")
    states = {
        "ready": given(f"{which}.data.remark", tag(html.P, slot(f"{which}.data.remark"), className="remark")),
        "loading": message(say("Loading this map…")),
        "unreachable": failure(say("This map could not be loaded.")),
        "pending": message(given("stopped", say(STOPPED), why)),
    }
    words = f"{slot('selection.words')}: {slot('selection.count')}"
    clear = button([tag(html.Span, words), tag(html.B, say("Clear"))], "clear", className="highlighted")
    parts = [
        when(f"{which}.status", states, message(why)),
        given(f"{which}.data", given("selection", clear)) if which == "first" else None,
    ]
    return given(which, parts, message(say(wording.NO_MAPS)) if which == "first" else None)


def national(manifest: Manifest) -> Template:
    meter = tag(html.Span, className=f"meter {slot('meter')}", aria_hidden="true")
    figure = [tag(html.B, [given("meter", meter), slot("value")]), tag(html.Span, slot("caption"))]
    return [
        tag(html.H2, wording.marked(manifest, say("All areas together"))),
        each("first.national", tag(html.Div, figure, className="figure")),
    ]


def area() -> Template:
    def figure(label: str, field: str) -> Any:
        return tag(html.Span, [f"{label} ", tag(html.B, slot(field))])

    numbers = [
        verdict_label(),
        figure(slot("series.ratio"), "ratio"),
        figure(say("60% interval"), "interval60"),
        figure(say("80% interval"), "interval80"),
        figure(say("Confidence"), "confidence"),
        given("narrowly", tag(html.Span, say(LIKELY))),
    ]
    modelled = say(
        "About {number} {events} ({range})", events=slot("series.counted"), range=slot("numberRange")
    )
    extra = say("{number} against the average ({range})", range=slot("excessRange"))
    people = [
        tag(html.Span, filled(text, number=tag(html.B, slot(field))))
        for text, field in ((modelled, "number"), (extra, "excess"))
    ]
    absent = {
        "loading": say("Loading…"),
        "unreachable": say("This map could not be loaded."),
        "pending": given("stopped", say(STOPPED), slot("series.message")),
    }
    result = [
        given("second", tag(html.H3, slot("series.title"))),
        tag(
            html.P,
            given("series.data", slot("sentence"), when("series.status", absent, slot("series.message"))),
            className="sentence",
        ),
        given("known", tag(html.P, numbers, className="figures")),
        given("number", given("second", None, tag(html.P, people, className="figures"))),
    ]
    found = [
        given("area.via", tag(html.P, slot("area.via"), className="via")),
        given(
            "area.unpinned",
            tag(html.P, say("Five areas are already pinned. Unpin one to pin this."), className="via"),
        ),
        each("area.results", tag(html.Div, result, className="result-text")),
    ]
    invitation = tag(
        html.P,
        say(
            "Search for it, or point at the map. Click or tap an area to pin it, and pin up to five to "
            "compare them."
        ),
        className="invitation",
    )
    head = [
        tag(html.H2, given("area", slot("area.name"), say("How does your area compare?")), id="area-name"),
        tag(html.Span, slot("area.place"), id="area-place"),
    ]
    return [
        tag(html.Div, head, className="area-head"),
        tag(html.Div, given("area", found, invitation), id="area-results"),
    ]


def pins() -> Template:
    name, position = slot("name"), slot("position")
    chip = [
        button(
            [tag(html.I, slot("number")), tag(html.Span, name)],
            "visit",
            position,
            title=say("Show {name}", name=name),
            aria_pressed=same("chosen", position),
        ),
        button("×", "unpin", position, className="unpin", aria_label=say("Unpin {name}", name=name)),
    ]
    return each("pinned", tag(html.Span, chip, className="pin", style={"--colour": slot("colour")}))


def zones() -> Template:
    """The counts of each verdict, which also highlight those areas without any dragging."""
    buttons = [
        button(
            [tag(html.B, slot(f"first.data.counts.{code}")), f" {say(wording.VERDICTS[code])}"],
            "highlight",
            same("highlight", f"verdict:{code}", "", f"verdict:{code}"),
            className=f"zone verdict verdict-{slot(f'first.data.tones.{code}')}",
            title=say("Highlight these areas on the map"),
            aria_pressed=same("highlight", f"verdict:{code}"),
            data_sign=wording.SIGNS[code],
            data_key=code,
        )
        for code in map(int, (Verdict.BELOW, Verdict.UNCERTAIN, Verdict.ABOVE))
    ]
    return given("first.data", given("pair", None, buttons))


def v_plot() -> Any:
    config: Any = figures.CONFIG | {"staticPlot": True}
    figure: Any = slot("dotFrame")
    return dcc.Graph(id="vplot-graph", figure=figure, config=config, responsive=True)


def wave_plot(manifest: Manifest) -> Any:
    config: Any = figures.CONFIG
    return dcc.Graph(
        id="wave-graph", figure=figures.wave_plot(own(manifest.average)), config=config, responsive=True
    )


def wave_note() -> Template:
    known = given("area.results.0.known", None, given("first.data", say("No estimate to show")))
    states = {"loading": say("Loading…"), "unreachable": failure(say("The charts could not be loaded."))}
    return given("area", when("waves", states, known), say("Choose an area to see how sure its estimate is"))


def time_plot() -> Any:
    config: Any = figures.CONFIG
    return dcc.Graph(
        id="time-graph", figure={"layout": figures.blank_layout(20)}, config=config, responsive=True
    )


def time_note() -> Template:
    states = {"loading": say("Loading…"), "unreachable": failure(say("The years could not be loaded."))}
    return when(
        "first.stepsState", states, given("pins.length", None, given("traced", None, say("Pin an area")))
    )


def panel() -> Template:
    """The open tab's saved components."""
    states = {"loading": note(say("Loading…")), "unreachable": failure(say("This tab could not be loaded."))}
    shown = using("panel", when("state", states, slot("content")))
    return same("tab", "charts", None, given("first", shown, note(say(wording.NO_MAPS))))
