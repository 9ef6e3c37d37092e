"""States, cities and other groups of areas."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from atlas_dash import colours, wording
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.panels.parts import caption, figure, listing, note, sorter, verdict_label
from atlas_dash.dashboard.templates import Template, button, same, slot, tag, using, when
from model.bundle.format import Entry, Estimates
from model.core.language import named, number, own, percent, say
from model.core.verdict import SURE_GROUP, Verdict, group_verdicts, verdicts

BAR_STEPS = 80


def groups(edition: Edition, entry: Entry) -> Template:
    estimates = edition.bundle.estimates(entry)
    cases = {name: _grouping(edition, estimates, name) for name in edition.groupings}
    first = next(iter(cases))
    return when("grouping", cases, cases.pop(first))


def _grouping(edition: Edition, estimates: Estimates, chosen: str) -> Template:
    entry, grouping = estimates.entry, edition.groupings[chosen]
    results = estimates.groups[estimates.groups["grouping"] == chosen].set_index("group")
    results = results.reindex(grouping.labels).drop(columns="grouping").astype(float)
    results["verdict"] = group_verdicts(results)
    rows = [
        _row(result, colours.tones(entry)) | bar | {"place": place, "key": f"group:{chosen}:{result.Index}"}
        for place, (result, bar) in enumerate(
            zip(results.itertuples(), _bars(estimates, grouping.codes), strict=True)
        )
    ]

    ramp = {"background": f"linear-gradient(to right, {slot('shaded')})"}
    plain = {"background": f"linear-gradient(to right, {slot('plain')})"}
    style = same("shading", "on", ramp, plain)
    name = button(
        [slot("name"), tag(html.Span, className="colour-bar", style=style, role="img", title=slot("tally"))],
        "outline",
        same("highlight", slot("key"), "", slot("key")),
        aria_pressed=same("highlight", slot("key")),
        data_key=slot("key"),
    )
    terms = wording.terms(entry)
    headings, cells = [sorter(named(grouping.title), "place")], [tag(html.Th, name, scope="row")]
    key = say(
        "Each bar shows the colours of a group's areas, from lowest to highest. Choose one to highlight it."
    )
    key += f" {say('Its course over time then shows under Charts.')}" * bool(entry.steps)
    if results["p50"].notna().any():
        headings += [sorter(terms.ratio, "-p50", "number"), sorter(say("Verdict"), "-side")]
        cells += [figure("ratio", "interval"), tag(html.Td, verdict_label())]
        key += " " + say(
            "Small figures are 80% intervals. A group is not smoothed, so it is called likely only from a "
            "confidence of {level}.",
            level=percent(SURE_GROUP),
        )
    if results["excess_p50"].notna().any():
        headings.append(sorter(say("Extra {events}", events=wording.counted(entry)), "-excess_p50", "number"))
        cells.append(figure("excess", "range"))
        gaps = {"events": terms.extra, "average": own(edition.manifest.average)}
        key += " " + say(
            "Extra {events} are those beyond what the {average} would give; minus is fewer.", **gaps
        )
    return [
        _choices(edition, chosen),
        caption(edition.manifest, wording.title(entry)),
        using("rows", listing(headings, tag(html.Tr, cells), "groups"), rows=rows, order="place"),
        note(key),
        button(say("Download the groups (CSV)"), "csv", "groups", className="tool"),
    ]


def _choices(edition: Edition, chosen: str) -> Any:
    buttons = [
        button(
            named(grouping.title),
            "grouping",
            name,
            className="chip",
            aria_pressed=str(name == chosen).lower(),
        )
        for name, grouping in edition.groupings.items()
    ]
    return tag(
        html.Div, buttons, className="chips", role="group", aria_label=say("Group by"), hidden=not buttons[1:]
    )


def _row(result: Any, tones: list[int]) -> dict[str, Any]:
    code = int(result.verdict)
    row = {
        "name": named(result.Index),
        "tone": tones[code],
        "sign": wording.SIGNS[code],
        "label": wording.verdict_label(code),
    }
    if code != Verdict.NO_ESTIMATE:
        row |= {"p50": result.p50, "side": code, "ratio": number(result.p50, 2)}
        row["interval"] = wording.interval(result.p10, result.p90)
    if not np.isnan(result.excess_p50):
        low, middle, high = map(wording.amount, (result.excess_p10, result.excess_p50, result.excess_p90))
        row |= {
            "excess_p50": result.excess_p50,
            "excess": middle,
            "range": say("{low} to {high}", low=low, high=high),
        }
    return row


def _bars(estimates: Estimates, codes: np.ndarray) -> list[dict[str, str]]:
    """Likely below on the left and likely above on the right, so that shading leaves three clean bands."""
    areas, calls = estimates.areas, verdicts(estimates.areas)
    fills = {
        kind: colours.fills(estimates.entry, areas, shading=kind == "shaded") for kind in ("plain", "shaded")
    }
    order = np.lexsort((areas["p50"], calls))
    bars = []
    for code, places in sorted(pd.Series(order).groupby(codes[order]).indices.items()):
        members, steps = order[places], min(len(places), BAR_STEPS)
        sample = members[((np.arange(steps) + 0.5) * len(members) / steps).astype(int)]
        counts = zip(np.bincount(calls[members]), wording.VERDICTS, strict=False)
        bar = {
            "tally": say(
                "Areas: {tally}", tally=", ".join(f"{number(n)} {say(label)}" for n, label in counts if n)
            )
        }
        for kind, rgb in fills.items():
            stops = enumerate(colours.as_hex(rgb[sample]), 1)
            bar[kind] = ", ".join(f"{fill} 0 {100 * step / steps:.2f}%" for step, fill in stops)
        bars += [bar] * int(code >= 0)
    return bars
