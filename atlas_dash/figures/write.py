"""Check what was asked for, then draw and save every series' figures, side by side."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import loky

from atlas_dash import wording
from atlas_dash.figures.maps import Layout, map_figure, steps_figure
from atlas_dash.figures.plots import v_plot, wave_plot
from atlas_dash.figures.sheet import Format, file_bytes, fonts_for, house_style
from atlas_dash.outputs import require_ready
from model.bundle.format import Entry
from model.bundle.read import Bundle, refuse_bundle_folder
from model.core.errors import AtlasError
from model.core.files import write_whole
from model.core.language import named, number, own, percent, speaking
from model.core.names import positions_of
from model.core.text import listed
from model.pipeline.workers import run_all

MOST_WAVES = 12  # as many as fit on a page
SERIES_PER_WORKER = 4  # fewer take less time to draw than a process takes to start
OWN_SIGNS = "a–−≤≥←→…"


def check_figures(out: Path, *, format: str = "pdf", areas: Sequence[str] = ()) -> None:
    """Refuse what can be refused before anything is fitted."""
    if format not in get_args(Format):
        raise AtlasError.of(f"Figures cannot be written as `{format}`.", "Choose pdf, svg or png.")
    if out.exists() and not out.is_dir():
        raise AtlasError.of("This is a file.", "Name a folder for the figures.", file=out)
    if len(set(areas)) > MOST_WAVES:
        what = f"A figure has room for the waves of {MOST_WAVES} areas, and {len(set(areas))} are named."
        raise AtlasError.of(what, "Draw the others into another folder.")
    refuse_bundle_folder(out)


def write_figures(
    bundle: Bundle,
    out: Path,
    *,
    format: Format = "pdf",
    areas: Sequence[str] = (),
    shading: bool = True,
    language: str | None = None,
    jobs: int | None = None,
) -> list[Path]:
    """Write each ready series' map and V-plot, and the waves of `areas`, which are ids or names."""
    from atlas_dash.figures.layout import lay_out  # the workers have no need of its libraries

    check_figures(out, format=format, areas=areas)
    require_ready(bundle)
    manifest, code = bundle.manifest, language or bundle.manifest.languages[0]
    if code not in manifest.languages:
        remedy = f"It has {listed(manifest.languages, 12)}. Add others to `languages` in the config."
        raise AtlasError.of(f"This atlas does not have the language `{code}`.", remedy)
    with speaking(manifest.language(code)):
        labels = {area: named(label) for area, label in find_areas(bundle, areas).items()}
        check_figures(out, areas=list(labels))  # again, since one text can name several
        layout = lay_out(bundle)
        texts = [
            *map(own, (manifest.title, manifest.average, manifest.page.source)),
            *map(wording.title, bundle.ready),
        ]
        texts += [
            *labels.values(),
            *(panel.caption or "" for panel in layout.panels),
            percent(12.345),
            number(1e4),
        ]
        texts += map(wording.verdict_label, range(len(wording.VERDICTS)))
    fonts, lacking = fonts_for(OWN_SIGNS + "".join(texts))
    if lacking:
        logging.getLogger(__name__).warning(
            "No installed font has %s, so the figures show boxes there. Install one, such as Noto Sans.",
            " ".join(sorted(lacking)[:10]),
        )
    writer = FigureWriter(bundle, layout, labels, fonts, out, format, shading, code)
    workers = min(jobs or loky.cpu_count(), max(len(bundle.ready) // SERIES_PER_WORKER, 1))
    written: dict[Entry, list[Path]] = {}
    with closing(run_all(writer.run, bundle.ready, workers)) as outcomes:
        for entry, outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome
            written[entry] = outcome
    return [path for entry in bundle.ready for path in written[entry]]


def find_areas(bundle: Bundle, wanted: Sequence[str]) -> dict[str, str]:
    """Labels by area id."""
    names = bundle.names
    ids = names.index[positions_of(names, wanted)]
    shared = names.duplicated(keep=False)
    return {area: f"{names[area]} ({area})" if shared[area] else names[area] for area in ids}


@dataclass(frozen=True)
class FigureWriter:
    """All that is the same for every series."""

    bundle: Bundle
    layout: Layout
    named: dict[str, str]
    fonts: tuple[str, ...]
    out: Path
    format: Format
    shading: bool
    language: str

    def run(self, entry: Entry) -> list[Path]:
        manifest, estimates = self.bundle.manifest, self.bundle.estimates(entry)
        stem = manifest.file_stem(entry) + f"-{self.language}" * (self.language != manifest.languages[0])
        paths = []
        with house_style(self.fonts), speaking(manifest.language(self.language)):
            figures = {
                "map": map_figure(self.layout, manifest, estimates, shading=self.shading),
                "vplot": v_plot(manifest, estimates, shading=self.shading),
            }
            if entry.steps:
                figures["steps"] = steps_figure(self.layout, manifest, estimates, shading=self.shading)
            if self.named:
                figures["waves"] = wave_plot(manifest, estimates, self.named, shading=self.shading)
            for kind, figure in figures.items():
                paths.append(self.out / f"{stem}-{kind}.{self.format}")
                content = file_bytes(figure, self.format, wording.title(entry))
                write_whole(paths[-1], content, private=manifest.private)
        return paths
