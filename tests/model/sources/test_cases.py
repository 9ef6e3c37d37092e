import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from model.sources.cancers import SHIPPED
from model.study.describe import describe
from tests.model.registry import (
    AGES,
    ELSEWHERE,
    confirming,
    contents,
    find,
    notes,
    refusal,
    simulate,
    study_of,
)

HEAD = "area_id,sex,age,diagnosis_date,icd10\n"
POPULATION = "area_id,sex,15-49,50+\n" + "".join(f"{a},{sex},1000,1000\n" for a in "AB" for sex in "mf")
BOWEL = '[[cancer]]\nname = "Bowel"\nicd10 = ["C18-C20"]\n'


def test_codes_match_in_any_spelling_and_the_rest_are_tabulated(tmp_path):
    codes = ("C18", "c180", "C20.9", "C21", "C4A.0", "D01.0")
    cases = HEAD + "".join(f"A,m,60,2012-01-01,{code}\n" for code in codes)
    study = study_of(tmp_path, BOWEL, cases=cases, population=POPULATION)
    assert find(study, "Bowel", "male").data.lower.tolist() == [3, 0]
    assert "C21 (1), C4A0 (1) and D010 (1)" in notes(study)


@pytest.mark.parametrize(
    "cases", [f"{HEAD}A,m,60,2012-01-01,C42.1\n", f"{HEAD[:-1]},Morphology\nA,m,60,2012-01-01,C44.5,8720/3\n"]
)
def test_topography_is_refused(tmp_path, cases):
    assert "melanoma, leukaemia and lymphoma" in refusal(tmp_path, cases=cases, population=POPULATION)


def test_one_year_of_population_is_scaled_to_ten_of_cases(tmp_path):
    cases = HEAD + "".join(f"A,m,{age},{year}-06-01,C18\n" for year in range(2010, 2020) for age in (20, 60))
    study = study_of(tmp_path, BOWEL, cases=cases, population=POPULATION)
    national = find(study, sex="male").national
    assert (national.per_year, national.rate) == (2, pytest.approx(50))
    assert (national.standard, national.ages) == ("WHO World Standard Population", "15+")
    assert "person-years are scaled" in notes(study)


def test_years_between_two_censuses_are_interpolated(tmp_path):
    population = "area_id,year,15-49,50+\nA,2010,100,0\nA,2014,500,0\nB,2010,100,0\nB,2014,100,0\n"
    study = study_of(tmp_path, BOWEL, cases=f"{HEAD}A,m,20,2011-01-01,C18\n", population=population)
    assert find(study).data.expected == pytest.approx([2 / 3, 1 / 3])
    assert "only persons" in notes(study)


def test_age_is_in_completed_years(tmp_path):
    cases = HEAD.replace("age", "birth_date") + "A,m,1997-03-01,2012-03-01,C18\nB,m,1997-03-01,2012-02-29,C18"
    study = study_of(tmp_path, BOWEL, cases=cases, population=POPULATION)
    assert find(study, sex="male").data.lower.tolist() == [1, 0]


def test_the_shipped_groups_have_their_sexes_and_periods(tmp_path):
    cases, population = simulate(1)
    study = study_of(tmp_path, ids="ABC", cases=cases, population=population)
    assert len(SHIPPED) == 20
    assert {(one.name.cancer, one.name.period) for one in study.series} == {
        *((name, "2015-2019") for name in ("All cancers", "Bowel", "Lung", "Breast")),
        ("Liver", "2010-2019"),
    }
    assert [one.name.sex for one in study.series if one.name.cancer == "Breast"] == ["female"]
    assert "Liver SIR, persons, 2010-2019" in describe(study)


def test_expected_counts_and_the_rate_equal_a_direct_calculation(tmp_path):
    cases, population = simulate(2, cases=3000)
    config = f'standardisation.standard = "segi"\n{BOWEL}periods = ["2012-2016"]'
    series = find(study_of(tmp_path, config, ids="ABC", cases=cases, population=population))

    cases["age_group"] = np.array(AGES)[np.minimum(cases["age"] // 5, 17)]
    cases = cases.query("age >= 15 and icd10 in ['C18.0', 'C20'] and '2012' < diagnosis_date < '2017'")
    people = population.query("2012 <= year <= 2016").pivot_table(
        "population", ["sex", "age_group"], "area_id", "sum"
    )
    rates = cases.groupby(["sex", "age_group"]).size() / people.sum(axis=1)
    assert series.data.expected == pytest.approx(people.mul(rates, axis=0).sum().to_numpy(), rel=1e-12)
    assert series.data.lower.tolist() == cases.groupby("area_id").size().tolist()
    by_age = cases.groupby("age_group").size() / people.sum(axis=1).groupby("age_group").sum()
    segi = [9, 8, 8, 6, 6, 6, 6, 5, 4, 4, 3, 2, 1, 0.5, 0.5]
    assert series.national.rate == pytest.approx(1e5 * np.average(by_age[AGES[3:]], weights=segi))


def test_a_period_beyond_the_cases_is_refused(tmp_path):
    cases, population = simulate(3, cases=1000)
    message = refusal(
        tmp_path, f'{BOWEL}periods = ["2016-2020"]', ids="ABC", cases=cases, population=population
    )
    assert "within 2010-2019" in message


def test_named_cancers_can_be_added_up(tmp_path):
    cases = "area_id,sex,age,diagnosis_date,cancer\nA,f,60,2012,Colon\nB,f,60,2012,Rectum\nB,f,60,2012,Lung\n"
    config = '[[cancer]]\nname = "Bowel"\ncontains = ["colon", "rectum"]\n[[cancer]]\nname = "All cancers"'
    study = study_of(tmp_path, config, cases=cases, population=POPULATION)
    assert [one.data.lower.tolist() for one in study.series] == [[1, 1], [1, 2]]


def test_a_sex_without_cases_gets_a_reason(tmp_path):
    config = f'{BOWEL}sexes = ["male", "female"]'
    study = study_of(tmp_path, config, cases=f"{HEAD}A,m,60,2012-01-01,C18\n", population=POPULATION)
    assert [str(one.no_map) for one in study.series] == ["", "No diagnoses were recorded."]


def test_adding_a_cancer_changes_no_other_number(tmp_path):
    cases, population = simulate(4)
    everything = '[[cancer]]\nname = "All cancers"\nperiods = ["2015-2019"]\n'
    alone, both = (
        contents(study_of(tmp_path, config, ids="ABC", cases=cases, population=population))
        for config in (everything, everything + BOWEL)
    )
    assert alone == both[:3]


@pytest.mark.parametrize("seed", range(4))
def test_shuffling_any_file_changes_nothing(tmp_path, seed):
    cases, population = simulate(seed, years=range(2012, 2015))
    rng = np.random.default_rng(seed)
    counts = pd.concat(population.assign(cancer=name) for name in ("Lung", "All sites"))
    counts["observed"] = (rng.uniform(0, 9, len(counts)) + 9 * (counts["cancer"] != "Lung")).astype(str)
    counts.loc[rng.random(len(counts)) < 0.1, "observed"] = "1-20"
    sources = [
        {"cases": cases, "population": population},
        {"counts": counts},
        {"counts": counts.drop(columns="population"), "population": population},
        {"counts": counts.rename(columns={"population": "expected"})},
    ]
    for tables in sources[seed % 2 :: 2]:
        shuffled = {name: table.sample(frac=1, random_state=seed) for name, table in tables.items()}
        first = study_of(tmp_path, ELSEWHERE, ids="ABC", **tables)
        second = study_of(tmp_path, ELSEWHERE, ids="CBA", **shuffled)
        assert contents(first) == contents(second)
        assert (first.accounts, first.notes) == (second.accounts, second.notes)


@pytest.mark.parametrize("seed", range(5))
def test_cases_read_are_those_modelled_and_those_left_out(tmp_path, seed):
    cases, population = simulate(seed, years=range(2012, 2015))
    cases, rng = cases.astype(str), np.random.default_rng(seed)
    faults = {"area_id": ["", "none", "Z"], "sex": ["9", ""], "age": ["999", ""], "diagnosis_date": [""]}
    for name, values in faults.items():
        spoilt = rng.random(len(cases)) < 0.08
        cases.loc[spoilt, name] = rng.choice(values, spoilt.sum())
    population.loc[population["area_id"] == "C", "population"] = 0
    config = f'cases.leave_out_unknown_areas = true\n{BOWEL}periods = ["2013-2014"]'
    study = study_of(
        tmp_path, confirming("left_out") + config, ids=[*"ABC", "none"], cases=cases, population=population
    )
    [account] = study.accounts
    assert account.read == len(cases) == account.modelled + sum(account.left_out.values())
    assert account.modelled == find(study).data.lower.sum()
    assert len(account.left_out) >= 8


@pytest.mark.parametrize("seed", range(5))
def test_equivalent_spellings_give_equal_results(tmp_path, seed):
    ids, rng = ("01", "02", "10"), np.random.default_rng(seed)
    cases, population = simulate(seed, ids=ids, years=range(2012, 2015))
    clean = contents(study_of(tmp_path, ids=ids, cases=cases, population=population))

    def respell(values, *ways):
        return [ways[rng.integers(len(ways))](value) for value in values]

    for table in (cases, population):
        table["area_id"] = respell(table["area_id"], str, lambda v: str(int(v)), lambda v: str(float(v)))
        table["sex"] = respell(table["sex"], str.title, lambda v: v[0], lambda v: 1 + (v == "female"))
    cases["icd10"] = respell(cases["icd10"], str.lower, lambda v: v.replace(".", ""), " {} ".format)
    form = ["%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"][seed % 3]
    cases["diagnosis_date"] = pd.to_datetime(cases["diagnosis_date"]).dt.strftime(form)
    population["age_group"] = respell(
        population["age_group"], "Y{}".format, lambda v: v.replace("-", " to ").replace("+", " and over")
    )
    saved = {
        "cases": cases.rename(columns=str.upper).to_csv(index=False, sep="\t"),
        "population": "Residents\n\n" + population.to_csv(index=False, sep=";", decimal=","),
    }
    assert contents(study_of(tmp_path, ids=ids, **saved)) == clean


def test_reading_does_not_import_numba():
    code = "import sys, model.study.prepare, model.scaffold.write; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_part_year_is_not_mapped_by_default_but_growth_is_no_sign_of_one(tmp_path):
    cases, population = simulate(5, cases=8000)
    kept = np.random.default_rng(1).random(len(cases)) < 0.85 ** (
        2019 - cases["diagnosis_date"].str[:4].astype(int)
    )
    cases = cases[kept & (cases["diagnosis_date"] < "2019-10")]
    study = study_of(tmp_path, BOWEL, ids="ABC", cases=cases, population=population)
    assert find(study).name.period == "2010-2018"


def test_top_coded_ages(tmp_path):
    cases = HEAD + "".join(f"A,m,{age},2012-01-01,C18\n" for age in ("9", "17", "62", "90+", ""))
    [account] = study_of(tmp_path, BOWEL, cases=cases, population=POPULATION).accounts
    assert account.left_out == {"the age is not known": 1, "outside the ages 15+": 1}


def test_a_population_without_sexes_serves_one_sex_or_persons(tmp_path):
    tables = {"cases": f"{HEAD}A,f,60,2012-01-01,C18\n", "population": "area_id,15-49,50+\nA,1,1\nB,1,3\n"}
    study = study_of(tmp_path, f'{BOWEL}sexes = ["female"]', **tables)
    assert find(study, sex="female").data.expected.tolist() == [0.25, 0.75]
    assert "not given by sex" in refusal(tmp_path, f'{BOWEL}sexes = ["female", "male"]', **tables)


def test_an_extract_of_one_cancer_is_not_called_all_cancers(tmp_path):
    cases, population = simulate(1)
    study = study_of(
        tmp_path, ids="ABC", cases=cases.assign(icd10="C34.1 Upper lobe, lung"), population=population
    )
    assert {one.name.cancer for one in study.series} == {"Lung"}


def test_areas_beyond_the_registry_are_not_mapped_as_free_of_cancer(tmp_path):
    cases, population = simulate(1)
    cases = cases[cases["area_id"] != "C"]
    assert "expected there: C." in refusal(tmp_path, ids="ABC", cases=cases, population=population)
    population = population[population["area_id"] != "C"]
    study = study_of(tmp_path, "population.absent_as_zero = true", "ABC", cases=cases, population=population)
    assert find(study, "Lung").data.area.tolist() == [0, 1]


def test_a_rare_cancer_may_leave_most_areas_without_a_case(tmp_path):
    ids = [f"A{number}" for number in range(150)]
    cases, population = simulate(1, cases=100, ids=ids, years=range(2010, 2011))
    assert study_of(tmp_path, ids=ids, cases=cases.assign(icd10="C34"), population=population).series
