"""The form that both sources of numbers take: cells of cases by area, cancer and stratum."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from model.config.sources import Cases, CountsTable
from model.core.period import Period
from model.core.series import Mask
from model.sources.cancers import Group
from model.sources.cases import CaseList
from model.sources.coverage import Coverage
from model.sources.ledger import Ledger
from model.sources.population import Residents
from model.sources.strata import AGE, YEARS
from model.tables.dates import calendar_year


@dataclass(frozen=True)
class Tally:
    """`cells` has `area`, `code`, the strata, and the `lower` and `upper` ends of the count.

    Both ends are NaN where the count is missing. A table that gives expected counts has `expected` too,
    which is NaN for a row that the table omitted. The ledger has an entry for each cell.
    """

    section: CountsTable | Cases
    cells: pd.DataFrame
    ledger: Ledger
    codes: tuple[str, ...]
    groups: tuple[Group, ...]
    includes: Mask  # (code, code): the first one's rows count the second one's cases too
    unreadable: Mask  # by code
    by_sex: bool = True  # false where the sex is only a label from the config
    residents: Residents | None = None  # from the table's own `population` column
    absent: Mask = field(default_factory=lambda: np.zeros(0, bool))  # areas that have no such population
    coverage: Coverage = field(default_factory=Coverage)
    whole_years: Period | None = None  # of a case list


def tally_cases(cases: CaseList) -> Tally:
    ones = np.ones(len(cases.area))
    undated = np.isnat(cases.diagnosis_date)
    year = np.where(undated, cases.years[0], calendar_year(cases.diagnosis_date)).astype(np.int16)
    age = np.nan_to_num(np.floor(cases.age), nan=-1).astype(np.float32)
    columns = {"area": cases.area, "code": cases.code, "sex": cases.sex, "lower": ones, "upper": ones}
    columns |= dict(zip(AGE, cases.age_group or (age, age + 1), strict=True)) | dict.fromkeys(YEARS, year)
    cells = pd.DataFrame(columns, copy=False)
    ledger = Ledger(ones)
    ledger.leave_out(cases.not_invasive, "not invasive")
    ledger.leave_out_off_map(cases.area)
    ledger.leave_out(undated, "the date of diagnosis is missing", lost=True)
    if cases.strata is not None:
        cells = cells.join(cases.strata)
    return Tally(
        cases.section,
        cells,
        ledger,
        cases.codes,
        cases.groups,
        np.eye(len(cases.codes), dtype=bool),
        cases.unreadable,
        whole_years=cases.years,
    )
