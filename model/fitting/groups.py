"""A group's ratio, from its own cases or deaths.

The mean of its areas' smoothed ratios would hide about half of a difference between classes of area that lie
side by side, since each area is smoothed towards its neighbours in other classes.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import astuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from model.bundle.format import EXCESS_COLUMNS, GROUP_COLUMNS
from model.core.events import Events
from model.core.series import Floats, Positions
from model.core.trend import DECADE
from model.fitting.summary import summarise_sorted

DRAWS = 4000
FEWEST = 10  # cases, for a slope to be nearly normal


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
    tables = []
    for grouping, codes, names in _groupings(groups, events.area):
        totals = events.totals(codes + 1, medians)  # the first set is the areas in no group
        own, exposure = totals.beyond_background(DRAWS, rng)[1:], totals.exposure[1:, None]
        ratio = own / exposure
        if own_average:
            whole = own + totals.rest().beyond_background(DRAWS, rng)[1:]
            ratio /= np.maximum(whole, 1e-9) / totals.exposure.sum()
        table = pd.DataFrame(summarise_sorted(np.sort(np.maximum(ratio, 0))))
        table[list(EXCESS_COLUMNS)] = exposure * (table[["p10", "p50", "p90"]].to_numpy() - 1) / (years or 1)
        tables.append(table.assign(grouping=grouping, group=names).dropna())
    return _joined(tables)


def summarise_changes(steps: Sequence[tuple[float, Events, Floats]], groups: pd.DataFrame) -> pd.DataFrame:
    """Each group's change, by Poisson regression of its own counts on time.

    A step is its middle year, its events and its areas' medians. Each step's ratios average 1, so the more
    of the map a group is, the less it can stray.
    """
    tables, scores = [], ndtri((np.arange(DRAWS) + 0.5) / DRAWS)
    time = (np.array([[middle] for middle, *_ in steps]) - steps[0][0]) / DECADE
    for grouping, codes, names in _groupings(groups, np.concatenate([events.area for _, events, _ in steps])):
        totals = [astuple(events.totals(codes + 1, medians))[:4] for _, events, medians in steps]
        count, unseen, _, exposure = np.swapaxes(totals, 0, 1)
        cases, slope = count.sum(axis=0), np.zeros(len(names) + 1)
        with np.errstate(all="ignore"):
            for _ in range(25):
                share = exposure * np.exp(slope * time)
                share /= share.sum(axis=0)
                centred = time - (share * time).sum(axis=0)
                slope += np.clip(
                    (count * centred).sum(axis=0) / (cases * share * centred**2).sum(axis=0), -1, 1
                )
            information = ((cases * share - unseen) * centred**2).sum(axis=0)
            error = np.sqrt((1 - cases / cases.sum()) / information)
            table = pd.DataFrame(summarise_sorted(np.exp(slope[1:, None] + error[1:, None] * scores)))
        known = (cases >= FEWEST) & (error < 1)
        tables.append(table.assign(grouping=grouping, group=names)[known[1:]])
    return _joined(tables)


def _groupings(groups: pd.DataFrame, counted: Positions) -> Iterator[tuple[Hashable, Positions, pd.Index]]:
    """Each grouping, its areas' codes and its groups' names, among the areas that were counted."""
    has_data = np.bincount(counted, minlength=len(groups)) > 0
    for grouping, column in groups.items():
        codes, names = pd.factorize(column.where(has_data), sort=True)
        if len(names) and codes[has_data].any():  # one group of the whole map has nothing to be compared with
            yield grouping, codes, names


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(columns=list(GROUP_COLUMNS))
