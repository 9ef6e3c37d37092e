"""Small made-up registries, written to a folder and prepared."""

import itertools
from functools import cache

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from model.config.file import load_config
from model.config.sources import Table
from model.core.errors import AtlasError, Findings
from model.study.prepare import prepare
from model.tables.rows import Rows

ELSEWHERE = 'average = "average elsewhere"\n'  # so that expected counts need not add up to the cases
AGES = [*(f"{age}-{age + 4}" for age in range(0, 85, 5)), "85+"]


@cache
def _boundaries(ids):
    """Squares in a row. An id that starts with `none` has no shape."""
    shapes = [None if name.startswith("none") else shapely.box(x, 0, x + 1, 1) for x, name in enumerate(ids)]
    return gpd.GeoDataFrame({"area_id": ids}, geometry=shapes, crs=4326).to_json()


def write(folder, config="", ids=("A", "B"), **tables):
    """Each table is text or a DataFrame, and gets a section of its name. `config` adds to the sections."""
    (folder / "areas.geojson").write_text(_boundaries(tuple(ids)))
    lines = ['areas.file = "areas.geojson"']
    for name, table in tables.items():
        text = table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
        lines.append(f'{name}.file = "{name}.csv"')
    (folder / "atlas.toml").write_text("\n".join([*lines, config]), encoding="utf-8")
    return folder / "atlas.toml"


def confirming(*rules):
    return f"plausibility.confirmed = {list(rules)}\n"


def study_of(folder, config="", ids=("A", "B"), **tables):
    return prepare(load_config(write(folder, config, ids, **tables)))


def refusal(folder, config="", ids=("A", "B"), **tables):
    with pytest.raises(AtlasError) as caught:
        study_of(folder, config, ids, **tables)
    return str(caught.value)


def notes(study):
    return "\n".join(study.notes)


def find(study, cancer=None, sex="persons", period=None):
    [series] = [
        one
        for one in study.series
        if one.name.sex == sex and cancer in (None, one.name.cancer) and period in (None, one.name.period)
    ]
    return series


def table_of(counts):
    return np.column_stack([counts.area, counts.lower, counts.upper, counts.expected]).tolist()


def contents(study):
    """Everything that a fit depends on, to the last bit."""
    return [
        (
            one.name,
            one.years,
            one.national,
            table_of(one.data),
        )
        for one in study.series
    ]


def column(values, separator=",", **settings):
    """A one-column table, as a parser gets it."""
    frame = pd.DataFrame({"x": values}, index=np.arange(len(values)) + 2, dtype="str")
    return Rows(Table(file="t.csv", **settings), frame, Findings(), separator=separator)


def problems(rows):
    return "\n".join(map(str, rows.findings.problems))


def simulate(seed, cases=400, ids=("A", "B", "C"), years=range(2010, 2020)):
    """A case list, and a population by sex, age and year that covers it."""
    rng = np.random.default_rng(seed)
    strata = itertools.product(ids, ["male", "female"], AGES, years)
    population = pd.DataFrame(strata, columns=["area_id", "sex", "age_group", "year"])
    population["population"] = rng.uniform(10, 900, len(population)).round(2)
    first = np.datetime64(f"{years[0]}-01-01")
    tumours = pd.DataFrame(
        {
            "area_id": rng.choice(ids, cases),
            "sex": rng.choice(["male", "female"], cases),
            "age": rng.integers(0, 100, cases),
            "diagnosis_date": (first + rng.integers(0, 365 * len(years), cases)).astype(str),
            "icd10": rng.choice(["C18.0", "C20", "C22.1", "C34.9", "C44", "C50.1", "C67"], cases),
        }
    )
    return tumours, population
