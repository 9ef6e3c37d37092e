"""From an indicator's cells to its series."""

import numpy as np
import pandas as pd
from scipy.special import logit

from model.config.indicators import Indicator
from model.core.errors import AtlasError, Findings
from model.core.messages import Message, message
from model.core.period import Period
from model.core.series import Basis, National, Proportions, Series, SeriesName
from model.core.text import listed
from model.geography.map import Geography
from model.measures.proportion import Proportion
from model.sources.cases import CaseList
from model.sources.indicators import FIGURES, from_cases, from_table
from model.sources.ledger import Account
from model.sources.sexes import PERSONS, SEXES
from model.sources.strata import AGE, YEARS, spans_in

PRIOR_TRIALS = 2  # at the overall proportion, added to each stratum so that none is 0 or 1


def indicator_series(
    section: Indicator, geography: Geography, cases: CaseList | None, findings: Findings
) -> tuple[list[Series], Account]:
    if section.column:
        cells, ledger, usual = from_cases(section, cases, findings)
    else:
        cells, ledger = from_table(section, geography, findings)
        spans = spans_in(cells[ledger.kept])[0]
        longer = tuple(span for span in spans if span.first < span.last)
        usual = longer or tuple(Period(first.first, spans[-1].last) for first in spans[:1])
    held = [SEXES[sex] for sex in np.unique(cells["sex"][ledger.kept])]
    series, asked = [], np.zeros(len(cells), bool)
    for period in section.periods or usual:
        during = (period.first <= cells[YEARS[0]]) & (cells[YEARS[1]] <= period.last) & ledger.kept
        whole = during & (cells[YEARS] == list(period)).all(axis=1)
        for sex in section.sexes or (held if len(held) == 1 else [SEXES[PERSONS]]):
            chosen = (whole if whole.any() else during) & (
                (cells["sex"] == SEXES.index(sex)) | (sex == "persons")
            )
            name = SeriesName(Proportion.code, section.name, sex, str(period))
            if not cells["trials"][chosen].sum():
                remedy = f"It has {listed(held)}, for {listed(map(str, usual)) or 'no named period'}."
                raise AtlasError.of(f"There are no trials for {name}.", remedy, place="indicator")
            series.append(_series(name, cells[chosen], section))
            asked |= chosen.to_numpy()
    if not series:
        raise AtlasError.of(
            "No row has an area, events and trials.", "Check these columns.", file=section.file
        )
    ledger.leave_out(~asked, "outside the periods and sexes that are mapped")
    return series, ledger.account(f"Trials of {section.name}")


def _series(name: SeriesName, cells: pd.DataFrame, section: Indicator) -> Series:
    strata, hidden = ["sex", *AGE], cells["lower"] < cells["upper"]
    exact = cells[~hidden].groupby(["area", *strata], as_index=False)[FIGURES].sum()
    rows = pd.concat([exact, cells.loc[hidden, list(exact)]]).query("trials > 0").sort_values(list(exact))
    rows = rows.reset_index(drop=True).assign(events=lambda x: (x["lower"] + x["upper"]) / 2)
    overall = rows["events"].sum() / rows["trials"].sum()
    mixed = bool(rows["lower"].any() and (rows["upper"] < rows["trials"]).any())
    sums = rows.groupby(strata)[["events", "trials"]].transform("sum")
    shares = (sums["events"] + PRIOR_TRIALS * overall) / (sums["trials"] + PRIOR_TRIALS)
    offset = (logit(shares) - logit(overall)).round(9).to_numpy() if mixed else np.zeros(len(rows))
    lower, upper, trials = (rows[column].to_numpy(float) for column in FIGURES)
    return Series(
        name,
        Proportions(rows["area"].to_numpy(np.int64), lower, upper, trials, trials, offset + 0.0),
        event="people",
        age_standardised=rows[AGE[0]].nunique() > 1,
        national=National(proportion=overall if (upper - lower).sum() <= 0.01 * lower.sum() else None),
        no_map=Message() if mixed else message("all_alike"),
        basis=Basis(fixed_rates=False, higher_is_better=section.higher_is == "better"),
    )
