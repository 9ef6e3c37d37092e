"""The registry's decisions on areas that stand far apart."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from model.config.fitting import Outlier
from model.core.errors import Findings
from model.core.messages import message
from model.core.series import Series, SeriesName
from model.core.text import listed, name_key
from model.core.trend import steps_of, trend_of
from model.measures import MEASURES


def decisions_for(name: SeriesName, outliers: Sequence[Outlier]) -> list[Outlier]:
    return [
        one
        for one in outliers
        if (not one.cancers or name_key(name.cancer) in map(name_key, one.cancers))
        and (not one.measures or {name.measure, name.base} & {*one.measures})
    ]


def apply_decisions(
    series: list[Series], outliers: Sequence[Outlier], ids: pd.Index, findings: Findings
) -> list[Series]:
    cancers = {name_key(one.name.cancer): one.name.cancer for one in series}
    for number, outlier in enumerate(outliers if series else (), 1):
        place = f"outlier[{number}]"
        if outlier.area not in ids:
            findings.refuse(f"No area has the id `{outlier.area}`.", f"Ids are like `{ids[0]}`.", place=place)
        for cancer in outlier.cancers:
            if name_key(cancer) not in cancers:
                findings.refuse(
                    f"There is no cancer `{cancer}`.",
                    f"There are: {listed(cancers.values(), 30)}.",
                    place=place,
                )
        if unknown := set(outlier.measures) - (
            measures := {code for one in series for code in (one.name.base, one.name.measure)}
        ):
            findings.refuse(
                f"There is no measure `{min(unknown)}`.",
                f"There are: {listed(sorted(measures))}.",
                place=place,
            )
        if outlier.action == "withhold":
            findings.note(f"{outlier.area} is withheld from {listed(outlier.cancers) or 'every series'}.")
    return [_decided(one, decisions_for(one.name, outliers), ids) for one in series]


def _decided(series: Series, decisions: list[Outlier], ids: pd.Index) -> Series:
    withheld = [one.area for one in decisions if one.action == "withhold"]
    notes = [(area, message("withheld")) for area in dict.fromkeys(withheld)]
    notes += [(one.area, message("verbatim", text=one.note)) for one in decisions if one.note]
    series = replace(series, notes=tuple(notes))
    if series.no_map or not withheld:
        return series
    if series.steps:
        return trend_of([_decided(step, decisions, ids) for step in steps_of(series)])
    data = MEASURES[series.name.measure](series.data, len(ids)).without(ids.get_indexer(withheld)).data
    return replace(series, data=data) if len(data.area) else replace(series, no_map=message("all_withheld"))
