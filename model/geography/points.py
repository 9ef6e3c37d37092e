"""The areas that a case list's points lie in."""

import numpy as np
import shapely

from model.core.series import Positions
from model.geography.ids import BLANK, UNKNOWN
from model.geography.map import Geography
from model.tables.rows import Rows
from model.tables.values import numbers

POINT = ("longitude", "latitude")
OFFSHORE = 0.01  # degrees, or about a kilometre: a simplified coast leaves homes this far out to sea
AT_ONCE = 250_000


def areas_at(rows: Rows, geography: Geography) -> Positions:
    """As `area_positions`. A point on a border goes to the area with the lower id. None is ever quoted."""
    x, y = (numbers(rows, name, missing_ok=True, negative_ok=True) for name in POINT)
    shapes, on_earth = geography.areas.geometry.to_numpy(), geography.areas.crs is not None
    if on_earth:
        west = geography.areas.total_bounds[0] - 1
        x = np.where((x < west) | (x > west + 360), (x - west) % 360 + west, x)
    area = np.where(np.isnan(x + y), BLANK, UNKNOWN)
    placed, borders = np.flatnonzero(area == UNKNOWN), shapely.STRtree(shapes)
    for start in range(0, len(placed), AT_ONCE):
        some = placed[start : start + AT_ONCE]
        points = shapely.points(x[some], y[some])
        inside, point = shapely.STRtree(points).query(shapes, "intersects")[:, ::-1]
        area[some[point]] = inside
        if on_earth and (out := area[some] < 0).any():
            point, near = borders.query_nearest(points[out], OFFSHORE, all_matches=False)
            area[some[out][point]] = near
    outside = area == UNKNOWN
    if outside.sum() > len(placed) / 2:
        remedy = "Give degrees, and check in `columns` which is the longitude and which the latitude."
        rows.refuse_table("Most of the points are in no area of the map.", remedy)
    elif not rows.section.leave_out_unknown_areas:
        remedy = "Correct them, or leave them out with `leave_out_unknown_areas = true` under [cases]."
        rows.refuse(outside, "These points are in no area of the map.", remedy)
    return area
