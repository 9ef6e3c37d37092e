"""How default fits do against a fixed truth, over repeated simulated data sets. Figures are percentages."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import model
from model.fitting.fit import predicted
from tests.validation import simulate
from tests.validation.cases import Case, Row
from tests.validation.simulate import LUNG, NATIONAL, PROSTATE

REGION = 500  # areas
VARIANCES = (0, 0.02, 0.06, 0.25)
Maker = Callable[[np.random.Generator], Case]


def estimates(make: Maker, repeats: int, **settings: Any) -> pd.DataFrame:
    """The summaries of `repeats` data sets, which are the same ones whatever the settings."""
    tables = {}
    for seed in range(repeats):
        case = make(np.random.default_rng([seed, 7]))
        tables[seed] = model.summarise(case.fit(seed=seed, **settings)).assign(truth=case.truth).dropna()
    table = pd.concat(tables, names=["data set"])
    likely = table["confidence"] >= 0.6
    return table.assign(above=likely & (table["p50"] > 1), below=likely & (table["p50"] < 1))


def coverage(make: Maker, repeats: int, **settings: Any) -> Row:
    table = estimates(make, repeats, **settings)
    truth, called = table["truth"], table["above"] | table["below"]
    by_data_set = 100 * truth.between(table["p10"], table["p90"]).groupby("data set").mean()
    return {
        "data sets": repeats,
        "error": np.sqrt((np.log(table["p50"] / truth) ** 2).mean()),
        "in 60%": 100 * truth.between(table["p20"], table["p80"]).mean(),
        "in 80%": by_data_set.mean(),
        "its se": by_data_set.sem(),
        "called different": 100 * called.mean(),
        "of those, wrong side": 100 * (table["above"] != (truth > 1))[called].mean(),
    }


def incidence_rows(quick: bool) -> Iterator[Row]:
    """Weak data get more data sets, since their coverage swings from one to the next."""
    for (expected, repeats), variance in product(((0.5, 30), (2, 40), (8, 16), (25, 8), (250, 6)), VARIANCES):
        make = partial(simulate.incidence, "", REGION, expected, variance=variance)
        yield {"expected": expected, "variance": variance} | coverage(make, 2 if quick else repeats)


def outlier_rows(quick: bool) -> Iterator[Row]:
    """The share of maps from the model itself on which some area is set apart."""
    for areas, expected, variance in ((30, 25, 0.06), (100, 2, 0.25), (100, 250, 0.06), (REGION, 25, 0.25)):
        seeds = range(2 if quick else 150)
        cases = (
            simulate.incidence("", areas, expected, np.random.default_rng([k, 8]), variance=variance)
            for k in seeds
        )
        apart = sum(len(predicted(case.fit(draws=400))) > 0 for case in cases)
        yield {
            "areas": areas,
            "expected": expected,
            "variance": variance,
            "maps": len(seeds),
            "with an area apart": apart,
        }


def hidden_rows(quick: bool) -> Iterator[Row]:
    """The same counts fitted as they are, and in the bands that are published."""

    def make(expected: float, hide: bool, rng: np.random.Generator) -> Case:
        place = simulate.map_of(REGION)
        case = simulate.counts("", place, expected * place.sizes(rng), np.exp(place.field(rng, 0.2)), rng)
        return simulate.in_bands(case) if hide else case

    for expected, hide in product((3.0, 8.0), (False, True)):
        yield {"expected": expected, "hidden": hide} | coverage(
            partial(make, expected, hide), 2 if quick else 20
        )


def survival_rows(quick: bool) -> Iterator[Row]:
    settings = [(LUNG, REGION, 24), (PROSTATE, REGION, 20), (LUNG, NATIONAL, 4), (PROSTATE, NATIONAL, 20)]
    for cancer, areas, repeats in settings[: 2 if quick else 4]:
        row = coverage(partial(simulate.survival, cancer, areas), 2 if quick else repeats)
        yield {"cancer": cancer.name, "areas": areas} | row


def background_rows(quick: bool) -> Iterator[Row]:
    """The cancer is the same everywhere, while other deaths run from 0.7 to 1.3 times the national rate."""
    levels = (0.7, 0.85, 1.0, 1.15, 1.3)
    for name, life_table in (("by zone", levels), ("national", (1.0,) * len(levels))):
        make = partial(
            simulate.survival, PROSTATE, REGION, variance=0, other_deaths=levels, life_table=life_table
        )
        table = estimates(make, 1 if quick else 3)
        low, high = table["p50"].quantile([0.05, 0.95])
        called = 100 * (table["above"] | table["below"]).mean()
        yield {"life table": name, "EHR, 5th centile": low, "95th": high, "called different": called}


def verdict_rows(quick: bool) -> Iterator[Row]:
    """The risk is 1 except in ten lone areas, or in five areas together with their neighbours."""
    place = simulate.map_of(REGION)

    def make(expected: float, risk: float, clusters: bool, rng: np.random.Generator) -> Case:
        raised = rng.choice(REGION, 5 if clusters else 10, replace=False)
        if clusters:
            raised = place.edges[np.isin(place.edges, raised).any(axis=1)]
        ratio = np.where(np.isin(np.arange(REGION), raised), risk, 1)
        return simulate.counts("", place, np.full(REGION, expected), ratio, rng)

    patterns = [("nowhere", 1.0), *product(("lone areas", "clusters"), (1.5, 2.0))]
    for expected, (pattern, risk) in product((20.0,) if quick else (5.0, 20.0, 50.0), patterns):
        table = estimates(partial(make, expected, risk, pattern == "clusters"), 1 if quick else 5)
        raised = table["truth"] > 1
        yield {
            "expected": expected,
            "raised in": pattern,
            "risk": risk,
            "found": 100 * table["above"][raised].mean(),
            "falsely above": 100 * table["above"][~raised].mean(),
            "falsely below": 100 * table["below"][~raised].mean(),
        }
