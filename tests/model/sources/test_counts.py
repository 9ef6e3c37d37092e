import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from model.config.file import load_config
from model.core.resources import shipped
from model.study.describe import describe
from model.study.prepare import prepare
from tests.model.registry import ELSEWHERE, confirming, find, notes, refusal, study_of, table_of

POPULATION = "area_id,age_group,population\nA,15-49,1000\nA,50+,100\nB,15-49,100\nB,50+,1000\n"
COUNTS = "area_id,age_group,observed\nA,15-49,1\nA,50+,1\nB,50+,10\n"
RIGHT = [1000 / 1100 + 1100 / 1100, 100 / 1100 + 11000 / 1100]
GIVEN = "area_id,observed,expected\n"


def test_the_shipped_example_is_labelled_by_its_cancer_block():
    [series] = prepare(load_config(shipped("data") / "germany" / "atlas.toml")).series
    assert str(series.name) == "Oral cavity SMR, male, 1986-1990"
    assert (series.event, len(series.data.area), series.national.per_year) == ("deaths", 544, 15_466 / 5)


def test_ids_that_lost_their_zeros_are_matched_and_reported(tmp_path):
    study = study_of(tmp_path, ids=["01001", "NA"], counts=f"{GIVEN}NA,3,2\n1001.0,1,2\n")
    assert table_of(find(study).data) == [[0, 1, 1, 2], [1, 3, 3, 2]]
    assert "`1001.0` to `01001`" in notes(study)


def test_unknown_areas_stop_the_run_until_one_line_leaves_them_out(tmp_path):
    counts = f"{GIVEN}A,1,1\nB,2,1\nX,4,1\nY,3,1\n"
    message = refusal(tmp_path, counts=counts)
    assert "7 cases: X and Y" in message
    assert "`leave_out_unknown_areas = true` under [counts]" in message
    [account] = study_of(tmp_path, "counts.leave_out_unknown_areas = true", counts=counts).accounts
    assert (account.read, account.modelled, list(account.left_out.values())) == (10, 3, [7])


def test_cases_of_a_record_without_a_shape_are_unlocated(tmp_path):
    study = study_of(tmp_path, ids=["A", "B", "none"], counts=f"{GIVEN}A,1,1\nB,2,1\nnone,3,\n")
    assert study.accounts[0].left_out == {"unlocated: the area has no shape": 3}
    assert "unlocated" in describe(study)


def test_an_absent_row_or_a_blank_is_no_estimate_and_not_zero(tmp_path):
    study = study_of(tmp_path, ids="ABCD", counts=f"{GIVEN}A,0,1\nB,,1\nD,<5,2\n")
    assert table_of(find(study).data) == [[0, 0, 0, 1], [3, 1, 4, 2]]
    assert find(study).national.total is None
    assert "B and C" in notes(study)


def test_indirect_standardisation_reads_an_absent_stratum_as_zero(tmp_path):
    series = find(study_of(tmp_path, counts=COUNTS, population=POPULATION))
    assert series.data.expected == pytest.approx([1.909091, 10.090909])
    assert series.data.lower.tolist() == [2, 10]


def test_an_absent_population_is_an_error(tmp_path):
    tables = {"counts": COUNTS, "population": POPULATION.replace("B,15-49,100\n", "")}
    assert "B, persons, age 15-49" in refusal(tmp_path, **tables)
    study = study_of(tmp_path, "population.absent_as_zero = true", **tables)
    assert find(study).data.expected == pytest.approx([2, 10])


@pytest.mark.parametrize(
    "population",
    [
        "area_id,name,15-49,50+,Total\nA,Ash,1000,100,1100\nB,Birch,100,1000,1100\n",
        "area_id,M 15-49,M 50+,F 15-49,F 50+\nA,400,30,600,70\nB,50,1,50,999\n",
        "area_id,age_group,Males,Females,Persons\nA,15-49,400,600,1000\nA,50+,30,70,100\n"
        "B,15-49,50,50,100\nB,50+,1,999,1000\n",
        "area_id,age_group,2015,2016\nA,15-49,900,1100\nA,50+,100,100\nB,15-49,0,200\nB,50+,1000,1000\n",
        "Residents\n,Years of age\n,0–14,15–29,30–49,15–49,50 and over\narea_id,no.,no.,no.,no.,no.\n"
        "A,7,300,700,1000,100\nB,9,60,40,100,1000\n",
        POPULATION + "A,Total,1100\nB,Total,1100\nElsewhere,50+,5\n",
    ],
)
def test_populations_in_any_layout(tmp_path, population):
    assert find(study_of(tmp_path, counts=COUNTS, population=population)).data.expected == pytest.approx(
        RIGHT
    )


def test_a_workbook_with_a_sheet_for_each_sex(tmp_path):
    with pd.ExcelWriter(tmp_path / "p.xlsx", engine="xlsxwriter") as book:
        for sheet, people in (("Men", [100, 300]), ("Women", [300, 100])):
            frame = pd.DataFrame({"area_id": ["A", "B"], "15-49": people, "50+": 1, f"Total {sheet}": 0})
            frame.to_excel(book, sheet_name=sheet, index=False)
    counts = "area_id,sex,age_group,observed\nA,m,15-49,4\nB,f,15-49,8\nB,f,50+,0\n"
    config = 'population.file = "p.xlsx"\n'
    sheets = 'sheet_by_sex = {male = "Men", female = "Women"}'
    assert sheets in refusal(tmp_path, config, counts=counts)
    study = study_of(tmp_path, f"{config}population.{sheets}", counts=counts)
    assert [one.data.expected.tolist() for one in study.series] == [[1, 3], [6, 2], [7, 5]]


def test_area_totals_with_reference_rates(tmp_path):
    tables = {
        "counts": "area_id,period,observed\nA,2012-2016,9\nB,2012-2016,<5\n",
        "population": POPULATION,
        "reference_rates": "age_group,rate\n15-49,10\n50+,200\n",
    }
    series = find(study_of(tmp_path, **tables))
    assert series.data.expected == pytest.approx([5 * (0.1 + 0.2), 5 * (0.01 + 2)])
    assert series.age_standardised
    tables["reference_rates"] = "cancer,age_group,rate\nLung,15-49,10\nLung,50+,200\n"
    assert "exactly one rate" in refusal(tmp_path, **tables)


def test_reference_rates_by_sex_replace_the_maps_own(tmp_path):
    population = "area_id,M 15-49,M 50+,F 15-49,F 50+\nA,400,30,600,70\nB,50,1,50,999\n"
    rates = "sex,age_group,rate\nm,15-49,1\nm,50+,2\nf,15-49,3\nf,50+,4\n"
    study = study_of(
        tmp_path, "reference_rates.per = 1000", counts=COUNTS, population=population, reference_rates=rates
    )
    assert find(study).data.expected == pytest.approx([0.4 + 0.06 + 1.8 + 0.28, 0.05 + 0.002 + 0.15 + 3.996])


def test_totals_without_ages_are_labelled(tmp_path):
    series = find(study_of(tmp_path, counts="area_id,observed\nA,2\nB,10\n", population=POPULATION))
    assert series.data.expected == pytest.approx([6, 6])
    assert not series.age_standardised


def test_an_area_without_residents_has_no_estimate_and_its_case_is_named(tmp_path):
    counts = "area_id,observed,population\nA,4,100\nB,0,0\nC,1,0\nD,4,100\n"
    study = study_of(tmp_path, ids="ABCD", counts=counts)
    assert find(study).data.area.tolist() == [0, 3]
    assert len(study.geography.edges) == 3
    assert "have cases but no population or expected count to go with them: C." in notes(study)
    assert study.accounts[0].modelled == 8


def test_every_problem_is_listed_at_once(tmp_path):
    counts = "area_id,age_group,observed\nA,15-49,-1\nA,old,1\nZ,50+,10\n"
    message = refusal(tmp_path, counts=counts, population=POPULATION + "B,50+,3\n")
    assert [word in message for word in ("negative", "`old`", ": Z.", "row 6: These rows repeat")] == [
        True
    ] * 4


def test_repeated_rows_are_refused_and_fractions_noted(tmp_path):
    assert "race" in refusal(tmp_path, counts="area_id,race,observed,expected\nA,x,1,1\nA,y,1,1\n")
    study = study_of(tmp_path, counts=f"{GIVEN}A,1.5,1\nB,2,1\n")
    assert find(study).data.lower.tolist() == [1.5, 2]
    assert "fractional" in notes(study)


def test_nobody_is_counted_twice(tmp_path):
    counts = "area_id,sex,age_group,observed\n" + "".join(
        f"{area},{sex},{age},{n}\n"
        for area in "AB"
        for sex, young, old in (("M", 1, 2), ("females", 3, 4), ("Persons", 4, 6))
        for age, n in (("15-49", young), ("50+", old), ("Total", young + old))
    )
    population = "area_id,sex,15-49,50+\n" + "".join(
        f"{area},{sex},{n},{n}\n" for area in "AB" for sex, n in (("1", 50), ("2", 50), ("Persons", 100))
    )
    study = study_of(tmp_path, counts=counts, population=population)
    assert [one.data.lower.tolist() for one in study.series] == [[3, 3], [7, 7], [10, 10]]
    assert find(study).data.expected == pytest.approx([10, 10])
    assert study.accounts[0].modelled == 20


def test_further_strata_and_each_years_own_rates(tmp_path):
    counts = (
        "area_id,year,race,observed,population\n"
        "A,2000,x,1,10\nB,2000,x,3,30\nA,2001,x,9,30\nB,2001,x,3,10\n"
        "A,2000,y,0,10\nB,2000,y,2,10\nA,2001,y,1,10\nB,2001,y,1,30\n"
    )
    pooled = study_of(tmp_path, 'standardisation.strata = ["race"]', counts=counts)
    assert find(pooled).data.expected == pytest.approx([8 + 4 / 3, 8 + 8 / 3])
    yearly = study_of(tmp_path, 'standardisation.strata = ["race", "year"]', counts=counts)
    assert find(yearly).data.expected == pytest.approx([1 + 9 + 1 + 0.5, 3 + 3 + 1 + 1.5])


def test_hidden_cells_enter_the_rate_by_maximum_likelihood(tmp_path):
    counts = "area_id,observed,population\nA,0,100\nB,<5,200\nC,<5,900\nD,12,1000\nE,,500\n"
    study = study_of(tmp_path, ids="ABCDE", counts=counts)

    def deviance(rate):
        hidden = stats.poisson.pmf(np.arange(1, 5)[:, None], rate * np.array([200, 900])).sum(axis=0)
        return -np.log(hidden).sum() - stats.poisson.logpmf([0, 12], rate * np.array([100, 1000])).sum()

    rate = optimize.minimize_scalar(deviance, bounds=(1e-4, 0.1), options={"xatol": 1e-10}).x
    assert find(study).data.expected == pytest.approx(rate * np.array([100, 200, 900, 1000]), rel=1e-5)
    assert find(study).national.total is None
    assert "no national figures" in notes(study)


def test_omitted_rows_are_ranges_where_the_population_is_known(tmp_path):
    study = study_of(tmp_path, "counts.omitted = [1, 9]", counts=COUNTS, population=POPULATION)
    assert [row[:3] for row in table_of(find(study).data)] == [[0, 2, 2], [1, 10, 10], [1, 1, 9]]


@pytest.mark.parametrize("figure", ["population", "expected"])
def test_omitted_rows_that_took_their_denominators_leave_no_estimate(tmp_path, figure):
    counts = f"area_id,year,observed,{figure}\nA,2000,10,90\nA,2001,12,90\nB,2001,10,20\n"
    if figure == "population":
        assert "omitted = [1, 9]" in refusal(tmp_path, ids="ABC", counts=counts)
    study = study_of(
        tmp_path, f"{ELSEWHERE}{confirming('left_out')}counts.omitted = [1, 9]", ids="ABC", counts=counts
    )
    assert find(study).data.area.tolist() == [0]
    assert find(study).national.total is None
    assert "no estimate" in notes(study)


def test_a_table_in_which_every_area_lost_a_row_is_refused(tmp_path):
    counts = "area_id,year,observed,population\nA,2000,10,90\nB,2001,10,20\n"
    assert "Every area lacks" in refusal(tmp_path, "counts.omitted = [1, 9]", counts=counts)


def test_periods_must_be_made_of_the_tables_own(tmp_path):
    counts = "area_id,period,observed,expected\nA,2007-2011,1,2\nA,2012-2016,3,4\n"
    assert [one.name.period for one in study_of(tmp_path, counts=counts).series] == ["2007-2011", "2012-2016"]
    block = '[[cancer]]\nname = "Lung"\nperiods = ["{}"]'
    assert table_of(find(study_of(tmp_path, block.format("2007-2016"), counts=counts)).data) == [[0, 4, 4, 6]]
    assert "do not add up" in refusal(tmp_path, block.format("2010-2016"), counts=counts)


def test_a_population_for_a_period_is_not_guessed_to_be_a_sum_or_an_average(tmp_path):
    counts = "area_id,period,age_group,observed,population\n" + "".join(
        f"{area},2012-2016,{age},5,1000\n" for area in "AB" for age in ("15-49", "50+")
    )
    settings = ("", "counts.person_years = true", "counts.person_years = false")
    rates = [find(study_of(tmp_path, line, counts=counts)).national.rate for line in settings]
    assert rates == [None, pytest.approx(500), pytest.approx(100)]


def test_a_misspelt_cancer_gets_a_suggestion(tmp_path):
    counts = "area_id,cancer,observed,expected\nA,Colorectal,1,1\nB,colorectal.,1,1\nC,Colorectal,1,1\n"
    assert find(study_of(tmp_path, ids="ABC", counts=counts), "Colorectal").data.area.tolist() == [0, 1, 2]
    assert "Did you mean `Colorectal`?" in refusal(tmp_path, '[[cancer]]\nname = "Colorectum"', counts=counts)


def test_three_decimals_in_a_population_are_not_taken_on_trust(tmp_path):
    assert "decimal =" in refusal(tmp_path, counts="area_id,observed,population\nA,1,950\nB,3,2.327\n")


def test_a_count_without_its_expected_count_is_left_out(tmp_path):
    study = study_of(tmp_path, counts="area_id,year,observed,expected\nA,2000,4,3\nA,2001,5,\nB,2001,1,1\n")
    assert table_of(find(study).data) == [[0, 4, 4, 3], [1, 1, 1, 1]]
    assert study.accounts[0].left_out == {"the expected count is missing": 5}


@pytest.mark.parametrize("ages", [("20-24", "80-84"), ("23", "47", "93")])
def test_counts_in_finer_groups_than_the_population_all_stay(tmp_path, ages):
    counts = "area_id,age_group,observed\n" + "".join(f"A,{age},1\n" for age in ages)
    assert find(study_of(tmp_path, counts=counts, population=POPULATION)).data.lower.sum() == len(ages)


def test_counts_by_code_are_grouped_but_ranges_of_codes_are_refused(tmp_path):
    counts = "area_id,icd10,observed,expected\nA,C50,2,1\nA,C18,3,2\nA,C20,1,2\n"
    study = study_of(tmp_path, counts=counts)
    assert {one.name.cancer: one.data.lower.sum() for one in study.series} == {
        "All cancers": 6,
        "Bowel": 4,
        "Breast": 2,
    }
    assert "ranges of codes" in refusal(tmp_path, counts=counts + "A,C33-C34,1,1\n")


def test_the_counts_never_become_their_own_covariate(tmp_path):
    counts = "area_id,Cases,expected,income\nA,3,2,10\nB,1,2,30\n"
    config = 'counts.columns.observed = "Cases"\ncovariates.file = "counts.csv"\n'
    assert "`Cases` is what the model explains" in refusal(tmp_path, config, counts=counts)
    study = study_of(tmp_path, config + 'covariates.use = ["income"]', counts=counts)
    assert "the covariates are: income" in notes(study)
