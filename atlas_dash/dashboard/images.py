"""What a saved image holds, from top to bottom. It travels alone, so it has its title, key and notices.

Each block's `kind` is a painter in `assets/save.js`.
"""

from atlas_dash import wording
from atlas_dash.colours import INK, MUTED
from atlas_dash.dashboard.cards import circles_note
from atlas_dash.dashboard.templates import Template, each, given, same, slot
from model.bundle.format import Manifest
from model.core.language import own, phrase, say

WARNING = "#8A3B00"
MAP_WIDTH, CHART_WIDTH = 900, 720
DOTS = phrase(
    "Each dot is an area, placed by its ratio. Above the dashed line, its difference is likely to be real."
)
BANDS = phrase(
    "Each line is an estimate, against the average of its own year. The bands are its 60% and 80% intervals."
)
BARS = phrase("The ring is the estimate, the thick bar the 60% interval and the thin bar the 80% interval.")


def images(manifest: Manifest) -> dict[str, Template]:
    leads = {"first": say("First map") + ". ", "second": say("Second map") + ". "}
    highlight = say(
        "Coloured: {which} ({areas}).", which=slot("highlighted.words"), areas=slot("highlighted.count")
    )
    colour_key = each("legends", [given("which", _text(slot("which"))), _legend()])
    pair_key = each(
        "pair.cells", {"kind": "pin", "number": "", "name": slot("words"), "colour": slot("colour")}
    )
    notes = [
        given(
            "pair",
            _text(say(wording.NO_CAUSE)),
            same(
                "shading",
                "on",
                _text(f"{say('Confidence shading is on.')} {slot('shadingNote')}"),
                _text(f"{say('Confidence shading is off.')} {slot('shadingNote')}"),
            ),
        ),
        given("highlighted", _text(highlight)),
    ]
    key = [
        given("pair", pair_key, colour_key),
        given("shown", given("pair", None, _text(circles_note()))),
        notes,
    ]
    first, second = (
        given(f"{which}.data", [_heading(which, lead), {"kind": "map", "which": which}])
        for which, lead in leads.items()
    )
    titles = [_heading("first", leads["first"]), _heading("second", leads["second"])]
    maps = given("pair", [titles, {"kind": "map", "which": "first"}], [first, second])
    dotted = [_text(say("The dotted wave is for {name}.", name=slot("second.title"))), _caveat("second")]
    lead = _text(say("The shaded wave is for {name}.", name=slot("area.name")))
    traced = _text(say("The dashed line is for {name}.", name=slot("traced.words")))
    v_plot = [_heading("first"), {"kind": "vplot"}, _text(say(DOTS)), _legend("first."), notes]
    bodies = {
        "map": (MAP_WIDTH, [maps, key]),
        "vplot": (CHART_WIDTH, given("pair", [titles, {"kind": "vplot"}, pair_key, notes], v_plot)),
        "time": (
            CHART_WIDTH,
            [
                _text(slot("first.whole"), 20, INK),
                {"kind": "time"},
                _text(say(BANDS)),
                given("traced", traced),
            ],
        ),
        "wave": (
            CHART_WIDTH,
            [
                _heading("first"),
                {"kind": "wave"},
                _text(say(BARS)),
                given("area.results.0.known", lead),
                given("second.data", dotted),
            ],
        ),
    }
    notices = [_text(notice, 15, WARNING) for notice in wording.notices(manifest)]
    name = given("blank", f"{slot('name')} ({say(wording.VERDICTS[-1])})", slot("name"))
    pins = each(
        "pinned", {"kind": "pin", "name": name} | {field: slot(field) for field in ("number", "colour")}
    )
    source = _text(". ".join(filter(None, [own(manifest.title), wording.source(manifest.page.source)])), 12)
    return {
        name: {"width": width, "children": [notices, body, pins, source]}
        for name, (width, body) in bodies.items()
    }


def _text(words: Template, size: int = 13, colour: str = MUTED) -> Template:
    weight = 400 if colour == MUTED else 700
    return {"kind": "text", "words": words, "size": size, "weight": weight, "colour": colour}


def _legend(of: str = "") -> Template:
    return {"kind": "legend", "ends": slot(f"{of}ends"), "flipped": slot(f"{of}flipped")}


def _caveat(which: str) -> Template:
    return given(f"{which}.approximate", _text(say(wording.APPROXIMATE), 13, WARNING))


def _heading(which: str, lead: str = "") -> Template:
    """A series' title, with whatever is said of that series alone."""
    remark = given(f"{which}.data.remark", _text(slot(f"{which}.data.remark")))
    title = slot(f"{which}.title")
    return [_text(given("second", lead + title, title), 20, INK), _caveat(which), remark]
