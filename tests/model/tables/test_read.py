import gzip
from functools import partial

import pandas as pd
import pytest

from model.config.sources import Cases, Table
from model.core.errors import AtlasError, Findings
from model.tables import formats
from model.tables.read import read_table
from model.tables.values import numbers

CLEAN = "area_id,cancer,expected\n01001,Œsophage,1204.5\nNA,Côlon,0.25\n"
SAVED = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "windows-1252": CLEAN.encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accents": CLEAN.replace("ô", "o\u0302").encode(),
    "titles": f"Cancer in the regions, 2016\n\n{CLEAN}".encode(),
    "padded titles": f"Table 1,,\n,,\n{CLEAN},,\n,,\n".encode(),
    "footer": f"{CLEAN}\nSource: the registry, 2019\n1. Provisional\n".encode(),
    "total": f"{CLEAN}Total,,1204.75\n".encode(),
    "semicolons": "sep=;\narea_id;cancer;expected\n01001;Œsophage;1.204,5\nNA;Côlon;0,25\n".encode(),
    "headings": CLEAN.replace("area_id,cancer,expected", "Area ID , CANCER,Expected").encode(),
    "spaced and quoted": CLEAN.replace(",Côlon,", ', "Côlon", ').encode(),
    "trailing separators": CLEAN.replace("5\n", "5,\n").encode(),
    "aligned": f"Title\n\n{CLEAN}".replace(",", "   ").replace("\n", " \n  ").encode(),
}


def read(path, section=Table, **settings):
    findings = Findings()
    rows = read_table(section(file=path, **settings), findings, ["area_id", "expected"], ["cancer"])
    expected = numbers(rows, "expected").tolist()
    findings.raise_problems()
    return rows.frame["area_id"].tolist(), rows.frame["cancer"].tolist(), expected


RIGHT = (["01001", "NA"], ["Œsophage", "Côlon"], [1204.5, 0.25])
FRAME = pd.DataFrame(dict(zip(["area_id", "cancer", "expected"], RIGHT, strict=True)))


@pytest.mark.parametrize("way", SAVED)
def test_text_as_people_save_it(tmp_path, way):
    (tmp_path / "t.csv").write_bytes(SAVED[way])
    assert read(tmp_path / "t.csv") == RIGHT


@pytest.mark.parametrize(
    ("name", "save"),
    [
        (
            "t.XLSX",
            lambda path: FRAME.to_excel(path, index=False, startrow=3, startcol=1, engine="xlsxwriter"),
        ),
        ("t.dta", lambda path: FRAME.to_stata(path, write_index=False, version=118)),
        ("t.parquet", lambda path: FRAME.set_index("area_id").to_parquet(path)),
        ("t.csv.gz", lambda path: path.write_bytes(gzip.compress(CLEAN.encode()))),
    ],
)
def test_other_formats(tmp_path, name, save):
    save(tmp_path / name)
    assert read(tmp_path / name) == RIGHT
    assert read(tmp_path / name, decimal="." if name.endswith("gz") else ",") == RIGHT


def test_valid_utf8_is_utf8_however_many_symbols_it_has(tmp_path):
    (tmp_path / "t.csv").write_text("area_id,cancer,expected\n" + "A,€,1\n" * 50, encoding="utf-8")
    assert set(read(tmp_path / "t.csv")[1]) == {"€"}


def test_settings_override_what_is_found(tmp_path):
    (tmp_path / "t.txt").write_bytes("code:cancer:E\n1:Рак:2\n".encode("cp1251"))
    settings = {"encoding": "cp1251", "separator": ":", "columns": {"area_id": "code", "expected": "E"}}
    assert read(tmp_path / "t.txt", **settings) == (["1"], ["Рак"], [2])


def test_a_sheet_is_chosen_only_where_one_fits(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        pd.DataFrame({"Contents": ["Tables"]}).to_excel(book, sheet_name="Cover")
        FRAME.to_excel(book, sheet_name="2016")
    assert read(path) == RIGHT
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        FRAME.head(1).to_excel(book, sheet_name="2015")
        FRAME.to_excel(book, sheet_name="2016")
    with pytest.raises(AtlasError, match='sheet = "2015"'):
        read(path)
    assert read(path, sheet="2016") == RIGHT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("area_id,cancer,expected\n", "no rows"),
        ("area,cancer,expected\nA,x,1\n", 'columns = { area_id = "area" }'),
        ("area_id,cancer,expected,expected\nA,x,1,2\n", "Several columns"),
        ("Title\n\narea_id,cancer,expected\nA,x,1\n\nB,x,1,204\nC,x,2\n", "row 6: There are more fields"),
        ("Title\narea_id,cancer,expected\nA,x,1\n\nB,x,one\n", "row 5, column `expected`"),
        ('area_id,cancer,expected,note\nA,x,1,"5 cm\nB,x,2,\nC,x,3,6 cm"\n', "quote"),
        ('area_id,cancer,expected,note\nA,x,1,"5 cm\nB,x,2,\nC,x,3,\n', "quote"),
    ],
)
def test_refusals_name_the_place_and_the_cause(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(AtlasError) as caught:
        read(tmp_path / "t.csv")
    assert message in str(caught.value)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.dta", "t.csv.gz", "absent.csv"])
def test_damaged_files_are_refused(tmp_path, name):
    if name != "absent.csv":
        (tmp_path / name).write_bytes(b"\x00\x01 not a table")
    with pytest.raises(AtlasError, match=name):
        read(tmp_path / name)


def test_a_case_list_without_a_header_is_not_quoted(tmp_path):
    (tmp_path / "t.csv").write_text("Smith,1950-03-02,C50\nJones,1941-07-09,C18\n")
    with pytest.raises(AtlasError, match="header") as caught:
        read(tmp_path / "t.csv", Cases)
    assert "Smith" not in str(caught.value)


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_ROWS", 1)
    (tmp_path / "t.csv").write_text(CLEAN, encoding="utf-8")
    FRAME.to_parquet(tmp_path / "t.parquet")
    for name in ("t.csv", "t.parquet"):
        with pytest.raises(AtlasError, match="more than 1 rows"):
            read(tmp_path / name)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.dta"])
def test_typed_numbers_are_never_read_as_text(tmp_path, name):
    frame, path = FRAME.assign(expected=[1.204, 1 / 3]), tmp_path / name
    {".xlsx": frame.to_excel, ".parquet": frame.to_parquet, ".dta": partial(frame.to_stata, version=118)}[
        path.suffix
    ](path)
    assert read(path, decimal=",")[2] == pytest.approx([1.204, 1 / 3], rel=1e-15)
