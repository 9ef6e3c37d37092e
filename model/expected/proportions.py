"""From an indicator's cells to its series."""

import numpy as np
import pandas as pd
from scipy.special import logit

from model.config.indicators import Indicator
from model.core.errors import AtlasError, Findings
from model.core.messages import Message, message
from model.core.period import Period
from model.core.series import Basis, National, Proportions, Series, SeriesName
from model.expected.blocks import Blocks, plan_series
from model.geography.map import Geography
from model.measures.proportion import Proportion
from model.sources.cancers import Group
from model.sources.cases import CaseList
from model.sources.coverage import Coverage
from model.sources.indicators import FIGURES, from_cases, from_table
from model.sources.ledger import Account
from model.sources.sexes import PERSONS, SEXES
from model.sources.strata import AGE, spans_in

PRIOR_TRIALS = 2  # at the overall proportion, added to each stratum so that none is 0 or 1


def indicator_series(
    section: Indicator, geography: Geography, cases: CaseList | None, coverage: Coverage, findings: Findings
) -> tuple[list[Series], Account]:
    usual: tuple[Period, ...] = ()
    file, years = section.file, set[Period]()
    if section.column:
        cells, ledger, usual = from_cases(section, cases, findings)
        assert cases
        # A year without a case is still a year of the list.
        years = {Period(year, year) for period in (cases.years, *usual) for year in period.years}
        file = cases.section.file
    else:
        cells, ledger = from_table(section, geography, findings)
    coverage.leave_out_uncovered(cells, ledger, len(geography.areas))
    kept = cells[ledger.kept]
    if kept.empty:
        raise AtlasError.of("No row has an area, events and trials.", "Check these columns.", file=file)
    spans = sorted({*spans_in(kept)[0], *years})
    block = np.ravel_multi_index((kept["sex"], spans_in(kept, spans)[1]), (len(SEXES), len(spans)))
    blocks = Blocks(
        kept.assign(block=block), (section.name,), spans, np.eye(1, dtype=bool), len(geography.areas)
    )
    held = tuple(SEXES[sex] for sex in np.unique(kept["sex"]))
    sexes = section.sexes or (held if len(held) == 1 else (SEXES[PERSONS],))
    groups = (Group(section.name, np.ones(1, bool), sexes, section.periods or usual),)
    series, asked, findings = [], np.zeros(len(cells), bool), findings.part()
    for plan in plan_series(
        blocks,
        groups,
        Proportion.code,
        zeros_absent=bool(section.column),
        file=file,
        findings=findings,
        heading=section.heading,
    ):
        chosen = plan.blocks.ravel()[block]
        if not kept["trials"][chosen].sum():
            remedy = f"Change `sexes` or `periods` under {section.heading}."
            raise AtlasError.of(f"There are no trials for {plan.name}.", remedy, file=file)
        series.append(_series(plan.name, kept[chosen], section))
        asked[ledger.kept] |= chosen
    findings.raise_problems()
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
