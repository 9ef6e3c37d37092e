import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.sparse.csgraph import minimum_spanning_tree

from model.core.errors import AtlasError
from model.geography.neighbours import components, edges_for, links_to_detached, touching
from tests.maps import irregular_map
from tests.model.geography.boundaries import frame, links, read, square

MAINLAND = {"M": square(0, 0), "N": square(1, 0), "O": square(2, 0)}
ISLAND = {"A": square(5, 0), **MAINLAND}


@pytest.mark.parametrize(
    "beside", [square(1.00001, 0), square(0.99999, 0), square(1, 0.3, 0.4), square(1, 1)]
)
@pytest.mark.parametrize("crs", ["EPSG:27700", None])
def test_a_gap_an_overlap_an_edge_or_a_corner_makes_neighbours(tmp_path, beside, crs):
    geography, _ = read(tmp_path, frame({"A": square(0, 0), "B": beside}, crs))
    assert (links(geography), geography.added_links) == ({"AB"}, ())


def test_a_wide_gap_needs_a_larger_tolerance(tmp_path):
    shapes = frame({"A": square(0, 0), "B": square(1.02, 0)}).to_crs("EPSG:4326")
    assert read(tmp_path, shapes)[0].added_links == (("A", "B"),)
    assert read(tmp_path, shapes, tolerance=40)[0].added_links == ()


def test_islands_and_an_offshore_pair_are_linked_and_reported(tmp_path):
    geography, findings = read(tmp_path, {**ISLAND, "X": square(-4, 0), "Y": square(-3, 0)})
    assert links(geography) == {"MN", "NO", "XY", "AO", "MY"}
    assert geography.added_links == (("A", "O"), ("M", "Y"))
    assert "A to O and M to Y" in findings.notes[0]


def test_links_can_be_added_and_removed(tmp_path):
    geography, findings = read(
        tmp_path, ISLAND, add_links=[("M", "A"), ("M", "O")], remove_links=[("O", "N")]
    )
    assert (links(geography), findings.problems) == ({"MN", "MO", "AM"}, [])


def test_links_that_cannot_be_changed_are_refused(tmp_path):
    _, findings = read(tmp_path, ISLAND, add_links=[("M", "Q")], remove_links=[("A", "O")])
    unknown, needed = map(str, findings.problems)
    assert "not on the map: Q" in unknown
    assert "detached: A to O" in needed


def test_a_neighbours_file_replaces_the_shapes(tmp_path):
    file = tmp_path / "neighbours.csv"
    file.write_text("area_a;area_b\nO;M\nM;O\nN;M\nN;N\nnowhere;M\n")
    geography, findings = read(tmp_path, {**ISLAND, "nowhere": None}, neighbours=file)
    assert (links(geography), findings.problems) == ({"MO", "MN", "AO"}, [])
    file.write_text("area_a,area_b\nO,M\nN,Q\n")
    assert "row 3" in str(read(tmp_path, ISLAND, neighbours=file)[1].problems[0])
    file.write_text("from,to\nO,M\n")
    with pytest.raises(AtlasError, match="header `area_a,area_b`"):
        read(tmp_path, ISLAND, neighbours=file)


@pytest.mark.parametrize("seed", range(3))
def test_links_agree_with_every_pairs_distance(seed):
    shapes = irregular_map(200, seed).areas.geometry.sample(70, random_state=seed)
    shapes.iloc[::3] = shapes.iloc[::3].buffer(-0.001)
    distance = shapely.distance(shapes.to_numpy()[:, None], shapes.to_numpy())
    edges = touching(shapes, tolerance=0.01)
    assert np.array_equal(edges, np.argwhere(np.triu(distance <= 0.01, k=1)))

    added = links_to_detached(shapes, edges)
    assert not components(np.vstack([edges, added]), 70).any()
    shortest = minimum_spanning_tree(np.where(distance <= 0.01, 0, distance) + 1).sum() - 69
    assert distance[tuple(added.T)].sum() == pytest.approx(shortest)


def test_python_callers_give_pairs_or_shapes():
    ids = pd.Index(["O", "N", "M", "A"])
    assert edges_for(pd.DataFrame([("M", "O"), ("O", "M")]), ids).tolist() == [[0, 2]]
    for shapes in (frame(ISLAND), frame(ISLAND).set_index("area_id")):
        assert edges_for(shapes, ids).tolist() == [[0, 1], [0, 3], [1, 2]]
    with pytest.raises(AtlasError, match="lacks: Q"):
        edges_for(pd.DataFrame([("M", "Q")]), ids)
    with pytest.raises(AtlasError, match="no polygon for these areas: A"):
        edges_for(frame(MAINLAND), ids)
