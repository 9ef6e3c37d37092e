"""A group's ratio, from its own cases or deaths.

The mean of its areas' smoothed ratios would hide about half of a difference between classes of area that lie
side by side, since each area is smoothed towards its neighbours in other classes.
"""

import numpy as np
import pandas as pd

from model.bundle.format import EXCESS_COLUMNS, GROUP_COLUMNS
from model.core.events import Events
from model.core.series import Floats
from model.fitting.summary import summarise_sorted

DRAWS = 4000


def summarise_groups(
    events: Events,
    medians: Floats,
    groups: pd.DataFrame,
    rng: np.random.Generator,
    *,
    own_average: bool,
    years: float | None = None,
) -> pd.DataFrame:
    """Each group's ratio and excess. `medians` and `groups` are by area.

    With `own_average`, 1 is the whole map's ratio. A large group is much of that, so it is drawn too.
    """
    has_data, tables = np.bincount(events.area, minlength=len(groups)) > 0, []
    for grouping, column in groups.items():
        codes, names = pd.factorize(column.where(has_data), sort=True)
        # One group of the whole map has nothing to be compared with.
        if len(names) == 0 or (codes[has_data] == 0).all():
            continue
        totals = events.totals(codes + 1, medians)  # the first set is the areas in no group
        own, exposure = totals.beyond_background(DRAWS, rng)[1:], totals.exposure[1:, None]
        ratio = own / exposure
        if own_average:
            whole = own + totals.rest().beyond_background(DRAWS, rng)[1:]
            ratio /= np.maximum(whole, 1e-9) / totals.exposure.sum()
        table = pd.DataFrame(summarise_sorted(np.sort(np.maximum(ratio, 0))))
        table[list(EXCESS_COLUMNS)] = exposure * (table[["p10", "p50", "p90"]].to_numpy() - 1) / (years or 1)
        tables.append(table.assign(grouping=grouping, group=names).dropna())
    return (
        pd.concat(tables, ignore_index=True)[list(GROUP_COLUMNS)]
        if tables
        else pd.DataFrame(columns=GROUP_COLUMNS)
    )
