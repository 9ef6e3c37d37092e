"""The texts whose gaps the browser fills, for `say` in `assets/words.js`."""

from collections.abc import Callable
from typing import Any

from atlas_dash import wording
from atlas_dash.dashboard.edition import Edition
from model.core.language import say, say_counted, spoken


def texts(edition: Edition) -> dict[str, Any]:
    narrow, wide = say("60% interval"), say("80% interval")
    brief = "{sign} {kind} {ratio}, {words}"

    def intervals(first: str) -> str:
        return f"{wording.marked(edition.manifest, '{kind} {p50}')}\n{first}\n{wide} {{p10}}–{{p90}}"

    return {
        "brief": brief,
        "spoken": f"{brief}. {narrow} {{interval60}}, {wide} {{interval80}}",
        "intervals": intervals(f"{narrow} {{p20}}–{{p80}}"),
        "roughIntervals": intervals(say("{text} (approximate)", text=f"{narrow} {{p20}}–{{p80}}")),
        "found": _by_count(
            lambda n: say_counted("{count} area found", "{count} areas found", n, count="{count}")
        ),
        "areas": _by_count(lambda n: say_counted("{count} area", "{count} areas", n, count="{count}")),
        "inside": say("{place} is in this area."),
        "partly": say("{place} is partly in this area."),
        "in": say("in {area}"),
        "code": say("code {code}"),
        "unnamed": say("Area {code}"),
        "first": say("First map"),
        "second": say("Second map"),
        "keys": say("Arrow keys move, plus and minus zoom, Enter pins the middle area."),
        "zoomIn": say("Zoom in"),
        "zoomOut": say("Zoom out"),
        "onFirst": say("{verdict} on the first map"),
        "chosen": say("Chosen on the V-plot"),
        "labelled": say("{name}: {detail}"),
        "span": say("{from}–{to} of {all}"),
        "range": say("{low} to {high}"),
    }


def _by_count(text: Callable[[int], str]) -> dict[str, str]:
    """By the plural categories that browsers know."""
    category = spoken().locale.plural_form
    return {"other": text(100)} | {category(count): text(count) for count in range(200, 0, -1)}
