"""The counts that an inquiry is about: one cancer in any run of years, pooled and year by year."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from model.config.sources import Trends
from model.core.errors import AtlasError
from model.core.messages import Message
from model.core.period import Period
from model.core.series import Counts, National, Series
from model.core.text import listed, name_key
from model.core.trend import steps_of
from model.pipeline.project import Project
from model.study.prepare import prepare


@dataclass(frozen=True)
class Selection:
    series: Series
    mapped: bool  # it is one of the atlas's own series, and not a sum of steps
    steps: tuple[Series, ...]  # all that the data has cases in, within the years or not
    no_steps: str = ""  # why there are none, if the data has years


def select(
    project: Project, cancer: str | None, years: Period | None, sex: str | None, event: str | None
) -> Selection:
    """Whatever is not given is the only one that the atlas has; or diagnoses, persons and the last period."""
    found = [one for one in project.study.series if isinstance(one.data, Counts) and not one.steps]
    if not found:
        what = "An inquiry needs counts of diagnoses or deaths, and this atlas has none."
        raise AtlasError.of(what, "Excess deaths and imported estimates cannot be used.", file=project.path)
    found = _narrow(found, [one.name.cancer for one in found], cancer, "cancer")
    found = _narrow(found, [one.event for one in found], event, "event", "diagnoses")
    found = _narrow(found, [one.name.sex for one in found], sex, "sex", "persons")
    latest = max(found, key=lambda one: (one.name.span.last, -one.name.span.first))
    own = next((one for one in found if one.name.span == years), None) if years else latest
    trend, why = _trend(project, latest, years or latest.name.span) if latest.name.period else (None, None)
    steps = tuple(steps_of(trend)) if trend else ()
    if own:
        return Selection(own, True, steps, str(why or ""))
    assert years
    if why:
        raise why
    if not trend:
        periods = listed(filter(None, (one.name.period for one in found)), 12)
        held = f"It has {periods}." if periods else "It names no years, so leave this option out."
        raise AtlasError.of(f"The data has no counts for {years}.", held, place="--years")
    return Selection(_pooled(latest, trend, years), False, steps)


def _narrow(
    series: list[Series], values: Sequence[str], wanted: str | None, what: str, usual: str = ""
) -> list[Series]:
    choices = list(dict.fromkeys(values))
    key = name_key(wanted or (usual if choices[1:] else choices[0]))
    if kept := [one for one, value in zip(series, values, strict=True) if name_key(value) == key]:
        return kept
    problem = f"The atlas has no counts for `{wanted}`." if wanted else f"Say which {what}."
    raise AtlasError.of(problem, f"It has: {listed(choices, 30)}.", place=f"--{what}")


def _trend(project: Project, like: Series, years: Period) -> tuple[Series | None, AtlasError | None]:
    """Read the files again as for a trend: over all years, or over those asked for if others are unsound."""
    name, error = like.name, None
    for span in (None, years):
        trends = Trends(years=span, every=1, cancers=(name.cancer,), sexes=(name.sex,))
        try:
            study = prepare(project.config.model_copy(update={"trends": trends}))
        except AtlasError as caught:
            if any(problem.place != "trends" for problem in caught.problems):
                error = caught
            continue
        for one in study.series:
            if one.steps and (one.event, one.name.sex) == (like.event, name.sex):
                return one, None
    return None, error


def _pooled(like: Series, trend: Series, years: Period) -> Series:
    steps, whole = steps_of(trend), trend.name.span
    inside = [one for one in steps if years.overlaps(one.name.span)]
    if not (whole.holds(years) and all(years.holds(one.name.span) for one in inside)):
        longer = any(len(one.name.span.years) > 1 for one in steps)
        held = listed((one.name.period for one in steps), 30) if longer else whole
        raise AtlasError.of(f"The counts do not add up to {years}.", f"They cover {held}.", place="--years")
    tables = [one.data for one in inside if isinstance(one.data, Counts) and one.data.lower.any()]
    if not tables:
        raise AtlasError.of(f"No case is recorded anywhere on the map in {years}.", place="--years")
    return replace(
        inside[0],
        name=replace(like.name, period=str(years)),
        data=Counts.joined(tables),
        years=sum(one.years or 0 for one in inside) or None,
        national=National(),
        no_map=Message(),
    )
