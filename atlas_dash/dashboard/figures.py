"""The V-plot and the wave plot as plotly figures, without the areas: the browser puts those in.

Both have the natural log of the ratio along x, between the same margins, so that they share one axis.
"""

import html
from typing import Any

import numpy as np
from babel.numbers import get_decimal_symbol, get_group_symbol

from atlas_dash import colours
from atlas_dash.colours import INK, MUTED, RULE
from model.core.language import number, percent, say, spoken
from model.core.scale import RATIO
from model.core.verdict import LIKELY

FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Arial, sans-serif'

EDGE, TICKS = RATIO.edge, RATIO.ticks
SCATTER_EDGE = 0.75
MARGIN = {"l": 54, "r": 10}

Figure = dict[str, Any]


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
        "wave": wave_plot(average),
        "traces": wave_traces(),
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


def wave_traces() -> dict[str, Figure]:
    """How each part of one area's wave is drawn."""
    line = {"type": "scatter", "mode": "lines", "hoverinfo": "skip"}
    return {
        "band": line | {"fill": "tozeroy", "line": {"width": 0}},
        "curve": line | {"line": {"width": 2, "shape": "spline"}, "hoverinfo": "text"},
        "interval80": line | {"line": {"width": 1.5}},
        "interval60": line | {"line": {"width": 5}},
        "marks": {
            "type": "scatter",
            "mode": "markers+text",
            "hoverinfo": "text",
            "marker": {"size": [0, 0, 8, 0, 0], "color": "white", "opacity": 1, "line": {"width": 2}},
        },
    }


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
