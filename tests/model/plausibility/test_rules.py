"""Each kind of ordinary mistake stops the run, and doing as the message says gives the clean result."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from model.config.file import load_config
from model.core.errors import AtlasError
from model.scaffold.write import write_config
from model.study.prepare import prepare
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
    write,
)

IDS = "ABCDEFGHIJKL"
LUNG = '[[cancer]]\nname = "Lung"\nsexes = ["persons"]\n'
LIFE = pd.DataFrame(
    [(sex, age, 1e-4 * 1.08**age) for sex in ("male", "female") for age in range(101)],
    columns=["sex", "age", "death_rate"],
)


@pytest.fixture
def registry():
    """3,000 lung cancers at one rate everywhere, followed up to the end of 2019."""
    cases, population = simulate(1, 3000, list(IDS))
    rng = np.random.default_rng(2)
    death = pd.to_datetime(cases["diagnosis_date"]) + pd.to_timedelta(rng.exponential(900, 3000).round(), "D")
    cases = cases.assign(
        icd10="C34.9",
        age=rng.normal(68, 10, 3000).clip(30, 96).astype(int),
        died=(death <= "2019-12-31").astype(int),
        end_date=death.clip(upper=pd.Timestamp("2019-12-31")).dt.date,
    )
    return cases, population.assign(population=500)


@pytest.fixture
def run(tmp_path, registry):
    def run(how, cases=registry[0], config="", cancer=LUNG, **tables):
        return how(tmp_path, config + cancer, IDS, **{"cases": cases, "population": registry[1]} | tables)

    return run


def flat_counts(mean=30, areas=40):
    observed = np.random.default_rng(3).poisson(mean, areas)
    return pd.DataFrame(
        {"area_id": [f"a{n:02}" for n in range(areas)], "observed": observed, "expected": mean}
    )


def deaths(study):
    return sum(one.data.deaths.sum() for one in study.series if one.name.measure == "ehr")


@pytest.mark.parametrize(("alive", "dead"), [(1, 0), (1, 2), (2, 1)])
def test_a_status_code_is_never_assumed(run, registry, alive, dead):
    cases = registry[0].assign(died=np.where(registry[0]["died"], dead, alive))
    message = run(refusal, cases, life_table=LIFE)
    assert "status_codes" in message
    assert "\n" not in message
    codes = f'cases.status_codes = {{ {alive} = "alive", {dead} = "dead" }}\n'
    assert (
        deaths(run(study_of, cases, codes, life_table=LIFE)) == deaths(run(study_of, life_table=LIFE)) > 1500
    )


def test_init_leaves_the_meaning_of_a_status_to_the_user(tmp_path, registry):
    cases, population = registry
    write(
        tmp_path,
        ids=IDS,
        cases=cases.rename(columns={"died": "vital_status"}),
        population=population,
        life=LIFE,
    ).unlink()
    assert '"alive or dead?"' in write_config(tmp_path).read_text()


def test_deaths_that_were_never_linked_or_the_dead_alone_stop(run, registry):
    cases = registry[0]
    unlinked = cases.assign(died=0, end_date="2019-12-31")
    unlinked.iloc[:40] = cases.iloc[:40].astype({"end_date": str})
    assert "life table gives other people" in run(refusal, unlinked, life_table=LIFE)
    assert "Every patient is dead" in run(refusal, cases[cases["died"] == 1], life_table=LIFE)


def test_swapped_sexes_stop(run, registry):
    cases = registry[0].assign(icd10=np.where(registry[0]["sex"] == "male", "C61", "C56"))
    coded = cases.assign(sex=np.where(cases["sex"] == "male", 2, 1))
    assert "sex_codes" in run(refusal, coded, cancer="")
    mended = run(study_of, coded, 'cases.sex_codes = { 1 = "female", 2 = "male" }', cancer="")
    assert contents(mended) == contents(run(study_of, cases, cancer=""))


def test_age_codes_that_are_read_as_years_stop(run, registry):
    assert "age_codes" in run(refusal, registry[0].assign(age=registry[0]["age"] // 5 + 1))


@pytest.mark.parametrize(("column", "values"), [("beh", (2, 3)), ("morphology", ("8140/2", "8140/3"))])
def test_tumours_in_situ_are_not_counted(run, registry, column, values):
    cases = registry[0].assign(**{column: np.where(np.arange(3000) < 600, *values)})
    config = "cases.codes_are_icd10 = true\n"
    assert f'behaviour = "{column}"' in run(refusal, cases, config)
    study = run(study_of, cases.assign(behaviour=cases[column]), config)
    assert find(study).data.lower.sum() == 2400


@pytest.mark.parametrize("code", [0, 99, 120])
def test_a_placeholder_for_age(run, registry, code):
    cases = registry[0].copy()
    cases.loc[:149, "age"] = code
    assert f'missing = {{age = ["{code}"]}}' in run(refusal, cases)
    for setting in (f"missing.age = [{code}]", f'age_codes.{code} = "unknown"'):
        assert run(study_of, cases, f"cases.{setting}\n").accounts[0].left_out == {
            "the age is not known": 150
        }


def test_a_placeholder_for_a_date(run, registry):
    cases = registry[0].astype({"end_date": str})
    born = pd.to_datetime(cases["diagnosis_date"]) - pd.to_timedelta(cases["age"] * 365.25 + 99, "D")
    born[:150] = pd.Timestamp("1900-01-01")
    assert "1900-01-01" in run(refusal, cases.drop(columns="age").assign(birth_date=born.dt.date))
    cases.loc[cases["died"] == 0, "end_date"] = "2099-12-31"
    assert "2099-12-31" in run(refusal, cases, life_table=LIFE)
    cases.loc[cases["died"] == 0, "end_date"] = "9999-12-31"
    closed = "cases.follow_up_end = 2019-12-31\n"
    assert run(study_of, cases, closed, life_table=LIFE).accounts == run(study_of, life_table=LIFE).accounts


@pytest.mark.parametrize(("column", "code"), [("income", -666666666), ("income", -1), ("observed", 9999)])
def test_a_placeholder_for_a_number(tmp_path, column, code):
    table = flat_counts().assign(income=np.arange(40) * 500 + 40_000)
    table.loc[3, column] = code
    tables = {"counts": table.drop(columns="income"), "covariates": table[["area_id", "income"]]}
    assert "far from all other" in refusal(tmp_path, ELSEWHERE, table["area_id"], **tables)


@pytest.mark.parametrize(("gap", "years"), [("2010|2011|2012", "2013-2019"), ("2018|2019", "2010-2017")])
def test_a_region_that_joined_late_or_left_early(run, registry, gap, years):
    cases = registry[0]
    cases = cases[~(cases["area_id"].isin(["A", "B"]) & cases["diagnosis_date"].str.match(gap))]
    assert f'`areas = ["A", "B"]`, and `years = "{years}"`' in run(refusal, cases)
    expected = find(
        run(study_of, cases, f'coverage = [{{ areas = ["A", "B"], years = "{years}" }}]\n')
    ).data.expected
    assert expected[0] / expected[5] == pytest.approx(1 - (gap.count("|") + 1) / 10, abs=0.03)
    assert expected.sum() == pytest.approx(len(cases))


def test_a_map_that_reaches_beyond_the_registry(run, registry):
    cases = registry[0][registry[0]["area_id"] > "C"]
    assert "3 of the areas have no case" in run(refusal, cases)
    study = run(study_of, cases, 'coverage = [{ areas = ["A", "B", "C"], years = [] }]\n')
    assert find(study).data.area.tolist() == list(range(3, 12))


@pytest.mark.parametrize("early", ["1629", "C80"])
def test_coding_that_changed_between_years(run, registry, early):
    cases = registry[0].copy()
    cases.loc[cases["diagnosis_date"] < "2012", "icd10"] = early
    assert "0 cases in 2011" in run(refusal, cases)
    assert run(study_of, cases, cancer=f'{LUNG}periods = ["2012-2019"]').series


def test_codes_with_letters_are_in_their_groups(run, registry):
    cases = registry[0].assign(icd10=np.resize(["C91.A0", "C92.Z1", "C84.A0", "C34.90"], 3000))
    study = run(study_of, cases, cancer='[[cancer]]\nname = "Leukaemia"\n')
    assert find(study).data.lower.sum() == 1500


def test_shipped_groups_follow_their_sources(run, registry):
    cases = registry[0].assign(icd10=np.resize(["C18", "C26.0", "C44"], 3000))
    cases["morphology"] = np.resize([8140, 8140, 8090, 8140, 8140, 8247], 3000)  # basal cell, Merkel cell
    both = '[[cancer]]\nname = "Bowel"\n[[cancer]]\nname = "All cancers"\n'
    for event, totals in (("diagnoses", [1000, 2500]), ("deaths", [2000, 3000])):
        study = run(study_of, cases, f'cases.codes_are_icd10 = true\ncases.event = "{event}"\n', both)
        assert [find(study, name).data.lower.sum() for name in ("Bowel", "All cancers")] == totals


@pytest.mark.parametrize("again", ["area_id == 'A'", "diagnosis_date > '2018'", "age > 0"])
def test_rows_that_were_joined_twice(run, registry, again):
    cases = pd.concat([registry[0], registry[0].query(again)], ignore_index=True)
    assert "rows repeat another's" in run(refusal, cases)


def test_a_few_twin_tumours_or_their_own_ids_pass(run, registry):
    assert run(study_of, pd.concat([registry[0], registry[0][:30]])).series
    assert run(study_of, pd.concat([registry[0]] * 2).assign(tumour_id=range(6000))).series


def test_one_row_for_each_case_is_added_up_and_never_deleted(tmp_path):
    tables = {"counts": "area_id,observed\nA,1\nA,1\nB,1\n", "population": "area_id,population\nA,9\nB,9\n"}
    assert "add_repeats" in refusal(tmp_path, **tables)
    assert find(study_of(tmp_path, "counts.add_repeats = true", **tables)).data.lower.tolist() == [2, 1]


def test_a_total_under_any_name_is_not_an_area(tmp_path):
    table = flat_counts()
    whole = pd.concat([table, table[["observed", "expected"]].sum().to_frame().T.assign(area_id="Freedonia")])
    assert (
        find(study_of(tmp_path, ids=table["area_id"], counts=whole)).national.total == table["observed"].sum()
    )


def test_areas_inside_areas(tmp_path):
    boxes = [shapely.box(0, 0, 1, 1), shapely.box(1, 0, 2, 1), shapely.box(0, 0, 2, 1)]
    gpd.GeoDataFrame({"area_id": list("ABX"), "level": [2, 2, 1]}, geometry=boxes, crs=4326).to_file(
        tmp_path / "n.gpkg"
    )
    config = write(tmp_path, counts="area_id,observed,expected\nA,9,10\nB,11,10\nX,20,20\n")
    text = config.read_text().replace("areas.geojson", "n.gpkg")
    config.write_text(text)
    with pytest.raises(AtlasError, match=r"contain others.*X"):
        prepare(load_config(config))
    config.write_text(f"areas.keep.level = 2\n{text}")
    assert find(prepare(load_config(config))).national.total == 20


@pytest.mark.parametrize(
    ("rows", "column", "said"),
    [
        ("index < 450", "area_id", "15% of the diagnoses to be mapped are left out: unlocated"),
        ("area_id == 'C' and index < 1500", "age", "left out in the areas C"),
        ("area_id == 'C' and index < 1500", "died", "patients are left out in the areas C"),
        ("diagnosis_date > '2019' and index < 1500", "sex", "left out in the years 2019"),
    ],
)
def test_a_large_or_lopsided_loss(run, registry, rows, column, said):
    cases = registry[0].astype({column: str})
    cases.loc[registry[0].query(rows).index, column] = ""
    assert said in run(refusal, cases, life_table=LIFE)
    confirmed = confirming("left_out", "coverage")
    assert "Confirmed in the config" in notes(run(study_of, cases, confirmed, life_table=LIFE))


def test_an_omitted_row_is_a_range_whichever_cancer_it_is_of(tmp_path):
    counts = "area_id,cancer,observed,population\nA,Lung,40,900\nB,Lung,40,900\nA,Liver,12,900\n"
    liver = find(study_of(tmp_path, "counts.omitted = [1, 9]", counts=counts), "Liver").data
    assert (liver.lower.tolist(), liver.upper.tolist()) == ([12, 1], [12, 9])


def test_small_counts_that_were_dropped_or_zeroed(tmp_path):
    table = flat_counts(11, 200)
    ids, shown = table["area_id"], table["observed"] >= 10
    population = table[["area_id"]].assign(population=1000)
    tables = {"counts": table.loc[shown, ["area_id", "observed"]], "population": population}
    assert "omitted = [0, 9]" in refusal(tmp_path, "", ids, **tables)
    own = tables["counts"].assign(population=1000)
    assert "took their populations with them" in notes(
        study_of(tmp_path, "counts.omitted = [0, 9]", ids, counts=own)
    )
    assert "No count is from 1 to 9" in refusal(
        tmp_path, ELSEWHERE, ids, counts=table.assign(observed=table["observed"] * shown)
    )


@pytest.mark.parametrize("factor", [0.85, 0.2, 1.5])
def test_expected_counts_for_somewhere_else(tmp_path, factor):
    table = flat_counts().assign(expected=30 * factor)
    assert "scale_expected" in refusal(tmp_path, "", table["area_id"], counts=table)
    scaled = study_of(tmp_path, "standardisation.scale_expected = true", table["area_id"], counts=table)
    assert find(scaled).data.expected == pytest.approx(table["observed"].mean())
    assert find(study_of(tmp_path, ELSEWHERE, table["area_id"], counts=table)).data.expected[0] == 30 * factor


@pytest.mark.parametrize(
    "setting",
    [
        'counts.sex_codes.1 = "male"',
        'standardisation.age_groups = ["0-49", "50+"]',
        'coverage = [{ areas = ["A"], years = "2012" }]',
    ],
)
def test_a_setting_without_effect(tmp_path, setting):
    assert "has no effect" in refusal(tmp_path, setting, counts="area_id,observed,expected\nA,9,9\nB,9,9\n")


def test_a_sheet_for_each_year_is_used_whole(tmp_path, registry):
    cases, population = registry
    write(tmp_path, ids=IDS, cases=cases).unlink()
    with pd.ExcelWriter(tmp_path / "people.xlsx", engine="xlsxwriter") as book:
        for year, people in ((2010, 100), (2019, 1000)):
            sheet = population[population["year"] == year].drop(columns="year")
            sheet.assign(population=np.where(sheet["area_id"] == "A", people, 500)).to_excel(
                book, sheet_name=f"Mid-{year}", index=False
            )
    config = write_config(tmp_path)
    config.write_text(config.read_text() + LUNG)
    expected = find(prepare(load_config(config))).data.expected
    assert expected[0] / expected[1] == pytest.approx(550 / 500)


def test_a_financial_year_is_one_year(tmp_path):
    population = "area_id,population\nA,100\nB,100\n"
    counts = "area_id,year,observed\nA,2014-15,4\nB,2014-15,4\nA,2015-16,4\nB,2015-16,4\n"
    assert "financial_years" in refusal(tmp_path, counts=counts, population=population)
    for text, setting in ((counts, "counts.financial_years = true"), (counts.replace("-", "/"), "")):
        assert find(study_of(tmp_path, setting, counts=text, population=population)).national.per_year == 8


def test_the_youngest_case_does_not_set_the_ages_of_the_rate(run, registry):
    bands = registry[0].assign(age_group=np.array(AGES)[np.minimum(registry[0]["age"] // 5, 17)])
    national = find(run(study_of, bands.drop(columns="age"))).national
    assert national == find(run(study_of)).national
    assert national.ages == "15+"


def test_a_death_in_the_month_of_diagnosis_counts(run, registry):
    cases = registry[0].assign(end_date=registry[0]["end_date"].astype(str).str[:7])
    full, by_month = (run(study_of, x, life_table=LIFE).accounts[1] for x in (registry[0], cases))
    assert by_month.modelled >= full.modelled


def south(table):
    return table["area_id"].isin(list("ABC"))


def test_cases_where_nobody_lives_stop(run, registry):
    population = registry[1].copy()
    population.loc[south(population) & (population["year"] < 2013), "population"] = 0
    assert "has no residents: A, B and C" in run(refusal, population=population)


@pytest.mark.parametrize(("gone", "words"), [("sex == 'female'", "in females"), ("age >= 60", "in ages 60+")])
def test_a_region_without_a_sex_or_some_ages_stops(run, registry, gone, words):
    cases = registry[0]
    assert f"{words}, unlike in others: A, B and C" in run(refusal, cases[~(south(cases) & cases.eval(gone))])


def test_one_area_without_any_case_stops_until_it_has_no_estimate(run, registry):
    cases = registry[0].query("area_id != 'D'")
    assert "expected there: D" in run(refusal, cases)
    study = run(study_of, cases, 'coverage = [{ areas = ["D"], years = [] }]\n')
    assert IDS.index("D") not in find(study).data.area


def test_a_gap_in_the_middle_is_named_whole_with_a_block_that_mends_it(run, registry):
    cases = registry[0]
    cases = cases[~(south(cases) & cases["diagnosis_date"].between("2013", "2016"))]
    assert '`areas = ["A", "B", "C"]`, and `years = ["2010-2012", "2016-2019"]`' in run(refusal, cases)
    block = 'coverage = [{ areas = ["A", "B", "C"], years = ["2010-2012", "2016-2019"] }]\n'
    observed, _, expected = find(run(study_of, cases, block)).data.by_area(12)
    assert observed[:3].sum() / expected[:3].sum() == pytest.approx(1, abs=0.12)


def test_a_loss_in_one_cancer_is_not_hidden_by_the_others(run, registry):
    cases = registry[0].assign(icd10=np.where(registry[0].index % 8, "C18", "C34"))
    cases["age"] = cases["age"].mask(south(cases) & (cases["icd10"] == "C34"))
    assert "of the diagnoses of Lung are left out" in run(refusal, cases, cancer="")


def test_a_heap_of_dates_long_before_the_rest_stops(run, registry):
    cases = registry[0].assign(
        diagnosis_date=registry[0]["diagnosis_date"].mask(lambda x: x.index < 60, "1970-01-01")
    )
    assert 'missing = {diagnosis_date = ["1970-01-01"]}' in run(refusal, cases)


def test_a_tumour_that_is_notified_twice_on_other_days_stops(run, registry):
    cases = registry[0].assign(patient_id=registry[0].index)
    again = cases[south(cases)][::2].assign(diagnosis_date=lambda x: x["diagnosis_date"].str[:8] + "02")
    assert "patient, cancer and year" in run(refusal, pd.concat([cases, again]))


def test_points_that_are_rounded_or_heaped_stop(run, registry):
    rng = np.random.default_rng(4)
    cases = (
        registry[0]
        .drop(columns="area_id")
        .assign(longitude=rng.uniform(0, 12, 3000), latitude=rng.random(3000))
    )
    assert find(run(study_of, cases)).national.total > 2000
    assert "rounded to 1" in run(refusal, cases.round({"longitude": 0, "latitude": 0}))
    cases.loc[:199, ["longitude", "latitude"]] = 3.512, 0.498
    assert "200 cases are at one point" in run(refusal, cases)


def test_blanks_in_a_table_without_zeros_are_asked_about(tmp_path):
    clean = flat_counts(1.2, 80)
    ids, blank = list(clean["area_id"]), clean.assign(observed=clean["observed"].replace(0, ""))
    assert "blank = [0, 0]" in refusal(tmp_path, ELSEWHERE, ids, counts=blank)
    mended = study_of(tmp_path, ELSEWHERE + "counts.blank = [0, 0]", ids, counts=blank)
    assert contents(mended) == contents(study_of(tmp_path, ELSEWHERE, ids, counts=clean))


def test_unlocated_cases_in_years_that_only_another_cancer_maps_are_no_loss(run, registry):
    cases = registry[0].assign(icd10=np.resize(["C34.9", "C18.0"], 3000))
    cases.loc[::21, "area_id"] = ""
    cancers = LUNG + 'periods = ["2010-2019"]\n[[cancer]]\nname = "Bowel"\nperiods = ["2017-2019"]\n'
    assert len(run(study_of, cases, cancer=cancers).series) == 4


@pytest.mark.parametrize(("years", "first"), [("[]", "2020"), ('"2015-2019"', "2015")])
def test_patients_of_years_that_were_not_covered_are_not_followed(run, registry, years, first):
    cases = registry[0]
    stray = (cases["area_id"] == "A") & (cases["diagnosis_date"] < first)
    config = f'coverage = [{{ areas = ["A"], years = {years} }}]\n'
    clean = deaths(run(study_of, cases[~stray], config, life_table=LIFE))
    assert deaths(run(study_of, cases, config, life_table=LIFE)) == clean
    unknown = cases.assign(died=cases["died"].mask(stray))
    assert "[[coverage]]" in run(refusal, unknown, life_table=LIFE)
    assert deaths(run(study_of, unknown, config, life_table=LIFE)) == clean


@pytest.mark.parametrize(("approach", "period"), [("cohort", "2012-2014"), ("period", "2017-2019")])
def test_patients_outside_the_periods_are_not_missed(run, registry, approach, period):
    cases, config = registry[0], f'survival.approach = "{approach}"\n'
    unknown = cases.assign(died=cases["died"].mask(cases["diagnosis_date"] < "2012"))
    assert "`periods`" in run(refusal, unknown, config, f'{LUNG}periods = ["2011-2014"]', life_table=LIFE)
    mended, clean = (
        run(study_of, one, config, f'{LUNG}periods = ["{period}"]', life_table=LIFE)
        for one in (unknown, cases)
    )
    assert deaths(mended) == deaths(clean)


@pytest.mark.parametrize(
    "name", ["Large intestine", "Gastrointestinal", "Outer ear", "Cervical oesophagus", "All except prostate"]
)
def test_a_name_that_only_resembles_one_sexs_organ_passes(run, registry, name):
    cases = registry[0].drop(columns="icd10")
    assert len(run(study_of, cases.assign(cancer=name), cancer="").series) == 3
    assert "sex_codes" in run(refusal, cases.assign(cancer="Cancer of the testis"), cancer="")


@pytest.mark.parametrize(
    ("column", "named", "remedy"),
    [
        ("morphology", "", '"morphology"'),
        ("icdo", 'cases.columns.morphology = "icdo"\n', '"icdo"'),
        ("icdo", "cases.columns.morphology = 8\n", "8"),
    ],
)
def test_one_column_gives_both_morphology_and_behaviour(run, registry, column, named, remedy):
    kind = np.arange(3000) % 3
    cases = registry[0].assign(
        icd10=np.array(["C34", "C34", "C44"])[kind],
        **{column: np.array(["8140/2", "8140/3", "8247/3"])[kind]},
    )
    config, cancer = f"cases.codes_are_icd10 = true\n{named}", LUNG.replace("Lung", "All cancers")
    assert f"behaviour = {remedy}" in run(refusal, cases, config, cancer)
    for setting in (remedy, 8):
        study = run(study_of, cases, f"{config}cases.columns.behaviour = {setting}\n", cancer)
        assert find(study).data.lower.sum() == 2000
