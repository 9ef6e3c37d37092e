"""Several sources in one atlas, and tables as agencies publish them."""

import numpy as np
import pandas as pd
import pytest

from model import Atlas
from model.bundle.format import CovariateEffect
from tests.atlases import AREAS, counts_table, write_atlas
from tests.model.registry import ELSEWHERE, contents, find, refusal, simulate, study_of

COUNTS = "area_id,cancer,observed,expected\nA,Lung,9,10\nB,Lung,11,10\n"


def test_diagnoses_deaths_and_a_word_of_ones_own_sit_side_by_side(tmp_path):
    more = '[[counts]]\nfile = "counts.csv"\nevent = "{}"\n'.format
    config = write_atlas(tmp_path, counts_table(["Lung"]), more("deaths") + more("Hospital admissions"))
    config.write_text(config.read_text().replace("\n[counts]", "\n[[counts]]"))
    atlas = Atlas(config)
    for line in (
        "Lung SIR, persons",
        "Lung SMR, persons",
        "Lung hospital admissions, persons",
        "Deaths in counts",
    ):
        assert line in atlas.check()
    stems = set(atlas.fit().manifest.stems.values())
    assert stems == {"sir-lung-persons", "smr-lung-persons", "hospital-admissions-lung-persons"}


def test_a_list_of_deaths_beside_a_list_of_diagnoses(tmp_path):
    cases, population = simulate(1)
    cases[:150].to_csv(tmp_path / "deaths.csv", index=False)
    cases.to_csv(tmp_path / "all.csv", index=False)
    config = """cases = [{ file = "all.csv" }, { file = "deaths.csv", event = "deaths" }]
        cancer = [
            { name = "Any", icd10 = ["C00-C97"], sexes = ["persons"] },
            { name = "Lung", sexes = ["male"], events = ["deaths"] },
        ]
        standardisation.age_groups = "all"
    """
    study = study_of(tmp_path, config, "ABC", population=population)
    totals = {(one.name.measure, one.name.cancer): one.national.total for one in study.series}
    lung = len(cases[:150].query("icd10 == 'C34.9' and sex == 'male'"))
    assert totals == {("sir", "Any"): 400, ("smr", "Any"): 150, ("smr", "Lung"): lung}


def test_two_sources_of_one_event_are_refused(tmp_path):
    (tmp_path / "c.csv").write_text(COUNTS)
    assert "its own `event`" in refusal(tmp_path, 'counts = [{ file = "c.csv" }, { file = "c.csv" }]')
    assert "counts[2].flie" in refusal(tmp_path, 'counts = [{ file = "c.csv" }, { flie = "c.csv" }]')


def test_files_by_sex_are_one_table(tmp_path):
    (tmp_path / "m.csv").write_text(COUNTS)
    (tmp_path / "f.csv").write_text(COUNTS.replace(",9,", ",8,"))
    config = 'counts.parts = [{ file = "m.csv", sex = "male" }, { file = "f.csv", sex = "female" }]'
    assert find(study_of(tmp_path, config)).data.lower.tolist() == [17, 22]


def test_cancers_side_by_side_with_prefixes_ratios_and_hidden_cells(tmp_path):
    table = """Table 1: Incidence
,,Lung (C34),,,Liver,,
Code,Name,Cases,Population,Rate ratio,Cases,Population,Rate ratio
RG101,North,30,1000,1.5,n.p.,n.p.,n.p.
RG102,Middle,10,1000,0.5,6,1000,2
RG103,South,20,1000,1,0,1000,0
n.p. not publishable because of small numbers
"""
    config = """counts.columns = { area_id = "Code", observed = "Cases", ratio = "Rate ratio" }
        counts.suppressed = [1, 4]
        counts.cancer_names = { "Lung (C34)" = "Lung" }
    """
    study = study_of(tmp_path, config, ["101", "102", "103"], counts=table)
    assert find(study, "Lung").data.expected.tolist() == [20, 20, 20]
    liver = find(study, "Liver").data
    assert sorted(zip(liver.area, liver.lower, liver.expected, strict=True)) == [(1, 6, 3), (2, 0, 3)]


def test_a_rate_is_compared_with_that_of_all_areas(tmp_path):
    counts = "area_id,observed,rate\nA,30,300\nB,30,100\n"  # 10,000 and 30,000 people
    assert find(study_of(tmp_path, counts=counts)).data.expected == pytest.approx([15, 45])
    assert "as `rate`" in refusal(tmp_path, ELSEWHERE, counts=counts.replace("rate", "ratio"))
    assert "counts are 0" in refusal(tmp_path, "", "ABC", counts=counts + "C,0,0\n")


def test_the_boundaries_may_have_the_prefix_but_digits_are_none(tmp_path):
    counts = "area_id,observed,expected\n19001,9,10\n19003,11,10\n"
    assert find(study_of(tmp_path, "", ["05US19001", "05US19003"], counts=counts)).national.total == 20
    assert "None matches" in refusal(tmp_path, "", ["001", "003"], counts=counts)


def test_rates_with_intervals_are_compared_with_the_tables_own_average(tmp_path):
    rates = "area_id,rate,lower,upper\nState,500,498,502\nA,600,500,720\nB,400,390,410\nC,*,*,*\n"
    assert "reference_id" in refusal(
        tmp_path, "estimates.leave_out_unknown_areas = true", "ABC", estimates=rates
    )
    [imported] = study_of(tmp_path, 'estimates.reference_id = "State"', "ABC", estimates=rates).imported
    a = imported.areas.loc["A"]
    assert [a["p025"], a["p50"], a["p975"]] == pytest.approx([1, 1.2, 1.44])
    assert a["prob_above"] == pytest.approx(0.975, abs=1e-3)  # its lower limit is the average
    assert imported.areas["p50"].isna().tolist() == [False, False, True]


def test_imported_rates_stay_in_order_and_each_series_needs_its_own_average(tmp_path):
    rates = "area_id,cancer,rate,lower,upper\nA,Lung,0,0,12\nB,Lung,50,40,62\nC,Lung,55,45,67\n"
    [imported] = study_of(tmp_path, "estimates.reference = 50", "ABC", estimates=rates).imported
    assert imported.areas.loc["A", "p025":"p975"].is_monotonic_increasing
    rates += "A,Liver,40,30,50\n"
    assert "several series" in refusal(tmp_path, "estimates.reference = 50", "ABC", estimates=rates)


def test_two_digit_years_need_their_century(tmp_path):
    cases, population = simulate(2)
    days = pd.to_datetime(cases["diagnosis_date"])
    born = days - pd.to_timedelta(cases.pop("age").clip(upper=80) * 365 + 40, "D")
    clean = study_of(tmp_path, "", "ABC", cases=cases.assign(birth_date=born), population=population)
    short = cases.assign(diagnosis_date=days.dt.strftime("%d/%m/%y"), birth_date=born.dt.strftime("%d-%b-%y"))
    tables = {"cases": short, "population": population}
    assert "century = 1980" in refusal(tmp_path, "", "ABC", **tables)
    config = "cases.century = 1980"
    assert contents(study_of(tmp_path, config, "ABC", **tables)) == contents(clean)


@pytest.mark.parametrize("separator", [";", "\t"])
def test_commas_in_populations_group_thousands(tmp_path, separator):
    population = "area_id|population\nA|10,647\nB|953\n".replace("|", separator)
    study = study_of(tmp_path, counts="area_id,observed\nA,100\nB,16\n", population=population)
    assert find(study).data.expected == pytest.approx([106.47, 9.53])


def test_age_codes_are_given_once_and_spare_ages_in_years(tmp_path):
    config = 'codes.age_codes = { 1 = "15-49", 2 = "50+" }'
    counts = "area_id,age_group,observed\nA,1,4\nA,2,8\nB,1,4\nB,2,8\n"
    coded = "area_id,age,population\nA,1,35\nA,2,50\nB,1,105\nB,2,150\n"
    years = pd.DataFrame(
        [(a, age, n) for a, n in (("A", 1), ("B", 3)) for age in range(100)],
        columns=["area_id", "age", "population"],
    )
    for population in (coded, years):
        assert find(
            study_of(tmp_path, config, counts=counts, population=population)
        ).data.expected == pytest.approx([6, 18])


def test_a_covariate_is_reported_over_a_readable_step_and_varies_by_period(tmp_path):
    rng = np.random.default_rng(2)
    counts = pd.concat(counts_table(["Lung"], mean=300).assign(period=p) for p in ("2010-2014", "2015-2019"))
    income = rng.uniform(20_000, 60_000, 2 * AREAS)
    counts["observed"] = rng.poisson(counts["expected"] * 0.8 ** ((income - 40_000) / 20_000))
    extra = """[covariates]\nfile = "x.csv"\nlabels.income = "Median income"\nunits.income = "dollars"
        [[cancer]]\nname = "Lung"\nperiods = ["2010-2014", "2015-2019"]"""
    config = write_atlas(tmp_path, counts, extra)
    census = counts[["area_id"]].assign(year=np.repeat([2011, 2016], AREAS), income=income)
    census.to_csv(tmp_path / "x.csv", index=False)
    effects = [entry.covariates[0] for entry in Atlas(config).fit().ready]
    assert [effect.heading for effect in effects] == ["Median income, per 20,000 dollars"] * 2
    assert [effect.p50 for effect in effects] == pytest.approx([0.8, 0.8], abs=0.04)
    assert CovariateEffect(name="x", p025=1, p10=1, p50=1, p90=1, p975=1).heading == "x, per 1"
