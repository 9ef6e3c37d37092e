"""Cut an outline into areas."""

import numpy as np
import shapely

from model.core.series import Floats


def tile(points: Floats, outline: shapely.Geometry) -> np.ndarray:
    """The part of `outline` that is nearest to each point."""
    return clip(voronoi_cells(points, outline), outline)


def voronoi_cells(points: Floats, cover: shapely.Geometry) -> np.ndarray:
    return shapely.get_parts(
        shapely.voronoi_polygons(shapely.multipoints(points), extend_to=cover, ordered=True)
    )


def clip(shapes: np.ndarray, outline: shapely.Geometry) -> np.ndarray:
    shapely.prepare(outline)
    crossing = ~shapely.contains_properly(outline, shapes)
    clipped = shapes.copy()
    clipped[crossing] = shapely.intersection(shapes[crossing], outline)
    return clipped
