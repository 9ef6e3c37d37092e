"""What the printed map shows: the main land, outlying territories, and cities too crowded to read on it."""

from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from scipy import ndimage
from scipy.spatial import KDTree

from model.bundle.read import Bundle
from model.core.language import named, number, say
from model.core.series import Floats, Positions
from model.geography.plane import equal_area_crs

SEA = 1 / 20  # of the map's width: land that lies farther from the rest may be shown apart
CELLS = 160
MOST_OUTLYING = 6  # with more, it is an archipelago and stays whole
SPECK = 0.02  # of its area: a remote part that is smaller does not widen the frame

SMALL_AREA = 1.0  # millimetres on the main map
RADII = np.geomspace(0.5, 9, 14)  # of the windows in which crowds are sought, likewise
FEWEST_IN_CROWD = 12
METROPOLIS = 1000
MOST_CROWDS = 8


@dataclass(frozen=True)
class View:
    """A rectangle on an equal-area plane of its own, so that north is up in each. `areas` may be in it."""

    name: str
    crs: CRS | None
    bounds: Floats
    areas: Positions
    count: int  # of the areas whose centres are in it

    @property
    def size(self) -> Floats:
        return self.bounds[2:] - self.bounds[:2]


def project(shapes: gpd.GeoSeries, crs: CRS | None) -> np.ndarray:
    return (shapes if crs is None else shapes.to_crs(crs)).to_numpy()


class Land:
    """A bundle's shapes, by position."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.shapes = bundle.shapes().reset_index(drop=True)
        self.crs = equal_area_crs(self.shapes)
        parts, area = shapely.get_parts(project(self.shapes, self.crs), return_index=True)
        sizes = shapely.area(parts)
        self.sizes = np.bincount(area, sizes)
        self.cores = parts[pd.Series(sizes).groupby(area).idxmax()]  # each area's largest part
        self.centres = shapely.get_coordinates(shapely.centroid(self.cores))

    @cached_property
    def territories(self) -> list[View]:
        """The main map, then any land that would shrink it by more than its share."""
        boxes = shapely.bounds(self.cores)
        main, *others = _masses(boxes)
        apart = []
        for mass in others:
            joined = np.concatenate([main, mass])
            growth = _extent(boxes[joined]).prod() / _extent(boxes[main]).prod() - 1
            if growth <= 0.05 + 3 * len(mass) / len(main):
                main = joined
            else:
                apart.append(mass)
        if len(apart) > MOST_OUTLYING:
            main, apart = np.arange(len(boxes)), []
        return [self._whole(main), *map(self._whole, apart)]

    def cities(self, metres: float) -> list[View]:
        """The config's zooms, or else the crowds of a main map with that many units to the millimetre."""
        if not self.bundle.manifest.page.zoom:
            return [self._crowd(members) for members in self._crowds(metres)]
        views = []
        for name, bounds in self.bundle.manifest.page.zoom.items():
            box = shapely.segmentize(shapely.box(*bounds), (bounds[2] - bounds[0]) / 8)
            view = self._around(named(name), gpd.GeoSeries([box], crs=self.shapes.crs))
            if len(view.areas):
                views.append(view)
        return views

    def _whole(self, members: Positions) -> View:
        shapes = self.shapes[members]
        crs = equal_area_crs(shapes)
        parts, area = shapely.get_parts(project(shapes, crs), return_index=True)
        sizes = shapely.area(parts)
        large = (
            sizes >= np.minimum(SPECK * np.bincount(area, sizes), pd.Series(sizes).groupby(area).max())[area]
        )
        frame = shapely.box(*shapely.total_bounds(parts[large]))
        near = shapely.dwithin(shapely.envelope(parts), frame, SEA * frame.length / 2)
        return View(self._name(members), crs, shapely.total_bounds(parts[near]), members, len(members))

    def _around(self, name: str, shapes: gpd.GeoSeries) -> View:
        crs = equal_area_crs(shapes)
        bounds = shapely.total_bounds(project(shapes, crs))
        west, south, east, north = shapely.total_bounds(project(shapes, self.crs))
        reach = 1.5 * max(east - west, north - south)  # enough for a panel of any shape
        near = shapely.box(west - reach, south - reach, east + reach, north + reach)
        count = shapely.contains_xy(shapely.box(west, south, east, north), *self.centres.T).sum()
        return View(name, crs, bounds, np.flatnonzero(shapely.intersects(self._envelopes, near)), count)

    @cached_property
    def _envelopes(self) -> np.ndarray:
        return shapely.envelope(project(self.shapes, self.crs))

    def _crowd(self, members: Positions) -> View:
        cores = gpd.GeoSeries(self.cores[members], crs=self.crs)
        return self._around(self._name(members), cores)

    def _crowds(self, metres: float) -> list[Positions]:
        """Each starts as the densest window of small areas still unclaimed, and grows to the city's edge."""
        main = self.territories[0].areas
        points = self.centres[main] / metres
        everyone = KDTree(points)
        free = np.flatnonzero(np.sqrt(self.sizes[main]) < SMALL_AREA * metres)
        crowds: list[Positions] = []
        fewest = max(FEWEST_IN_CROWD, len(main) / 150)
        while len(free) >= fewest and len(crowds) < MOST_CROWDS:
            tree, centres = KDTree(points[free]), points[free[:: len(free) // 500 + 1]]
            small, total = (
                np.array([among.query_ball_point(centres, r, p=np.inf, return_length=True) for r in RADII])
                for among in (tree, everyone)
            )
            crowded = (small >= fewest) & (small > 0.6 * total)
            if not crowded.any():
                break
            step, centre = np.unravel_index((crowded * small / RADII[:, None] ** 0.75).argmax(), small.shape)
            counts, still = small[:, centre], crowded[:, centre]
            while step + 2 < len(RADII) and still[step + 1] and counts[step + 2] > 1.25 * counts[step]:
                step += 1
            distance = np.abs(points[free] - centres[centre]).max(axis=1) / RADII[step]
            reach = 1.6 if counts[step] > METROPOLIS else 1  # its outskirts alone are a crowd
            crowds.append(main[free[distance <= reach]])
            free = free[distance > reach + 0.7]
        return sorted(crowds, key=len, reverse=True)

    def _name(self, members: Positions) -> str:
        """A group that is much the same place, or else the area in the middle, or else where that lies."""
        names = self.bundle.names
        if len(members) == 1:
            return named(names.iloc[members[0]])
        alike = {}
        for _, column in self.bundle.groups.items():
            for label, count in column.iloc[members].value_counts().head(1).items():
                group = (column == label).to_numpy()
                if count > 0.9 * len(members) and count > 0.5 * group.sum() and not label.isdecimal():
                    alike[label] = self.sizes[members].sum() / self.sizes[group].sum()
        if alike and max(alike.values()) > 0.06:
            return named(max(alike, key=alike.__getitem__))
        centres = self.centres[members]
        middle = members[np.hypot(*(centres - np.median(centres, axis=0)).T).argmin()]
        if names.iloc[middle] != names.index[middle]:
            return say("Around {name}", name=named(names.iloc[middle]))
        if self.crs is None:
            return ""
        point = self.shapes[middle].centroid
        longitude = (point.x + 180) % 360 - 180
        return f"{number(point.y, 1)}°, {number(longitude, 1)}°"


def _extent(boxes: Floats) -> Floats:
    return boxes[:, 2:].max(axis=0) - boxes[:, :2].min(axis=0)


def _masses(boxes: Floats) -> list[Positions]:
    """The areas of each mass of land that wide sea parts from the others, most areas first."""
    cells = ((boxes - np.tile(boxes[:, :2].min(axis=0), 2)) / _extent(boxes).max() * CELLS).astype(int)
    land = np.zeros((CELLS + 1, CELLS + 1), bool)
    for west, south, east, north in np.unique(cells, axis=0):
        land[west : east + 1, south : north + 1] = True
    labels, _ = ndimage.label(ndimage.maximum_filter(land, round(SEA * CELLS)))
    mass = labels[cells[:, 0], cells[:, 1]]
    return sorted((np.flatnonzero(mass == label) for label in np.unique(mass)), key=len, reverse=True)
