"""The registry's notes, what is known of the map on screen, and the method."""

import re
from typing import Any

from dash import html

from atlas_dash import wording
from atlas_dash.dashboard import guide
from atlas_dash.dashboard.panels.parts import caption, grid, note, tag
from model.bundle.format import Entry, Manifest

KEYBOARD = (
    "On the map, the arrow keys move, + and − zoom, and Enter pins the area under the cross. On the V-plot, "
    "the arrow keys step through the areas and Enter pins one. The Table tab lists every figure."
)


def about(manifest: Manifest, entry: Entry | None) -> list[Any]:
    page = manifest.page
    notes = [*wording.notices(manifest), *re.split(r"\n\s*\n", page.about.strip())]
    parts = _section("About this atlas", [*notes, page.source and f"Source: {page.source}"])
    if entry:
        parts += _this_map(manifest, entry)
    for heading, paragraphs in guide.method(manifest).items():
        parts += _section(heading, paragraphs)
    return (
        parts + _section("Privacy", [str(manifest.protection)]) + _section("Using the keyboard", [KEYBOARD])
    )


def _section(heading: str, paragraphs: list[str]) -> list[Any]:
    texts = [tag(html.P, text) for text in paragraphs if text]
    return [tag(html.H3, heading), *texts] if texts else []


def _this_map(manifest: Manifest, entry: Entry) -> list[Any]:
    facts = wording.notices(manifest, entry)[len(wording.notices(manifest)) :]
    if entry.national.rate is not None and entry.national.standard:
        facts.append(f"The overall rate is standardised to this population: {entry.national.standard}.")
    if entry.variation_p is not None:
        facts.append(f"Evidence that the map varies: {entry.evidence} (p = {entry.variation_p:.3f}).")
    parts = [tag(html.P, fact) for fact in facts]
    if entry.covariates:
        rows = [
            tag(
                html.Tr,
                [
                    tag(html.Th, effect.name, scope="row"),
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
                "A rate ratio multiplies an area's rate for each extra unit of the characteristic. It is an "
                "association between areas, not a cause in people. The map includes these effects."
            ),
        ]
    return [caption(manifest, wording.title(entry)), *parts] if parts else []
