"""Shapes on a plane, as the paths of an inline picture."""

from dataclasses import dataclass

import numpy as np
import shapely
from markupsafe import Markup

from atlas_dash.report.svg import picture
from model.core.series import Floats, Positions


@dataclass(frozen=True)
class Frame:
    box: Floats  # west, south, east and north
    size: int  # of the longer side, in whole-number coordinates

    @classmethod
    def around(cls, shapes: np.ndarray, size: int, margin: float = 0.04) -> "Frame":
        box = shapely.total_bounds(shapes)
        return cls(box + margin * (box[2:] - box[:2]).max() * np.array([-1, -1, 1, 1]), size)

    @property
    def unit(self) -> float:
        return (self.box[2:] - self.box[:2]).max() / self.size

    @property
    def corner(self) -> list[int]:
        """The width and height."""
        return self.place(self.box[[2, 1]]).tolist()

    def place(self, points: Floats) -> Positions:
        return np.rint((points - self.box[[0, 3]]) / [self.unit, -self.unit]).astype(int)

    def steps(self, shapes: np.ndarray | list[shapely.Geometry]) -> str:
        """What is out of sight, or too small to see, is left out."""
        seen = shapely.clip_by_rect(shapes, *(self.box + 20 * self.unit * np.array([-1, -1, 1, 1])))
        parts = shapely.get_parts(shapely.simplify(seen, 0.7 * self.unit, preserve_topology=False))
        rings = shapely.get_rings(parts[shapely.area(parts) > self.unit**2])
        points, ring = shapely.get_coordinates(rings, return_index=True)
        moves = (
            np.diff(outline[:-1], axis=0, prepend=0).ravel().tolist()
            for outline in np.split(self.place(points), np.flatnonzero(np.diff(ring)) + 1)
            if len(outline)
        )
        return "".join(f"M{x} {y}l{' '.join(map(str, rest))}z" for x, y, *rest in moves).replace(" -", "-")

    def picture(self, layers: list[Markup], description: str) -> Markup:
        width, height = self.corner
        return picture(layers, width, height, description)
