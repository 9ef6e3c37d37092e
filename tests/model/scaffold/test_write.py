import tomllib

import pytest

from model.config.file import load_config
from model.core.errors import AtlasError
from model.scaffold.write import write_config
from model.study.prepare import prepare
from tests.model.registry import contents, simulate, study_of, write


def test_a_registrys_own_names_are_recognised(tmp_path):
    ids = ("01001", "01002", "01003")
    cases, population = simulate(1, ids=ids, years=range(2012, 2015))
    clean = contents(study_of(tmp_path, ids=ids, cases=cases, population=population))
    folder = tmp_path / "my files"
    folder.mkdir()
    (folder / "shapes.geojson").write_text(
        (tmp_path / "areas.geojson").read_text().replace("area_id", "GEOID")
    )
    cases.columns = ["County", "Gender", "Age at diagnosis", "Date of diagnosis", "ICD-10"]
    cases.assign(County=cases["County"].astype(int)).to_csv(
        folder / "tumours’ list.csv", sep=";", index=False
    )
    wide = population.pivot_table("population", ["area_id", "sex", "year"], "age_group").reset_index()
    wide.rename(columns={"area_id": "FIPS"}).to_excel(folder / "people.xlsx", startrow=2, engine="xlsxwriter")
    (folder / "readme.txt").write_text("Some words.\n")
    assert contents(prepare(load_config(write_config(folder)))) == clean


def test_a_config_is_never_overwritten(tmp_path):
    before = write(tmp_path, counts="area_id,observed,expected\nA,1,1\n").read_text()
    with pytest.raises(AtlasError, match="exists already"):
        write_config(tmp_path)
    assert (tmp_path / "atlas.toml").read_text() == before


def test_an_empty_folder_gets_a_template_whose_suggestions_are_real_settings(tmp_path):
    path = write_config(tmp_path)
    assert "No boundary file" in path.read_text()
    lines = [line.removeprefix("# ") for line in path.read_text().splitlines()]
    path.write_text("\n".join(line for line in lines if line[:1] == "[" or line.split(" ")[1:2] == ["="]))
    assert load_config(path).cancer[0].name == "Bowel"


def test_a_wonder_export_says_what_it_omits(tmp_path):
    counts = "Notes,County Code,Deaths,Population\n,A,12,900\n,B,0,40\n---\n"
    counts += "Show Zero Values: True\nShow Suppressed: False\n"
    write(tmp_path, counts=counts).unlink()
    settings = tomllib.loads(write_config(tmp_path).read_text())["counts"]
    assert (settings["event"], settings["omitted"]) == ("deaths", [1, 9])
    assert len(prepare(load_config(tmp_path / "atlas.toml")).series) == 1


def guessed(folder, **tables):
    write(folder, **tables).unlink()
    text = write_config(folder).read_text()
    return tomllib.loads(text), " ".join(text.replace("#", "").split())


CASES = "area_id,sex,age,diagnosis_date,Site,Date of death\nA,F,60,2015-03-09,C50.4,2016-01-01\n"
PEOPLE = "area_id,sex,population\nA,F,100\n"


@pytest.mark.parametrize(
    "table",
    [
        "Year,Sex,Age,qx\n2015,F,60,0.01\n",
        "sex,_year,_age,prob,rate\n2,2015,60,0.99,0.01\n",
        "sex,_year,_age,rate\n2,2015,60,0.01\n",
        "Year,Age,Female,Male,Total\n2015,60,0.01,0.01,0.01\n",
    ],
)
def test_every_layout_of_life_table_is_taken_for_one(tmp_path, table):
    config, _ = guessed(tmp_path, cases=CASES, people=PEOPLE, mortality=table)
    files = {name: section["file"] for name, section in config.items() if name not in ("title", "areas")}
    assert files == {"cases": "cases.csv", "population": "people.csv", "life_table": "mortality.csv"}
    assert config["cases"]["columns"] == {"icd10": "Site", "death_date": "Date of death"}


def test_one_of_several_like_files_is_never_picked(tmp_path):
    half = "area_id,population\nA,100\n"
    config, text = guessed(tmp_path, cases=CASES, men=half, women=half, other="a,b\n1,2\n")
    assert "file" not in config["population"]
    assert "men.csv and women.csv have the same columns" in text
    assert "not used: other.csv" in text


def test_a_shapefile_without_its_companions_is_still_named(tmp_path):
    (tmp_path / "districts.shp").write_bytes(b"")
    assert tomllib.loads(write_config(tmp_path).read_text())["areas"]["file"] == "districts.shp"
