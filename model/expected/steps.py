"""Which trends a source gives, and the steps of each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from model.config.sources import Trends
from model.core.errors import Findings
from model.core.period import Period
from model.core.series import STEP
from model.core.text import listed, name_key
from model.expected.blocks import Blocks, Plan, plan_series
from model.sources.tally import Tally

FEWEST_A_STEP, FEWEST = 10, 200  # cases, for a cancer that the config does not name


def plan_trends(
    settings: Trends,
    tally: Tally,
    blocks: Blocks,
    pooled: Sequence[Plan],
    zeros_absent: bool,
    findings: Findings,
) -> Iterator[list[Plan]]:
    """A plan for each step of each trend."""
    named, file = {name_key(name) for name in settings.cancers}, tally.section.file
    for group in tally.groups:
        own = [plan.name for plan in pooled if plan.name.cancer == group.name]
        if not own or (named and name_key(group.name) not in named):
            continue
        held = blocks.present if zeros_absent else blocks.present[group.members]
        spans = [blocks.spans[at] for at in np.flatnonzero(held.any(axis=(0, 1)))]
        steps = _steps(spans, settings, tally, findings)
        sexes = list(dict.fromkeys(name.sex for name in own))
        wanted = settings.sexes or [sex for sex in sexes if sex == "persons"] or sexes
        for sex in [sex for sex in wanted if sex in sexes or len(sexes) > 1] or sexes if steps[1:] else ():
            one = (replace(group, sexes=(sex,), periods=steps),)
            measure = own[0].measure + STEP
            plans = [
                *plan_series(blocks, one, measure, zeros_absent=zeros_absent, file=file, findings=findings)
            ]
            cases = sum(
                blocks.observed(p.blocks).sum() + blocks.hidden_in(p.blocks)["lower"].sum() for p in plans
            )
            if plans and (named or cases >= max(FEWEST, FEWEST_A_STEP * len(plans))):
                yield plans
            elif plans:
                findings.note(
                    f"{group.name} has too few cases for a trend. `cancers` under [trends] overrules that."
                )


def _steps(spans: list[Period], settings: Trends, tally: Tally, findings: Findings) -> tuple[Period, ...]:
    file, years = tally.section.file, settings.years or tally.whole_years
    spans = [span for span in spans if span.first and (not years or years.holds(span))]
    finest = sorted(span for span in spans if not any(span != other and span.holds(other) for other in spans))
    for one, later in pairwise(finest):
        if one.overlaps(later):
            remedy = "Give the counts for single years, or for periods that share no year."
            findings.refuse(
                f"A trend cannot step through {one} and {later}, which overlap.", remedy, file=file
            )
            return ()
    if not finest:
        return ()
    whole = Period(finest[0].first, finest[-1].last)
    if settings.years and tally.whole_years and not tally.whole_years.holds(whole):
        what = f"The cases look whole only for {tally.whole_years}, so a trend over {whole} would mislead."
        findings.refuse(what, f'Set `years = "{tally.whole_years}"` under [trends].', file=file)
    if lacking := sorted(set((settings.years or whole).years).difference(*(span.years for span in finest))):
        findings.note(f"{file.name}: trends pass over {listed(lacking, 12)}, for which it has no rows.")
    runs = (list(run) for _, run in groupby(finest, lambda span: (whole.last - span.last) // settings.every))
    return tuple(Period(run[0].first, run[-1].last) for run in runs)
