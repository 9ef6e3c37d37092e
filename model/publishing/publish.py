"""Fit the protected study, and put its bundle and site in place."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from model.bundle.format import INDEX, MANIFEST, NUMBER_COLUMNS, Entry, Estimates
from model.bundle.read import Bundle, Damaged, read_manifest
from model.bundle.write import own_files, remove_unused, write_series
from model.checks.concerns import Concern
from model.config.file import input_files
from model.core.errors import AtlasError, Problem
from model.core.files import write_whole
from model.core.messages import Message, message
from model.core.series import SeriesName, round_significant
from model.pipeline.build import RunOptions, build
from model.pipeline.project import Project
from model.pipeline.workspace import Workspace
from model.privacy.protect import protect_series
from model.publishing.cost import Cost, cost_table
from model.publishing.install import site_folders, site_maker, switch_to
from model.publishing.review import review
from model.sources.study import Study


@dataclass(frozen=True)
class Publication:
    bundle: Bundle
    costs: dict[SeriesName, Cost]
    concerns: dict[SeriesName, list[Concern]]
    held_back: tuple[Entry, ...]  # with the reasons for failures, which the bundle leaves out

    def __str__(self) -> str:
        manifest = self.bundle.manifest
        lines = [
            f"Published {len(self.bundle.ready)} series to {self.bundle.folder}",
            str(manifest.protection),
        ]
        if self.costs:
            lines += ["", *cost_table(self.costs)]
        for name, concerns in self.concerns.items():
            lines += ["", f"Needs attention: {name}", *(f"- {concern}" for concern in concerns)]
        lines += [f"Held back: {e.name}. {e.reason}" for e in self.held_back]
        return "\n".join(lines)


def publish(atlas: Project, out: Path, options: RunOptions, *, without_failed: bool) -> Publication:
    _check_destination(out, atlas)
    privacy = atlas.config.privacy
    below = privacy.hide_counts_below
    if atlas.config.estimates and not privacy.counts_are_public:
        raise AtlasError.of(
            "Estimates made elsewhere cannot be protected here, and they may give away small counts.",
            "If they are already cleared for release, set `counts_are_public = true` under [privacy].",
            place="estimates",
        )
    atlas.fit(jobs=options.jobs, scheduler=options.scheduler, progress=options.progress)
    with atlas.exact.locked():
        source = exact = Bundle.open(atlas.exact.bundle)
        concerns = review(atlas, exact, None if options.scheduler else options.jobs)  # it runs here
        protection, costs = message("public_counts"), {}
        if not privacy.counts_are_public:
            workspace = Workspace(atlas.work / "public")
            if workspace.is_current(atlas.inputs):
                workspace.reword(atlas.words)
            else:
                study = protect(atlas.study, below)
                build(study, atlas.config, atlas.words, workspace, options, inputs=atlas.inputs)
            source = _only_reviewed(Bundle.open(workspace.bundle), exact)
            protection = message("banded", bands=f"1-{below - 1}, {below}-{2 * below - 1}")
            before = {entry.name: entry for entry in exact.ready}
            costs = {
                entry.name: Cost.of(
                    source.estimates(entry), exact.estimates(before[entry.name]), exact.labels
                )
                for entry in source.ready
            }
        if (out / MANIFEST).exists() and not without_failed:
            _keep_the_old_edition(source, out)
        held_back = tuple(entry for entry in source.manifest.series if entry.status != "ready")
        record = atlas.exact.record()
        bundle = _install(source, out, protection, record.site, coarse=not privacy.counts_are_public)
        with suppress(OSError):  # the edition is out, and the record only saves time
            atlas.exact.keep(record)
        return Publication(bundle, costs, concerns, held_back)


def protect(study: Study, below: int) -> Study:
    return replace(study, series=tuple(protect_series(study.series, len(study.geography.areas), below)))


def _only_reviewed(public: Bundle, exact: Bundle) -> Bundle:
    """A series whose exact fit failed could not be reviewed, so it counts as failed."""
    failed = {
        e.name: {"status": "failed", "reason": e.reason, "file": None}
        for e in exact.manifest.series
        if e.status == "failed"
    }
    entries = tuple(
        entry.model_copy(update=failed.get(entry.name)) if entry.file else entry
        for entry in public.manifest.series
    )
    return replace(public, manifest=public.manifest.model_copy(update={"series": entries}))


def _keep_the_old_edition(source: Bundle, out: Path) -> None:
    if failed := [
        Problem(str(e.reason), place=str(e.name)) for e in source.manifest.series if e.status == "failed"
    ]:
        what = "Nothing was published, and the edition that is here stays as it is."
        remedy = "Mend the cause and publish again, or pass --without-failed to go on without these series."
        raise AtlasError(*failed, Problem(what, remedy, out))


def _check_destination(out: Path, atlas: Project) -> None:
    if out.resolve().is_relative_to(atlas.work.resolve()):
        raise AtlasError.of(
            "This is inside the work folder, which is private.", "Choose another --out.", file=out
        )
    for path in (atlas.path, *input_files(atlas.config), atlas.work):
        if path.resolve().is_relative_to(out.resolve()):
            raise AtlasError.of(
                f"This folder goes to the public, and {path} would go with it.",
                "Choose an --out that holds neither the atlas's own files nor its --work folder.",
                file=out,
            )
    # A damaged or unfinished edition may be written over, but not a newer program's or the user's own folder.
    if out.exists() and not (out.is_dir() and (own_files(out) or set(out.rglob("*")) <= {out / "series"})):
        raise AtlasError.of(
            "This is not a bundle, so it is left as it is.", "Choose a new or empty folder.", file=out
        )
    page = (out / INDEX).read_bytes() if (out / INDEX).exists() else None
    if page is not None and not any(folder.name.encode() in page for folder in site_folders(out)):
        raise AtlasError.of(
            "The atlas's page would replace this file.", "Move or rename it.", file=out / INDEX
        )
    with suppress(Damaged):
        read_manifest(out)


def _install(source: Bundle, out: Path, protection: Message, made: dict[str, str], *, coarse: bool) -> Bundle:
    """The old edition stays whole until the manifest is replaced, and the new one is whole from then on."""
    manifest = source.manifest
    if not source.ready:
        reasons = " ".join(f"{entry.name}: {entry.reason}" for entry in manifest.series)
        raise AtlasError.of(f"There is no map to publish. {reasons}", file=out)
    if manifest.private and not coarse:
        raise AtlasError.of("The config changed while it was being published.", "Publish again.")
    try:
        for name in filter(None, (manifest.areas_file, manifest.shapes_file, manifest.places_file)):
            write_whole(out / name, source.content(name))
        entries = tuple(_install_series(source, entry, out, coarse) for entry in manifest.series)
        public = manifest.model_copy(update={"series": entries, "private": False, "protection": protection})
        switch_to(public, out, site_maker(), made)
    finally:
        with suppress(Damaged):
            remove_unused(out, read_manifest(out) if (out / MANIFEST).exists() else None)
    return Bundle.open(out)


def _install_series(source: Bundle, entry: Entry, out: Path, coarse: bool) -> Entry:
    if entry.status != "ready":
        # A failure's own words are for the analyst.
        return entry.model_copy(update={"reason": Message()}) if entry.status == "failed" else entry
    estimates = source.estimates(entry)
    return write_series(out, _rounded(estimates) if coarse else estimates)


def _rounded(estimates: Estimates) -> Estimates:
    """Numbers of people keep two figures, and one decimal at most."""

    def rounded(table: pd.DataFrame) -> pd.DataFrame:
        columns = table.columns.intersection(NUMBER_COLUMNS)
        return table.assign(
            **{name: round_significant(table[name].to_numpy(float), 2).round(1) + 0.0 for name in columns}
        )

    steps = tuple(map(_rounded, estimates.steps))
    return replace(estimates, areas=rounded(estimates.areas), groups=rounded(estimates.groups), steps=steps)
