import csv
import io
import json
import sqlite3
from contextlib import closing

import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet
import pyogrio
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from atlas_dash import wording
from atlas_dash.export import workbook
from atlas_dash.export.write import SUFFIXES, check_destination, csv_bytes, estimates_table, write_export
from model.atlas import Atlas
from model.bundle.read import Bundle
from model.core.errors import AtlasError
from tests.atlas_dash.bundles import write_small
from tests.atlas_dash.figures.atlases import bundle_of, squares

# The warning is from inside pandas.
pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

NUMBERS = "number_p10,number_p50,number_p90,excess_p10,excess_p50,excess_p90"
COLUMNS = "measure,cancer,sex,period,area_id,area_name,p025,p10,p20,p50,p80,p90,p975,prob_above,confidence"
TEXT = [*COLUMNS.split(",")[:6], "notice"]
IDS = ["007", "-1", "NA", "1E5", "=A1", "'=A1"]
NAMES = ["=1+1", "@SUM(A1)", "http://example.org", 'a,"b" & <c>', "bell\x07 _x0041_", "Tromsø"]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    write_small(folder, private=True)
    return Bundle.open(folder)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    return bundle_of(folder, squares(3, 2), ids=IDS, names=NAMES, cancers=["+Lung", "肺", "胃"])


def export(bundle, out):
    write_export(bundle, bundle, out, counts=False)
    return out


def read(path):
    text = {"dtype": dict.fromkeys(TEXT, "str"), "keep_default_na": False, "na_values": [""]}
    return {
        ".csv": lambda: pd.read_csv(path, **text),
        ".xlsx": lambda: pd.read_excel(path, engine="calamine", **text),
        ".parquet": lambda: pd.read_parquet(path),
        ".gpkg": lambda: pyogrio.read_dataframe(path, layer=0, read_geometry=False),
    }[path.suffix]()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_holds_the_bundles_numbers_and_notices(small, tmp_path, suffix):
    table = read(export(small, tmp_path / "new" / f"out{suffix}"))
    assert ",".join(table.columns) == f"{COLUMNS},notice"
    assert len(table) == 6 * 60
    for number, entry in enumerate(small.ready):
        rows, stored = table[60 * number :][:60], json.loads((small.folder / entry.file).read_text())["areas"]
        assert set(rows["cancer"]) == {entry.name.cancer}
        assert rows["area_id"].tolist() == small.names.index.tolist()
        for column in COLUMNS.split(",")[6:]:
            np.testing.assert_array_equal(rows[column], np.array(stored[column], float))
        (notice,) = set(rows["notice"])
        assert wording.SIMULATED in notice and wording.PRIVATE in notice
        assert ("approximate" in notice) == entry.approximate
        assert ("Not age-standardised" in notice) != entry.age_standardised
    assert [path.name for path in (tmp_path / "new").iterdir()] == [f"out{suffix}"]


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".gpkg"])
def test_text_comes_back_unchanged(awkward, tmp_path, suffix):
    table = read(export(awkward, tmp_path / f"out{suffix}"))
    assert ",".join(table.columns) == COLUMNS
    assert table["area_id"][:6].tolist() == IDS
    assert table["area_name"][:6].tolist() == NAMES


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_folder_may_have_any_name(small, tmp_path, suffix):
    written = export(small, tmp_path / "new! #1?" / f"out!{suffix}").rename(tmp_path / f"out{suffix}")
    assert len(read(written)) == 6 * 60


def test_a_workbook_holds_no_formula_or_link(awkward, tmp_path):
    book = openpyxl.load_workbook(export(awkward, tmp_path / "out.XLSX"))
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert not any(cell.hyperlink for cell in cells)
    assert [cell.value for cell in book["Estimates"][2][4:6]] == ["007", "=1+1"]


def test_a_long_workbook_is_split_between_series(small, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 250)

    sheets = pd.read_excel(export(small, tmp_path / "out.xlsx"), sheet_name=None, engine="openpyxl")
    about = sheets.pop("About").to_csv()
    assert {name: len(sheet) for name, sheet in sheets.items()} == {
        "Estimates 1": 240,
        "Estimates 2": 120,
        "Groups": 30,
    }
    del sheets["Groups"]
    np.testing.assert_array_equal(pd.concat(sheets.values())["p50"], estimates_table(small)["p50"])
    assert "A test registry" in about and "did not converge" in about


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text("=+-@'\t\r\n\",; a1é", min_size=1))
def test_no_csv_cell_starts_like_a_formula(text):
    content = csv_bytes(pd.DataFrame({"name": [text], "value": [-1.5]})).decode("utf-8-sig")
    _, (cell, number) = csv.reader(io.StringIO(content, newline=""))
    assert cell[0] not in "=+-@\t\r"
    assert cell in (text, f"'{text}")
    assert number == "-1.5"


def test_parquet_names_its_source(small, tmp_path):
    metadata = pyarrow.parquet.read_schema(export(small, tmp_path / "out.parquet")).metadata
    assert json.loads(metadata[b"about"])["Source"] == "A test registry"


def test_a_geopackage_has_a_layer_for_each_series_and_each_shape_once(awkward, tmp_path):
    out = export(awkward, tmp_path / "out.gpkg")
    layers = pyogrio.list_layers(out)[:, 0].tolist()
    assert layers[:2] == ["estimates", "sir_lung_persons_2020"] and layers[4:] == ["areas", "numbers"]
    for layer, entry in zip(layers[1:4], awkward.ready, strict=True):
        areas = gpd.read_file(out, layer=layer).set_index("area_id")
        assert areas.crs == "EPSG:4326"
        assert areas.geom_equals(awkward.shapes()).all()
        assert areas["p50"].tolist() == awkward.estimates(entry).areas["p50"].tolist()
    assert len(gpd.read_file(out, layer="estimates", bbox=(10.1, 0.1, 10.2, 0.2))) == 3
    with closing(sqlite3.connect(out)) as database:
        views = database.execute("SELECT name FROM sqlite_master WHERE type = 'view'").fetchall()
    assert [name for (name,) in views] == layers[:4]


@pytest.mark.parametrize(("crs", "wests"), [(4326, [178, 179, -180]), (None, [178, 179, 180])])
def test_a_geopackages_longitudes_are_within_180(tmp_path, crs, wests):
    groups = {"FID": ["a", "b", None], "area_name": ["c", "c", "c"]}
    bundle = bundle_of(tmp_path / "bundle", squares(3, 1, west=178), crs=crs, groups=groups)
    areas = gpd.read_file(export(bundle, tmp_path / "out.gpkg"), layer="areas")
    assert shapely.bounds(areas.geometry)[:, 0].tolist() == wests
    assert areas.crs == crs
    assert areas["FID_group"][:2].tolist() == ["a", "b"]


def reopened(bundle, folder, suffix=".csv", config=""):
    bundle.shapes().reset_index().to_file(folder / "areas.gpkg")
    export(bundle, folder / f"out{suffix}")
    sections = f'[areas]\nfile = "areas.gpkg"\nid = "area_id"\n[estimates]\nfile = "out{suffix}"\n'
    (folder / "atlas.toml").write_text(f"{config}\n{sections}")
    return Atlas(folder)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_an_export_opens_again(awkward, tmp_path, suffix):
    before, after = (
        estimates_table(bundle).set_index(TEXT[:5]).sort_index()[COLUMNS.split(",")[6:]]
        for bundle in (awkward, reopened(awkward, tmp_path, suffix).fit())
    )
    pd.testing.assert_frame_equal(after, before)


def test_notices_survive_opening_again(small, tmp_path):
    with pytest.raises(AtlasError, match=r"(?s)marked as simulated.*marked as private"):
        reopened(small, tmp_path, config="[privacy]\ncounts_are_public = true").check()
    atlas = reopened(small, tmp_path, config="simulated = true")
    assert [entry.name.cancer for entry in atlas.fit().ready if not entry.age_standardised] == ["../x"]
    with pytest.raises(AtlasError, match="have no counts"):
        check_destination(atlas, tmp_path / "counts.csv", counts=True)


def test_counts_are_added_and_marked_private(tmp_path):
    ids, observed = [f"{number:03}" for number in range(12)], np.arange(20, 32)
    gpd.GeoDataFrame({"area_id": ids}, geometry=squares(4, 3), crs=4326).to_file(tmp_path / "areas.gpkg")
    counts = pd.DataFrame({"area_id": ids, "observed": observed, "expected": 25.5})
    counts[::-1].to_csv(tmp_path / "counts.csv", index=False)
    (tmp_path / "atlas.toml").write_text('[areas]\nfile = "areas.gpkg"\n[counts]\nfile = "counts.csv"')
    atlas = Atlas(tmp_path)
    for suffix in SUFFIXES:
        write_export(atlas, atlas.fit(jobs=1), tmp_path / f"out{suffix}", counts=True)
        table = read(tmp_path / f"out{suffix}")
        assert ",".join(table.columns) == f"{COLUMNS},{NUMBERS},observed,expected,raw_ratio,notice"
        np.testing.assert_allclose(table["raw_ratio"], observed / 25.5)
        assert set(table["notice"]) == {wording.PRIVATE}


def test_refusals(small, awkward, tmp_path):
    for out, counts, message in [
        (tmp_path / "out.txt", False, "which format"),
        (tmp_path, False, "is a folder"),
        (tmp_path / "out.csv", True, "holds no counts"),
        (small.folder / "series" / "out.csv", False, "inside the bundle"),
        (awkward.folder / "out.csv", False, "inside the bundle"),
    ]:
        with pytest.raises(AtlasError, match=message):
            check_destination(small, out, counts=counts)
    none = Bundle(small.folder, small.manifest.model_copy(update={"series": small.manifest.series[-1:]}))
    with pytest.raises(AtlasError, match=r"(?s)nothing to write.*did not converge"):
        export(none, tmp_path / "out.csv")


def test_a_failed_export_leaves_the_last_one(small, tmp_path, monkeypatch):
    before = export(small, tmp_path / "out.xlsx").read_bytes()

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(workbook, "_about_sheet", full)
    with pytest.raises(OSError, match="No space"):
        export(small, tmp_path / "out.xlsx")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_groups_have_a_file_of_their_own_and_a_sheet_beside_the_areas(small, tmp_path, suffix):
    write_export(small, small, out := tmp_path / f"groups{suffix}", counts=False, groups=True)
    table = read(out)
    assert table.columns[:7].tolist() == ["measure", "cancer", "sex", "period", "grouping", "group", "p025"]
    stored = json.loads((small.folder / small.ready[0].file).read_text())["groups"]
    assert table[["group", "p50", "excess_p90"]][:5].to_dict("list") == {
        name: stored[name] for name in ("group", "p50", "excess_p90")
    }
    assert table["notice"].str.contains("Private").all()
    sheet = pd.read_excel(export(small, tmp_path / "all.xlsx"), "Groups", engine="calamine")
    assert sheet["p50"].tolist() == table["p50"].tolist()


def test_an_atlas_without_groups_says_so(awkward, tmp_path):
    with pytest.raises(AtlasError, match="No series has estimates for groups"):
        write_export(awkward, awkward, tmp_path / "groups.csv", counts=False, groups=True)
