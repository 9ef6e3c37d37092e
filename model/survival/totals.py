"""Rows of a follow-up table that add up its other rows, over ages or cancer types."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from model.core.errors import AtlasError
from model.core.series import Mask
from model.core.text import listed
from model.sources.ages import ALL_AGES, band_of

EVERY_TYPE = re.compile(r"(?i)(all|total)([\W_]*(cancer|site|type|combined).*)?")
LEUKAEMIA = "ALL"  # acute lymphoblastic, unless it is the sum of the other types
ROUNDING = 0.01


def total_rows(table: pd.DataFrame, file: Path | str = "") -> Mask:
    """`table` is of one cancer and period. Each sex and type may have its own age groups."""
    table, total = table.reset_index(drop=True), np.zeros(len(table), bool)
    for column, apart in (("age_group", ["sex", "cancer_type"]), ("cancer_type", ["sex"])):
        if column in table:
            kept = table[~total].assign(one=0, level=table[column].astype(str))
            for _, part in kept.groupby(["one", *kept.filter(apart)], observed=True):
                time = part["person_years"].astype(float).groupby(part["level"]).sum()
                total[part.index] = part["level"].isin([*_totals_among(time, column, file)])
    return total


def _totals_among(time: pd.Series, column: str, file: Path | str) -> Iterator[str]:
    """`time` is the person-years of each level."""
    holds = _holds_ages if column == "age_group" else _holds_type
    inside = {level: [other for other in time.index if holds(level, other)] for level in time.index}
    for level, others in inside.items():
        if not (parts := [other for other in others if not inside[other]]):
            continue
        # All ages may take in some that have no rows, such as children.
        every_age = column == "age_group" and band_of(level) == ALL_AGES
        if every_age or math.isclose(time[level], time[parts].sum(), rel_tol=ROUNDING):
            yield level
        elif level != LEUKAEMIA:
            what = (
                f"In `{column}`, `{level}` takes in {listed(parts)}, but its person-years are not their sum."
            )
            raise AtlasError.of(what, "Keep the total or all of its parts, not both.", file=file)


def _holds_ages(level: str, other: str) -> bool:
    outer, inner = band_of(level), band_of(other)
    return bool(outer and inner and outer != inner and outer[0] <= inner[0] and inner[1] <= outer[1])


def _holds_type(level: str, other: str) -> bool:
    return bool(EVERY_TYPE.fullmatch(level)) and not EVERY_TYPE.fullmatch(other)
