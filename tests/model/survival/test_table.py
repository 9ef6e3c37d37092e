import numpy as np
import pandas as pd
import pytest

from model.config.file import Config
from model.core.errors import AtlasError, Findings
from model.survival.table import follow_up_from_frame, table_series
from tests.maps import irregular_map

GEOGRAPHY = irregular_map(3)
IDS = GEOGRAPHY.areas.index
STRATA = {
    "area_id": IDS,
    "sex": ["female", "male"],
    "age_group": ["55-89", "5-54"],
    "follow_up_year": range(1, 6),
}
TABLE = (
    pd.MultiIndex.from_product(STRATA.values(), names=STRATA)
    .to_frame(index=False)
    .assign(deaths=12, expected_deaths=2.0, person_years=100.0)
)


def read(folder, table, **settings):
    table.to_csv(folder / "t.csv", index=False)
    config = Config(areas={"file": "unused"}, follow_up={"file": folder / "t.csv"}, **settings)
    findings = Findings()
    series, accounts = table_series(config, GEOGRAPHY, findings)
    return {one.name.sex: one for one in series}, accounts, findings


def test_each_sex_gets_its_terms_and_national_figures(tmp_path):
    table = TABLE.assign(cancer="Lung", period="2012-2016")
    table.loc[7, "cancer"] = "LUNG."
    totals = [
        table[table["sex"] == "male"].assign(sex="Persons"),
        table[table["age_group"] == "5-54"].assign(age_group="Total"),
    ]
    series, accounts, findings = read(
        tmp_path, pd.concat([table, *totals, table[:1].assign(follow_up_year=6)])
    )
    assert not findings.problems
    persons = series["persons"]
    assert str(persons.name) == "Lung EHR, persons, 2012-2016"
    assert {term.name: term.levels for term in persons.data.terms} == {
        "follow_up_year": ("1", "2", "3", "4", "5"),
        "age_group": ("5-54", "55-89"),
        "sex": ("male", "female"),
    }
    assert len(series["male"].data.terms) == 2
    assert (persons.national.total, persons.national.per_year) == (600, 120)
    assert persons.national.relative_survival == pytest.approx(np.exp(-5 * 0.1))
    assert accounts[-1].left_out == {
        "in a total of other rows": 360,
        "more than five years after diagnosis": 12,
    }
    assert accounts[-1].modelled == 720


def test_fewer_deaths_than_expected_give_no_map(tmp_path):
    series, _, _ = read(
        tmp_path, TABLE.assign(deaths=5, expected_deaths=8), cancer=[{"name": "Skin", "sexes": ["male"]}]
    )
    assert list(series) == ["male"]
    assert "too few excess deaths" in str(series["male"].no_map)
    assert series["male"].national.total is None


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.assign(follow_up_year=TABLE["follow_up_year"] - 1), "whole numbers from 1"),
        (TABLE.assign(person_years=0), "no time at risk"),
        (TABLE.assign(person_years=36525), "in days"),
        (pd.concat([TABLE, TABLE[:1]]), "repeat"),
        (TABLE.replace({"A3": "A4"}), "not in the boundaries"),
    ],
)
def test_unusable_files_are_refused(tmp_path, table, message):
    with pytest.raises(AtlasError, match=message) as error:
        read(tmp_path, table)
    assert len(error.value.problems) == 1


def test_a_frame_is_summed_by_stratum_in_any_order():
    table = pd.concat(
        [TABLE, TABLE.assign(expected_deaths=0.1), TABLE.assign(age_group="90+", deaths=0, person_years=0)]
    )
    first, second = (follow_up_from_frame(table.sample(frac=1, random_state=n), IDS[::-1]) for n in (1, 2))
    assert first.deaths.tolist() == [24] * 60
    assert first.expected_deaths == pytest.approx(2.1)
    assert [term.levels for term in first.terms[1:]] == [("5-54", "55-89"), ("male", "female")]
    assert np.array_equal(first.expected_deaths, second.expected_deaths)
    assert all(np.array_equal(a.codes, b.codes) for a, b in zip(first.terms, second.terms, strict=True))
    assert follow_up_from_frame(TABLE[:1], IDS[::-1]).area.tolist() == [2]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.drop(columns="deaths"), "lacks deaths"),
        (TABLE.assign(deaths=-1, area_id="Z"), "(?s)`deaths`.*neighbours: Z"),
        (TABLE.assign(sex=None), "`sex` has missing"),
    ],
)
def test_unusable_frames_are_refused(table, message):
    with pytest.raises(AtlasError, match=message):
        follow_up_from_frame(table, IDS)
