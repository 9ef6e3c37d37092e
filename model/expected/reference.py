"""Expected counts at reference rates."""

import numpy as np

from model.core.errors import AtlasError
from model.core.period import ALL_YEARS, Period
from model.core.series import Floats
from model.core.text import spelling_key
from model.expected.blocks import Plan
from model.expected.indirect import Exposure
from model.sources.population import Layout
from model.sources.reference import Reference
from model.sources.sexes import FEMALE, MALE, PERSONS
from model.sources.strata import AGE, YEARS


def reference_expected(
    reference: Reference, plan: Plan, spans: list[Period], layout: Layout, exposure: Exposure, by_sex: bool
) -> Floats:
    """Each area's expected count. The layout's age groups must each lie within one band of the rates."""
    cells = reference.cells[reference.cells["cancer"].isin(["", spelling_key(plan.name.cancer)])]
    needed = np.any(plan.blocks, axis=0)
    if by_sex and {MALE, FEMALE} <= set(cells["sex"]):
        needed = np.stack(
            [needed[MALE] | needed[PERSONS], needed[FEMALE] | needed[PERSONS], needed[0] & False]
        )
    strata = np.arange(layout.size).reshape(layout.shape[0], -1)
    rates = np.zeros((*needed.shape, layout.size))
    for sex, span in np.argwhere(needed):
        own = cells[cells["sex"] == (sex if sex in set(cells["sex"]) else PERSONS)]
        if len(own[YEARS].drop_duplicates()) > 1 and spans[span] != ALL_YEARS:
            own = own[(own[YEARS[0]] <= spans[span][0]) & (spans[span][1] <= own[YEARS[1]])]
        level = layout.stratum(own.assign(**{AGE[0]: layout.edges[0]}))
        found = np.zeros(layout.size, int)
        for lower, upper, at, rate in zip(own[AGE[0]], own[AGE[1]], level, own["rate"], strict=True):
            covered = strata[(lower <= layout.edges[:-1]) & (layout.edges[1:] <= upper) & (at >= 0), at]
            rates[sex, span, covered] = rate
            found[covered] += 1
        if (found != 1).any():
            raise AtlasError.of(
                f"There is not exactly one rate for each stratum of {plan.name}.",
                "Give rates for its name, sexes and years, in age groups no finer than the population's.",
                file=reference.section.file,
            )
    return exposure.apply(rates)
