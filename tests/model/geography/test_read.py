import zipfile

import numpy as np
import pytest
import shapely

from model.core.errors import AtlasError
from model.geography import boundary_file
from model.geography.plane import centroids, to_equal_area
from tests.maps import irregular_map
from tests.model.geography.boundaries import frame, links, read, read_file, square

PAIR = {"A": square(0, 0), "B": square(1, 0)}


def test_a_record_without_a_shape_is_off_the_map(tmp_path):
    geography, findings = read(tmp_path, {"none": None, **PAIR, "empty": shapely.Polygon()})
    assert list(geography.areas.index) == ["A", "B"]
    assert geography.shapeless == ("empty", "none")
    assert not findings.problems
    assert "unlocated (2): empty and none" in findings.notes[0]


def test_a_file_that_has_lost_many_shapes_is_refused(tmp_path):
    _, findings = read(tmp_path, PAIR | dict.fromkeys(map(str, range(30))))
    assert "30 of its 32 areas have no polygon" in str(findings.problems[0])


def test_invalid_polygons_are_repaired_and_features_merged(tmp_path):
    bow_tie = shapely.Polygon(np.array([(0, 0), (1, 1), (1, 0), (0, 1)]) * 1000 + 400_000)
    geography, findings = read(
        tmp_path, [("B", square(1, 0)), ("A", bow_tie), ("B", square(2, 0)), ("B", None)]
    )
    assert geography.areas.is_valid.all()
    assert to_equal_area(geography.areas).area.tolist() == pytest.approx([0.5e6, 2e6], rel=0.01)
    assert "repaired (1): A" in findings.notes[0]
    assert "merged (1): B" in findings.notes[1]


@pytest.mark.parametrize("inside", ["", "boundaries/2021/"])
def test_a_zipped_shapefile_is_read(tmp_path, inside):
    frame({1001.0: PAIR["A"], 1002.0: PAIR["B"]}, NAME=["Zürich", None]).to_file(tmp_path / "a.shp")
    with zipfile.ZipFile(tmp_path / "areas.zip", "w") as archive:
        for part in tmp_path.glob("a.*"):
            archive.write(part, inside + part.name)
        archive.writestr("__MACOSX/._a.shp", "")
        archive.writestr("metadata.json", "{}")
    geography, _ = read_file(tmp_path / "areas.zip", name="name")
    assert geography.areas["name"].to_dict() == {"1001": "Zürich", "1002": "1002"}


def test_ids_stay_text(tmp_path):
    frame({"NA": PAIR["A"], "01001": PAIR["B"]}).to_file(tmp_path / "a.geojson")
    assert list(read_file(tmp_path / "a.geojson")[0].areas.index) == ["01001", "NA"]


def test_coordinates_that_are_not_degrees_are_a_plain_plane(tmp_path):
    geography, findings = read(tmp_path, frame(PAIR, crs=None))
    assert geography.areas.crs is None
    assert "plain plane" in findings.notes[0]
    assert centroids(geography.areas).tolist() == [[400_500, 400_500], [401_500, 400_500]]
    assert read(tmp_path, frame(PAIR, crs="EPSG:4326"))[0].areas.crs is None
    assert read(tmp_path, frame(PAIR, crs=None), crs="EPSG:27700")[0].areas.total_bounds[0] == pytest.approx(
        -2, abs=0.01
    )


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3832"])
def test_the_date_line_is_crossed(tmp_path, crs):
    longitudes = {"A": 170, "B": 171, "C": 178, "D": -176}
    boxes = {name: shapely.box(west, 0, west + 1, 1) for name, west in longitudes.items()}
    geography, _ = read(tmp_path, frame(boxes, "EPSG:4326").to_crs(crs))
    assert geography.areas.total_bounds == pytest.approx([170, 0, 185, 1], abs=1e-6)
    assert links(geography) == {"AB", "BC", "CD"}
    centres = centroids(geography.areas)
    assert np.hypot(*(centres[3] - centres[2])) == pytest.approx(6 * 111_195, rel=0.005)


def test_areas_that_meet_at_the_date_line_are_neighbours(tmp_path):
    boxes = {"A": shapely.box(179, 0, 180, 1), "B": shapely.box(-180, 0, -179, 1)}
    geography, _ = read(tmp_path, frame(boxes, "EPSG:4326"))
    assert (links(geography), geography.added_links) == ({"AB"}, ())


def test_row_order_changes_nothing(tmp_path):
    areas = irregular_map(300).areas.sample(170, random_state=1).reset_index()
    first, second = (read(tmp_path, areas.sample(frac=1, random_state=n), groups=["region"]) for n in (1, 2))
    assert len(first[0].added_links) > 3
    assert first[0].areas.equals(second[0].areas)
    assert np.array_equal(first[0].edges, second[0].edges)
    assert first[1] == second[1]


def test_too_many_areas_are_refused_before_shapes_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(boundary_file, "MAX_AREAS", 2)
    frame([*PAIR.items(), ("A", square(5, 5))]).to_file(tmp_path / "two.gpkg")
    assert len(read_file(tmp_path / "two.gpkg")[0].areas) == 2
    frame({**PAIR, "C": square(5, 5)}).to_file(tmp_path / "three.gpkg")
    with pytest.raises(AtlasError, match="3 areas, and the limit is 2"):
        read_file(tmp_path / "three.gpkg")


def test_a_layer_is_never_guessed(tmp_path):
    for layer in ("states", "tracts"):
        frame(PAIR).to_file(tmp_path / "a.gpkg", layer=layer)
    with pytest.raises(AtlasError, match=r"states and tracts.*layer = "):
        read_file(tmp_path / "a.gpkg")
    assert links(read_file(tmp_path / "a.gpkg", layer="tracts")[0]) == {"AB"}


@pytest.mark.parametrize(
    ("shapes", "settings", "message"),
    [
        (PAIR, {"id": "areaid", "groups": ["state"]}, r"(?s)Did you mean `area_id`.*no column `state`"),
        ({"A": shapely.Point(0, 0), "B": shapely.Point(1, 1)}, {}, "not points or lines"),
        ({**PAIR, " ": square(2, 0)}, {}, "features have no `area_id`: 3"),
    ],
)
def test_unusable_boundaries_are_refused(tmp_path, shapes, settings, message):
    with pytest.raises(AtlasError, match=message):
        read(tmp_path, shapes, **settings)


@pytest.mark.parametrize("name", ["a.gpkg", "a.zip", "a.shp", "a.parquet", "a.csv"])
def test_a_file_without_shapes_is_refused(tmp_path, name):
    (tmp_path / name).write_text("area_id,observed\nA,1\n")
    with pytest.raises(AtlasError, match=name):
        read_file(tmp_path / name)


def test_one_id_in_two_groups_is_refused(tmp_path):
    shapes = frame([*PAIR.items(), ("A", square(5, 5))], state=["North", "North", "South"])
    _, findings = read(tmp_path, shapes, groups=["state"])
    assert "differ in `state`: A" in str(findings.problems[0])
