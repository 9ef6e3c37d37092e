from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from model.config.file import Config
from model.core.errors import Findings
from model.simulation import patients
from model.sources.cases import read_cases
from model.survival.series import survival_series
from tests.maps import irregular_map

GEOGRAPHY = irregular_map(8)
CELLS = pd.MultiIndex.from_product(
    [["male", "female"], [2010, 2011], range(100)], names=["sex", "year", "age"]
)
FLAT = pd.DataFrame({"death_rate": 0.01}, CELLS).reset_index()
MAN = {
    "area_id": "A1",
    "sex": "male",
    "icd10": "C34",
    "birth_date": "1940-01-01",
    "diagnosis_date": "2010-01-01",
    "end_date": "2012-01-01",
    "died": 0,
}
LUNG = {"name": "Lung", "sexes": ["persons"], "periods": ["2010-2014"]}


def run(folder, cases, life_table=FLAT, cancer=LUNG, survival=None, **case_settings):
    pd.DataFrame(cases).to_parquet(folder / "cases.parquet")
    life_table.to_csv(folder / "life.csv", index=False)
    config = Config(
        areas={"file": "unused"},
        cases={"file": folder / "cases.parquet", **case_settings},
        life_table={"file": folder / "life.csv"},
        cancer=[cancer],
        survival=survival or {},
    )
    findings = Findings()
    series, accounts = survival_series(
        config, GEOGRAPHY, read_cases(config, config.patients, GEOGRAPHY, findings), findings
    )
    return series, accounts, findings


def simulate(size, excess, rng, levels=(1.0,) * 8):
    area, sex, age = rng.integers(8, size=size), rng.integers(2, size=size), rng.uniform(40, 89, size)
    rates = np.array([patients.death_rates(name, level) for level in levels for name in ("male", "female")])
    survival = np.minimum(
        patients.years_to_cancer_death(np.array(excess), np.ones(size), rng),
        patients.years_to_other_death(rates, 2 * area + sex, age, rng),
    )
    cases = patients.case_list(age, survival, 2005, 2014, rng).assign(
        area_id=GEOGRAPHY.areas.index[area], sex=sex + 1, icd10="C34"
    )
    cells = pd.MultiIndex.from_product(
        [GEOGRAPHY.areas.index, [1, 2], range(111)], names=["area_id", "sex", "age"]
    )
    return cases, pd.DataFrame({"death_rate": rates.ravel()}, cells).reset_index()


@pytest.mark.parametrize("column", ["death_rate", "death_probability", "survival_probability"])
def test_expected_deaths_follow_attained_age_and_year(tmp_path, column):
    rate = pd.Series(0.4, CELLS)
    rate["male", 2010, 70], rate["male", 2011, 71] = 0.02, 0.03
    values = {
        "death_rate": rate,
        "death_probability": 1 - np.exp(-rate),
        "survival_probability": np.exp(-rate),
    }
    (series,), _, _ = run(tmp_path, [MAN], values[column].rename(column).reset_index())
    assert series.data.expected_deaths == pytest.approx([0.02, 0.03])
    assert series.data.person_years == pytest.approx([1, 1])


def test_the_last_year_of_the_life_table_is_carried_forward(tmp_path):
    table = FLAT.assign(death_rate=np.where(FLAT["year"] == 2011, 0.03, 0.02))
    (series,), _, findings = run(tmp_path, [MAN | {"end_date": "2019-01-01"}], table)
    assert series.data.expected_deaths == pytest.approx([0.02, 0.03, 0.03, 0.03, 0.03])
    assert any("2011, is carried forward" in note for note in findings.notes)


def test_an_age_in_whole_years_is_put_halfway(tmp_path):
    man = {key: value for key, value in MAN.items() if key != "birth_date"}
    table = FLAT.assign(death_rate=np.where(FLAT["age"] > 70, 0.03, 0.01))
    assert run(tmp_path, [man | {"age": 70}], table)[0][0].data.expected_deaths == pytest.approx([0.02, 0.03])
    assert run(tmp_path, [man | {"age": 70.25}], table)[0][0].data.expected_deaths == pytest.approx(
        [0.015, 0.03]
    )


def test_every_awkward_patient_follows_a_rule_and_is_accounted_for(tmp_path):
    left_out = {
        "not the patient's first tumour in this group": {
            "patient_id": "first",
            "diagnosis_date": "2011-01-01",
        },
        "end date before diagnosis": {"end_date": "2009-12-31", "died": 1},
        "known only from a death certificate": {
            "end_date": "2010-01-01",
            "died": 1,
            "death_certificate_only": 1,
        },
        "alive with no follow-up": {"end_date": "2010-01-01"},
        "no date of death": {"end_date": None, "died": 1},
        "not known whether alive or dead": {"died": None},
        "not aged 15-89 at diagnosis": {"birth_date": "1920-01-01"},
        "unlocated: no area is given": {"area_id": None},
        "sex not known": {"sex": "unknown"},
        "no time at risk in the period": {"diagnosis_date": "2005-01-01"},
        "diagnosed after follow-up ended": {"diagnosis_date": "2014-01-01", "end_date": "2014-06-01"},
    }
    kept = [
        {"patient_id": "first"},
        {"area_id": "A2", "end_date": "2010-01-01", "died": 1},
        {"area_id": "A3", "end_date": "2014-01-01", "died": 1},
        {"area_id": "A4", "end_date": None},
    ]
    cases = [MAN | change for change in (*left_out.values(), *kept)]
    (series,), (account,), _ = run(tmp_path, cases, follow_up_end="2013-01-01")
    assert (account.read, account.modelled, account.left_out) == (len(cases), 4, dict.fromkeys(left_out, 1))
    assert np.bincount(series.data.area, series.data.deaths).tolist() == [0, 1, 0, 0]
    assert np.bincount(series.data.area, series.data.person_years) == pytest.approx([2, 0.5 / 366, 3, 3])


@pytest.mark.parametrize(("approach", "years"), [("period", [1, 1, 2, 1, 1]), ("cohort", [1, 1, 1, 1, 1])])
def test_period_and_cohort(tmp_path, approach, years):
    cases = [MAN | {"diagnosis_date": f"{year}-01-01", "end_date": "2020-01-01"} for year in (2008, 2012)]
    (series,), _, _ = run(tmp_path, cases, survival={"approach": approach})
    assert np.bincount(series.data.terms[0].codes, series.data.person_years) == pytest.approx(years)


def test_the_simulated_truth_comes_back_when_areas_differ_in_other_deaths(tmp_path):
    excess = [0.2, 0.1, 0.05, 0.05, 0.02]
    cases, table = simulate(60_000, excess, np.random.default_rng(1), levels=(0.5, 2) * 4)
    (series,), _, _ = run(tmp_path, cases, table)
    data = series.data
    assert series.national.relative_survival == pytest.approx(np.exp(-sum(excess)), abs=0.01)
    at_national_rates = data.person_years * np.array(excess)[data.terms[0].codes]
    ratio = np.bincount(data.area, data.deaths - data.expected_deaths) / np.bincount(
        data.area, at_national_rates
    )
    assert ratio == pytest.approx(1, abs=0.1)
    assert series.national.per_year == pytest.approx(at_national_rates.sum() / 5, rel=0.03)


def test_a_harmless_cancer_has_no_map(tmp_path):
    (series,), _, _ = run(tmp_path, *simulate(20_000, [1e-9], np.random.default_rng(1)))
    assert "too few excess deaths" in str(series.no_map)


def test_combined_groups_have_a_term_for_type_and_row_order_changes_nothing(tmp_path):
    rng = np.random.default_rng(1)
    cases, table = simulate(3000, [0.3], rng)
    cases["icd10"] = rng.choice(["C18", "C20", "C34", "C67", "C62"], 3000, p=[0.3, 0.3, 0.25, 0.14, 0.01])
    cases["patient_id"] = rng.integers(5000, size=3000)
    cases["diagnosis_date"] = cases["diagnosis_date"].dt.strftime("%Y-01-01")  # so that some tumours tie
    cancer = {"name": "All cancers", "periods": ["2010-2014"]}
    first, second = (run(tmp_path, cases.sample(frac=1, random_state=n), table, cancer) for n in (1, 2))
    male, female, persons = (series.data for series in first[0])
    assert [term.name for term in persons.terms] == ["follow_up_year", "age_group", "sex", "cancer_type"]
    assert persons.terms[-1].levels == ("Bowel", "Lung", "C67", "Other")
    assert persons.person_years.sum() == male.person_years.sum() + female.person_years.sum()
    np.testing.assert_equal(*([asdict(series) for series in result[0]] for result in (first, second)))
    assert first[1:] == second[1:]
    (bowel,), _, _ = run(tmp_path, cases, table, {"name": "Bowel", "sexes": ["male"]})
    assert [term.name for term in bowel.data.terms] == ["follow_up_year", "age_group"]


@pytest.mark.parametrize(
    ("change", "table", "message"),
    [
        ({"end_date": None}, FLAT, "follow_up_end"),
        ({"died": None}, FLAT, "never 0"),
        ({}, FLAT[FLAT["sex"] == "female"], "no rates for males"),
        ({}, FLAT[FLAT["age"] < 60], "only ages 0-59"),
        ({}, FLAT.assign(area_id="A2"), "no rates for these areas, or for their groups: A1"),
    ],
)
def test_what_is_lacking_is_named(tmp_path, change, table, message):
    series, _, findings = run(tmp_path, [MAN | change], table)
    assert not series
    assert message in str(findings.problems[0])


@pytest.mark.parametrize("status", [False, True])
def test_a_date_of_death_stands_for_the_end_date_and_the_status(tmp_path, status):
    cases, table = simulate(300, [0.3] * 5, np.random.default_rng(1))
    [clean], *_ = run(tmp_path, cases, table)
    dead = cases["died"] == 1
    theirs = cases.assign(
        death_date=cases["end_date"].where(dead),
        end_date=cases["end_date"].mask(dead, cases["diagnosis_date"]),  # when last seen
        died=np.where(dead, "D", "A"),
    )
    [series], *_ = run(tmp_path, theirs if status else theirs.drop(columns="died"), table)
    assert series.data.deaths.sum() > 50
    for name in ("deaths", "expected_deaths", "person_years"):
        assert getattr(series.data, name).tolist() == getattr(clean.data, name).tolist()


def test_the_living_are_not_followed_beyond_the_last_linkage_to_deaths(tmp_path):
    cases, table = simulate(2000, [0.1] * 5, np.random.default_rng(1))
    cases["end_date"] = cases["end_date"].where(cases["died"] == 1)
    assert run(tmp_path, cases, table, follow_up_end="2014-12-31")[0]
    series, _, findings = run(tmp_path, cases, table, follow_up_end="2017-12-31")
    assert not series
    assert "No death is recorded after 2014" in str(findings.problems)


def test_a_year_of_diagnosis_is_too_coarse_for_survival(tmp_path):
    series, _, findings = run(tmp_path, [MAN | {"diagnosis_date": "2010"}] * 100)
    assert not series
    assert "month of diagnosis" in str(findings.problems)


@pytest.mark.parametrize(
    ("approach", "period", "given"),
    [
        ("period", "2010-2011", False),
        ("period", "2015-2016", True),
        ("cohort", "2010-2011", True),
        ("cohort", "2015-2016", False),
    ],
)
def test_a_national_excess_that_is_known_to_be_too_low_is_not_given(tmp_path, approach, period, given):
    cases = [
        MAN | {"diagnosis_date": f"{year}-01-01", "end_date": f"{year}-12-31", "died": 1}
        for year in range(2010, 2018)
        for _ in range(40)
    ]
    (series,), _, _ = run(
        tmp_path, cases, cancer=LUNG | {"periods": [period]}, survival={"approach": approach}
    )
    assert not series.no_map
    assert series.complete == given
    assert series.national.per_year == (pytest.approx(39.6, abs=0.1) if given else None)


def test_a_tumour_in_situ_is_not_the_patients_first(tmp_path):
    cases = [
        MAN | {"patient_id": "p", "behaviour": 2, "diagnosis_date": "2009-01-01"},
        MAN | {"patient_id": "p", "behaviour": 3},
    ]
    _, (account,), _ = run(tmp_path, cases)
    assert (account.modelled, account.left_out) == (1, {"not invasive": 1})
