"""The registry's decisions on areas that stand far apart."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from model.bundle.format import Estimates
from model.config.fitting import Outlier
from model.core.errors import Findings
from model.core.messages import Message, message
from model.core.series import Series, SeriesName
from model.core.text import listed, name_key
from model.core.trend import steps_of, trend_of
from model.measures import MEASURES
from model.sources.study import Study


def decisions_for(name: SeriesName, outliers: Sequence[Outlier]) -> list[Outlier]:
    return [
        one
        for one in outliers
        if (not one.cancers or name_key(name.cancer) in map(name_key, one.cancers))
        and (not one.measures or {name.measure, name.base} & {*one.measures})
    ]


def apply_decisions(study: Study, outliers: Sequence[Outlier], findings: Findings) -> Study:
    ids = study.geography.areas.index
    names = [*(one.name for one in study.series), *(one.entry.name for one in study.imported)]
    cancers = {name_key(name.cancer): name.cancer for name in names}
    for number, outlier in enumerate(outliers if names else (), 1):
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
            measures := {code for name in names for code in (name.base, name.measure)}
        ):
            findings.refuse(
                f"There is no measure `{min(unknown)}`.",
                f"There are: {listed(sorted(measures))}.",
                place=place,
            )
        if outlier.action == "withhold":
            findings.note(f"{outlier.area} is withheld from {listed(outlier.cancers) or 'every series'}.")
    series = tuple(_decided(one, decisions_for(one.name, outliers), ids) for one in study.series)
    imported = tuple(
        _blanked(one, decisions_for(one.entry.name, outliers), findings) for one in study.imported
    )
    return replace(study, series=series, imported=imported)


def _withheld(decisions: list[Outlier]) -> list[str]:
    return list(dict.fromkeys(one.area for one in decisions if one.action == "withhold"))


def _notes(decisions: list[Outlier]) -> tuple[tuple[str, Message], ...]:
    own = ((one.area, message("verbatim", text=one.note)) for one in decisions if one.note)
    return (*((area, message("withheld")) for area in _withheld(decisions)), *own)


def _blanked(estimates: Estimates, decisions: list[Outlier], findings: Findings) -> Estimates:
    areas = estimates.areas.drop(_withheld(decisions), errors="ignore").reindex(estimates.areas.index)
    if areas["p50"].isna().all():
        what = f"Every estimate of {estimates.entry.name} is withheld."
        findings.refuse(what, "Delete its rows from the table of estimates.", place="outlier")
    return replace(
        estimates, entry=estimates.entry.model_copy(update={"notes": _notes(decisions)}), areas=areas
    )


def _decided(series: Series, decisions: list[Outlier], ids: pd.Index) -> Series:
    series, withheld = replace(series, notes=_notes(decisions)), _withheld(decisions)
    if series.no_map or not withheld:
        return series
    if series.steps:
        return trend_of([_decided(step, decisions, ids) for step in steps_of(series)])
    data = MEASURES[series.name.measure](series.data, len(ids)).without(ids.get_indexer(withheld)).data
    return replace(series, data=data) if len(data.area) else replace(series, no_map=message("all_withheld"))
