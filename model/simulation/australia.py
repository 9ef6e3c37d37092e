"""Write a simulated Australia as the ordinary files that a registry would hold."""

import json
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from model.core.errors import AtlasError
from model.core.files import replacing, write_whole
from model.core.resources import shipped
from model.simulation import australia_people as people
from model.simulation.australia_cancers import CANCERS
from model.simulation.australia_indicators import screening, smoking
from model.simulation.australia_map import simulate_areas

FILES = (
    "areas.gpkg",
    "places.csv",
    "population.csv",
    "life_table.csv",
    "cases.csv",
    "screening.csv",
    "smoking.csv",
    "atlas.toml",
)


class Simulation(NamedTuple):
    areas: gpd.GeoDataFrame
    places: pd.DataFrame
    country: people.Country
    cases: pd.DataFrame
    truth: people.Truth


def simulate(seed: int = 1) -> Simulation:
    rng = np.random.default_rng(seed)
    areas, places = simulate_areas(rng)
    country = people.simulate_country(areas, rng)
    return Simulation(areas, places, country, *people.simulate_cases(country, rng))


def write_example(folder: Path, seed: int = 1) -> Path:
    """Write FILES and return the config's path. The config comes last, so it marks a complete example.

    Files of the same names are never replaced, unless they are left from an interrupted run.
    """
    unfinished = folder / ".unfinished-example"
    if not unfinished.exists() and (taken := [name for name in FILES if (folder / name).exists()]):
        raise AtlasError.of(
            f"The example would replace {', '.join(taken)}.", "Choose an empty folder.", file=folder
        )
    write_whole(unfinished, b"")

    areas, places, country, cases, _ = simulate(seed)
    areas["socioeconomic_group"] = np.array(people.FIFTHS)[country.fifth]
    with replacing(folder / "areas.gpkg") as scratch:
        columns = ["name", "state", "capital_city", "remoteness", "socioeconomic_group", "geometry"]
        areas[columns].to_file(scratch, layer="areas")
    _write_csv(folder / "places.csv", places)
    _write_csv(folder / "population.csv", people.population_table(country))
    _write_csv(folder / "life_table.csv", people.life_table())
    _write_csv(folder / "cases.csv", cases)
    rng = np.random.default_rng([seed, 1])
    _write_csv(folder / "screening.csv", screening(country, rng))
    _write_csv(folder / "smoking.csv", smoking(country, rng))

    config = folder / "atlas.toml"
    write_whole(config, _config_text().encode())
    unfinished.unlink()
    return config


def _write_csv(path: Path, table: pd.DataFrame) -> None:
    dates = dict.fromkeys(table.select_dtypes("datetime").columns, "date32[pyarrow]")
    quoting = "needed" if "name" in table else "none"
    with replacing(path) as scratch:
        columns = pa.Table.from_pandas(table.astype(dates), preserve_index=False)
        pyarrow.csv.write_csv(
            columns, scratch, pyarrow.csv.WriteOptions(quoting_style=quoting, quoting_header="none")
        )


def _config_text() -> str:
    cancers = "".join(
        f'\n[[cancer]]\nname = "{cancer.name}"\nicd10 = ["{cancer.icd10}"]\n'
        f"sexes = {json.dumps(cancer.sexes)}\nperiods = {json.dumps(cancer.periods)}\n"
        for cancer in CANCERS
    )
    return (shipped("data") / "australia" / "template.toml").read_text(encoding="utf-8") + cancers
