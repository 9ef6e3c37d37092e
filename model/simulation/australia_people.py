"""The people of the simulated Australia: residents, their death rates, and their cancers."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from model.core.resources import shipped
from model.core.series import Floats, Positions, SeriesName
from model.geography.neighbours import edges_for
from model.simulation import patients
from model.simulation.australia_cancers import (
    CANCERS,
    FIRST_YEAR,
    LAST_YEAR,
    TRENDS,
    Pattern,
    SimulatedCancer,
)
from model.simulation.australia_map import REMOTENESS
from model.simulation.fields import leroux_field

SEXES = ("male", "female")
AGE_GROUPS = (*(f"{age}-{age + 4}" for age in range(0, 85, 5)), "85+")
MIDDLE_AGES = np.arange(2.5, 90, 5)
AGE_SHARES = np.array([65, 64, 59, 62, 70, 75, 73, 66, 69, 66, 65, 61, 54, 48, 36, 27, 19, 20]) / 999
TYPICAL_RESIDENTS = np.array([11_800, 8_300, 6_300, 4_300, 3_300])  # by remoteness
FIFTHS = ("1 Most disadvantaged", "2 Disadvantaged", "3 Middle", "4 Advantaged", "5 Most advantaged")
FIFTH_MORTALITY = (1.25, 1.1, 1.0, 0.9, 0.78)  # death rates from other causes, relative to the middle
AGE_SLOPE = 0.022  # of log excess hazard, for each year of age

Truth = dict[str, dict[str, Floats]]  # by cancer: each area's ratio in each measure, and any yearly `growth`


@dataclass(frozen=True)
class Country:
    ids: pd.Index
    edges: Positions
    traits: pd.DataFrame  # `disadvantage`, `remoteness` and `sun`, standardised
    fifth: Positions  # each area's place in FIFTHS
    residents: Positions  # (area, sex, age group)


def simulate_country(areas: gpd.GeoDataFrame, rng: np.random.Generator) -> Country:
    size = len(areas)
    edges = edges_for(areas, areas.index)
    remoteness = pd.Index(REMOTENESS).get_indexer(areas["remoteness"])

    def field(rho: float) -> Floats:
        return _standardise(leroux_field(edges, size, variance=1, rho=rho, rng=rng))

    # The sun's effect peaks on the subtropical coasts, and falls in the far north and the interior.
    latitude = areas.geometry.representative_point().y.to_numpy()
    sun = np.exp(-(((latitude + 26.5) / 6.5) ** 2)) - np.array([0, 0, 0.05, 0.35, 0.8])[remoteness]
    disadvantage = field(0.98) + np.array([0, 0.55, 0.75, 0.9, 1.7])[remoteness]
    traits = pd.DataFrame({"disadvantage": disadvantage, "remoteness": remoteness, "sun": sun}).apply(
        _standardise
    )

    ageing = 0.3 * field(0.9) + np.array([-0.05, 0.25, 0.2, -0.2, -0.7])[remoteness]
    shares = AGE_SHARES * np.exp(ageing[:, None] * (MIDDLE_AGES - 40) / 35)
    shares /= shares.sum(axis=1, keepdims=True)
    male = np.interp(MIDDLE_AGES, [0, 60, 75, 88], [0.512, 0.492, 0.48, 0.37])
    total = TYPICAL_RESIDENTS[remoteness] * rng.lognormal(0, 0.42, size)
    residents = rng.poisson(total[:, None, None] * shares[:, None, :] * np.array([male, 1 - male]))
    return Country(areas.index, edges, traits, pd.qcut(-disadvantage, 5, labels=False), residents)


def population_table(country: Country) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(
        [country.ids, SEXES, AGE_GROUPS], names=["area_id", "sex", "age_group"]
    )
    return pd.DataFrame({"population": country.residents.ravel()}, index).reset_index()


def life_table() -> pd.DataFrame:
    years, ages = range(FIRST_YEAR, LAST_YEAR + 1), range(patients.OLDEST + 1)
    index = pd.MultiIndex.from_product(
        [years, FIFTHS, SEXES, ages], names=["year", "socioeconomic_group", "sex", "age"]
    )
    return pd.DataFrame({"death_rate": np.tile(_death_rates().ravel(), len(years))}, index).reset_index()


def simulate_cases(country: Country, rng: np.random.Generator) -> tuple[pd.DataFrame, Truth]:
    """One row for each tumour, in order of diagnosis, and the ratios that they came from."""
    national = pd.read_csv(shipped("data") / "australia" / "national_cancer_counts.csv")
    national = national[(national["measure"] == "Incidence") & (national["year"] == 2010)]
    counts = national.assign(sex=national["sex"].str.lower()).set_index(["cancer", "sex", "age_group"])[
        "count"
    ]
    made = {cancer.name: _cases_of(cancer, _cases_a_year(cancer, counts), country, rng) for cancer in CANCERS}
    cases = pd.concat([cases for cases, _ in made.values()])
    truth = {name: ratios for name, (_, ratios) in made.items()}
    return cases.sort_values("diagnosis_date", kind="stable", ignore_index=True), truth


def _cases_of(
    cancer: SimulatedCancer, yearly: Floats, country: Country, rng: np.random.Generator
) -> tuple[pd.DataFrame, dict[str, Floats]]:
    truth = {"sir": patterned(cancer.incidence, country, rng)}
    at_risk = country.residents * truth["sir"][:, None, None]
    counts = rng.poisson(at_risk / at_risk.sum(axis=0) * yearly * (LAST_YEAR - FIRST_YEAR + 1))
    area, sex, band = np.unravel_index(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape)
    oldest = band == len(AGE_GROUPS) - 1
    age = 5.0 * band + np.where(oldest, rng.triangular(0, 0, 14, len(band)), rng.uniform(0, 4.99, len(band)))

    truth["ehr"] = patterned(cancer.mortality, country, rng)
    ratio = truth["ehr"][area] * np.exp(AGE_SLOPE * (age - 65) - 0.1 * sex)
    survival = np.minimum(
        patients.years_to_cancer_death(np.array(cancer.excess_hazard), ratio, rng),
        patients.years_to_other_death(_death_rates(), 2 * country.fifth[area] + sex, age, rng),
    )
    labels = {
        "area_id": country.ids[area],
        "sex": pd.Index(SEXES)[sex],
        "icd10": pd.Index(cancer.codes)[rng.integers(len(cancer.codes), size=len(area))],
    }
    growth = None
    if cancer.name in TRENDS:
        national, pattern = TRENDS[cancer.name]
        truth["growth"] = np.log(national * patterned(pattern, country, rng.spawn(1)[0])) / 10
        growth = truth["growth"][area]
    dates = patients.case_list(age, survival, FIRST_YEAR, LAST_YEAR, rng, growth)
    return pd.DataFrame(labels).join(dates), truth


def true_ratios(truth: Truth, name: SeriesName) -> Floats:
    """Each area's ratio in a series' period, up to a constant."""
    own = truth[name.cancer]
    if name.measure != "sir" or "growth" not in own:
        return own[name.measure]
    years = np.arange(FIRST_YEAR, LAST_YEAR + 1)
    rates = np.exp(np.outer(years - FIRST_YEAR, own["growth"]))
    return own["sir"] * rates[np.isin(years, name.span.years)].sum(axis=0) / rates.sum(axis=0)


def _cases_a_year(cancer: SimulatedCancer, national: pd.Series) -> Floats:
    """(sex, age group), for the whole country."""
    if isinstance(cancer.ages, str):
        yearly = national[cancer.ages].unstack().fillna(0).loc[list(SEXES), list(AGE_GROUPS)].to_numpy(float)
    else:
        male, female, mean, sd = cancer.ages
        shape = np.exp(-0.5 * ((MIDDLE_AGES - mean) / sd) ** 2) * (MIDDLE_AGES > 15)
        yearly = np.outer([male, female], shape / shape.sum())
    return yearly * [[sex in cancer.sexes or "persons" in cancer.sexes] for sex in SEXES]


def patterned(pattern: Pattern, country: Country, rng: np.random.Generator) -> Floats:
    field = _standardise(leroux_field(country.edges, len(country.ids), variance=1, rho=0.99, rng=rng))
    slopes = [getattr(pattern, trait) for trait in country.traits]
    return np.exp(pattern.field * field + country.traits.to_numpy() @ slopes)


def _death_rates() -> Floats:
    """(fifth and sex, age)"""
    return np.array([patients.death_rates(sex, level) for level in FIFTH_MORTALITY for sex in SEXES]).round(6)


def _standardise(values: Floats) -> Floats:
    return (values - values.mean()) / values.std()
