"""Neighbours as R holds them, for five squares in a row whose ids are not in the file's order."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.sparse import csr_array

from model import fit_incidence
from model.config.geography import Areas
from model.core.errors import AtlasError, Findings
from model.geography.neighbours import edges_for
from model.geography.read import read_geography

IDS = list("CAEBD")
MATRIX = pd.DataFrame(np.eye(5, k=1, dtype=int) + np.eye(5, k=-1, dtype=int), IDS, IDS)
EDGES = [[0, 2], [0, 4], [1, 3], [1, 4]]  # A-C, A-E, B-D, B-E
FILES = {
    "old.gal": "5\n1 1\n2\n2 2\n1 3\n3 2\n2 4\n4 2\n3 5\n5 1\n4\n",
    "new.gal": "0 5 map ID\nA 2\nC E\nB 2\nE D\nC 1\nA\nD 1\nB\nE 2\nA B\n",
    "one.graph": "5\n1 1 2\n2 2 1 3\n3 2 2 4\n4 2 3 5\n5 1 4\n",
    "zero.adj": "5\n4 1 3\n0 1 1\n1 2 0 2\n2 2 1 3\n3 2 2 4\n",
    "named.csv": MATRIX.sort_index().sort_index(axis=1).to_csv(),
    "bare.csv": MATRIX.to_csv(header=False, index=False),
    "weights.csv": MATRIX.div(MATRIX.sum(axis=1), axis=0).to_csv(sep=";", decimal=",", index=False),
    "write_table.txt": MATRIX.set_axis(range(1, 6))
    .set_axis([f"V{n}" for n in range(1, 6)], axis=1)
    .to_csv(sep=" ", index_label=False),
}


def read(folder, name=None, text="", **settings):
    folder.mkdir(exist_ok=True)
    shapes = gpd.GeoDataFrame(
        {"area_id": IDS}, geometry=[shapely.box(x, 0, x + 1, 1) for x in range(5)], crs=4326
    )
    shapes.to_file(folder.parent / f"areas{settings.get('suffix', '.gpkg')}")
    for path in folder.parent.glob("areas.*"):
        file = path.replace(folder / path.name).with_suffix(settings.get("suffix", ".gpkg"))
    if name:
        (folder / name).write_text(text)
    findings = Findings()
    return read_geography(Areas(file=file, neighbours=name and folder / name), findings), findings


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_links(tmp_path, name):
    geography, findings = read(tmp_path / "in", name, FILES[name])
    assert geography.edges.tolist() == EDGES
    assert not (geography.added_links or findings.doubts or findings.problems)


def test_a_file_for_another_order_or_map_is_caught(tmp_path):
    _, findings = read(
        tmp_path / "in", "m.csv", MATRIX.sort_index().sort_index(axis=1).to_csv(header=False, index=False)
    )
    assert [doubt.rule for doubt in findings.doubts] == ["neighbours"]
    for text, said in (("3\n1 1 2\n2 2 1 3\n3 1 2\n", "has 3 areas"), (FILES["one.graph"][:-8], "cut short")):
        with pytest.raises(AtlasError, match=said):
            read(tmp_path / "in", "n.graph", text)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_a_folder_may_have_an_exclamation_mark(tmp_path, suffix):
    assert read(tmp_path / "new!maps", suffix=suffix)[0].edges.tolist() == EDGES


def test_the_python_calls_take_a_matrix():
    ids = pd.Index(sorted(IDS))
    for matrix in (MATRIX, MATRIX[sorted(IDS)], MATRIX.to_numpy(), csr_array(MATRIX.to_numpy())):
        assert edges_for(matrix, ids, pd.Index(IDS)).tolist() == EDGES
    observed, pairs = pd.Series([9, 14, 8, 11, 20], IDS), pd.DataFrame({"a": IDS[1:], "b": IDS[:-1]})
    fits = [fit_incidence(observed, observed * 0 + 12, given) for given in (MATRIX.to_numpy(), pairs)]
    assert fits[0]["posterior"]["ratio"].equals(fits[1]["posterior"]["ratio"])


def test_a_merged_area_is_named_after_its_largest_part(tmp_path):
    shapes = [shapely.box(0, 0, 1, 1), shapely.box(1, 0, 4, 1), shapely.box(4, 0, 5, 1)]
    table = {"area_id": list("AAB"), "name": ["Islet", "Mainland", "Other"]}
    gpd.GeoDataFrame(table, geometry=shapes, crs=4326).to_file(tmp_path / "a.gpkg")
    assert (
        read_geography(Areas(file=tmp_path / "a.gpkg", name="name"), Findings()).areas["name"]["A"]
        == "Mainland"
    )


def test_a_matrix_with_ids_only_in_its_header_is_read_by_them_in_any_order():
    ids, bare = pd.Index(sorted(IDS)), MATRIX.reset_index(drop=True)
    for order in (None, pd.Index(IDS[::-1]), pd.Index(np.roll(IDS, 1))):
        assert edges_for(bare, ids, order).tolist() == EDGES
    from_r = bare.set_axis([f"V{at}" for at in range(len(IDS))], axis=1)
    assert edges_for(from_r, ids, pd.Index(IDS)).tolist() == EDGES
