"""Made-up small areas inside the real state outlines, dense where real places are."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay, KDTree

from model.core.resources import shipped
from model.core.series import Floats, Positions
from model.geography.plane import LONGITUDE_LATITUDE
from model.geography.repair import repair
from model.simulation.maps import clip, voronoi_cells

ALBERS = "EPSG:3577"  # metres

# Each state's capital, the capital's radius in km, and about as many areas as the real state has.
STATES = {
    "New South Wales": ("Sydney", 60, 530),
    "Victoria": ("Melbourne", 60, 425),
    "Queensland": ("Brisbane", 45, 510),
    "South Australia": ("Adelaide", 40, 165),
    "Western Australia": ("Perth", 60, 250),
    "Tasmania": ("Hobart", 22, 95),
    "Northern Territory": ("Darwin", 30, 65),
    "Australian Capital Territory": ("Canberra", 30, 110),
}
REMOTENESS = ("1 Major cities", "2 Inner regional", "3 Outer regional", "4 Remote", "5 Very remote")
CELLS_PER_AREA = 12  # an area is a clump of smaller cells, which gives it a ragged border
METROPOLIS = 200_000  # places this large are listed again suburb by suburb


def read_places() -> gpd.GeoDataFrame:
    """Real places, largest first."""
    table = pd.read_csv(shipped("data") / "australia" / "places.csv", keep_default_na=False)
    table = table.sort_values(["population", "geonameid"], ascending=False, ignore_index=True)
    points = gpd.points_from_xy(table["longitude"], table["latitude"], crs=LONGITUDE_LATITUDE)
    return gpd.GeoDataFrame(table[["name", "population"]], geometry=points).to_crs(ALBERS)


def simulate_areas(rng: np.random.Generator) -> tuple[gpd.GeoDataFrame, pd.DataFrame]:
    """The areas, indexed by id, and the table of real places with the area that each is in.

    The areas have `name`, `state`, `capital_city`, `remoteness`, and where people live as `x`, `y` in ALBERS.
    """
    outlines = gpd.read_file(shipped("data") / "australia" / "states.gpkg").set_index("name").geometry
    outlines["New South Wales"] = outlines["New South Wales"].union(outlines["Jervis Bay Territory"])
    flat = outlines.segmentize(0.2).to_crs(ALBERS)
    places = read_places()
    states = []
    for number, (state, (capital, radius, size)) in enumerate(STATES.items(), 1):
        clumps, centres = _tile_state(flat[state], places, size, rng)
        # State borders are straight in degrees, so only a cut made in degrees leaves no gap along them.
        degrees = gpd.GeoSeries(clumps, crs=ALBERS).to_crs(LONGITUDE_LATITUDE).to_numpy()
        shapes = repair(clip(repair(degrees), outlines[state]))
        city = shapely.get_coordinates(places.geometry[places["name"] == capital].iloc[0])
        distance = np.hypot(*(centres - city).T)
        table = gpd.GeoDataFrame(
            {"x": centres[:, 0], "y": centres[:, 1]}, geometry=shapes, crs=LONGITUDE_LATITUDE
        )
        table["state"] = state
        table["capital_city"] = np.where(distance < radius * 1000, capital, "Outside the capitals")
        ids = pd.Index([f"{number}{rank:04}" for rank in range(1, size + 1)], name="area_id")
        states.append(table.iloc[np.argsort(distance)].set_axis(ids))
    areas = pd.concat(states)
    areas["remoteness"] = _remoteness(areas[["x", "y"]].to_numpy(), places)

    found = shapely.STRtree(areas.geometry.to_crs(ALBERS)).query_nearest(places.geometry, all_matches=False)
    located = places.iloc[found[0]].assign(area_id=areas.index[found[1]])
    areas["name"] = _names(areas, located)
    return areas, pd.DataFrame(located[["name", "area_id"]]).drop_duplicates().sort_values(
        ["name", "area_id"]
    )


def _tile_state(
    outline: shapely.Geometry, places: gpd.GeoDataFrame, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, Floats]:
    homes = _scatter_homes(outline, places, size * CELLS_PER_AREA, rng)
    # Lloyd's steps even out the areas' numbers of homes.
    centres = homes[rng.choice(len(homes), size, replace=False)]
    for _ in range(4):
        nearest = KDTree(centres).query(homes)[1]
        means = pd.DataFrame(homes).groupby(nearest).mean()
        centres[means.index] = means
    points = np.vstack([homes, _scatter_evenly(outline, int(outline.area / 7e8) + 30, rng)])
    roots = _distinct_nearest(homes, centres)
    owner = _grow(points, roots, rng)
    cells = voronoi_cells(points, outline)
    order = np.argsort(owner, kind="stable")
    clumps = np.split(cells[order], np.cumsum(np.bincount(owner))[:-1])
    shapes = np.array([shapely.coverage_union_all(clump) for clump in clumps])
    return repair(clip(repair(shapes), outline.buffer(20_000))), homes[roots]


def _scatter_homes(
    outline: shapely.Geometry, places: gpd.GeoDataFrame, count: int, rng: np.random.Generator
) -> Floats:
    """Most homes are in a town, and some on the land round it."""
    shapely.prepare(outline)
    towns = places[shapely.dwithin(outline, places.geometry, 3000) & (places["population"] < METROPOLIS)]
    sites = shapely.get_coordinates(towns.geometry)
    people = towns["population"].clip(300, 50_000).to_numpy()
    spacing = KDTree(sites).query(sites, k=4)[0][:, -1]
    town = rng.choice(len(towns), 4 * count, p=people**0.85 / (people**0.85).sum())
    in_town = 600 + 9 * np.sqrt(people[town])
    spread = np.where(rng.random(len(town)) < 0.25, 0.6 * spacing[town], in_town)
    return _inside(outline, sites[town] + spread[:, None] * rng.standard_normal((len(town), 2)))[:count]


def _scatter_evenly(outline: shapely.Geometry, count: int, rng: np.random.Generator) -> Floats:
    corners = np.reshape(outline.bounds, (2, 2))
    return _inside(outline, rng.uniform(corners[0], corners[1], (4 * count, 2)))[:count]


def _inside(outline: shapely.Geometry, points: Floats) -> Floats:
    return points[shapely.contains_xy(outline, points)]


def _distinct_nearest(points: Floats, centres: Floats) -> Positions:
    taken: dict[int, None] = {}
    for candidates in KDTree(points).query(centres, k=30)[1]:
        taken[next(point for point in candidates if point not in taken)] = None
    return np.array(list(taken))


def _grow(points: Floats, roots: Positions, rng: np.random.Generator) -> Positions:
    """Give each point to the root that is nearest by roads of uneven speed, so that clumps hold together."""
    starts, ends = Delaunay(points).vertex_neighbor_vertices
    begins = np.repeat(np.arange(len(points)), np.diff(starts))
    cost = np.hypot(*(points[begins] - points[ends]).T) * rng.uniform(1, 1.5, len(ends))
    sources = dijkstra(
        coo_array((cost, (begins, ends))), indices=roots, min_only=True, return_predecessors=True
    )[2]
    return pd.Index(roots).get_indexer(sources)


def _remoteness(centres: Floats, places: gpd.GeoDataFrame) -> np.ndarray:
    """Classes by the distance to places of each size, in the spirit of the official ones."""

    def km_to(population: int) -> Floats:
        sites = shapely.get_coordinates(places.geometry[places["population"] >= population])
        return KDTree(sites).query(centres)[0] / 1000

    classes = [
        (km_to(1_000_000) < 50) | (km_to(275_000) < 20),
        (km_to(275_000) < 170) | (km_to(70_000) < 25),
        (km_to(275_000) < 330) | (km_to(25_000) < 120),
        km_to(9_000) < 160,
    ]
    return np.select(classes, REMOTENESS[:-1], REMOTENESS[-1])


def _names(areas: gpd.GeoDataFrame, places: gpd.GeoDataFrame) -> pd.Series:
    """An area takes the name of its largest place, or else its bearing from the nearest one."""
    centres = areas[["x", "y"]].to_numpy()
    sites = shapely.get_coordinates(places.geometry)
    nearest = KDTree(sites).query(centres)[1]
    east, north = (centres - sites[nearest]).T
    compass = np.array(
        ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"]
    )
    bearing = compass[np.round(np.arctan2(east, north) / (np.pi / 4)).astype(int) % 8]
    beside = pd.Series(places["name"].to_numpy()[nearest] + " (" + bearing + ")", areas.index, dtype="str")
    names = places.groupby("area_id")["name"].first().reindex(areas.index).fillna(beside)
    in_two_states = areas["state"].groupby(names).transform("nunique") > 1
    names = names.mask(in_two_states, names + ", " + areas["state"])
    repeat = names.groupby(names).cumcount() + 1
    return names.mask(repeat > 1, names + " " + repeat.astype(str))
