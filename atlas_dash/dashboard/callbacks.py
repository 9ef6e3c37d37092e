"""How the page is wired. Every callback runs in the browser, as a function that `assets/main.js` offers.

    controls → `choose` ↘                    ↗ the store `view` → `panel` → the open tab
                          the reader's view
    buttons and canvases ↗                   ↘ the properties in `following`, by `set_props`

The view is kept in `assets/view.js`. What must change in the same frame as the map is set directly: a
callback takes two more turns of the event loop and about twice the work.
"""

from collections.abc import Callable
from typing import Any

from babel import Locale
from dash import ClientsideFunction, Dash, Input, Output, State, dcc

from atlas_dash import wording
from atlas_dash.dashboard import cards, key
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.panels import tabs
from atlas_dash.dashboard.templates import Template, given, same, slot, when
from model.core.language import named, own, say, spoken

# What the reader can set, with its default. Each is text, and is kept in the address.
SETTINGS = {
    "shading": "on",
    "highlight": "",  # "verdict:N", "box:x0,x1,y0,y1" on the V-plot, "pair:N,N" or "group:GROUPING:GROUP"
    "box": "",  # the map's west,south,east,north, or "" for all of it
    "show": "",  # "number" or "excess" as circles, or "pair" for two maps in one
    "year": "",  # a step of a trend, or "" for its change
    "tab": "charts",
    "grouping": "",
    "sort": "",  # a field of the rows, with a minus sign for highest first
    "page": "1",
    "filter": "",
    "verdict": "",
    "group": "",  # "GROUPING:GROUP"
    "listed": "",  # "on" where the map follows the table's filters
}

# For each name here, the `value` of the component `pick-NAME` and the setting NAME follow each other.
CONTROLS = ["filter"]

POLL_MS = 1500

Outputs = dict[str, Template]  # by "id.property"


def connect(app: Dash, edition: Edition) -> list[Any]:
    """Add the callbacks, and return the unseen components that they need."""

    def call(function: str, *dependencies: Any, at_start: bool = False) -> None:
        browser = ClientsideFunction("atlas", function)
        app.clientside_callback(browser, *dependencies, prevent_initial_call=not at_start)

    call("start", Input("following", "data"), at_start=True)
    call("choose", *(Input(f"pick-{name}", "value") for name in CONTROLS))
    call("panel", Output("panel", "children"), Input("view", "data"), State("panel-template", "data"))
    call("poll", Input("poll", "n_intervals"))
    following = {
        "frame": _by_id(_controls(edition) | _inputs(edition) | _around_the_maps(edition) | _side(edition)),
        "area": _by_id(_area()),  # these follow the pointer too
    }
    return [
        dcc.Store(id="view"),
        dcc.Store(id="following", data=following),
        dcc.Store(id="panel-template", data=cards.panel()),
        dcc.Interval(id="poll", interval=POLL_MS, disabled=True),
        dcc.Download(id="file"),
    ]


def _by_id(outputs: Outputs) -> dict[str, dict[str, Template]]:
    components: dict[str, dict[str, Template]] = {}
    for output, template in outputs.items():
        component, name = output.split(".")
        components.setdefault(component, {})[name] = template
    return components


def _menus(edition: Edition) -> dict[str, tuple[Template, Template]]:
    """Each menu's options and value."""

    def options(labels: dict[str, str]) -> list[dict[str, str]]:
        return [{"value": value, "label": label} for value, label in labels.items()]

    verdicts = {str(code): wording.verdict_label(code) for code in range(len(wording.VERDICTS))}
    groups = {
        f"{name}:{label}": say("{name}: {detail}", name=named(grouping.title), detail=named(label))
        for name, grouping in edition.groupings.items()
        for label in grouping.labels
    }
    languages = {
        code: wording.capital(Locale.parse(code, sep="-").display_name or code)
        for code in edition.manifest.languages
    }
    lines = {f"group:{value}": label for value, label in groups.items()}
    series = {entry.name.slug: wording.title(entry) for entry in edition.manifest.series}
    return {
        "cancer": (
            options({one.name.cancer: own(one.name.cancer) for one in edition.manifest.series}),
            slot("picked.name.cancer"),
        ),
        "period": (given("picked", slot("picked.choices.period"), []), slot("picked.name.period")),
        "second": (given("beside", options(series), []), slot("beside")),
        "show": (_ways_to_show(options), slot("shown")),
        "lang": (options(languages), spoken().code),
        "zoom": ([options({"": say("Zoom to") + "…"}), slot("shapes.zooms")], ""),
        "highlight": (
            given("first.steps", options({"": say("Add a group…")} | lines), []),
            given("traced", slot("highlight"), ""),
        ),
        "verdict": (options({"": say("Any verdict")} | verdicts), slot("verdict")),
        "group": (same("tab", "table", options({"": say("Any group")} | groups), []), slot("group")),
    }


def _ways_to_show(options: Callable[[dict[str, str]], Template]) -> Template:
    numbers = {"number": say("Numbers of people"), "excess": say("Extra people")}
    usual, pair = {"": say("Ratios")}, {"pair": say("Both in one map")}
    return given(
        "first.data.number_p50",
        given("second", options(usual | pair | numbers), options(usual | numbers)),
        given("second", options(usual | pair), options(usual)),
    )


def _controls(edition: Edition) -> Outputs:
    outputs = {f"pick-{name}.value": slot(name) for name in CONTROLS}
    for name, (options, value) in _menus(edition).items():
        outputs |= {f"pick-{name}.options": options, f"pick-{name}.value": value}
    for part in ("measure", "sex"):
        outputs[f"{part}-picker.children"] = cards.switcher(part)
    for part in ("measure", "sex", "period"):
        outputs[f"{part}-picker.hidden"] = given(f"picked.choices.{part}.1", False, True)
    return outputs | {
        "cancer-picker.hidden": len({entry.name.cancer for entry in edition.manifest.series}) < 2,
        "matches.children": cards.matches(),
        "matches.hidden": given("searching", False, True),
        "progress.children": cards.progress(),
        "poll.disabled": given("catalogue.fitting", False, True),
        "alert.children": cards.alert(),
        "tour.children": cards.tour(edition.manifest),
        "tour.hidden": given("step", False, True),
    }


def _inputs(edition: Edition) -> Outputs:
    """The attributes of the browser's own inputs, which go where the layout has `data_input`."""
    hint = say("Find your area by name or code") if edition.has_names else say("Find your area by code")
    query = {
        "type": "search",
        "role": "combobox",
        "data-action": "search",
        "placeholder": say("Find your area or a place in it") if edition.manifest.places_file else hint,
        "autocomplete": "off",
        "spellcheck": "false",
        "aria-label": say("Find an area"),
        "aria-controls": "matches",
        "aria-autocomplete": "list",
        "aria-expanded": given("searching", "true", "false"),
        "aria-activedescendant": given(
            "searching", given("matches.length", f"match-{slot('active')}", ""), ""
        ),
    }
    step = given(
        "first.step", slot("first.step"), given("first.year", slot("first.year"), say("Year by year"))
    )
    steps = {
        "type": "range",
        "data-action": "slide",
        "min": "-1",  # the change
        "max": slot("first.lastStep"),
        "value": slot("first.at"),
        "aria-label": say("Year"),
        "aria-valuetext": step,
    }
    inputs = {"query": query, "steps": steps, "step": {"children": step}}
    return {
        f"{one}.{name}": value for one, attributes in inputs.items() for name, value in attributes.items()
    }


def _around_the_maps(edition: Edition) -> Outputs:
    return {
        "atlas.className": given("second", given("pair", "comparing paired", "comparing"), ""),
        "map-section.className": given("shapes.zoomButtons", "with-buttons", ""),
        "zooms.children": cards.zooms(),
        "compare.children": given("second", say("Stop comparing"), say("Compare maps")),
        "download.hidden": given("first.data", False, True),
        "saves.children": cards.saves(edition),
        "heading.children": cards.heading(),
        "years.hidden": given("first.steps", False, True),
        "change.aria-pressed": given("first.year", "false", "true"),
        "play.children": given("playing", say("Pause"), say("Play")),
        "second-map.hidden": given("second", False, True),
        "first-overlay.children": cards.overlay("first"),
        "second-overlay.children": cards.overlay("second"),
        "shading.aria-checked": same("shading", "on"),
        "shading.value": same("shading", "on", "off", "on"),
        "shading.hidden": given("pair", True, False),
        "shading-note.children": key.map_note(),
        "show-picker.hidden": given("second", False, given("first.data.number_p50", False, True)),
        "legend.children": key.legend(edition.manifest),
    }


def _side(edition: Edition) -> Outputs:
    outputs = {}
    for name in tabs(edition):
        outputs[f"tab-{name}.aria-selected"] = same("tab", name)
        outputs[f"tab-{name}.tabIndex"] = same("tab", name, 0, -1)
    return outputs | {
        "national.children": cards.national(edition.manifest),
        "national.hidden": given("first.national", False, True),
        "pins.children": cards.pins(),
        "tab-content.aria-labelledby": f"tab-{slot('tab')}",
        "charts.hidden": same("tab", "charts", False, True),
        "vplot-kind.children": given("pair", " " + say("scatter plot"), " " + say("V-plot")),
        "zones.children": cards.zones(),
        "chart-failure.children": when(
            "plotly", {"failed": cards.failure(say("The charts could not be loaded."))}
        ),
        "vplot-plot.children": when("plotly", {"ready": cards.v_plot()}),
        "wave-plot.children": when("plotly", {"ready": cards.wave_plot(edition.manifest)}),
        "wave-section.hidden": given("first.year", True, False),
        "time-section.hidden": given("first.steps", False, True),
        "time-plot.children": given("first.steps", when("plotly", {"ready": cards.time_plot()})),
        "time-note.children": cards.time_note(),
        "charts.className": given("first.steps", given("first.year", "", "three"), ""),
        "wave-kind.children": given(
            "first.approximate", " " + say("approximate wave"), " " + say("wave plot")
        ),
        "depth.hidden": same("tab", "charts", True, False),
        "table-filter.hidden": same("tab", "table", given("first.data", False, True), True),
    }


def _area() -> Outputs:
    return {
        "area.children": cards.area(),
        "wave-note.children": cards.wave_note(),
    }
