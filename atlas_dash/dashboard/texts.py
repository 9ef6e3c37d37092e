"""The texts whose gaps the browser fills, for `say` in `assets/words.js`."""

from collections.abc import Callable
from typing import Any

from atlas_dash.dashboard.edition import Edition
from model.core.language import say, say_counted, spoken


def texts(edition: Edition) -> dict[str, Any]:
    hint = say("Find your area by name or code") if edition.has_names else say("Find your area by code")
    return {
        "searchHint": say("Find your area or a place in it") if edition.manifest.places_file else hint,
        "search": say("Find an area"),
        "matches": say("Matching areas"),
        "ready": say("No area matches."),
        "loading": say("Loading…"),
        "unreachable": say("Search could not be loaded."),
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
        "zoomTo": say("Zoom to") + "…",
        "lower": say("Lower"),
        "higher": say("Higher"),
        "onFirst": say("{verdict} on the first map"),
        "chosen": say("Chosen on the V-plot"),
        "labelled": say("{name}: {detail}"),
        "span": say("{from}–{to} of {all}"),
        "range": say("{low} to {high}"),
        "interval60": say("60% interval"),
        "interval80": say("80% interval"),
        "approximate": say("{text} (approximate)"),
        "marked": say("{text} (simulated)") if edition.manifest.simulated else "{text}",
        "year": say("Year"),
        "years": say("Year by year"),
    }


def _by_count(text: Callable[[int], str]) -> dict[str, str]:
    """By the plural categories that browsers know."""
    category = spoken().locale.plural_form
    return {"other": text(100)} | {category(count): text(count) for count in range(200, 0, -1)}
