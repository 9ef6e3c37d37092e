"""The page's frame and controls. `callbacks` fills whatever is empty here."""

from typing import Any

import dash_leaflet as dl
from dash import dcc, html

from atlas_dash import wording
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.panels import tabs
from atlas_dash.dashboard.templates import button, tag
from model.bundle.format import Manifest
from model.core.language import own, phrase, say

VPLOT_KEYS = phrase(
    "V-plot of every area's estimate and confidence. Arrow keys step through the areas, and Enter pins one."
)


def page(edition: Edition) -> Any:
    # dcc.Tabs has no roles and cannot be reached by keyboard.
    names = [
        button(say(tab.label), "tab", name, id=f"tab-{name}", role="tab", aria_controls="tab-content")
        for name, tab in tabs(edition).items()
    ]
    side = [
        tag(html.Section, id="national", aria_label=say("Figures for the whole map")),
        tag(html.Section, id="area", aria_labelledby="area-name", tabIndex=-1),
        tag(html.Div, id="pins"),
        tag(html.Div, names, id="tabs", role="tablist", aria_label=say("Details")),
        tag(html.Div, [_charts(edition), _panel(edition)], id="tab-content", role="tabpanel"),
    ]
    parts = [
        _header(edition.manifest),
        tag(html.Main, [_maps(edition.manifest), tag(html.Div, side, id="side")]),
        tag(html.Div, id="announcer", role="status", className="unseen"),
        tag(
            html.Div,
            id="tour",
            role="dialog",
            aria_labelledby="tour-title",
            aria_describedby="tour-text",
            hidden=True,
        ),
    ]
    return tag(html.Div, parts, id="atlas")


def menu(name: str, label: str, *, labelled: bool = False) -> Any:
    """The browser's own menu, `pick-NAME`, whose choice goes to the setting or action `name`.

    dcc.Dropdown fails axe's checks, both open and closed, and needs 250 kB of script before the first map.
    """
    parts = [
        tag(html.Label, label, htmlFor=f"pick-{name}", className=None if labelled else "unseen"),
        tag(html.Select, id=f"pick-{name}", name=name),
    ]
    return tag(html.Div, parts, id=f"{name}-picker", className="picker")


def _switcher(name: str, label: str) -> Any:
    """Buttons, since dcc.RadioItems nests each input in an option, where screen readers lose it."""
    return tag(html.Div, id=f"{name}-picker", className="picker switcher", role="group", aria_label=label)


def _header(manifest: Manifest) -> Any:
    badges = [tag(html.Span, notice, className="notice") for notice in wording.notices(manifest)]
    language = menu("lang", say("Language"))
    language.hidden = len(manifest.languages) < 2
    masthead = [
        tag(html.H1, own(manifest.title)),
        tag(html.Div, badges, id="notices"),
        tag(html.Span, id="progress"),
        button(say("How to read this"), "tour", "0", id="start-tour"),
        language,
    ]
    pickers = [
        menu(
            "cancer",
            say("Topic") if any(wording.terms(one).turned for one in manifest.series) else say("Cancer"),
            labelled=True,
        ),
        _switcher("measure", say("Measure")),
        _switcher("sex", say("Sex")),
        menu("period", say("Period"), labelled=True),
    ]
    matches = tag(html.Ul, id="matches", role="listbox", aria_label=say("Matching areas"), hidden=True)
    # The browser's own input goes in: dcc.Input cannot take a combobox's attributes.
    search = tag(html.Div, matches, id="search", role="search", data_input="query")
    controls = [tag(html.Div, pickers, id="pickers"), search]
    return tag(
        html.Header,
        [
            button(say("Skip to the area's figures"), "skip", className="skip"),
            tag(html.Div, masthead, id="masthead"),
            tag(html.Div, controls, id="controls"),
            tag(html.Div, id="alert", role="alert"),
        ],
    )


def _maps(manifest: Manifest) -> Any:
    presets = [
        menu("zoom", say("Zoom to")),
        tag(html.Div, id="zooms", className="chips", data_title=say("Zoom to")),
    ]
    download = [
        tag(html.Summary, say("Download"), className="tool"),
        tag(html.Div, id="saves", className="menu"),
    ]
    tools = [
        tag(html.Div, presets, id="presets"),
        menu("show", say("Show")),
        button(None, "compare", id="compare", className="tool", hidden=len(manifest.series) < 2),
        tag(html.Details, download, id="download"),
    ]
    switch = [tag(html.Span, className="track"), say("Confidence shading")]
    shading = [button(switch, "shading", id="shading", role="switch"), tag(html.P, id="shading-note")]
    # The slider is the browser's own input: dcc.Slider cannot say its year to a screen reader.
    years = [
        button(say("Change over ten years"), "year", id="change", className="chip"),
        button(say("Play"), "play", id="play", className="tool"),
        tag(html.Div, tag(html.B, id="step", aria_hidden="true"), id="slider", data_input="steps"),
    ]
    second = menu("second", say("Second map"))
    source = wording.source(manifest.page.source)
    parts = [
        tag(html.Div, tools, id="map-tools"),
        tag(
            html.Div,
            [_map(manifest, "first", tag(html.H2, id="heading")), _map(manifest, "second", second)],
            id="maps",
        ),
        tag(html.Div, years, id="years", role="group", aria_label=say("Years"), hidden=True),
        tag(html.Div, [tag(html.Div, shading, className="shading"), tag(html.Div, id="legend")], id="key"),
        tag(html.P, f"{say(wording.NOT_A_RISK)} {source}".strip(), id="source"),
    ]
    return tag(html.Section, parts, id="map-section", aria_label=say("Map"))


def _map(manifest: Manifest, name: str, heading: Any) -> Any:
    """`assets/map.js` paints the areas: dl.GeoJSON would restyle thousands of paths at each change."""
    inside = [
        dl.LayerGroup(eventHandlers={"add": {"variable": "dash_clientside.atlas.mapAdded"}}),
        tag(html.Div, className="cross"),
        tag(html.Div, className="hover-label", hidden=True),
    ]
    if tiles := "" if manifest.plane else manifest.page.tiles:
        credit = own(manifest.page.tiles_credit)
        inside.append(dl.TileLayer(url=tiles, maxNativeZoom=18, maxZoom=30))
        inside.append(tag(html.Div, credit, className="tile-credit", hidden=not credit))
    leaflet = dl.MapContainer(
        inside,
        className="tiled" if tiles else "",
        center=[0, 0],
        zoom=2,
        zoomSnap=0,
        wheelPxPerZoomLevel=40,
        attributionControl=False,
        trackViewport=False,
        trackResize=False,
        boxZoom=False,
    )
    overlay = tag(html.Div, id=f"{name}-overlay", className="map-overlay")
    parts = [
        tag(html.Div, heading, className="map-heading"),
        tag(html.Div, [leaflet, overlay], className="map-frame"),
    ]
    return tag(html.Div, parts, id=f"{name}-map", className="map", hidden=name == "second")


def _charts(edition: Edition) -> Any:
    vplot_head = [
        tag(html.H3, [say("All areas"), tag(html.Span, className="aside", id="vplot-kind")]),
        tag(html.Div, id="zones", role="group", aria_label=say("Highlight areas on the map")),
    ]
    vplot = [
        tag(html.Div, id="vplot-plot", className="plot", aria_hidden="true"),
        tag(html.Canvas, id="dots"),
        tag(
            html.Canvas,
            id="surface",
            className="surface",
            tabIndex=0,
            role="application",
            aria_label=say(VPLOT_KEYS),
        ),
    ]
    wave_head = [
        tag(html.H3, [say("This area"), tag(html.Span, className="aside", id="wave-kind")]),
        tag(html.Span, say("60% interval"), className="bar-key thick"),
        tag(html.Span, say("80% interval"), className="bar-key"),
    ]
    wave = [
        tag(html.Div, id="wave-plot", className="plot", role="img", aria_label=say("Wave plot")),
        tag(html.Div, id="wave-note", className="empty"),
    ]
    time_head = [
        tag(
            html.H3,
            [say("Over time"), tag(html.Span, " " + say("with 60% and 80% bands"), className="aside")],
        ),
        menu("highlight", say("Group to show over time")),
    ]
    time_head[-1].hidden = not edition.groupings
    time = [
        tag(html.Div, id="time-plot", className="plot", role="img", aria_label=say("Chart over time")),
        tag(html.Div, id="time-note", className="empty"),
    ]
    sections = [
        tag(
            html.Div,
            [tag(html.Div, head, className="chart-head"), tag(html.Div, body, id=name, className="chart")],
            id=f"{name}-section",
            hidden=name == "time",
        )
        for name, head, body in (
            ("vplot", vplot_head, vplot),
            ("time", time_head, time),
            ("wave", wave_head, wave),
        )
    ]
    return tag(html.Div, [tag(html.Div, id="chart-failure"), *sections], id="charts")


def _panel(edition: Edition) -> Any:
    text = dcc.Input(
        id="pick-filter",
        type="text",
        placeholder=say("Name or code") if edition.has_names else say("Code"),
        debounce=0.15,
    )
    filters = [
        tag(html.Label, [tag(html.Span, say("Filter the table"), className="unseen"), text]),
        menu("verdict", say("Verdict")),
        menu("group", say("Group")),
    ]
    filters[-1].hidden = not edition.groupings
    parts = [tag(html.Div, filters, id="table-filter"), tag(html.Div, id="panel")]
    return tag(html.Div, parts, id="depth", hidden=True, tabIndex=0)
