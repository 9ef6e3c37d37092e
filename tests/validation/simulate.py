"""Cases with a known truth. Sizes follow Australia, whose Atlas has 2,148 areas."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from model.core.series import Counts, Floats, Positions
from model.privacy.bands import banded
from model.simulation import patients
from model.simulation.fields import leroux_field
from model.survival.person_time import YEARS, DeathRates, Lives, decimal_years, split
from tests.maps import irregular_map
from tests.validation.cases import Case

NATIONAL = 2148
EXPECTED = {"common": 250.0, "medium": 25.0, "rare": 2.0}  # cases in an average area
VARIANCE, RHO = 0.06, 0.9  # ratios then run from about 0.8 to 1.25
AGE_GROUPS = {"15-54": 15, "55-64": 55, "65-74": 65, "75-89": 75}
SEXES = ("male", "female")
FIRST_YEAR, PERIOD = 2005, (2010, 2015)


@dataclass(frozen=True)
class Map:
    ids: pd.Index
    edges: Positions

    @property
    def neighbours(self) -> pd.DataFrame:
        return pd.DataFrame({"area_a": self.ids[self.edges[:, 0]], "area_b": self.ids[self.edges[:, 1]]})

    def field(self, rng: np.random.Generator, variance: float = VARIANCE, rho: float = RHO) -> Floats:
        return leroux_field(self.edges, len(self.ids), variance=variance, rho=rho, rng=rng)

    def sizes(self, rng: np.random.Generator) -> Floats:
        """Populations that average 1, with a coefficient of variation of 0.58."""
        return rng.gamma(3, 1 / 3, len(self.ids))


@cache
def map_of(areas: int) -> Map:
    geography = irregular_map(areas)
    return Map(geography.areas.index, geography.edges)


def counts(name: str, place: Map, expected: Floats, ratio: Floats, rng: np.random.Generator) -> Case:
    table = {"area_id": place.ids, "observed": rng.poisson(expected * ratio), "expected": expected}
    return Case(name, pd.DataFrame(table), place.neighbours, pd.Series(ratio, place.ids))


def incidence(
    name: str, areas: int, expected: float, rng: np.random.Generator, *, variance: float = VARIANCE
) -> Case:
    place = map_of(areas)
    return counts(name, place, expected * place.sizes(rng), np.exp(place.field(rng, variance)), rng)


def in_bands(case: Case) -> Case:
    observed = case.table["observed"].to_numpy(float)
    bands = banded(Counts(np.arange(len(observed)), observed, observed, observed), 5)
    return replace(case, table=case.table.assign(observed=bands.lower, at_most=bands.upper))


@dataclass(frozen=True)
class Cancer:
    name: str
    patients: float  # diagnosed in an average area in ten years
    sexes: int
    hazard: tuple[float, ...]  # the excess, in each follow-up year, for men aged 65-74
    by_age: tuple[float, ...]


LUNG = Cancer("lung-like", 55, 2, (0.85, 0.45, 0.25, 0.18, 0.12), (0.7, 0.85, 1, 1.35))
PROSTATE = Cancer("prostate-like", 90, 1, (0.009, 0.007, 0.006, 0.006, 0.006), (0.6, 0.6, 1, 3.5))


def survival(
    cancer: Cancer,
    areas: int,
    rng: np.random.Generator,
    *,
    variance: float = VARIANCE,
    other_deaths: tuple[float, ...] = (1.0,),
    life_table: tuple[float, ...] = (1.0,),
) -> Case:
    """Patients simulated one by one, then followed through the last five years by the period approach.

    The map is cut into as many smooth zones as `other_deaths` has levels of background mortality.
    `life_table` has the level that the analysis assumes in each.
    """
    place = map_of(areas)
    effect = np.exp(place.field(rng, variance))
    zone = place.field(rng, 1, 0.99).argsort().argsort() * len(other_deaths) // areas
    area = np.repeat(np.arange(areas), rng.poisson(cancer.patients * place.sizes(rng)))
    sex, age = rng.integers(cancer.sexes, size=len(area)), 15 + 74.9 * rng.beta(7, 2.7, len(area))
    group = np.searchsorted(list(AGE_GROUPS.values()), age) - 1
    multiple = np.outer(cancer.by_age, (1, 0.85))  # by age group and sex

    real, assumed = (
        np.array([patients.death_rates(name, level) for level in levels for name in SEXES])
        for levels in (other_deaths, life_table)
    )
    lived = np.minimum(
        patients.years_to_cancer_death(np.array(cancer.hazard), effect[area] * multiple[group, sex], rng),
        patients.years_to_other_death(real, 2 * zone[area] + sex, age, rng),
    )
    listed = patients.case_list(age, lived, FIRST_YEAR, PERIOD[1] - 1, rng)
    dates = (decimal_years(listed[name]) for name in ("birth_date", "diagnosis_date", "end_date"))
    lives = Lives(*dates, listed["died"].to_numpy(bool), 2 * zone[area] + sex)
    shape = (areas, *multiple.shape)
    cell = np.ravel_multi_index((area, group, sex), shape)
    sums = split(lives, DeathRates(assumed[:, None], FIRST_YEAR), cell, int(np.prod(shape)), PERIOD)

    weights = (sums.person_years @ cancer.hazard).reshape(areas, -1) @ multiple.ravel()
    truth = pd.Series(effect / np.average(effect, weights=weights), place.ids)
    names = ["area_id", "age_group", "sex", "follow_up_year"]
    strata = pd.MultiIndex.from_product(
        [place.ids, list(AGE_GROUPS), SEXES, range(1, YEARS + 1)], names=names
    )
    table = pd.DataFrame({name: values.ravel() for name, values in sums._asdict().items()}, strata)
    table = table[table["person_years"] > 0].reorder_levels([0, 3, 1, 2]).reset_index()
    return Case(cancer.name, table, place.neighbours, truth)


def proportion(share: float, areas: int, trials: float, rng: np.random.Generator) -> Case:
    place = map_of(areas)
    size = rng.poisson(trials * place.sizes(rng)) + 1
    p = expit(logit(share) + place.field(rng, 0.2))
    table = pd.DataFrame({"area_id": place.ids, "events": rng.binomial(size, p), "trials": size})
    truth = pd.Series(p / np.average(p, weights=size), place.ids)
    return Case(f"proportion {share:.0%}", table, place.neighbours, truth)


def over_time(
    areas: int, years: int, cases: float, rng: np.random.Generator, change: float = 0.03
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Observed, expected and true ratios, as area by year. Areas tilt and bend, which is no random walk.

    One in forty starts empty.
    """
    place, time = map_of(areas), np.linspace(-1, 1, years)
    shapes = np.array([np.ones(years), time, np.sin(2.5 * time + 1) / 2])
    ratio = np.exp(
        np.array([place.field(rng, variance) for variance in (VARIANCE, change, change)]).T @ shapes
    )
    people = cases * place.sizes(rng)[:, None] * np.exp(rng.normal(0.1, 0.1, (areas, 1)) * time)
    people[::40] *= np.clip(2 * time, 0, 1)
    ratio /= np.average(ratio, 0, people)
    tables = rng.poisson(people * ratio), people, ratio
    return tuple(pd.DataFrame(table, place.ids, range(2020 - years, 2020)) for table in tables)
