"""The V-plot and the wave plot as plotly figures. The browser puts the areas in.

Both have the natural log of the ratio along x, between the same margins, so that they share one axis.
"""

import html
from typing import Any

import numpy as np
from babel.numbers import get_decimal_symbol, get_group_symbol

from atlas_dash import colours
from atlas_dash.colours import INK, MUTED, RULE
from atlas_dash.dashboard.templates import Template, each, given, same, slot, when
from model.core.language import number, percent, say, spoken
from model.core.scale import RATIO
from model.core.verdict import LIKELY

FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Arial, sans-serif'

EDGE, TICKS = RATIO.edge, RATIO.ticks
SCATTER_EDGE = 0.75
MARGIN = {"l": 54, "r": 10}

Figure = dict[str, Any]

LINE = {"type": "scatter", "mode": "lines", "hoverinfo": "skip"}
POINTS = {"x": slot("x"), "y": slot("y")}
FAINT = "26"  # a band's opacity, as the end of a hex colour
HOVER = {
    "hovermode": "closest",
    "hoverlabel": {"bgcolor": INK, "bordercolor": INK, "font": {"color": "white"}, "align": "left"},
}
CONFIG = {"displayModeBar": False, "showSendToCloud": False, "doubleClick": False, "showTips": False}


def plain(text: str) -> str:
    """plotly reads tags in its labels."""
    return html.escape(text, quote=False)


def for_browser(average: str) -> dict[str, Any]:
    return {
        "vplot": v_plot(),
        "flipped": v_plot(flipped=True),
        "scatter": scatter_plot(),
        "wave": waves(average),
        "ink": INK,
    }


def v_plot(*, flipped: bool = False) -> Figure:
    """The axes, the zones of likely difference and the colour bar."""
    threshold = 100 * LIKELY
    zones = [
        {"type": "rect", "x0": 0, "x1": side * EDGE, "y0": threshold, "y1": 104, "fillcolor": fill}
        | {"line": {"width": 0}, "layer": "below"}
        for side, fill in zip((1, -1) if flipped else (-1, 1), ("#EAF2F9", "#FCEEEC"), strict=True)
    ]
    line = {"color": MUTED, "width": 1, "dash": "dash"}
    limit = {"type": "line", "x0": -EDGE, "x1": EDGE, "y0": threshold, "y1": threshold, "line": line}
    steps = np.linspace(-EDGE, EDGE, 201)
    reach = np.log(RATIO.limit)
    bar = {
        "type": "heatmap",
        "x0": steps[0],
        "dx": steps[1] - steps[0],
        "y": [-13, -5],
        "z": [steps.round(3).tolist()],
        "zmin": -reach,
        "zmax": reach,
        "colorscale": list(zip(np.linspace(0, 1, len(colours.STOPS)).tolist(), colours.STOPS, strict=True)),
        "reversescale": flipped,
        "showscale": False,
        "hoverinfo": "skip",
    }
    layout = blank_layout(bottom=20)
    layout["shapes"] = [*zones, limit, *layout["shapes"]]
    layout["yaxis"] |= {
        "range": [-13, 104],
        "tickvals": [0, threshold, 100],
        "ticklabeloverflow": "allow",
        "ticktext": [percent(share) for share in (0, LIKELY, 1)],
        "ticklabelstandoff": 3,
        "title": {"text": plain(say("Confidence")), "standoff": 2},
    }
    return {"data": [bar], "layout": layout}


def scatter_plot() -> Figure:
    """The first map's ratio across, and the second's up."""
    layout = blank_layout(bottom=34)
    (down,), axis = layout["shapes"], layout["xaxis"] | {"range": [-SCATTER_EDGE, SCATTER_EDGE]}
    across = down | {"xref": "paper", "x1": 1, "yref": "y", "y1": 0}
    layout |= {
        "xaxis": axis | {"title": {"text": plain(say("First map")), "standoff": 2}},
        "yaxis": axis | {"title": {"text": plain(say("Second map")), "standoff": 2}, "ticklabelstandoff": 3},
        "shapes": [down, across],
    }
    return {"data": [], "layout": layout}


def wave_plot(average: str) -> Figure:
    """The waves stand between 0 and 1, with their interval bars below 0."""
    layout = blank_layout(bottom=38)
    layout["xaxis"]["title"] = {"text": plain(say("Ratio to the {average}", average=average)), "standoff": 4}
    layout["yaxis"] |= {"showticklabels": False, "tickvals": [0], "showgrid": True}
    label = {"text": plain(say("Plausibility")), "textangle": -90, "showarrow": False, "font": {"size": 12}}
    layout["annotations"] = [label | {"xref": "paper", "yref": "paper", "x": 0, "y": 0.55, "xshift": -52}]
    layout |= HOVER
    return {"data": [], "layout": layout}


def waves(average: str) -> Template:
    """The wave plot with its areas, for the values of `waveFigure` in `assets/wave.js`."""
    colour, level = slot("colour"), slot("level")

    def bar(low: int, high: int, width: float) -> Figure:
        ends = {"x": [slot(f"at.{low}"), slot(f"at.{high}")], "y": [level, level]}
        return LINE | ends | {"line": {"width": width, "color": colour}}

    # Numbers tie each bar to its pin, so that colour is not the only signal.
    name = given("second", f" {slot('number')} {plain(say('Second map'))} ", f" {slot('number')} ")
    marks = curve({}) | {
        "mode": "markers+text",
        "x": slot("at"),
        "y": [level] * 5,
        "marker": {
            "size": [0, 0, 8, 0, 0],
            "color": "white",
            "opacity": 1,
            "line": {"width": 2, "color": colour},
        },
        "text": when("side", {"left": [name, *[""] * 4], "right": [*[""] * 4, name]}, ""),
        "textposition": same("side", "left", "middle left", "middle right"),
        "textfont": {"color": colour, "size": 10},
    }
    line = curve({"color": colour, "shape": "spline", "dash": given("second", "dot", "solid")})
    layout = wave_plot(average)["layout"]
    layout["yaxis"]["range"] = [slot("floor"), 1.05]
    traces = [bands("tozeroy", f"{colour}{FAINT}"), line, bar(0, 4, 1.5), bar(1, 3, 5), marks]
    return {"data": each("waves", traces), "layout": layout}


def curve(line: Figure) -> Figure:
    """For a row with `x`, `y` and the `words` of its mouse-over."""
    return LINE | POINTS | {"line": {"width": 2} | line, "hoverinfo": "text", "hovertext": slot("words")}


def bands(fill: str, colour: Template) -> Template:
    return each("bands", LINE | POINTS | {"fill": fill, "fillcolor": colour, "line": {"width": 0}})


def blank_layout(bottom: int) -> Figure:
    axis = {
        "fixedrange": True,
        "zeroline": False,
        "showgrid": False,
        "gridcolor": RULE,
        "ticks": "",
        "automargin": False,
    }
    average = {"type": "line", "x0": 0, "x1": 0, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    return {
        "margin": MARGIN | {"t": 4, "b": bottom},
        "font": {"family": FONT, "size": 11, "color": MUTED},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "separators": get_decimal_symbol(spoken().locale) + get_group_symbol(spoken().locale),
        "showlegend": False,
        "dragmode": False,
        "xaxis": axis
        | {
            "range": [-EDGE, EDGE],
            "tickvals": np.log(TICKS).tolist(),
            "ticktext": [number(tick, 2, trim=True) for tick in TICKS],
            "tickangle": 0,
            "showgrid": True,
        },
        "yaxis": dict(axis),
        "shapes": [average | {"line": {"color": MUTED, "width": 1}}],
    }
