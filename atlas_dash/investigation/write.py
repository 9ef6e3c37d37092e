"""Answer an inquiry, and put its page together."""

from datetime import date
from pathlib import Path

import numpy as np

from atlas_dash import colours, wording
from atlas_dash.investigation import phrases, pictures
from atlas_dash.investigation.request import Request
from atlas_dash.report.clusters import ClusterMaps, Found
from atlas_dash.report.pages import templates_in
from model.atlas import Atlas
from model.bundle.read import refuse_bundle_folder
from model.clusters.scan import Cluster
from model.core.errors import AtlasError
from model.core.files import write_whole
from model.core.names import labels_of
from model.core.scale import RATIO
from model.core.text import listed
from model.core.verdict import verdicts
from model.inquiry.answer import Answer, Smoothed, answer
from model.inquiry.selection import select
from model.pipeline.estimates import entry_of


def write_investigation(atlas: Atlas, request: Request, out: Path) -> Answer:
    if out.suffix.lower() not in (".html", ".htm"):
        raise AtlasError.of("The answer is a web page.", "End its name in .html.", file=out)
    refuse_bundle_folder(out)
    place = request.place(atlas.study.geography.areas)
    selection = select(atlas, request.cancer, request.period, request.sex, request.event)
    found = answer(atlas, selection, place, request.max_share)
    write_whole(out, _page(atlas, request, found).encode(errors="replace"), private=True)
    return found


def _page(atlas: Atlas, request: Request, found: Answer) -> str:
    templates = templates_in(__package__, "atlas_dash.report")
    for name in ("observed", "expected", "ratios", "how_often"):
        templates.filters[name] = getattr(phrases, name)
    templates.globals |= {"wording": wording, "np": np, "listed": listed, "pictures": pictures}
    geography, series, longer = atlas.study.geography, found.selection.series, found.any_time
    smoothed = found.smoothed if isinstance(found.smoothed, Smoothed) else None
    periods, span = [step.name.period for step in found.selection.steps], series.name.span
    asked = [(step, excess) for step, excess in found.by_step if span.holds(step.name.span)]
    covered = {year for step, _ in asked for year in step.name.span.years}
    anywhere = Found.of(found.anywhere.scan, found.anywhere.clusters)
    any_time = Found.of(longer.scan, longer.clusters, periods) if longer else None

    def touching(search: Found) -> list[Cluster]:
        return [one for one in search.beyond_chance if np.isin(one.areas, found.place.areas).any()]

    return templates.get_template("inquiry.html").render(
        config=atlas.config,
        study=atlas.study,
        request=request,
        answer=found,
        entry=entry_of(series),
        labels=labels_of(geography.areas["name"]),
        maps=ClusterMaps(geography),
        anywhere=anywhere,
        overlapping=touching(anywhere),
        any_time=any_time,
        in_some_years=touching(any_time) if any_time else [],
        asked=asked,
        empty_years=[year for year in span.years if asked and year not in covered],
        smoothed=smoothed,
        verdicts=verdicts(smoothed.areas) if smoothed else None,
        legend=zip(colours.STOPS, RATIO.legend, strict=True),
        no_estimate=colours.NO_ESTIMATE,
        config_name=atlas.path.name,
        today=date.today().isoformat(),
    )
