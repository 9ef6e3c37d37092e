"""Settings and rows that must keep their meaning when they meet others."""

import pandas as pd
import pytest

from model.sources.cancers import in_ranges
from tests.model.registry import ELSEWHERE, confirming, find, notes, refusal, simulate, study_of, table_of

UNSEXED = "area_id,population\nA,1000\nB,3000\n"
SEXED = "area_id,sex,population\nA,F,100\nA,M,300\nB,F,300\nB,M,100\n"
INDICATOR = 'indicator = [{{ name = "Screening", file = "s.csv", higher_is = "better"{} }}]\n'.format
ESTIMATES = "area_id,cancer,p10,p50,p90\n" + "".join(
    f"{area},{cancer},0.8,1,1.2\n" for area in "AB" for cancer in ("Lung", "Liver")
)


def both_areas(header, *rows):
    return f"area_id,{header}\n" + "".join(f"{area},{row}\n" for area in "AB" for row in rows)


def observed(study):
    return {(one.name.sex, one.name.period): one.data.lower.sum() for one in study.series}


def trials(folder, table, settings="", config=""):
    (folder / "s.csv").write_text(table)
    study = study_of(folder, INDICATOR(settings) + config)
    return {(one.name.sex, one.name.period): one.data.trials.sum() for one in study.series}


def test_each_workbook_has_a_sheet_for_each_sex(tmp_path):
    for year, people in ((2010, [100, 100]), (2011, [100, 500])):
        with pd.ExcelWriter(tmp_path / f"{year}.xlsx", engine="xlsxwriter") as book:
            for sheet in "MF":
                table = pd.DataFrame({"area_id": ["A", "B"], "population": people})
                table.to_excel(book, sheet_name=sheet, index=False)
    config = """population.sheet_by_sex = { male = "M", female = "F" }
        population.parts = [{ file = "2010.xlsx", year = 2010 }, { file = "2011.xlsx", year = 2011 }]"""
    counts = both_areas("year,observed", "2010,2", "2011,2")
    assert find(study_of(tmp_path, config, counts=counts)).data.expected == pytest.approx([2, 6])
    assert "`sheet_by_sex`" in refusal(tmp_path, config.replace("year = 2010", 'sheet = "M"'), counts=counts)


def test_shared_sex_codes_apply_beside_the_code_for_unknown(tmp_path):
    counts = both_areas("sex,observed", "1,30", "2,10") + "A,9,1\n"
    config = 'codes.sex_codes = { 1 = "female", 2 = "male" }'
    assert observed(study_of(tmp_path, config, counts=counts, population=SEXED))["female", ""] == 60


@pytest.mark.parametrize("others", [["F,495"], ["F,495", "unknown,2"]])
def test_one_sex_is_not_added_to_persons(tmp_path, others):
    counts = both_areas("sex,observed", "Persons,500", *others)
    study = study_of(tmp_path, counts=counts, population=UNSEXED)
    assert observed(study) == {("persons", ""): 1000}
    assert study.accounts[0].modelled == 1000


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_a_count_that_is_not_known_is_no_blank(tmp_path, kind):
    table = pd.DataFrame({"area_id": list("ABC"), "observed": [9999, None, 4], "expected": 2})
    getattr(table, f"to_{kind.replace('xlsx', 'excel')}")(tmp_path / f"c.{kind}", index=False)
    config = f'counts = {{ file = "c.{kind}", missing = {{ observed = [9999] }}, blank = [0, 0] }}'
    assert table_of(find(study_of(tmp_path, config, "ABC")).data) == [[1, 0, 0, 2], [2, 4, 4, 2]]


def test_an_imported_estimate_is_withheld(tmp_path):
    config = 'outlier = [{ area = "A", action = "withhold", cancers = ["Lung"], note = "Recoding." }]'
    liver, lung = study_of(tmp_path, config, estimates=ESTIMATES).imported
    assert lung.areas.loc["A"].isna().all() and lung.areas["p50"]["B"] == liver.areas["p50"]["A"] == 1
    assert "Recoding." in lung.entry.remarks["A"] and not liver.entry.remarks
    assert "No area has the id" in refusal(tmp_path, config.replace('"A"', '"X"'), estimates=ESTIMATES)
    assert "Every estimate" in refusal(tmp_path, config, estimates=ESTIMATES.replace("B,Lung", "B,Bone"))


@pytest.mark.parametrize("own", [False, True])
def test_persons_stay_in_a_period_that_lacks_the_sexes(tmp_path, own):
    counts = (
        "area_id,period,sex,observed,population\nA,2010-2014,P,20,100\nB,2010-2014,P,20,300\n"
        + both_areas("", "2015-2019,M,10,100", "2015-2019,F,15,100", "2015-2019,P,25,200").partition("\n")[2]
    )
    study = study_of(tmp_path, counts=counts, **({} if own else {"population": SEXED}))
    assert observed(study) == {
        ("persons", "2010-2014"): 40,
        ("male", "2015-2019"): 20,
        ("female", "2015-2019"): 30,
        ("persons", "2015-2019"): 50,
    }
    assert find(study, period="2010-2014").data.expected == pytest.approx([10, 30] if own else [20, 20])
    assert find(study, period="2015-2019").data.expected.sum() == pytest.approx(50)


@pytest.mark.parametrize(
    "rows",
    [
        ["2010,M,4", "2010,F,6", "2011,M,4", "2011,F,6", "2010-2011,P,20"],
        ["2010-2011,M,8", "2010-2011,F,12", "2010,P,10", "2011,P,10"],
        ["2010,P,10", "2011,M,4", "2011,F,6", "2011,P,10"],
    ],
)
def test_persons_are_counted_once_whatever_the_years_of_the_sexes(tmp_path, rows):
    config = 'cancer = [{ name = "Lung", sexes = ["persons"] }]'
    for population in (SEXED, UNSEXED):
        study = study_of(
            tmp_path, config, counts=both_areas("year,sex,observed", *rows), population=population
        )
        assert observed(study) == {("persons", "2010-2011"): 40}


@pytest.mark.parametrize(
    ("rows", "right"),
    [
        (["2010,P,40,100", "2010,unknown,1,2"], {("persons", "2010"): 200}),
        (["2010,P,40,100", "2010,F,30,60"], {("persons", "2010"): 200}),
        (["2010,P,40,100", "2010,F,40,100"], {("female", "2010"): 200}),
        (["2010,P,40,100", "2011,P,9,50", "2011,F,5,30", "2011,M,4,20"], {("persons", "2010-2011"): 300}),
    ],
)
def test_an_indicator_keeps_the_persons_that_nothing_replaces(tmp_path, rows, right):
    assert trials(tmp_path, both_areas("year,sex,events,trials", *rows)) == right


@pytest.mark.parametrize("tables", [{}, {"population": UNSEXED}])
def test_one_cancers_period_leaves_the_others_their_cases(tmp_path, tables):
    counts = both_areas("cancer,observed,population", "Lung,10,100", "Liver,6,100")
    config = 'cancer = [{ name = "Lung", periods = ["2010-2014"] }, { name = "Liver" }]'
    study = study_of(tmp_path, config, counts=counts, **tables)
    assert observed(study) == {("persons", "2010-2014"): 20, ("persons", ""): 12}
    assert find(study, "Liver").data.expected.sum() == pytest.approx(12)
    mixed = config.replace('"Liver"', '"Both", contains = ["Lung", "Liver"]')
    assert "periods to the cancers of Both" in refusal(tmp_path, mixed, counts=counts, **tables)


@pytest.mark.parametrize(("column", "a", "b"), [("ratio", 1.5, 0.75), ("rate", 300, 150)])
def test_a_ratio_or_rate_is_used_beside_a_population(tmp_path, column, a, b):
    counts = f"area_id,observed,population,{column}\nA,30,1000,{a}\nB,30,1000,{b}\n"
    assert find(study_of(tmp_path, counts=counts)).data.expected == pytest.approx([20, 40])


def test_a_rate_that_says_no_more_than_the_populations_is_passed_over(tmp_path):
    crude = "area_id,year,observed,population,rate\nA,2010,30,900,3333.3\nB,2010,30,1800,1666.7\n"
    study = study_of(tmp_path, counts=crude)
    assert find(study).data.expected == pytest.approx([20, 40], rel=1e-9)
    assert "`rate` column is not used" in notes(study)
    aged = both_areas("age_group,observed,population,rate", "15-49,1,100,Unreliable", "50+,30,100,7")
    assert find(study_of(tmp_path, counts=aged)).national.total == 62


@pytest.mark.parametrize(
    ("column", "shown", "hidden"),
    [
        ("expected", 10, "n.p.,n.p."),
        ("ratio", 1, "n.p.,n.p."),
        ("population", 9, "n.p.,n.p."),
        ("ratio", 1, "0,0"),
    ],
)
def test_an_area_is_not_fitted_from_its_larger_rows(tmp_path, column, shown, hidden):
    rows = [f"{area},{year},10,{shown}" for area in "AB" for year in range(1980, 2020)]
    counts = "\n".join([f"area_id,year,observed,{column}", f"A,1980,{hidden}", *rows[1:]])
    study = study_of(tmp_path, confirming("left_out") + "counts.suppressed = [1, 4]", counts=counts)
    assert table_of(find(study).data) == [[1, 400, 400, pytest.approx(400)]]


@pytest.mark.parametrize(
    ("other", "block"),
    [("Myeloid", '"Leukaemia", contains = ["ALL", "Myeloid"]'), ("AML", '"All cancers"')],
)
def test_acute_lymphoblastic_leukaemia_is_not_all_cancers(tmp_path, other, block):
    counts = both_areas("cancer,observed,expected", "ALL,5,5", f"{other},7,7")
    assert find(study_of(tmp_path, f"cancer = [{{ name = {block} }}]", counts=counts)).national.total == 24


@pytest.mark.parametrize("code", ["C34.-", "C34.–", "C34.- Bronchus and lung", "C34.X"])
def test_a_code_may_end_in_a_dash(tmp_path, code):
    counts = both_areas("icd10,observed,expected", f"{code},5,5")
    assert find(study_of(tmp_path, counts=counts), "Lung").national.total == 10
    assert in_ranges(["C33", "C341", "C35"], ["C33.- - C34.-"]).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("event", "skin", "last", "bowel"),
    [
        ("diagnoses", "C44", "D47.3-D47.5", ("C18-C20",)),
        ("diagnoses", "C44.99", "C44 (M > 8110)", ("C18-C20",)),
        ("deaths", "C44.99", "C44", ("C18-C20", "C26.0")),
    ],
)
def test_readers_are_told_the_codes_that_were_counted(tmp_path, event, skin, last, bowel):
    counts = both_areas("icd10,observed,expected", "C18,5,5", "C34,5,5", f"{skin},1,1")
    study = study_of(tmp_path, f'counts.event = "{event}"', counts=counts)
    assert find(study, "All cancers").basis.icd10[-1] == last
    assert "C44R" not in find(study, "All cancers").basis.icd10
    assert find(study, "Bowel").basis.icd10 == bowel


@pytest.mark.parametrize(
    "config", ['standardisation.strata = ["period"]', 'coverage = [{ areas = ["A"], years = "2000-2001" }]']
)
def test_each_years_own_rates_are_used_and_reported(tmp_path, config):
    counts = "area_id,period,observed,population\nA,2000,1,10\nB,2000,3,30\nA,2001,9,30\nB,2001,3,10\n"
    study = study_of(tmp_path, config, counts=counts)
    assert find(study).data.expected == pytest.approx([10, 6])
    assert "the whole map's rates by year." in study.methods[-1]


@pytest.mark.parametrize("spans", [["2015-2019"], ["2015", "2019"], ["2010-2014", "2012-2016", "2015-2019"]])
def test_an_indicators_rows_must_add_up_to_its_period(tmp_path, spans):
    (tmp_path / "s.csv").write_text(both_areas("period,events,trials", *(f"{span},4,10" for span in spans)))
    message = refusal(tmp_path, INDICATOR(', periods = ["2010-2019"]'))
    assert "do not add up" in message and "[[indicator]]" in message and "\n" not in message


def test_an_indicator_adds_no_year_to_the_period_that_holds_it(tmp_path):
    table = both_areas("period,events,trials", "2010-2014,4,10", "2014,1,2", "2015-2019,4,10")
    assert trials(tmp_path, table, ', periods = ["2010-2019"]') == {("persons", "2010-2019"): 40}


def test_an_indicator_of_a_case_list_keeps_to_its_years(tmp_path):
    cases, population = simulate(1)
    cases["stage"] = ["I", "IV"] * 200
    config = """indicator = [{ name = "Late", cancer = "Lung", column = "stage", yes = ["IV"], no = ["I"], \
        higher_is = "worse", periods = ["2000-2019"] }]"""
    assert "do not add up" in refusal(tmp_path, config, "ABC", cases=cases, population=population)


def test_an_indicator_leaves_out_years_that_were_not_covered(tmp_path):
    table = both_areas("year,events,trials", "2010,4,10", "2011,4,10")
    config = 'coverage = [{ areas = ["A"], years = "2011" }]'
    assert trials(tmp_path, table, config=config) == {("persons", "2010-2011"): 30}


@pytest.mark.parametrize("column", ["cancer", "Cancer_name"])
def test_imported_cancers_are_renamed(tmp_path, column):
    config, table = 'estimates.cancer_names = { lung = "Bronchus" }', ESTIMATES.replace("cancer", column)
    study = study_of(tmp_path, config, estimates=table)
    assert [one.entry.name.cancer for one in study.imported] == ["Bronchus", "Liver"]
    assert "which is not here" in refusal(tmp_path, config.replace("lung", "lugn"), estimates=table)


def test_the_cancers_of_follow_up_and_reference_rates_are_renamed(tmp_path):
    follow_up = both_areas("cancer,follow_up_year,deaths,expected_deaths,person_years", "C34,1,90,5,200")
    study = study_of(tmp_path, 'follow_up.cancer_names = { C34 = "Lung" }', follow_up=follow_up)
    assert study.series[0].name.cancer == "Lung"
    config = 'reference_rates.cancer_names = { C34 = "Lung" }\npopulation.cancer_names = { C34 = "Lung" }'
    tables = {"population": UNSEXED, "reference_rates": "cancer,rate\nC34,500\n"}
    study = study_of(tmp_path, ELSEWHERE + config, counts=both_areas("cancer,observed", "Lung,10"), **tables)
    assert find(study).data.expected == pytest.approx([5, 15])
    assert "population.csv: `cancer_names` has no effect" in notes(study)


def test_a_trend_of_persons_runs_through_years_with_and_without_the_sexes(tmp_path):
    counts = both_areas("year,sex,observed", "2010,P,100", "2011,M,40", "2011,F,60", "2011,P,100")
    config = 'cancer = [{ name = "Lung", sexes = ["persons"] }]\ntrends = {}'
    pooled, trend = study_of(tmp_path, config, counts=counts, population=SEXED).series
    assert pooled.data.lower.sum() == trend.data.lower.sum() == 400
    assert "`sexes` or `periods`" in refusal(tmp_path, counts=counts, population=SEXED)


def test_an_area_with_only_persons_beside_areas_with_each_sex_is_not_read_as_zero(tmp_path):
    counts = "area_id,sex,observed\nA,male,2\nA,female,1\nA,persons,3\nB,persons,4\n"
    population = both_areas("sex,population", "male,100", "female,100")
    message = refusal(tmp_path, "", counts=counts, population=population)
    assert "row 5" in message and "only for persons" in message
