"""From a tally of cases, and populations where it needs them, to the SIR series and their account."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from model.config.sources import Cases, Standardisation, Trends
from model.core.errors import AtlasError, Findings
from model.core.messages import Message, message
from model.core.period import Period
from model.core.ranges import at_own_rates, scaled_to_cases
from model.core.series import Basis, Counts, National, Positions, Series, measure_of
from model.core.text import listed
from model.core.trend import trend_of
from model.expected.blocks import Blocks, Plan, plan_series
from model.expected.indirect import given
from model.expected.overview import Overview
from model.expected.standardise import Denominators, align
from model.expected.steps import plan_trends
from model.sources.ages import band_name
from model.sources.cancers import shown_code
from model.sources.ledger import Account
from model.sources.population import Residents
from model.sources.reference import Reference
from model.sources.sexes import SEXES, UNKNOWN_SEX
from model.sources.strata import YEARS, spans_in
from model.sources.tally import Tally


def incidence_series(
    tally: Tally,
    residents: Residents | None,
    reference: Reference | None,
    settings: Standardisation,
    trends: Trends | None,
    ids: pd.Index,
    findings: Findings,
) -> tuple[list[Series], Account, Overview | None]:
    """`residents` is None where the tally has its own expected counts."""
    _leave_out_ungrouped(tally, findings)
    tally.coverage.leave_out_uncovered(tally.cells, tally.ledger, len(ids))
    stratum = np.zeros(len(tally.cells), np.int64)
    if residents:
        tally, layout, stratum = align(tally, residents, reference, settings, findings)
    tally.ledger.leave_out((tally.cells["sex"] == UNKNOWN_SEX).to_numpy(), "the sex is not known", lost=True)
    if not tally.ledger.kept.any():
        findings.raise_problems()  # they are the cause, if there are any
        reasons = listed(
            f"{reason} ({cases:,.0f})" for reason, cases in tally.ledger.reasons(~tally.ledger.kept).items()
        )
        what = f"No row is left to model{': ' * bool(reasons)}{reasons}."
        raise AtlasError.of(what, "Check these columns.", file=tally.section.file)
    blocks, block = _index(tally, stratum, len(ids))
    plans = list(
        plan_series(
            blocks,
            tally.groups,
            measure_of(tally.section.event),
            zeros_absent=bool(residents),
            file=tally.section.file,
            findings=findings,
        )
    )
    denominators = residents and Denominators(
        tally, blocks, residents, reference, settings, layout, ids, findings
    )
    by_age = denominators.by_age if denominators else getattr(tally.section, "age_standardised", True)
    supplied = None if denominators else given(blocks, blocks.by_area("expected"))

    def series_of(plan: Plan, *, step: bool = False) -> Series:
        notes = Findings() if step else findings  # the pooled series have said it all
        expectation, national = (
            denominators.standardise(plan, notes, crude=step) if denominators else (supplied, National())
        )
        assert expectation
        data = blocks.counts(plan.blocks, expectation)
        if (step or settings.scale_expected) and data.lower.any():
            data = scaled_to_cases(data)
        national = _national(tally, blocks, plan, data, national, notes)
        mapped = data.lower.any() if step else data.upper.any()
        no_map = Message() if mapped else message("none_recorded", events=tally.section.event)
        basis = Basis(
            icd10=next(group.icd10 for group in tally.groups if group.name == plan.name.cancer),
            ages=band_name((layout.edges[0], layout.edges[-1])) if residents else None,
            fixed_rates=not step and (reference is not None or not (residents or at_own_rates(data))),
        )
        return Series(plan.name, data, plan.years, tally.section.event, by_age, national, no_map, basis=basis)

    series = [series_of(plan) for plan in plans]
    stepped = [*plan_trends(trends, tally, blocks, plans, bool(residents), findings)] if trends else []
    if plans and (blocks.within(np.any([plan.blocks for plan in plans], axis=0)) > 1).any():
        findings.note(
            f"{tally.section.file.name}: some rows contain others, so its account counts cases again."
        )
    for steps in stepped:
        series.append(trend_of([series_of(plan, step=True) for plan in steps]))
        plans.append(Plan(series[-1].name, np.any([plan.blocks for plan in steps], axis=0), None))
    _close_ledger(tally, block, plans, series, ids, findings)
    hidden = " (a hidden count is taken at its least)" * bool(
        (tally.cells["lower"] < tally.cells["upper"]).any()
    )
    account = tally.ledger.account(f"{tally.section.event.capitalize()} in {tally.section.file.name}{hidden}")
    if not (denominators and plans):
        return series, account, None
    mapped = np.any([plan.blocks for plan in plans], axis=0)
    return series, account, Overview.of(blocks, mapped, denominators.standardiser.exposure, layout)


def _leave_out_ungrouped(tally: Tally, findings: Findings) -> None:
    code = tally.cells["code"].to_numpy()
    outside = ~np.any([group.members for group in tally.groups], axis=0)[code] & tally.ledger.kept
    cases = np.bincount(code[outside], tally.ledger.cases[outside], len(tally.codes))
    common = [at for at in np.argsort(-cases, kind="stable") if cases[at]]
    if common:
        table = listed(
            [f"{shown_code(tally.codes[at])[:40] or 'blank'} ({cases[at]:,.0f})" for at in common], 30
        )
        findings.note(f"{tally.section.file.name}: in no cancer group: {table}.")
    tally.ledger.leave_out(tally.unreadable[code], "the cancer is blank or not an ICD-10 code", lost=True)
    tally.ledger.leave_out(outside, "in no cancer group")


def _index(tally: Tally, stratum: Positions, areas: int) -> tuple[Blocks, Positions]:
    """The kept cells by block, and the block of each one before those of one stratum are merged."""
    kept = tally.ledger.kept
    names = [
        name for name in ("area", "code", "sex", *YEARS, "lower", "upper", "expected") if name in tally.cells
    ]
    cells = tally.cells.loc[kept, names].reset_index(drop=True)
    spans, _ = spans_in(cells)
    if isinstance(tally.section, Cases):  # a year without a case is still a year of the list
        periods = [period for group in tally.groups for period in group.periods]
        spans = sorted({*spans, *(Period(year, year) for period in periods for year in period.years)})
    shape = (len(tally.codes), len(SEXES), len(spans))
    block = np.ravel_multi_index((cells.pop("code"), cells.pop("sex"), spans_in(cells, spans)[1]), shape)
    cells = cells.drop(columns=YEARS).assign(block=block, stratum=stratum[kept])
    if "expected" not in cells and (cells["lower"] != cells["upper"]).any():
        cells = cells.groupby(["block", "area", "stratum"], as_index=False).sum(skipna=False)
    return Blocks(cells, tally.codes, spans, tally.includes, areas), block


def _national(
    tally: Tally, blocks: Blocks, plan: Plan, data: Counts, made: National, findings: Findings
) -> National:
    """The figures, unless hidden or missing counts leave the total uncertain by more than 1%."""
    hidden = blocks.hidden_in(plan.blocks)
    shown = blocks.observed(plan.blocks).sum()
    least, most = (shown + hidden[end].sum(skipna=False) for end in ("lower", "upper"))
    unreported = bool(tally.absent.any())
    if "expected" in blocks.cells:
        rows = np.bincount(
            blocks.cells["area"][plan.blocks.ravel()[blocks.cells["block"]]], minlength=blocks.areas
        )
        unreported = not rows.all()
        if short := ((rows > 0) & (rows < rows.max())).sum():
            findings.note(
                f"{plan.name}: {short:,} areas lack some rows, and are fitted from those they have."
            )
    name = tally.section.file.name
    if unreported or not most <= 1.01 * least:
        findings.note(f"{name}: a series with hidden, missing or absent counts has no national figures.")
        return National()
    if most > least:
        findings.note(f"{name}: national figures allow for hidden counts where these move them by under 1%.")
    total = float(least + most) / 2
    return replace(made, total=total, per_year=total / plan.years if plan.years else None)


def _close_ledger(
    tally: Tally, block: Positions, plans: list[Plan], series: list[Series], ids: pd.Index, findings: Findings
) -> None:
    """Leave out the cases that reached no series, and name the areas that have no estimate."""
    at = np.flatnonzero(tally.ledger.kept)
    area, cases = tally.cells["area"].to_numpy()[at], tally.ledger.cases[at]
    estimated = [np.bincount(one.data.area, minlength=len(ids)) > 0 for one in series]
    asked = (
        np.any([plan.blocks.ravel() for plan in plans], axis=0)[block] if plans else np.zeros(len(at), bool)
    )
    lacking: dict[bytes, list[Series]] = {}
    for one, has in zip(series, estimated, strict=True):
        if not has.all() and not one.no_map:
            lacking.setdefault(has.tobytes(), []).append(one)
    for same in islice(lacking.values(), 3):  # the table of series has the number for each
        without = ids.delete(same[0].data.area)
        which = "any series" if len(same) == len(series) else listed((f"[{one.name}]" for one in same), 3)
        findings.note(
            f"No estimate in {which} for {len(without):,} of the areas, which lack a count, residents or an "
            f"expected count: {listed(without[:10], 10, len(without))}."
        )

    doubtful = np.flatnonzero(asked & ~np.all(estimated, axis=0)[area] & (cases > 0)) if plans else at[:0]
    reached = np.zeros(len(doubtful), bool)
    dropped = np.zeros(len(doubtful), bool)
    for plan, has in zip(plans, estimated, strict=True):
        inside = plan.blocks.ravel()[block[doubtful]]
        reached |= inside & has[area[doubtful]]
        dropped |= inside & ~has[area[doubtful]]
    if dropped.any():
        named = listed(ids[np.unique(area[doubtful[dropped]])], 20)
        findings.note(f"These areas have cases but no population or expected count to go with them: {named}.")
    for rows, reason, lost in (
        (at[~asked], "outside the periods and sexes that are mapped", False),
        (at[doubtful[~reached]], "the area has no population or expected count", True),
    ):
        mask = np.zeros(len(tally.cells), bool)
        mask[rows] = True
        tally.ledger.leave_out(mask, reason, lost=lost)
