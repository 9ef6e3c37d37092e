import pytest

from model.config.geography import Covariates, Places
from model.core.errors import Findings
from model.core.period import ALL_YEARS
from model.sources.covariates import read_covariates
from model.sources.places import read_places
from tests.maps import irregular_map

GEOGRAPHY = irregular_map(3)


def covariates(folder, text, **settings):
    (folder / "x.csv").write_text(text)
    findings = Findings()
    return read_covariates(Covariates(file=folder / "x.csv", **settings), GEOGRAPHY, findings), findings


def test_covariates_come_in_the_order_of_the_areas(tmp_path):
    text = "code;name;income\nA3;c;-1,5\nA1;a;2\nA2;b;0\n"
    table, findings = covariates(tmp_path, text, use=["income"], columns={"area_id": "code"})
    assert (table.during(ALL_YEARS).to_dict("list"), findings.problems) == ({"income": [2, 0, -1.5]}, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("area_id,x\nA1,1\nA2,2\n", "no row: A3"),
        ("area_id,x\nA1,1\nA2,\nA3,2\n", "row 3"),
        ("area_id,x\nA1,1\nA2,1\nA3,1\n", "same in every area"),
        ("area_id,x\nA1,1\nA2,2\nA3,3\nA3,4\n", "repeat"),
        ("area_id,x,state\nA1,1,a\nA2,2,b\nA3,3,c\n", "`state` is not numeric"),
        ("area_id,x,y\nA1,1,9\nA2,2,8\nA3,4,6\n", "follows exactly"),
    ],
)
def test_unusable_covariates_are_refused(tmp_path, text, message):
    (problem,) = covariates(tmp_path, text)[1].problems
    assert message in str(problem)


def test_places_keep_their_text_and_may_span_areas(tmp_path):
    (tmp_path / "p.csv").write_text("name,area_id\n0800,A2\n0800,A1\n0800,A1\nAtlantis,B9\n=1+1,A3\n")
    findings = Findings()
    places = read_places(Places(file=tmp_path / "p.csv"), GEOGRAPHY, findings)
    assert places.to_numpy().tolist() == [["0800", "A1"], ["0800", "A2"], ["=1+1", "A3"]]
    assert not findings.problems
    assert "B9" in findings.notes[0]
