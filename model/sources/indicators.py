"""Events out of trials, by area and stratum: from a table, or from a column of the case list."""

import numpy as np
import pandas as pd

from model.config.indicators import Indicator
from model.core.errors import AtlasError, Findings
from model.core.period import Period
from model.core.text import listed, name_key
from model.geography.ids import area_positions
from model.geography.map import Geography
from model.sources.cases import CaseList
from model.sources.correspondence import crossing_of
from model.sources.ledger import Ledger
from model.sources.sexes import UNKNOWN_SEX
from model.sources.strata import (
    AGE,
    COLUMNS,
    YEARS,
    heading_column,
    ranks,
    read_strata,
    replaced_persons,
    totals,
)
from model.tables.dates import calendar_year
from model.tables.read import read_table
from model.tables.values import count_ranges, numbers

FIGURES = ["lower", "upper", "trials"]
WIDEST = 100  # range of events
AGE_BREAKS = [0, 15, 55, 65, 75]  # for a case list


def from_table(section: Indicator, geography: Geography, findings: Findings) -> tuple[pd.DataFrame, Ledger]:
    """Cells with `area`, the strata and FIGURES. The ledger counts their trials."""
    rows = read_table(section, findings, ["area_id", "events", "trials"], COLUMNS, across=heading_column)
    crossing, cells = crossing_of(rows, geography, "indicator"), read_strata(rows, ())
    lower, upper = count_ranges(rows, "events", section.suppressed)
    trials = numbers(rows, "trials", whole=True, missing_ok=True)
    cells["area"] = area_positions(rows, crossing.source, cases=np.nan_to_num(trials))
    rows.refuse(lower > trials, "There are more `events` than `trials` here.", "Check which column is which.")
    upper = np.minimum(upper, trials)
    what = f"These ranges of events are over {WIDEST} wide."
    rows.refuse(upper - lower > WIDEST, what, "Give the counts, or leave them blank.", quote="events")
    mapped = (cells["area"] >= 0).to_numpy()
    rows.keep(mapped).refuse_repeats(**{"area and stratum": ranks(cells)[mapped]})
    sized = cells.assign(code=0, trials=trials)
    total = totals(rows, sized, "code")
    total |= replaced_persons(rows, sized, "trials", mapped & ~total)
    rows.findings.raise_problems()
    cells = crossing.carry(cells.assign(lower=lower, upper=upper, trials=trials, total=total), FIGURES)
    ledger = Ledger(cells["trials"].fillna(0).to_numpy())
    ledger.leave_out(cells.pop("total").to_numpy(bool), "totals of other rows")
    ledger.leave_out_off_map(cells["area"].to_numpy())
    ledger.leave_out((cells["sex"] == UNKNOWN_SEX).to_numpy(), "the sex is not known", lost=True)
    ledger.leave_out(
        cells[FIGURES].isna().any(axis=1).to_numpy(), "the events or trials are missing", lost=True
    )
    return cells, ledger


def from_cases(
    section: Indicator, cases: CaseList | None, findings: Findings
) -> tuple[pd.DataFrame, Ledger, tuple[Period, ...]]:
    """Likewise, with a cell for each case; and the cancer's own periods."""
    groups = {name_key(group.name): group for group in cases.groups} if cases else {}
    if not (cases and section.column and (group := groups.get(name_key(section.cancer or "")))):
        remedy = (
            f"There are: {listed((one.name for one in groups.values()), 30)}." if groups else "Add [cases]."
        )
        raise AtlasError.of(
            f"No case list has the cancer `{section.cancer}`.", remedy, place="indicator.cancer"
        )
    own = group.members[cases.code] & ~cases.not_invasive & ~np.isnat(cases.diagnosis_date)
    marks = pd.Series(cases.marks[section.column][own])
    yes, no = (
        {" ".join(str(value).casefold().split()) for value in values} for values in (section.yes, section.no)
    )
    held = marks.value_counts().loc[lambda counts: counts > 0]
    if yes & no or not (yes & set(held.index) and no & set(held.index)):
        what = f"`yes` and `no` must each have values of their own from `{section.column}`."
        raise AtlasError.of(what, f"It has: {listed(held.index[held >= 5], 30)}.", place="indicator")
    if len(others := held[~held.index.isin(yes | no)]):
        counted = (f"{value or 'blank'} ({count:,})" for value, count in others.items())
        findings.note(f"{section.name}: neither `yes` nor `no`, and so left out: {listed(counted, 12)}.")
    age = (cases.age_group[0] if cases.age_group else cases.age)[own]
    band, year = np.digitize(np.nan_to_num(age, nan=-1), AGE_BREAKS), calendar_year(cases.diagnosis_date[own])
    events = marks.isin(yes).to_numpy(float)
    columns = {"area": cases.area[own], "sex": cases.sex[own], AGE[0]: band, AGE[1]: band + 1}
    cells = pd.DataFrame(
        columns | dict.fromkeys(YEARS, year) | {"lower": events, "upper": events, "trials": 1.0}
    )
    ledger = Ledger(np.ones(len(cells)))
    ledger.leave_out_off_map(cells["area"].to_numpy())
    ledger.leave_out((cells["sex"] == UNKNOWN_SEX).to_numpy(), "the sex is not known", lost=True)
    ledger.leave_out(~marks.isin(yes | no).to_numpy(), f"`{section.column}` is neither `yes` nor `no`")
    return cells, ledger, group.periods
