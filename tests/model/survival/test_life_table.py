import numpy as np
import pandas as pd
import pytest

from model.config.survival import LifeTable
from model.core.errors import AtlasError, Findings
from model.simulation.patients import death_rates
from model.survival.life_table import read_life_table
from tests.maps import irregular_map

GEOGRAPHY = irregular_map(12)
RATES = np.array([[death_rates(sex, level) for level in (1, 0.9)] for sex in ("male", "female")]).round(6)
INDEX = pd.MultiIndex.from_product(
    [["male", "female"], [2010, 2011], range(111)], names=["sex", "year", "age"]
)
PLAIN = pd.DataFrame({"death_rate": RATES.ravel()}, INDEX).reset_index()
KEYS = PLAIN.drop(columns="death_rate")
SURVIVAL = np.exp(-PLAIN["death_rate"])


def read(folder, table, **settings):
    file = folder / "life.txt"
    file.write_text(table if isinstance(table, str) else table.to_csv(index=False))
    return read_life_table(LifeTable(file=file, **settings), GEOGRAPHY, Findings())


def aligned(table, title):
    ages = table["Age"].astype(str).replace("110", "110+")
    return f"{title}, \tLast modified: 01 Jan 2020;  Methods Protocol: v6 (2017)\n\n" + table.assign(
        Age=ages
    ).to_string(index=False, col_space=12, na_rep=".")


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (PLAIN.sample(frac=1, random_state=1), {}),
        (KEYS.assign(death_probability=1 - SURVIVAL), {}),
        (KEYS.assign(survival_probability=SURVIVAL), {}),
        (PLAIN.assign(death_rate=PLAIN["death_rate"] * 1000), {"scale": 0.001}),
        (
            KEYS.assign(hazard=PLAIN["death_rate"] / 365.25),
            {"scale": 365.25, "columns": {"death_rate": "hazard"}},
        ),
        (
            pd.DataFrame(
                {
                    "_year": KEYS["year"],
                    "_age": KEYS["age"],
                    "sex": 1 + (KEYS["sex"] == "female"),
                    "prob": SURVIVAL,
                }
            ),
            {},
        ),
        (pd.concat([PLAIN, PLAIN[PLAIN["sex"] == "male"].assign(sex="Persons")]), {}),
    ],
)
def test_every_spelling_gives_the_same_rates(tmp_path, table, settings):
    background = read(tmp_path, table, **settings)
    assert background.rates.rates == pytest.approx(RATES)
    assert (background.years, background.rates.first_year) == ((2010, 2011), 2010)


def test_the_human_mortality_databases_death_rates(tmp_path):
    table = (
        PLAIN.pivot(index=["year", "age"], columns="sex", values="death_rate")
        .reset_index()
        .rename(columns=str.title)
    )
    table.loc[table["Age"] == 109, "Male"] = 0
    table.loc[table["Age"] == 110, "Male"] = np.nan
    rates = read(
        tmp_path, aligned(table.assign(Total=0.5), "Somewhere, Death rates (period 1x1)")
    ).rates.rates
    assert rates[..., :109] == pytest.approx(RATES[..., :109])
    assert rates[0, :, 110] == pytest.approx(RATES[0, :, 108])


def test_the_human_mortality_databases_file_for_each_sex(tmp_path):
    texts = {
        sex: aligned(
            pd.DataFrame({"Year": part["year"], "Age": part["age"], "mx": part["death_rate"], "qx": 0.5}), sex
        )
        for sex, part in PLAIN.groupby("sex")
    }
    (tmp_path / "f.txt").write_text(texts["female"])
    assert read(tmp_path, texts["male"], female_file=tmp_path / "f.txt").rates.rates == pytest.approx(RATES)
    with pytest.raises(AtlasError, match="female_file"):
        read(tmp_path, texts["male"])


@pytest.mark.parametrize("label", ["{0}", "{0}-{1}"])
def test_age_bands_and_years_stand_until_the_next(tmp_path, label):
    table = PLAIN[PLAIN["age"] % 5 == 0].replace({"year": {2011: 2015}})
    rates = read(tmp_path, table.assign(age=[label.format(age, age + 4) for age in table["age"]])).rates
    found = rates.at(np.array([0, 0, 1]), np.array([2014.5, 2015.5, 1990]), np.array([74.9, 75, 120]))
    assert found == pytest.approx([RATES[0, 0, 70], RATES[0, 1, 75], RATES[1, 0, 110]])


@pytest.mark.parametrize("column", ["region", "area_id"])
def test_tables_by_group_or_area(tmp_path, column):
    values = GEOGRAPHY.areas.reset_index()[column]
    levels = {value: 1 + number / 10 for number, value in enumerate(values.unique()[:-1])}
    parts = (
        PLAIN.assign(**{column: value}, death_rate=PLAIN["death_rate"] * level)
        for value, level in levels.items()
    )
    background = read(tmp_path, pd.concat(parts))
    covered = background.area_table >= 0
    assert np.array_equal(covered, values.isin(levels))
    found = background.rates.rates[2 * background.area_table[covered] + 1, 0, 70]
    assert found == pytest.approx(RATES[1, 0, 70] * values[covered].map(levels).to_numpy())


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (PLAIN.drop(index=70), "no rate for males aged 70 in 2010"),
        (PLAIN[PLAIN["age"] != 70], "no rate for age 70"),
        (PLAIN.assign(death_rate=PLAIN["death_rate"].mask(PLAIN["age"] == 70)), "no value"),
        (pd.concat([PLAIN.assign(state="a"), PLAIN.assign(state="b")]), "repeat.*state"),
        (PLAIN.assign(death_rate=PLAIN["death_rate"] * 1000), "scale = 0.001"),
        (PLAIN.assign(death_rate=PLAIN["death_rate"] / 365), "scale = 365.25"),
        (KEYS.assign(death_probability=SURVIVAL), "too high"),
        (KEYS.assign(death_rate=SURVIVAL), "fall with age"),
        (KEYS.assign(death_probability=1 - SURVIVAL)[KEYS["age"] % 5 == 0], "whole band"),
        (KEYS.assign(deaths=3), "no column `death_rate`"),
    ],
)
def test_unusable_tables_are_refused(tmp_path, table, message):
    with pytest.raises(AtlasError, match=message):
        read(tmp_path, table)


def test_the_males_parts_are_joined_beside_a_file_for_females(tmp_path):
    tables = {f"{year}.csv": part for year, part in PLAIN[PLAIN["sex"] == "male"].groupby("year")}
    for name, table in (tables | {"f.csv": PLAIN[PLAIN["sex"] == "female"]}).items():
        table.drop(columns="sex").to_csv(tmp_path / name, index=False)
    section = LifeTable(file=[tmp_path / name for name in tables], female_file=tmp_path / "f.csv")
    assert read_life_table(section, GEOGRAPHY, Findings()).rates.rates == pytest.approx(RATES)
