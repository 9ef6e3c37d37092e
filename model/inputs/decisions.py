"""The registry's decisions on areas that stand far apart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from model.config.fitting import Outlier
from model.errors import Findings
from model.inputs.labels import plain
from model.inputs.table import listed
from model.ranges import at_one_ratio, at_own_rates
from model.series import Counts, Series, SeriesName

WITHHELD = "The registry has withheld this area's figures."


def decisions_for(name: SeriesName, outliers: Sequence[Outlier]) -> list[Outlier]:
    return [one for one in outliers if not one.cancers or plain(name.cancer) in map(plain, one.cancers)]


def apply_decisions(
    series: list[Series], outliers: Sequence[Outlier], ids: pd.Index, findings: Findings
) -> list[Series]:
    cancers = {plain(one.name.cancer): one.name.cancer for one in series}
    for number, outlier in enumerate(outliers if series else (), 1):
        place = f"outlier[{number}]"
        if outlier.area not in ids:
            findings.refuse(f"No area has the id `{outlier.area}`.", f"Ids are like `{ids[0]}`.", place=place)
        for cancer in outlier.cancers:
            if plain(cancer) not in cancers:
                findings.refuse(
                    f"There is no cancer `{cancer}`.",
                    f"There are: {listed(cancers.values(), 30)}.",
                    place=place,
                )
        if outlier.action == "withhold":
            findings.note(f"{outlier.area} is withheld from {listed(outlier.cancers) or 'every series'}.")
    return [_decided(one, decisions_for(one.name, outliers), ids) for one in series]


def _decided(series: Series, decisions: list[Outlier], ids: pd.Index) -> Series:
    withheld = [one.area for one in decisions if one.action == "withhold"]
    notes = dict.fromkeys(withheld, WITHHELD) | {one.area: one.note for one in decisions if one.note}
    series = replace(series, notes=tuple(sorted(notes.items())))
    if series.no_map or not withheld:
        return series
    data = series.data.take(~np.isin(series.data.area, ids.get_indexer(withheld)))
    if not len(data.area):
        return replace(series, no_map="Every area with data is withheld.")
    if isinstance(data, Counts) and isinstance(series.data, Counts) and at_own_rates(series.data):
        # Counts that are not to be trusted must not set the average either.
        data = replace(
            data, expected=data.expected * max(at_one_ratio(data)[0].sum(), 1) / data.expected.sum()
        )
    return replace(series, data=data)
