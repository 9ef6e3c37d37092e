"""Check the arguments of the Python calls, and turn them into arrays."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from model.config.file import problems_of
from model.config.fitting import ModelSettings
from model.core.errors import AtlasError, Findings
from model.core.period import Period
from model.core.series import Counts
from model.core.text import listed


def counts_of(
    observed: pd.Series,
    expected: pd.Series,
    at_most: pd.Series | None,
    covariates: pd.DataFrame | None = None,
    names: tuple[str, str] = ("observed", "expected"),
) -> tuple[pd.Index, Counts]:
    first, second = names
    ids = _area_ids(**{first: observed, second: expected}, at_most=at_most, covariates=covariates)
    lower, mean = by_area(observed, ids, first), by_area(expected, ids, second)
    upper = lower if at_most is None else by_area(at_most, ids, "at_most")
    upper = np.where(np.isnan(upper), lower, upper)
    absent = (observed.index.get_indexer(ids) < 0) | (expected.index.get_indexer(ids) < 0)
    findings = Findings()
    for wrong, what in (
        (absent, f"Not in both `{first}` and `{second}`"),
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
    return sorted_ids(indexes[0].append(indexes[1:]))


def sorted_ids(named: pd.Index) -> pd.Index:
    try:
        return named.unique().sort_values()
    except TypeError as error:
        raise AtlasError.of(
            "Some area ids are text and some are numbers.", "Use the same ids everywhere, read as text."
        ) from error


def generator(seed: int) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise AtlasError.of("`seed` must be a whole number of 0 or more.") from error


def by_area(column: pd.Series, ids: pd.Index, name: str) -> np.ndarray:
    try:
        return column.reindex(ids).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise AtlasError.of(
            f"`{name}` must hold numbers.", "Give a suppressed count's range with `at_most`."
        ) from error


def model_settings(settings: dict[str, Any]) -> ModelSettings:
    try:
        return ModelSettings(**settings)
    except ValidationError as error:
        raise AtlasError(*problems_of(error, ModelSettings)) from error


def counts_by_period(
    observed: pd.DataFrame, expected: pd.DataFrame, at_most: pd.DataFrame | None
) -> tuple[pd.Index, dict[Hashable, tuple[Counts, float]]]:
    """By column, in order of time: its counts and its middle year."""
    tables = [observed, expected, *[at_most] * (at_most is not None)]
    if not all(isinstance(table, pd.DataFrame) and table.columns.is_unique for table in tables):
        raise AtlasError.of("Give DataFrames with a row for each area and one column for each year.")
    if odd := list(observed.columns.symmetric_difference(expected.columns, sort=False)):
        raise AtlasError.of(f"Not in both `observed` and `expected`: the columns {listed(odd)}.")
    if at_most is not None and (odd := list(at_most.columns.difference(observed.columns, sort=False))):
        what = f"`at_most` has columns that `observed` lacks: {listed(map(repr, odd))}."
        raise AtlasError.of(what, "Label both with numbers, or both with text.")
    spans = [(span, column) for column in observed if (span := Period.parse(str(column)))]
    spans.sort(key=lambda pair: pair[0])
    if not 0 < len(spans) == observed.shape[1] or any(a.overlaps(b) for (a, _), (b, _) in pairwise(spans)):
        raise AtlasError.of('The columns must be years, or periods such as "2012-2016" that do not overlap.')
    steps = {}
    for span, column in spans:
        ids, counts = counts_of(
            observed[column], expected[column], None if at_most is None else at_most.get(column)
        )
        steps[column] = counts, span.middle
    return ids, steps
