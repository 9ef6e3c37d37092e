from itertools import combinations

import numpy as np
import pytest
import shapely
from pyproj import Geod

from atlas_dash.figures.layout import TALLEST, lay_out
from atlas_dash.figures.maps import CAPTION, SCALE_BAR, round_distance
from model.config.page import Page
from tests.atlas_dash.figures.atlases import bundle_of, squares


def drawn(panel):
    return {
        area: shapely.Polygon(outline.vertices)
        for area, outline in zip(panel.areas, panel.outlines, strict=True)
    }


def test_sizes_on_the_page_are_true_to_the_ground_and_the_scale_bar(tmp_path):
    shapes = [shapely.segmentize(square, 0.5) for square in squares(2, 8, south=20, side=6)]
    (panel,) = lay_out(bundle_of(tmp_path, shapes)).panels
    page = drawn(panel)
    for area, shape in enumerate(shapes):
        ground, _ = Geod(ellps="WGS84").geometry_area_perimeter(shape)
        assert page[area].area * panel.metres**2 == pytest.approx(ground, rel=0.012)
    assert page[15].centroid.y < page[1].centroid.y  # north is up
    assert page[1].centroid.x > page[0].centroid.x


def test_the_date_line_does_not_part_neighbours(tmp_path):
    (panel,) = lay_out(bundle_of(tmp_path, squares(4, 1, west=178))).panels
    assert drawn(panel)[1].distance(drawn(panel)[2]) < 1e-6


def test_a_crowd_gets_an_inset_named_for_its_group(tmp_path):
    shapes = squares(10, 8) + squares(6, 6, west=20, south=3, side=0.02)
    groups = {"state": ["One"] * 116, "city": [None] * 80 + ["Port"] * 36}
    layout = lay_out(bundle_of(tmp_path, shapes, groups=groups))
    main, inset = layout.panels
    assert (inset.letter, inset.caption) == ("A", "Port")
    assert set(inset.areas) >= set(range(80, 116))
    assert min(inset.widths) > 3
    (locator,) = layout.locators
    assert shapely.MultiPoint(locator.corners).envelope.contains(drawn(main)[95].centroid)


def test_zooms_replace_crowds_and_one_off_the_map_is_left_out(tmp_path):
    page = Page(zoom={"Sea": (60, 40, 61, 41), "Corner": (10, 0, 11, 1)})
    shapes = squares(10, 8) + squares(6, 6, west=20, south=3, side=0.02)
    assert [panel.caption for panel in lay_out(bundle_of(tmp_path, shapes, page=page)).panels] == [
        None,
        "Corner",
    ]


def test_far_land_is_shown_apart_and_near_land_is_not(tmp_path):
    shapes = (
        squares(10, 8) + squares(1, 1, west=20.5) + squares(3, 1, west=-60, south=50) + squares(1, 1, west=70)
    )
    main, territory, islet = lay_out(bundle_of(tmp_path, shapes)).panels
    assert sorted(main.areas) == list(range(81))
    assert (sorted(territory.areas), territory.caption) == ([81, 82, 83], "50.5°, −58.5°")
    assert (islet.areas.tolist(), islet.caption) == ([84], "0084")


@pytest.mark.parametrize("grid", [(1, 1), (12, 1), (6, 5), (2, 9)])
@pytest.mark.parametrize("zooms", [0, 3, 14])
def test_panels_fit_the_page_and_keep_apart(tmp_path, grid, zooms):
    page = Page(zoom={f"Zoom {number}": (10, 0, 10.5, 0.5) for number in range(zooms)})
    shapes = squares(*grid) + squares(1, 1, west=90, side=0.1) * (zooms % 2)
    layout = lay_out(bundle_of(tmp_path, shapes, crs=None, page=page))
    assert layout.width in (88, 130, 180) and layout.height <= TALLEST
    assert {area for panel in layout.panels for area in panel.areas} == set(range(len(shapes)))
    assert all(panel.metres is None for panel in layout.panels)
    assert all(0 < panel.box[0] < panel.box[2] < layout.width for panel in layout.panels)
    rooms = [
        shapely.box(*np.add(panel.box, [0, -CAPTION * (panel.caption is not None), 0, SCALE_BAR]))
        for panel in layout.panels
    ]
    assert all(one.intersection(other).area < 1e-6 for one, other in combinations(rooms, 2))


def test_scale_bars_are_round():
    assert [round_distance(most) for most in (0.3, 1, 19, 499, 500, 9999)] == [0.2, 1, 10, 200, 500, 5000]


@pytest.mark.parametrize("grid", [(9, 4), (4, 9)])
def test_a_city_with_most_of_the_areas_is_drawn_at_double_size(tmp_path, grid):
    page = Page(zoom={"City": (10, 0, 13, 3), "Town": (13, 0, 14, 1), "Village": (13, 3, 14, 4)})
    layout = lay_out(bundle_of(tmp_path, squares(*grid), page=page))
    _, city, town, village = boxes = [shapely.box(*panel.box) for panel in layout.panels]
    assert city.area > 4 * town.area and town.area == pytest.approx(village.area)
    assert not any(one.intersects(other) for one, other in combinations(boxes, 2))
