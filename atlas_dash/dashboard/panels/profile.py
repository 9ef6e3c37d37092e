"""One area across every cancer, measure and period."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from dash import html

from atlas_dash import colours, wording
from atlas_dash.dashboard.edition import PANEL_COLUMNS, Edition
from atlas_dash.dashboard.panels.parts import Request, button, caption, grid, note, tag
from model.bundle.format import Entry
from model.core.verdict import Verdict, verdicts
from model.measures import MEASURES

REACH = 2  # the small interval bars run from 1 / REACH to REACH
NOT_READY = {"pending": "Being fitted", "no_map": "No map", "failed": "Held back"}
KEY = (
    "Each bar is the 80% interval, and the upright line is the {average}. "
    "▲\u00a0likely above, ▼\u00a0likely below, ○\u00a0uncertain. Choose a result to see its map."
)


def profile(edition: Edition, current: Entry, request: Request) -> list[Any]:
    manifest, names = edition.manifest, edition.bundle.names
    if request.area is None or request.area >= len(names):
        return [note("Click an area on the map, or search for one, to see every cancer there.")]
    by_cancer: dict[str, list[Entry]] = {}
    for entry in manifest.series:
        by_cancer.setdefault(entry.name.cancer, []).append(entry)
    kinds = {entry.name.measure: wording.terms(entry) for entry in manifest.series}
    measures = [code for code in MEASURES if code in kinds]
    headings = [
        tag(html.Th, [kinds[m].events, tag(html.Small, kinds[m].hint)], scope="col") for m in measures
    ]

    def row(label: str, entries: list[Entry]) -> Any:
        nearest = [_nearest([e for e in entries if e.name.measure == kind], current) for kind in measures]
        lead = next(filter(None, nearest))
        cells = [
            tag(html.Td, entry and [_result(edition, entry, current, request), _unlike(entry, lead)])
            for entry in nearest
        ]
        heading = [label, _unlike(lead, current) if label == lead.name.cancer else None]
        return tag(html.Tr, [tag(html.Th, heading, scope="row"), *cells])

    who = ", ".join(filter(None, [wording.SEXES[current.name.sex].lower(), wording.period(current)]))
    parts = [
        caption(manifest, f"{names.iloc[request.area]}, {who}"),
        grid(["Cancer", *headings], [row(*cancer) for cancer in by_cancer.items()], "profile"),
    ]
    by_period: dict[str, list[Entry]] = {}
    for entry in by_cancer[current.name.cancer]:
        if entry.name.sex == current.name.sex:
            by_period.setdefault(wording.period(entry), []).append(entry)
    if len(by_period) > 1:
        parts += [
            tag(html.H3, f"{current.name.cancer} here, period by period"),
            grid(["Period", *headings], [row(*period) for period in sorted(by_period.items())], "profile"),
            note("Each period is compared with its own average, so this is not a trend in the rate."),
        ]
    return [*parts, note(KEY.format(average=manifest.average))]


def _unlike(entry: Entry, other: Entry) -> Any:
    """A note of the sex and period, where they are not those of `other`."""
    sex = wording.SEXES[entry.name.sex].lower() if entry.name.sex != other.name.sex else ""
    period = wording.period(entry) if entry.name.period != other.name.period else ""
    return tag(html.Small, ", ".join(filter(None, [sex, period]))) if sex or period else None


def _nearest(entries: list[Entry], current: Entry) -> Entry | None:
    """The series for the reader's sex and period where there is one, and otherwise the widest and latest."""

    def closeness(entry: Entry) -> tuple[bool, bool, bool, str]:
        name = entry.name
        return (
            name.sex == current.name.sex,
            name.sex == "persons",
            name.period == current.name.period,
            name.period,
        )

    return max(entries, key=closeness, default=None)


def _result(edition: Edition, entry: Entry, current: Entry, request: Request) -> Any:
    if entry.status == "ready":
        area = edition.summary(entry).areas.iloc[request.area].to_numpy()
        content, words = _bar(entry, pd.DataFrame([area], columns=PANEL_COLUMNS), request.shading)
    else:
        content = words = NOT_READY[entry.status]
    return button(
        content,
        {"name": asdict(entry.name)},
        className="result",
        title=f"{wording.title(entry)}: {words}",
        aria_label=f"{words}. {wording.title(entry)}",
        aria_current="true" if entry == current else None,
        data_key=entry.name.slug,
    )


def _bar(entry: Entry, area: pd.DataFrame, shading: bool) -> tuple[Any, str]:
    """A one-row table as a small interval bar, and in words."""
    verdict = Verdict(verdicts(area)[0])
    if verdict == Verdict.NO_ESTIMATE:
        return wording.VERDICTS[verdict], wording.VERDICTS[verdict]
    p10, p50, p90, *_ = area.iloc[0]
    places = 50 + 50 * np.log(np.clip([p10, p50, p90], 1 / REACH, REACH)) / np.log(REACH)
    style = {f"--{name}": f"{place:.1f}%" for name, place in zip(("low", "mid", "high"), places, strict=True)}
    style["--colour"] = colours.as_hex(colours.fills(entry, area, shading=shading))[0]
    difference = wording.difference(p50)
    content = [
        tag(html.Span, className="interval", style=style),
        tag(
            html.Span,
            difference,
            className=f"verdict verdict-{verdict.value}",
            data_sign=wording.SIGNS[verdict],
        ),
    ]
    return (
        content,
        f"{difference}, {wording.VERDICTS[verdict].lower()}, 80% interval {wording.interval(p10, p90)}",
    )
