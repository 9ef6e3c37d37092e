"""Put the main map and its insets on the page, and turn their shapes into outlines there."""

import math
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.path import Path as Outline

from atlas_dash.borders import outlined_grouping, read_rings, shared_segments
from atlas_dash.figures.maps import CAPTION, SCALE_BAR, Layout, Locator, Panel
from atlas_dash.figures.sheet import COLUMN_AND_A_HALF, MARGIN, ONE_COLUMN, TWO_COLUMNS, Box
from atlas_dash.figures.views import Land, View, project
from model.bundle.read import Bundle
from model.core.series import Floats

TALLEST = 190.0  # which leaves room for the title and the legend on a page of 230 mm
TALLEST_MAIN = 150.0
GAP = 3.0
AROUND = CAPTION + SCALE_BAR
BESIDE_LEAD = 4  # the insets that fit beside one of double size
ISLET = 25.0  # the width of the inset of one outlying area
FEW_AREAS = 1000  # as many as can be read in one column
DETAIL = 0.025  # millimetres; under half the width of an area's edge, which so covers what is simplified away
SLIVER = 0.08  # a hole that is thinner is a flaw in the boundaries, and no coast
LETTER = 1.9  # half the room that a letter needs


@dataclass(frozen=True)
class Frame:
    """A view, as large as it fits in the middle of a box."""

    view: View
    box: Box
    padding: float = 0.0

    @property
    def metres(self) -> float:
        return float((self.view.size / (np.subtract(self.box[2:], self.box[:2]) - 2 * self.padding)).max())

    def to_page(self, points: Floats) -> Floats:
        middle = self.view.bounds.reshape(2, 2).mean(axis=0)
        return (points - middle) / self.metres * [1, -1] + np.reshape(self.box, (2, 2)).mean(axis=0)

    def ground(self) -> shapely.Polygon:
        middle = self.view.bounds.reshape(2, 2).mean(axis=0)
        half = np.subtract(self.box[2:], self.box[:2]) * self.metres / 2
        return shapely.box(*(middle - half), *(middle + half))


def lay_out(bundle: Bundle) -> Layout:
    land = Land(bundle)
    main, *outlying = land.territories
    islets = [view for view in outlying if len(view.areas) == 1]
    far = [view for view in outlying if len(view.areas) > 1]
    cities = land.cities((main.size / [TWO_COLUMNS, TALLEST_MAIN]).max())[: len(ascii_uppercase)]
    counts = [view.count for view in cities + far]
    led = len(cities) > 2 and counts[0] > 3 * max(counts[1:]) and len(far) < BESIDE_LEAD - 1
    if led and not bundle.manifest.page.zoom:
        cities = cities[: 1 + BESIDE_LEAD - len(far)]
    insets = len(cities) + len(far)
    width, main_box, boxes = _arrange(main, insets, len(islets), led=led and insets <= 1 + BESIDE_LEAD)
    whole = Frame(main, main_box, 0.3)
    zooms = list(map(Frame, cities, boxes))
    apart = [Frame(view, box, 1.5) for view, box in zip(far + islets, boxes[len(cities) :], strict=True)]
    labelled = [(whole, None), *zip(zooms, ascii_uppercase, strict=False), *((frame, "") for frame in apart)]
    regions = _regions(bundle)
    panels = [_panel(land, regions, frame, letter) for frame, letter in labelled]
    height = max(panel.box[3] for panel in panels) + (0 if bundle.manifest.plane else SCALE_BAR)
    return Layout(width, height, panels, _locators(whole, zooms))


def _arrange(main: View, insets: int, islets: int, *, led: bool) -> tuple[float, Box, list[Box]]:
    """The sheet's width, the main map's box, and the boxes of the insets and then the islets.

    Insets go beside a tall map and under a wide one.
    If they are `led` by a city with far more areas than the rest, that has a box of double size.
    """
    aspect = main.size[1] / main.size[0]
    tall = aspect > 1.15
    if insets or (len(main.areas) > FEW_AREAS and not tall):
        width = TWO_COLUMNS
    else:
        width = ONE_COLUMN if tall and not islets and len(main.areas) <= FEW_AREAS else COLUMN_AND_A_HALF
    left, right, tallest = MARGIN, width - MARGIN, TALLEST_MAIN
    cells = insets + 3 * led
    columns, across, down = 1, 0.0, 0.0
    if insets and tall:
        columns = 1 if cells <= 3 else 2 if cells <= 12 else 3
        across = (56.0, 40.0, 28.0)[columns - 1]
        down = min(across, TALLEST / math.ceil(cells / columns) - AROUND)
        right -= columns * (across + GAP)
        tallest = TALLEST - SCALE_BAR
    elif insets:
        rows = 1 if cells <= 5 else 2 if cells <= 12 else 3
        columns = math.ceil(cells / rows)
        across = min((right - left + GAP) / columns - GAP, 87.5)
        down = min(0.8 * across, (62.0, 34.0, 24.0)[rows - 1])
        tallest = min(tallest, TALLEST - SCALE_BAR - rows * (down + AROUND))
    beside = right + GAP
    islet_boxes = _grid(right - ISLET, 0, ISLET, min(22, tallest / max(islets, 1) - AROUND), 1, islets)
    right -= (ISLET + GAP) * bool(islets)
    bottom = max(min((right - left) * aspect, tallest), 2)
    spare = max(right - left - max(bottom / aspect, 25), 0) / 2
    under = max([bottom, *(box[3] for box in islet_boxes)]) + SCALE_BAR
    x, y = (beside, 0) if tall else ((width + GAP - columns * (across + GAP)) / 2, under)
    boxes = _grid(x, y, across, down, columns, cells)
    if led:
        merged = (0, 1, columns, columns + 1)
        lead = (*boxes[0][:2], *boxes[columns + 1][2:])
        boxes = [lead, *(box for cell, box in enumerate(boxes) if cell not in merged)]
    return width, (left + spare, 0, right - spare, bottom), boxes + islet_boxes


def _grid(left: float, top: float, across: float, down: float, columns: int, count: int) -> list[Box]:
    corners = (
        (left + column * (across + GAP), top + CAPTION + row * (down + AROUND))
        for row, column in (divmod(number, columns) for number in range(count))
    )
    return [(x, y, x + across, y + down) for x, y in corners]


def _regions(bundle: Bundle) -> np.ndarray:
    """Each area's region, in the grouping that the page outlines too."""
    points, ring, ring_area = read_rings(bundle)
    name = outlined_grouping(bundle, ring_area[ring][shared_segments(points, ring)])
    return bundle.groups[name].factorize()[0] if name else np.zeros(len(bundle.names), np.int64)


def _panel(land: Land, regions: np.ndarray, frame: Frame, letter: str | None) -> Panel:
    view, window = frame.view, shapely.box(*frame.box)
    shapes = shapely.transform(project(land.shapes[view.areas], view.crs), frame.to_page)
    seen = shapely.intersects(window, shapely.envelope(shapes))
    areas, shapes = view.areas[seen], shapes[seen]
    flawed = ~shapely.is_valid(shapes)  # projecting can cross two edges that nearly touched
    shapes[flawed] = shapely.make_valid(shapes[flawed], method="structure", keep_collapsed=False)
    widths = np.sqrt(shapely.area(shapes))
    borders = _borders(shapes, regions[areas], window)
    crossing = ~shapely.contains(window, shapely.envelope(shapes))
    shapes[crossing] = shapely.intersection(shapes[crossing], window)
    shapes = shapely.simplify(shapes, DETAIL)
    order = np.argsort(-widths, kind="stable")
    order = order[shapely.area(shapes[order]) > 0]
    return Panel(
        box=frame.box,
        caption=None if letter is None else view.name,
        letter=letter or "",
        areas=areas[order],
        outlines=_outlines(shapes[order]),
        widths=widths[order],
        borders=borders,
        metres=frame.metres if view.crs else None,
    )


def _outlines(shapes: np.ndarray) -> list[Outline]:
    """Holes wind against their shells, which is how every format knows to leave them empty."""
    parts, area = shapely.get_parts(shapely.orient_polygons(shapes), return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    codes = _codes(ring)
    codes[np.diff(ring, append=-1) != 0] = Outline.CLOSEPOLY
    cuts = np.searchsorted(area[part[ring]], np.arange(len(shapes) + 1))
    return [Outline(points[start:end], codes[start:end]) for start, end in pairwise(cuts)]


def _codes(line: np.ndarray) -> np.ndarray:
    return np.where(np.diff(line, prepend=-1) != 0, Outline.MOVETO, Outline.LINETO)


def _borders(shapes: np.ndarray, regions: np.ndarray, window: shapely.Polygon) -> Outline:
    merged = [shapely.union_all(shapes[regions == region]) for region in np.unique(regions)]
    rings = shapely.get_rings(shapely.get_parts(np.array(merged, object)))
    rings = rings[2 * shapely.area(shapely.polygons(rings)) > SLIVER * shapely.length(rings)]
    lines = shapely.get_parts(shapely.clip_by_rect(shapely.simplify(rings, DETAIL), *window.bounds))
    points, line = shapely.get_coordinates(lines, return_index=True)
    return Outline(points, _codes(line))


def _locators(main: Frame, insets: list[Frame]) -> list[Locator]:
    """Each letter goes beside its rectangle, where it covers least of the others and of their letters."""
    window = shapely.box(*main.box)
    boxes = [
        shapely.transform(
            project(gpd.GeoSeries([frame.ground()], crs=frame.view.crs), main.view.crs)[0], main.to_page
        )
        for frame in insets
    ]
    taken, locators = list(boxes), []
    sides = np.array([(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1)])
    for letter, box in zip(ascii_uppercase, boxes, strict=False):
        if not window.contains(box.centroid):
            continue
        bounds = np.reshape(box.bounds, (2, 2))
        places = bounds.mean(axis=0) + sides * (np.ptp(bounds, axis=0) / 2 + LETTER)
        rooms = shapely.box(*(places - 0.8 * LETTER).T, *(places + 0.8 * LETTER).T)
        lost = shapely.area(shapely.difference(rooms, window.difference(shapely.union_all(taken))))
        best = (lost / shapely.area(rooms)).round(2).argmin()
        taken.append(rooms[best])
        locators.append(Locator(letter, shapely.get_coordinates(box.intersection(window)), places[best]))
    return locators
