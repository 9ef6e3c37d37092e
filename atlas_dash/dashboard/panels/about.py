"""The registry's notes, what is known of the map on screen, and the method."""

import re
from datetime import date
from typing import Any

from dash import html

from atlas_dash import wording
from atlas_dash.dashboard import guide
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.panels.parts import caption, grid, note
from atlas_dash.dashboard.templates import tag
from model.bundle.format import Entry, Manifest
from model.core.text import listed

KEYBOARD = (
    "On the map, the arrow keys move, + and − zoom, and Enter pins the area under the cross. On the V-plot, "
    "the arrow keys step through the areas and Enter pins one. Each area's intervals are read out. The Table "
    "tab lists every area."
)


def about(edition: Edition, entry: Entry) -> list[Any]:
    manifest, page = edition.manifest, edition.manifest.page
    notes = [*wording.notices(manifest), *re.split(r"\n\s*\n", page.about.strip())]
    parts = _section("About this atlas", [*notes, page.source and f"Source: {page.source}"])
    parts += _this_map(manifest, entry)
    sections = guide.method(manifest) | {
        "Groups": [_groups(edition, entry)] if edition.groupings else [],
        "Privacy": [wording.protection(manifest)],
        "Using the keyboard": [KEYBOARD],
    }
    return parts + [part for section in sections.items() for part in _section(*section)]


def _groups(edition: Edition, entry: Entry) -> str:
    titles = listed((grouping.title.lower() for grouping in edition.groupings.values()), most=20)
    if entry.basis.imported:
        how = "Imported estimates have no figures for groups, so only the colours of their areas are shown."
    elif edition.manifest.version == 1:
        how = "A group's ratio is the average of its areas' ratios, weighted by their expected numbers."
    else:
        how = "A group is not smoothed: it is estimated from its areas' total against their expected total."
    return f"Groups are made of whole areas, which the publisher has classed by {titles}. {how}"


def _basis(entry: Entry) -> list[str]:
    basis = entry.basis
    ages, end = (
        basis.ages or entry.national.ages,
        basis.follow_up_end and date.fromisoformat(basis.follow_up_end),
    )
    facts = {
        "ICD-10 codes": wording.dashed(", ".join(basis.icd10)),
        "Ages": "all" if ages == "0+" else wording.dashed(ages or ""),
        "Years": wording.period(entry),
        "End of follow-up": end and f"{end.day} {end:%B %Y}",
    }
    return [
        " ".join(f"{name}: {fact}." for name, fact in facts.items() if fact),
        guide.IMPORTED * basis.imported,
        "Ratios are to fixed reference rates, so the areas need not average 1." * bool(basis.fixed_rates),
    ]


def _section(heading: str, paragraphs: list[str]) -> list[Any]:
    texts = [tag(html.P, text) for text in paragraphs if text]
    return [tag(html.H3, heading), *texts] if texts else []


def _this_map(manifest: Manifest, entry: Entry) -> list[Any]:
    facts = _basis(entry) + wording.notices(manifest, entry)[len(wording.notices(manifest)) :]
    if entry.national.rate is not None and entry.national.standard:
        facts.append(f"The overall rate is standardised to this population: {entry.national.standard}.")
    if entry.variation_p is not None:
        grade = "No" if entry.evidence == "none" else wording.capital(str(entry.evidence))
        facts.append(f"{grade} evidence that the map varies (p = {entry.variation_p:.3f}).")
    parts = [tag(html.P, fact) for fact in facts if fact]
    if entry.covariates:
        rows = [
            tag(
                html.Tr,
                [
                    tag(html.Th, effect.heading, scope="row"),
                    tag(html.Td, f"{effect.p50:.3f}"),
                    tag(html.Td, f"{effect.p10:.3f}–{effect.p90:.3f}"),
                    tag(html.Td, f"{effect.p025:.3f}–{effect.p975:.3f}"),
                ],
            )
            for effect in entry.covariates
        ]
        parts += [
            grid(["Area characteristic", "Rate ratio", "80% interval", "95% interval"], rows, "covariates"),
            note(
                "A rate ratio multiplies an area's rate for each step up in the characteristic. It is an "
                "association between areas, not a cause in people. The map includes these effects."
            ),
        ]
    return [caption(manifest, wording.title(entry)), *parts] if parts else []
