"""The areas that a case list's points lie in."""

import numpy as np
import pandas as pd
import shapely

from model.core.series import Floats, Positions
from model.geography.ids import BLANK, UNKNOWN
from model.geography.map import Geography
from model.tables.rows import Rows
from model.tables.values import numbers

POINT = ("longitude", "latitude")
OFFSHORE = 0.01  # degrees, or about a kilometre: a simplified coast leaves homes this far out to sea
AT_ONCE = 250_000
FEWEST, HEAP = 50, 20  # a heap has this many times the cases of the tenth commonest point


def areas_at(rows: Rows, geography: Geography) -> Positions:
    """As `area_positions`. A point on a border goes to the area with the lower id. None is ever quoted."""
    x, y = (numbers(rows, name, missing_ok=True, negative_ok=True) for name in POINT)
    shapes, on_earth = geography.areas.geometry.to_numpy(), geography.areas.crs is not None
    if on_earth:
        west = geography.areas.total_bounds[0] - 1
        x = np.where((x < west) | (x > west + 360), (x - west) % 360 + west, x)
    area = np.where(np.isnan(x + y), BLANK, UNKNOWN)
    placed, borders = np.flatnonzero(area == UNKNOWN), shapely.STRtree(shapes)
    nearest = np.full(len(area), UNKNOWN)
    for start in range(0, len(placed), AT_ONCE):
        some = placed[start : start + AT_ONCE]
        points = shapely.points(x[some], y[some])
        inside, point = shapely.STRtree(points).query(shapes, "intersects")[:, ::-1]
        area[some[point]] = inside
        if on_earth and (out := area[some] < 0).any():
            point, near = borders.query_nearest(points[out], OFFSHORE, all_matches=False)
            nearest[some[out][point]] = near
    # Where most of those outside lie further off, the list is of a wider place: the near ones are its too.
    if (moved := np.count_nonzero(nearest >= 0)) >= np.count_nonzero(area == UNKNOWN) / 2 > 0:
        area = np.where(nearest >= 0, nearest, area)
        rows.note(f"Points just outside the map, as off a coast, go to the nearest area: {moved:,} of them.")
    outside = area == UNKNOWN
    if outside.sum() > len(placed) * (0.99 if rows.section.leave_out_unknown_areas else 0.5):
        remedy = "Give degrees, and check in `columns` which is the longitude and which the latitude."
        remedy += " If the list covers more than the map, set `leave_out_unknown_areas = true`."
        rows.refuse_table("Most of the points are in no area of the map.", remedy)
    elif not rows.section.leave_out_unknown_areas:
        remedy = "Correct them, or leave them out with `leave_out_unknown_areas = true` under [cases]."
        rows.refuse(outside, "These points are in no area of the map.", remedy)
    _doubt_precision(rows, x[area >= 0], y[area >= 0], shapes)
    return area


def _doubt_precision(rows: Rows, x: Floats, y: Floats, shapes: np.ndarray) -> None:
    """Points that were rounded, or put on a default spot, are in the wrong areas."""
    width, sample = np.sqrt(np.median(shapely.area(shapes))), np.append(x[:1000], y[:1000])
    step = next((10.0**-n for n in range(5) if np.allclose(sample, sample.round(n), 0, 1e-9)), 0)
    heaps = np.append(pd.Series(x + 1j * y).value_counts().to_numpy()[:10], [0] * 10)
    if len(x) >= FEWEST and step > width / 4:
        what = f"The points are rounded to {step:g}, and the areas are only about {width:.2g} wide."
        rows.doubt("placeholders", what, "Give more decimals, or each case's `area_id`.")
    elif heaps[0] >= max(FEWEST, 0.01 * len(x), HEAP * heaps[9]) and heaps[9]:
        what = f"{heaps[0]:,} cases are at one point, far more than at any others."
        rows.doubt(
            "placeholders", what, "If that is where unknown addresses were put, leave their points blank."
        )
