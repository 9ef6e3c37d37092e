"""The close-up of the place, its mark on the whole map, and its chart by year."""

import numpy as np
import shapely
from markupsafe import Markup

from atlas_dash import colours
from atlas_dash.outputs import round_distance
from atlas_dash.report.clusters import ClusterMaps
from atlas_dash.report.numbers import significant
from atlas_dash.report.outlines import Frame
from atlas_dash.report.svg import Axis, Chart, path
from model.inquiry.answer import Answer, Smoothed

SIZE = 800
NAMED = 12  # areas of the place, at most


def close_up(maps: ClusterMaps, answer: Answer) -> Markup:
    place, shapes = answer.place, maps.shapes
    outline = maps.merged(place.areas)
    box = shapely.total_bounds([outline, place.ring])
    middle, reach = (box[:2] + box[2:]) / 2, 0.8 * (box[2:] - box[:2]).max() * np.array([1.25, 1])
    frame = Frame(np.append(middle - reach, middle + reach), SIZE)
    fills = np.full(len(shapes), "#ECEFF3")
    if isinstance(answer.smoothed, Smoothed):
        table = answer.smoothed.areas
        fills = np.array(colours.as_hex(colours.rgb(table["p50"], table["confidence"])))
    seen, area = (
        shapely.intersects(shapely.envelope(shapes), shapely.box(*frame.box)),
        Markup('<path class="area" style="fill:{}" d="{}"/>'),
    )
    layers = [
        area.format(fill, frame.steps(shapes[seen & (fills == fill)])) for fill in np.unique(fills[seen])
    ]
    layers.append(path(frame.steps([outline]), "place"))
    if place.ring:
        x, y = frame.place(shapely.get_coordinates(place.ring.centroid))[0]
        layers += [path(frame.steps([place.ring]), "prior"), path(f"M{x - 9} {y}h18m-9-9v18", "range")]
    if len(place.areas) <= NAMED:
        layers += _names(maps, frame, place.areas)
    return frame.picture(
        [*layers, *_scale(frame, maps.geography.areas.crs is not None)], "The place, close up"
    )


def _names(maps: ClusterMaps, frame: Frame, areas: np.ndarray) -> list[Markup]:
    """Those that would cover another are left out."""
    spots = frame.place(shapely.get_coordinates(shapely.point_on_surface(maps.shapes[areas])))
    kept: list[tuple[int, int, str]] = []
    for (x, y), name in zip(spots.tolist(), maps.geography.areas["name"].iloc[areas], strict=True):
        if len(name) <= 30 and all(
            abs(y - v) > 24 or abs(x - u) > 6 * len(name + other) for u, v, other in kept
        ):
            kept.append((x, y, name))
    return [Markup('<text class="name" x="{}" y="{}">{}</text>').format(*one) for one in kept]


def _scale(frame: Frame, in_metres: bool) -> list[Markup]:
    length = round_distance(frame.unit * SIZE / 4)
    label = f"{significant(length / 1000)} km" if in_metres else f"{significant(length)} map units"
    width, y = round(length / frame.unit), frame.corner[1] - 20
    words = Markup('<text class="name" x="{}" y="{}">{}</text>').format(40 + width // 2, y - 12, label)
    return [path(f"M40 {y - 7}v7h{width}v-7", "range"), words]


def marks(maps: ClusterMaps, answer: Answer) -> list[Markup]:
    """The place's outline, with a ring around it if it is too small to find."""
    outline, frame = maps.merged(answer.place.areas), maps.frame
    if shapely.minimum_bounding_radius(outline) < 10 * frame.unit:
        outline = outline.centroid.buffer(14 * frame.unit)
    return [path(frame.steps([outline]), "place")]


def by_year(answer: Answer) -> Markup | None:
    steps = [(step.name.span, excess) for step, excess in answer.by_step if excess.expected]
    if not steps:
        return None
    ends = np.array([excess.interval for _, excess in steps])
    ratios = np.array([excess.ratios for _, excess in steps])
    top = max(1.05 * ends[np.isfinite(ends)].max(), 1.2)
    top = min(top, max(4, 1.5 * ratios[np.isfinite(ratios)].max()))
    first, last = steps[0][0].first, steps[-1][0].last
    years = range(first, last + 1, -(-(last - first + 1) // 7))
    across = Axis(first - 0.5, last + 0.5, "Year", labels={year: str(year) for year in years})
    chart = Chart(across, Axis(max(min(2 * ends.min() - 1, 0.8), 0), top, "Observed / expected"))
    chart.line([across.low, across.high], [1, 1], "prior")
    for (span, excess), interval, ratio in zip(steps, ends, ratios, strict=True):
        tone = "" if answer.selection.series.name.span.holds(span) else " uncertain"
        chart.line([span.middle] * 2, interval, f"range{tone}")
        chart.line([span.middle] * 2, ratio, f"{'bar' if excess.hidden else 'dot'} solid{tone}")
    return chart.svg("Observed over expected in each year, with 95% intervals")


def central(maps: ClusterMaps, areas: np.ndarray) -> int:
    centres = shapely.get_coordinates(shapely.centroid(maps.shapes[areas]))
    return int(areas[np.linalg.norm(centres - centres.mean(axis=0), axis=1).argmin()])
