"""Expected counts for a published table that gives a ratio or a rate beside each count."""

from dataclasses import replace

import numpy as np
import pandas as pd

from model.core.errors import Findings
from model.core.series import Floats
from model.tables.rows import Rows
from model.tables.values import numbers

MOST_ZEROS = 0.02  # of the rows. More than this, dropped, would leave a map of the higher areas
ROUNDING = 0.01  # the most by which a printed rate typically differs from the exact one


def is_crude(rows: Rows, column: str, observed: pd.Series) -> bool:
    """Whether a ratio or rate is only the count over the table's `population`, on some scale."""
    unjudged = replace(rows, findings=Findings())
    people = numbers(unjudged, "population", whole=True, missing_ok=True)
    scale = numbers(unjudged, column, missing_ok=True) * people / observed.where(observed > 0)
    scale = scale[scale > 0]
    return scale.empty or bool((scale / scale.median() - 1).abs().median() < ROUNDING)


def implied_expected(rows: Rows, column: str, cells: pd.DataFrame, strata: list[str]) -> Floats:
    """The count over the ratio. A rate is first divided by that of all the areas in its stratum."""
    values = numbers(rows, column, missing_ok=True)
    shown = cells["lower"].where((cells["lower"] == cells["upper"]) & (cells["area"] >= 0))
    usable = (shown > 0) & (values > 0)

    def pooled(figures: pd.Series) -> pd.Series:
        return figures.groupby([cells[name] for name in strata], observed=True).transform("sum")

    expected = (shown / values).where(usable)
    if column == "ratio" and usable.any() and np.median(values[usable]) > 20:
        remedy = "Name the column as `rate` in `columns`, so that it is compared with the map's average."
        rows.refuse_table("These ratios are not on a scale where 1 is the average.", remedy)

    # A count of none, or a hidden one, says nothing of what was expected. Its population does.
    if "population" in rows:
        people = pd.Series(numbers(rows, "population", whole=True, missing_ok=True))
        both = usable & people.notna()
        expected = expected.fillna(people * pooled(expected.where(both)) / pooled(people.where(both)))
    if column == "rate":
        counted = expected.notna() & shown.notna()
        expected *= pooled(shown.where(counted)) / pooled(expected.where(counted))
    if (lost := (shown == 0) & expected.isna()).sum() > MOST_ZEROS * shown.count():
        what = f"{lost.sum():,} counts are 0, and a {column} of 0 does not say how many were expected."
        rows.doubt("suppression", what, "Add a column of `expected` or of `population`.")
    return expected.to_numpy(float)
