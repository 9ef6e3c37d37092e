"""One area across every cancer, measure and period. Its figures come from `columns.Shards`."""

from itertools import groupby
from typing import Any

from dash import html

from atlas_dash import wording
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.panels.parts import caption, grid, note, verdict_label
from atlas_dash.dashboard.templates import Template, button, given, same, slot, tag, using, when
from model.bundle.format import Entry
from model.core.language import own, phrase, say

REACH = 2  # the small interval bars run from 1 / REACH to REACH
NOT_READY = {"pending": phrase("Being fitted"), "no_map": phrase("No map"), "failed": phrase("Held back")}
KEY = phrase(
    "Each bar is the 80% interval, and the upright line is the {average}. "
    "▲\u00a0likely above, ▼\u00a0likely below, ○\u00a0uncertain. Choose a result to see its map."
)


def profile(edition: Edition) -> Template:
    """The list is for the sex and period that the reader last asked for, whichever map that led to."""
    manifest = edition.manifest
    series = manifest.series
    kinds = {entry.name.measure: wording.terms(entry) for entry in series}
    headings = [
        tag(html.Th, [wording.capital(t.events), tag(html.Small, t.hint)], scope="col")
        for t in kinds.values()
    ]
    by_cancer: dict[str, list[Entry]] = {}
    for entry in series:
        by_cancer.setdefault(entry.name.cancer, []).append(entry)

    def row(label: str, entries: list[Entry], sex: str, period: str) -> Any:
        nearest = [_nearest([e for e in entries if e.name.measure == kind], sex, period) for kind in kinds]
        lead = next(filter(None, nearest))
        cells = [
            tag(html.Td, e and [slot(f"cells.{e.name.slug}"), _unlike(e, lead.name.sex, lead.name.period)])
            for e in nearest
        ]
        return tag(html.Tr, [tag(html.Th, [label, _unlike(lead, sex, period)], scope="row"), *cells])

    def cancers(sex: str, period: str) -> Template:
        who = ", ".join(filter(None, [slot("name"), say(wording.SEXES[sex]), wording.dashed(period)]))
        rows = [row(own(name), entries, sex, period) for name, entries in by_cancer.items()]
        return [caption(manifest, who), grid([say("Cancer"), *headings], rows, "profile")]

    def periods(cancer: str, sex: str) -> Template:
        entries = sorted((e for e in by_cancer[cancer] if e.name.sex == sex), key=lambda e: e.name.period)
        rows = [
            row(wording.dashed(period) or say("Whole period"), list(same_period), sex, period)
            for period, same_period in groupby(entries, lambda entry: entry.name.period)
        ]
        title = tag(html.H3, say("{cancer} here, period by period", cancer=own(cancer)))
        several = len({entry.name.measure for entry in entries}) < len(entries)
        return (
            [title, grid([say("Period"), *headings], rows, "profile"), note(_trend(entries))]
            if several
            else None
        )

    sexes, spans = (sorted({getattr(entry.name, part) for entry in series}) for part in ("sex", "period"))
    trends = {name: when("first.name.sex", {sex: periods(name, sex) for sex in sexes}) for name in by_cancer}
    content = [
        when("sex", {sex: when("period", {span: cancers(sex, span) for span in spans}) for sex in sexes}),
        when("first.name.cancer", trends),
        note(say(KEY, average=own(manifest.average))),
    ]
    invitation = note(say("Click an area on the map, or search for one, to see all of its results."))
    return same("chosen", None, invitation, using("profile", content, cell=_cell(), reach=REACH))


def _trend(entries: list[Entry]) -> str:
    fixed = {entry.basis.fixed_rates for entry in entries}
    if fixed == {False}:
        return say("Each period is compared with its own average, so this is not a trend in the rate.")
    if fixed == {True}:
        return say("These periods are compared with fixed reference rates, not each with its own average.")
    return say(
        "These results may be compared with different averages, so a change need not be a trend in the rate."
    )


def _unlike(entry: Entry, sex: str, period: str) -> Any:
    """A note of the entry's sex and period, where they are not these."""
    words = [
        say(wording.SEXES[entry.name.sex]) * (entry.name.sex != sex),
        wording.period(entry) * (entry.name.period != period),
    ]
    return tag(html.Small, ", ".join(filter(None, words))) if any(words) else None


def _nearest(entries: list[Entry], sex: str, period: str) -> Entry | None:
    """The series for the reader's sex and period where there is one, and otherwise the widest and latest."""

    def closeness(entry: Entry) -> tuple[bool, bool, bool, str]:
        name = entry.name
        return name.sex == sex, name.sex == "persons", name.period == period, name.period

    return max(entries, key=closeness, default=None)


def _cell() -> Any:
    """One series' result as a small interval bar."""
    style = {
        "--low": slot("bar.0"),
        "--mid": slot("bar.1"),
        "--high": slot("bar.2"),
        "--colour": slot("colour"),
    }
    bar = [tag(html.Span, className="interval", style=style), verdict_label(slot("difference"))]
    absent = when("series.status", {status: say(text) for status, text in NOT_READY.items()}, slot("label"))
    words = f"{slot('difference')}, {slot('label')}, {say('80% interval')} {slot('interval80')}"
    title = slot("series.title")
    return button(
        given("known", bar, absent),
        "open",
        slot("series.id"),
        className="result",
        title=given("known", f"{title}: {words}", title),
        aria_label=given("known", f"{words}. {title}"),
        aria_current=same("first.id", slot("series.id"), "true", None),
    )
