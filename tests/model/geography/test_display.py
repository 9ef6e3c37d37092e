import numpy as np
import pytest
import shapely

from model.geography import display
from model.geography.display import simplify
from model.geography.plane import to_equal_area
from tests.maps import irregular_map
from tests.model.geography.boundaries import frame, links, read, square


def wiggly_map(size):
    areas = irregular_map(size).areas
    shapes = shapely.segmentize(areas.geometry.to_numpy(), 0.2)
    bent = shapely.transform(shapes, lambda points: (points + 0.15 * np.sin(2 * points[:, ::-1])).round(7))
    return areas.set_geometry(bent)


def test_a_tiny_area_is_still_drawn_beside_large_ones(tmp_path):
    tiny = square(0, 0, 0.05)
    geography, _ = read(
        tmp_path, {"A": square(0, 0, 900).difference(tiny), "B": square(-300, 0, 300), "T": tiny}
    )
    assert links(geography) == {"AB", "AT", "BT"}
    assert to_equal_area(simplify(geography.areas)).area["T"] == pytest.approx(2500, rel=0.05)


def test_borders_stay_shared_within_the_budget(monkeypatch):
    monkeypatch.setattr(display, "VERTEX_BUDGET", 5000)
    areas = wiggly_map(150)
    light = simplify(areas)
    assert light.count_coordinates().sum() <= 5000 < areas.count_coordinates().sum() / 3
    assert light.is_valid.all()
    assert light.drop(columns="geometry").equals(areas.drop(columns="geometry"))
    assert (light.symmetric_difference(areas).area / areas.area).max() < 0.15
    whole = light.union_all()
    assert whole.area == pytest.approx(light.area.sum(), rel=1e-4)  # no overlaps
    assert whole.area == pytest.approx(shapely.Polygon(whole.exterior).area, rel=1e-4)  # no gaps


def test_awkward_shapes_survive():
    atolls = shapely.union_all([square(3 * x, 9, 0.001) for x in range(30)])
    strip = shapely.box(400_000, 399_999.9, 500_000, 400_000)
    ring = square(0, 0, 5).difference(square(2, 2))
    areas = frame(
        {"atolls": atolls, "strip": strip, "ring": ring, "core": square(2, 2), "over": square(4, 4, 2)}
    )
    light = simplify(areas)
    assert light.is_valid.all()
    assert light.area.tolist() == pytest.approx(areas.area.tolist(), rel=0.05)
