"""Characteristics of the areas, which the SIR model can adjust for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from model.config.geography import Covariates
from model.config.sources import CountsTable
from model.core.errors import AtlasError, Findings
from model.core.period import ALL_YEARS, Period
from model.core.series import Positions
from model.core.text import listed, spelling_key
from model.geography.ids import BLANK, area_positions
from model.geography.map import Geography
from model.tables.dates import year_spans
from model.tables.read import ANY, read_table
from model.tables.rows import Rows
from model.tables.values import numbers

WHEN = ("period", "year")
USE = 'Name the covariates under [covariates], as in `use = ["income"]`.'


@dataclass(frozen=True)
class AreaCovariates:
    tables: dict[Period, pd.DataFrame]  # a numeric column for each, sorted by name, in the order of the areas

    def during(self, period: Period) -> pd.DataFrame:
        """The mean over the years that it shares with the tables, or else the nearest table."""
        spans = list(self.tables)
        weights = np.array(
            [len(set(span.years) & set(period.years)) if period.first else 1 for span in spans]
        )
        if weights.astype(bool).sum() > 1:
            return sum(
                table * w for table, w in zip(self.tables.values(), weights / weights.sum(), strict=True)
            )
        return self.tables[
            min(spans, key=lambda span: (not span.overlaps(period), abs(sum(span) - sum(period))))
        ]


def read_covariates(
    section: Covariates, geography: Geography, findings: Findings, counts: Sequence[CountsTable] = ()
) -> AreaCovariates:
    use = section.use or tuple(name for name in section.columns if name not in ("area_id", *WHEN))
    rows = read_table(section, findings, ("area_id", *use), WHEN, others=None if use else ANY)
    area = area_positions(rows, geography)
    rows.refuse(area == BLANK, "These rows name no area.", "Give each an `area_id`, or delete it.")
    rows, area = rows.keep(area >= 0), area[area >= 0]
    names = sorted(
        use
        or [name for name in rows.frame if spelling_key(name) not in ("areaid", "name", "areaname", *WHEN)]
    )
    _refuse_outcomes(section, names, counts)
    rows.note(f"the covariates are: {listed(names, 30)}.")
    if not names:
        rows.refuse_table("There is no covariate beside `area_id`.", "Add a numeric column.")
    if unknown := sorted({*section.labels, *section.units} - set(names)):
        rows.refuse_table(f"`{unknown[0]}` has a label or a unit, but is no covariate.", "Correct its name.")
    when = next((name for name in WHEN if name in rows and name not in use), None)
    years = np.column_stack(year_spans(rows, when)) if when else np.zeros((len(rows), 2), int)
    spans = [Period(*span) for span in np.unique(years, axis=0).tolist()] or [ALL_YEARS]
    own = {span: (years == span).all(axis=1) for span in spans}
    ids = geography.areas.index
    return AreaCovariates({span: _table(rows.keep(at), area[at], names, ids) for span, at in own.items()})


def _table(rows: Rows, area: Positions, names: list[str], ids: pd.Index) -> pd.DataFrame:
    rows.refuse_repeats(area_id=area)
    table = pd.DataFrame(np.nan, ids, names)
    if len(absent := ids.delete(area)):
        rows.refuse_table(
            f"These areas have no row: {listed(absent)}.", "Every area needs a value of each covariate."
        )
    for at, name in enumerate(table):
        if not rows.text(name).str.contains("[0-9]").any():
            rows.refuse_table(f"`{name}` is not numeric.", USE)
            continue
        table.iloc[area, at] = numbers(rows, name, negative_ok=True)
        if table[name].nunique() == 1:
            rows.refuse_table(f"`{name}` is the same in every area.", "Leave it out.")
    if table.size and table.notna().all(axis=None) and (table.nunique() > 1).all():
        standard = (table - table.mean()) / table.std()
        if np.linalg.matrix_rank(standard.to_numpy(), rtol=1e-6) < table.shape[1]:
            rows.refuse_table(
                f"One of {listed(names, 12)} follows exactly from the others.", "Leave one out."
            )
    return table


def _refuse_outcomes(section: Covariates, names: list[str], counts: Sequence[CountsTable]) -> None:
    """A count would explain itself, and would enter a published fit without being suppressed."""
    outcomes = {"observed", *(spelling_key(str(one.columns.get("observed", "observed"))) for one in counts)}
    if found := [name for name in names if spelling_key(str(section.columns.get(name, name))) in outcomes]:
        what = f"`{found[0]}` is what the model explains, so it cannot be a covariate."
        raise AtlasError.of(what, USE, file=section.file)
