"""Fit one map from pandas objects."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import xarray as xr

from model.api.arguments import by_area, counts_by_period, counts_of, generator, model_settings, sorted_ids
from model.core.errors import AtlasError
from model.core.ranges import scaled_to_cases
from model.core.series import CountsOverTime, Proportions
from model.core.text import listed
from model.fitting.fit import fit_series
from model.geography.neighbours import Neighbours, edges_for, is_matrix
from model.measures.ehr import Excess
from model.measures.proportion import Proportion
from model.measures.sir import Incidence
from model.measures.trend import Trend
from model.survival.table import follow_up_from_frame


def fit_incidence(
    observed: pd.Series,
    expected: pd.Series,
    neighbours: Neighbours,
    *,
    at_most: pd.Series | None = None,
    covariates: pd.DataFrame | None = None,
    seed: int = 1,
    **settings: Any,
) -> xr.DataTree:
    """Fit the SIR model, and return converged draws with the areas sorted by id.

    `observed` and `expected` are indexed by area id. An area with a missing count, or with nothing
    observed or expected, has no estimate but still links its neighbours. Where `at_most` has a value, the
    count lies between `observed` and it. `neighbours` is two columns of id pairs, a GeoDataFrame, or an
    adjacency matrix, which is labelled with the ids or is in the order of `observed`.
    `covariates` has a numeric column for each. `settings` are the keys of the config's `[model]`.
    """
    ids, counts = counts_of(observed, expected, at_most, covariates)
    if covariates is not None:
        columns = {name: by_area(column, ids, str(name)) for name, column in pd.DataFrame(covariates).items()}
        covariates = pd.DataFrame(columns) if columns else None
    return fit_series(
        Incidence(counts, len(ids), covariates),
        ids,
        edges_for(neighbours, ids, observed.index),
        model_settings(settings),
        generator(seed),
    )


def fit_trends(
    observed: pd.DataFrame,
    expected: pd.DataFrame,
    neighbours: Neighbours,
    *,
    at_most: pd.DataFrame | None = None,
    seed: int = 1,
    **settings: Any,
) -> xr.DataTree:
    """Fit the model over time. The tables have a row for each area id and a column for each year or period.

    Expected counts are scaled to each column's total. A missing cell has no estimate. The other arguments
    are those of `fit_incidence`.
    """
    ids, steps = counts_by_period(observed, expected, at_most)
    counted = {
        name: (scaled_to_cases(one), middle) for name, (one, middle) in steps.items() if one.lower.any()
    }
    if len(counted) < 2:
        raise AtlasError.of("A trend needs cases in two years or more.")
    measure = Trend(CountsOverTime.of(*zip(*counted.values(), strict=True)), len(ids))
    fit = fit_series(
        measure, ids, edges_for(neighbours, ids, observed.index), model_settings(settings), generator(seed)
    )
    fit["constant_data"].coords["period"] = list(counted)
    return fit


def fit_proportion(
    events: pd.Series,
    trials: pd.Series,
    neighbours: Neighbours,
    *,
    at_most: pd.Series | None = None,
    seed: int = 1,
    **settings: Any,
) -> xr.DataTree:
    """Fit the binomial model. The posterior has `proportion`, and `ratio` to the whole map's proportion.

    An area without trials has no estimate. The other arguments are those of `fit_incidence`.
    """
    ids, counts = counts_of(events, trials, at_most, names=("events", "trials"))
    if (over := counts.lower > counts.expected).any():
        raise AtlasError.of(f"There are more `events` than `trials` in {listed(ids[counts.area[over]])}.")
    upper, total = np.minimum(counts.upper, counts.expected), counts.expected
    measure = Proportion(Proportions(counts.area, counts.lower, upper, total, total, 0 * total), len(ids))
    return fit_series(
        measure, ids, edges_for(neighbours, ids, events.index), model_settings(settings), generator(seed)
    )


def fit_survival(
    follow_up: pd.DataFrame, neighbours: pd.DataFrame, *, seed: int = 1, **settings: Any
) -> xr.DataTree:
    """Fit the EHR model, and return converged draws with the areas sorted by id.

    `follow_up` has a row for each area and stratum: `area_id`, `follow_up_year`, `deaths`,
    `expected_deaths` and `person_years`, and optionally `age_group`, `sex` and `cancer_type`. The map
    is every area in it or in `neighbours`. The other arguments are those of `fit_incidence`.
    """
    if not isinstance(follow_up, pd.DataFrame) or not isinstance(neighbours, pd.DataFrame):
        raise AtlasError.of("`follow_up` and `neighbours` must be DataFrames.")
    if is_matrix(neighbours):
        named = neighbours.columns if isinstance(neighbours.index, pd.RangeIndex) else neighbours.index
    elif isinstance(neighbours, gpd.GeoDataFrame):
        named = neighbours.get("area_id", neighbours.index)
    else:
        named = [*neighbours.to_numpy().ravel(), *follow_up.get("area_id", pd.Series()).dropna().unique()]
    ids = sorted_ids(pd.Index(named))
    data = follow_up_from_frame(follow_up, ids)
    return fit_series(
        Excess(data, len(ids)), ids, edges_for(neighbours, ids), model_settings(settings), generator(seed)
    )
