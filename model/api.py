"""Fit one map from pandas objects."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import ValidationError

from model.config.file import problems_of
from model.config.fitting import ModelSettings
from model.core.errors import AtlasError, Findings
from model.core.period import Period
from model.core.ranges import scaled_to_cases
from model.core.series import Counts, CountsOverTime, Proportions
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
    ids, counts = _counts(observed, expected, at_most, covariates)
    if covariates is not None:
        columns = {
            name: _numbers(column, ids, str(name)) for name, column in pd.DataFrame(covariates).items()
        }
        covariates = pd.DataFrame(columns) if columns else None
    return fit_series(
        Incidence(counts, len(ids), covariates),
        ids,
        edges_for(neighbours, ids, observed.index),
        _settings(settings),
        _rng(seed),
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
    tables = [observed, expected, *[at_most] * (at_most is not None)]
    if not all(isinstance(table, pd.DataFrame) and table.columns.is_unique for table in tables):
        raise AtlasError.of("Give DataFrames with a row for each area and one column for each year.")
    if odd := list(observed.columns.symmetric_difference(expected.columns, sort=False)):
        raise AtlasError.of(f"Not in both `observed` and `expected`: the columns {listed(odd)}.")
    spans = {column: Period.parse(str(column)) for column in observed}
    steps = sorted((span, column) for column, span in spans.items() if span)
    if len(steps) < len(spans) or any(one[0].overlaps(later[0]) for one, later in pairwise(steps)):
        raise AtlasError.of('The columns must be years, or periods such as "2012-2016" that do not overlap.')
    counted = {}
    for span, column in steps:
        ids, counts = _counts(
            observed[column], expected[column], None if at_most is None else at_most.get(column)
        )
        if counts.lower.any():
            counted[column] = scaled_to_cases(counts), span.middle
    if len(counted) < 2:
        raise AtlasError.of("A trend needs cases in two years or more.")
    measure = Trend(CountsOverTime.of(*zip(*counted.values(), strict=True)), len(ids))
    fit = fit_series(
        measure, ids, edges_for(neighbours, ids, observed.index), _settings(settings), _rng(seed)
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
    ids, counts = _counts(events, trials, at_most, names=("events", "trials"))
    if (over := counts.lower > counts.expected).any():
        raise AtlasError.of(f"There are more `events` than `trials` in {listed(ids[counts.area[over]])}.")
    upper, total = np.minimum(counts.upper, counts.expected), counts.expected
    measure = Proportion(Proportions(counts.area, counts.lower, upper, total, total, 0 * total), len(ids))
    return fit_series(measure, ids, edges_for(neighbours, ids, events.index), _settings(settings), _rng(seed))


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
    elif "geometry" in neighbours:
        named = neighbours.get("area_id", neighbours.index)
    else:
        named = [*neighbours.to_numpy().ravel(), *follow_up.get("area_id", pd.Series()).dropna().unique()]
    ids = _sorted_ids(pd.Index(named))
    data = follow_up_from_frame(follow_up, ids)
    return fit_series(
        Excess(data, len(ids)), ids, edges_for(neighbours, ids), _settings(settings), _rng(seed)
    )


def _counts(
    observed: pd.Series,
    expected: pd.Series,
    at_most: pd.Series | None,
    covariates: pd.DataFrame | None = None,
    names: tuple[str, str] = ("observed", "expected"),
) -> tuple[pd.Index, Counts]:
    first, second = names
    ids = _area_ids(**{first: observed, second: expected}, at_most=at_most, covariates=covariates)
    lower, mean = _numbers(observed, ids, first), _numbers(expected, ids, second)
    upper = lower if at_most is None else _numbers(at_most, ids, "at_most")
    upper = np.where(np.isnan(upper), lower, upper)
    findings = Findings()
    for wrong, what in (
        (~ids.isin(observed.index) | ~ids.isin(expected.index), f"Not in both `{first}` and `{second}`"),
        ((lower < 0) | (mean < 0) | np.isinf(lower) | np.isinf(mean), "A negative or infinite count"),
        ((lower > 0) & ~(mean > 0), f"`{first}` is above 0 where `{second}` is not"),
        (upper < lower, f"`at_most` is below `{first}`"),
    ):
        if wrong.any():
            named = ", ".join(map(str, ids[wrong][:5]))
            findings.refuse(
                f"{what}: {wrong.sum()} areas, such as {named}.",
                f"Correct them, or set `{first}` to NaN there.",
            )
    findings.raise_problems()
    area = np.flatnonzero(~np.isnan(lower) & (mean > 0))
    return ids, Counts(area, lower[area], upper[area], mean[area])


def _area_ids(**tables: pd.Series | pd.DataFrame | None) -> pd.Index:
    for name, table in tables.items():
        if table is None:
            continue
        if (
            not isinstance(table, pd.Series | pd.DataFrame)
            or not table.index.is_unique
            or table.index.hasnans
        ):
            raise AtlasError.of(
                f"`{name}` must be a pandas object indexed by area id, with one row for each area."
            )
        if name != "covariates" and table.ndim > 1:
            raise AtlasError.of(f"`{name}` must be a Series, not a table.")
    indexes = [table.index for name, table in tables.items() if table is not None and name != "covariates"]
    return _sorted_ids(indexes[0].append(indexes[1:]))


def _sorted_ids(named: pd.Index) -> pd.Index:
    try:
        return named.unique().sort_values()
    except TypeError as error:
        raise AtlasError.of(
            "Some area ids are text and some are numbers.", "Use the same ids everywhere, read as text."
        ) from error


def _rng(seed: int) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise AtlasError.of("`seed` must be a whole number of 0 or more.") from error


def _numbers(column: pd.Series, ids: pd.Index, name: str) -> np.ndarray:
    try:
        return column.reindex(ids).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise AtlasError.of(
            f"`{name}` must hold numbers.", "Give a suppressed count's range with `at_most`."
        ) from error


def _settings(settings: dict[str, Any]) -> ModelSettings:
    try:
        return ModelSettings(**settings)
    except ValidationError as error:
        raise AtlasError(*problems_of(error, ModelSettings)) from error
