"""Trends and proportions against simulated truths, exact and as published."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import model
from benchmarks.validation.coverage import REGION, coverage
from model.core.trend import decade_slope
from tests.validation import simulate
from tests.validation.cases import Row


def in_bands(observed: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    return (observed // 5 * 5).clip(lower=observed.clip(upper=1)), (observed // 5 * 5 + 4).where(
        observed > 0, 0
    )


def covered(
    observed: pd.DataFrame, expected: pd.DataFrame, truth: pd.DataFrame, neighbours: pd.DataFrame
) -> Iterator[Row]:
    change = np.exp(np.log(truth) @ decade_slope(truth.columns.to_numpy(float), expected.sum().to_numpy()))
    for counts, (lower, upper) in (("exact", (observed, None)), ("in bands", in_bands(observed))):
        fit = model.fit_trends(lower, expected, neighbours, at_most=upper)
        years, changes = model.summarise(fit).dropna(), model.summarise_change(fit).dropna()
        yield {
            "counts": counts,
            "years in 80%": 100 * truth.stack()[years.index].between(years["p10"], years["p90"]).mean(),
            "changes in 80%": 100 * change[changes.index].between(changes["p10"], changes["p90"]).mean(),
            "called": 100 * (changes["confidence"] >= 0.6).mean(),
            "thin": fit["posterior"].attrs["thin"],
        }


def trend_rows(quick: bool) -> Iterator[Row]:
    areas = 200 if quick else simulate.NATIONAL
    for cases, change in ((10, 0.03), (0.4, 0.03), (3, 0)):
        tables = simulate.over_time(areas, 24, cases, np.random.default_rng(1), change)
        for row in covered(*tables, simulate.map_of(areas).neighbours):
            yield {"cases a year": cases, "changing": bool(change)} | row


def jump_rows(quick: bool) -> Iterator[Row]:
    """One area's rate doubles for good in 2010, on a map where nothing else changes or where much does."""
    for cases, change in ((10, 0), (10, 0.03), (50, 0), (50, 0.03)):
        rng = np.random.default_rng(2)
        observed, expected, truth = simulate.over_time(200 if quick else REGION, 20, cases, rng, change)
        area = (expected.sum(axis=1) - 20 * cases).abs().idxmin()
        truth.loc[area] = np.where(truth.columns < 2010, 1, 2)
        observed.loc[area] = rng.poisson(expected.loc[area] * truth.loc[area])
        fit = model.fit_trends(observed, expected, simulate.map_of(len(truth)).neighbours)
        shown = model.summarise(fit).loc[area, "p50"][[2000, 2009, 2010, 2019]]
        yield {"cases a year": cases, "changing": bool(change), **shown.rename(str)}


def proportion_rows(quick: bool) -> Iterator[Row]:
    for share in (0.02, 0.5, 0.95):
        yield {"proportion": share} | coverage(
            partial(simulate.proportion, share, REGION, 300), 3 if quick else 20
        )
