"""Reference rates, for expected counts that compare the map with somewhere else."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from model.config.sources import ReferenceRates
from model.core.errors import Findings
from model.core.text import spelling_key
from model.sources.strata import AGE, COLUMNS, TOLD_APART, ranks, read_strata, totals
from model.tables.read import read_table
from model.tables.values import numbers


@dataclass(frozen=True)
class Reference:
    """`cells` has the strata, `cancer` (as a key, or blank) and `rate` per person-year."""

    section: ReferenceRates
    cells: pd.DataFrame


def read_reference(section: ReferenceRates, further: Sequence[str], findings: Findings) -> Reference:
    rows = read_table(section, findings, ["rate", *further], ["cancer", *COLUMNS])
    cells = read_strata(rows, further)
    cells["cancer"] = rows.text("cancer").map(spelling_key).to_numpy() if "cancer" in rows else ""
    if not rows.findings.problems:
        rows.refuse_repeats(TOLD_APART, **{"cancer and stratum": ranks(cells)})
    cells["rate"] = numbers(rows, "rate") / section.per
    rows.findings.raise_problems()
    rows.note(f"the rates are taken to be per {section.per:,.0f} person-years.")
    return Reference(section, cells[~totals(rows, cells, "cancer") & (cells[AGE[0]] >= 0)])
