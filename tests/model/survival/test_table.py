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


TYPES = pd.concat([TABLE.assign(cancer_type="AML"), TABLE.assign(cancer_type="CLL")])


def summed(table, column, name):
    keys = [key for key in (*STRATA, "cancer_type") if key != column and key in table]
    return table.drop(columns=column).groupby(keys, as_index=False).sum().assign(**{column: name})


@pytest.mark.parametrize(
    ("column", "name"),
    [
        *(("cancer_type", name) for name in ("All", "ALL", "Total", "All cancers")),
        *(("age_group", name) for name in ("5-89", "5+")),
    ],
)
def test_a_total_beside_its_parts_is_not_counted_twice(tmp_path, column, name):
    table = pd.concat([TYPES, summed(TYPES, column, name)])
    assert read(tmp_path, table)[0]["persons"].data.deaths.sum() == TYPES["deaths"].sum()
    with pytest.raises(AtlasError, match="beside"):
        follow_up_from_frame(table, IDS)


def test_a_total_that_is_not_the_sum_of_its_parts_is_refused(tmp_path):
    table = pd.concat([TABLE.assign(cancer_type="AML"), summed(TYPES, "cancer_type", "Total")])
    with pytest.raises(AtlasError, match=r"`Total`.*AML"):
        read(tmp_path, table)


@pytest.mark.parametrize(
    "table",
    [
        pd.concat([TYPES, TABLE.assign(cancer_type="ALL")]),
        TABLE.assign(cancer_type="All"),
        TABLE.replace({"5-54": "5-55"}),
        pd.concat([TYPES, summed(TABLE, "age_group", "5-89").assign(cancer_type="CML")]),
    ],
)
def test_rows_that_only_look_like_totals_are_kept(tmp_path, table):
    assert read(tmp_path, table)[0]["persons"].data.deaths.sum() == table["deaths"].sum()


def test_a_cancer_block_gives_the_sex_of_a_table_without_one(tmp_path):
    women = TABLE[TABLE["sex"] == "female"].drop(columns="sex")
    table = pd.concat(women.assign(cancer=name) for name in ("Breast", "Lung", "Bowel"))
    cancers = [
        {"name": "Breast", "sexes": ["female"]},
        {"name": "Lung"},
        {"name": "Bowel", "sexes": ["male", "female"]},
    ]
    series, _, findings = read(tmp_path, table, cancer=cancers)
    assert {sex: one.name.cancer for sex, one in series.items()} == {"female": "Breast", "persons": "Lung"}
    assert "Bowel has no rows whose `sex` is male" in "\n".join(findings.notes)


@pytest.mark.parametrize(("years", "areas"), [([], {1, 2}), ("2017-2019", {1, 2}), ("2016", {0, 1, 2})])
def test_areas_that_were_not_covered_are_left_out(tmp_path, years, areas):
    coverage = [{"areas": [IDS[0]], "years": years}]
    series, _, _ = read(tmp_path, TABLE.assign(period="2012-2016"), coverage=coverage)
    assert set(series["persons"].data.area) == areas
