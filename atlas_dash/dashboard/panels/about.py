"""The registry's notes, what is known of the map on screen, and the method."""

from datetime import date
from typing import Any

from dash import html

from atlas_dash import wording
from atlas_dash.dashboard import guide
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.panels.parts import caption, grid, note
from atlas_dash.dashboard.templates import tag
from model.bundle.format import Entry, Manifest
from model.core.language import joined, long_date, named, number, own, phrase, say

KEYBOARD = phrase(
    "On the map, the arrow keys move, + and − zoom, and Enter pins the area under the cross. On the V-plot, "
    "the arrow keys step through the areas and Enter pins one. Each area's intervals are read out. The Table "
    "tab lists every area."
)
EVIDENCE = {
    "strong": phrase("Strong evidence that the map varies (p = {p})."),
    "moderate": phrase("Moderate evidence that the map varies (p = {p})."),
    "weak": phrase("Weak evidence that the map varies (p = {p})."),
    "none": phrase("No evidence that the map varies (p = {p})."),
}


def about(edition: Edition, entry: Entry) -> list[Any]:
    manifest, page = edition.manifest, edition.manifest.page
    notes = [*wording.notices(manifest), *map(own, page.paragraphs)]
    parts = _section(say("About this atlas"), [*notes, wording.source(page.source)])
    parts += _this_map(manifest, entry)
    sections = guide.method(manifest) | {
        say("Groups"): [_groups(edition, entry)] if edition.groupings else [],
        say("Privacy"): [wording.protection(manifest)],
        say("Using the keyboard"): [say(KEYBOARD)],
    }
    return parts + [part for section in sections.items() for part in _section(*section)]


def _groups(edition: Edition, entry: Entry) -> str:
    titles = joined(named(grouping.title) for grouping in edition.groupings.values())
    if entry.basis.imported:
        how = say(
            "Imported estimates have no figures for groups, so only the colours of their areas are shown."
        )
    elif edition.manifest.version == 1:
        how = say("A group's ratio is the average of its areas' ratios, weighted by their expected numbers.")
    else:
        how = say(
            "A group is not smoothed: it is estimated from its areas' total against their expected total."
        )
    return say("Groups are made of whole areas, classed by: {classes}.", classes=titles) + f" {how}"


def _basis(entry: Entry) -> list[str]:
    basis = entry.basis
    ages, end = (
        basis.ages or entry.national.ages,
        basis.follow_up_end and date.fromisoformat(basis.follow_up_end),
    )
    facts = {
        say("ICD-10 codes"): wording.dashed(", ".join(basis.icd10)),
        say("Ages"): say("all") if ages == "0+" else wording.dashed(ages or ""),
        say("Years"): wording.period(entry),
        say("End of follow-up"): end and long_date(end),
    }
    return [
        " ".join(
            say("{name}: {detail}", name=name, detail=fact) + "." for name, fact in facts.items() if fact
        ),
        say(guide.IMPORTED) * basis.imported,
        say("Ratios are to fixed reference rates, so the areas need not average 1.")
        * bool(basis.fixed_rates),
    ]


def _section(heading: str, paragraphs: list[str]) -> list[Any]:
    texts = [tag(html.P, text) for text in paragraphs if text]
    return [tag(html.H3, heading), *texts] if texts else []


def _this_map(manifest: Manifest, entry: Entry) -> list[Any]:
    facts = _basis(entry) + wording.notices(manifest, entry)[len(wording.notices(manifest)) :]
    if entry.national.rate is not None and entry.national.standard:
        facts.append(
            say(
                "The overall rate is standardised to this population: {name}.",
                name=own(entry.national.standard),
            )
        )
    if entry.variation_p is not None:
        facts.append(say(EVIDENCE[str(entry.evidence)], p=number(entry.variation_p, 3)))
    parts = [tag(html.P, fact) for fact in facts if fact]
    if entry.covariates:
        rows = [
            tag(
                html.Tr,
                [
                    tag(html.Th, effect.heading, scope="row"),
                    tag(html.Td, number(effect.p50, 3)),
                    tag(html.Td, wording.interval(effect.p10, effect.p90, 3)),
                    tag(html.Td, wording.interval(effect.p025, effect.p975, 3)),
                ],
            )
            for effect in entry.covariates
        ]
        parts += [
            grid(
                [say("Area characteristic"), say("Rate ratio"), say("80% interval"), say("95% interval")],
                rows,
                "covariates",
            ),
            note(
                say(
                    "A rate ratio multiplies an area's rate for each step up in the characteristic. It is an "
                    "association between areas, not a cause in people. The map includes these effects."
                )
            ),
        ]
    return [caption(manifest, wording.title(entry)), *parts] if parts else []
