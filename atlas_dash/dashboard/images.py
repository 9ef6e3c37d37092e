"""What a saved image holds, from top to bottom. It travels alone, so it has its title, key and notices.

Each block's `kind` is a painter in `assets/save.js`.
"""

from collections.abc import Sequence
from functools import partial
from urllib.parse import quote

from atlas_dash import wording
from atlas_dash.colours import HATCH, INK, MUTED, NO_ESTIMATE, STOPS
from atlas_dash.dashboard.key import circles_note, legends, shading_note
from atlas_dash.dashboard.templates import Template, each, given, slot
from model.bundle.format import Manifest
from model.core.language import own, phrase, say
from model.core.scale import RATIO
from model.core.verdict import Verdict

WARNING = "#8A3B00"
MAP_WIDTH, CHART_WIDTH, RAMP_WIDTH = 900, 720, 400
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
        "Coloured: {which} ({areas}).", which=slot("selection.words"), areas=slot("selection.count")
    )
    colour_key = legends(partial(_legend, manifest))
    pair_key = each(
        "pair.cells", {"kind": "pin", "number": "", "name": slot("words"), "colour": slot("colour")}
    )
    notes = [
        given(
            "pair",
            _text(say(wording.NO_CAUSE)),
            _text(shading_note(say("Confidence shading is on."), say("Confidence shading is off."))),
        ),
        given("selection", _text(highlight)),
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
    first_key = _legend(manifest, "", "first.flipped", [slot(f"first.ends.{end}") for end in (0, 1)])
    v_plot = [_heading("first"), {"kind": "vplot"}, _text(say(DOTS)), first_key, notes]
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


def _legend(manifest: Manifest, title: str, flipped: str, ends: list[str]) -> Template:
    def row(texts: list[str], y: int) -> list[Template]:
        aligned = ["left", *["center"] * (len(texts) - 2), "right"]
        return [
            {"words": words, "x": RAMP_WIDTH * at / (len(texts) - 1), "y": y, "textAlign": align}
            for at, (words, align) in enumerate(zip(texts, aligned, strict=True))
        ]

    labels = [
        *row([ends[0], wording.capital(own(manifest.average)), ends[1]], 9),
        *row(RATIO.legend, 44),
        {
            "words": wording.verdict_label(Verdict.NO_ESTIMATE),
            "x": RAMP_WIDTH + 58,
            "y": 26,
            "textAlign": "left",
        },
    ]
    source = given(flipped, _ramp(STOPS[::-1]), _ramp(STOPS))
    picture = {"kind": "picture", "src": source, "width": RAMP_WIDTH + 60, "height": 54, "labels": labels}
    return [_text(title) if title else None, picture]


def _ramp(stops: Sequence[str]) -> str:
    """The colours and a patch of "no estimate", as the address of an image."""
    gradient = "".join(
        f"<stop offset='{at / (len(stops) - 1)}' stop-color='{x}'/>" for at, x in enumerate(stops)
    )
    hatch = "M0 6 6 0M0 12 12 0M6 12 18 0M12 12 22 2M18 12 22 8"
    return "data:image/svg+xml," + quote(
        f"<svg xmlns='http://www.w3.org/2000/svg' width='{RAMP_WIDTH + 60}' height='54'>"
        f"<linearGradient id='ramp'>{gradient}</linearGradient>"
        f"<rect y='20' width='{RAMP_WIDTH}' height='12' fill='url(#ramp)'/>"
        f"<g transform='translate({RAMP_WIDTH + 30} 20)'><rect width='22' height='12' fill='{NO_ESTIMATE}'/>"
        f"<path d='{hatch}' stroke='{HATCH}' stroke-width='0.7'/></g></svg>",
        safe=" '=/:",
    )


def _caveat(which: str) -> Template:
    return given(f"{which}.approximate", _text(say(wording.APPROXIMATE), 13, WARNING))


def _heading(which: str, lead: str = "") -> Template:
    """A series' title, with whatever is said of that series alone."""
    remark = given(f"{which}.data.remark", _text(slot(f"{which}.data.remark")))
    title = slot(f"{which}.title")
    return [_text(given("second", lead + title, title), 20, INK), _caveat(which), remark]
