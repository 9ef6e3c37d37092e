"""Fit the protected study, and put its bundle in place."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from model.bundle.format import EXCESS_COLUMNS, MANIFEST, Entry
from model.bundle.read import Bundle, Damaged, read_manifest
from model.bundle.write import own_files, remove_unused, round_significant, write_manifest, write_series
from model.checks.concerns import Concern
from model.config.file import input_files
from model.errors import AtlasError, Problem
from model.files import write_whole
from model.pipeline.build import Running, build
from model.pipeline.workspace import Workspace
from model.privacy.cost import Cost, cost_table
from model.privacy.protect import protect
from model.privacy.review import review
from model.series import SeriesName

if TYPE_CHECKING:
    from model.atlas import Atlas

PUBLIC_COUNTS = "The counts were declared public, so these estimates are fitted from the exact counts."
PROTECTION = (
    "No exact count but zero was used. Before fitting, every area's count of cases or deaths was replaced by "
    "its band: {bands} and so on. Bands were widened where a total would have given a small count away, and "
    "patients' time at risk was rounded. National figures are rounded, and withheld when small. These files "
    "hold no counts, expected counts or posterior draws for any area."
)


@dataclass(frozen=True)
class Publication:
    bundle: Bundle
    costs: dict[SeriesName, Cost]
    concerns: dict[SeriesName, list[Concern]]
    held_back: tuple[Entry, ...]  # with the reasons for failures, which the bundle leaves out

    def __str__(self) -> str:
        manifest = self.bundle.manifest
        lines = [f"Published {len(self.bundle.ready)} series to {self.bundle.folder}", manifest.protection]
        if self.costs:
            lines += ["", *cost_table(self.costs)]
        for name, concerns in self.concerns.items():
            lines += ["", f"Needs attention: {name}", *(f"- {concern}" for concern in concerns)]
        lines += [f"Held back: {e.name}. {e.reason}" for e in self.held_back]
        return "\n".join(lines)


def publish(atlas: "Atlas", out: Path, running: Running, *, without_failed: bool) -> Publication:
    _check_destination(out, atlas)
    privacy = atlas.config.privacy
    below = privacy.hide_counts_below
    # Protecting comes first, since it can refuse.
    study = None if privacy.counts_are_public else protect(atlas.study, below)
    atlas.fit(jobs=running.jobs, scheduler=running.scheduler, progress=running.progress)
    with atlas.exact.locked():
        source = exact = Bundle.open(atlas.exact.bundle)
        protection, costs, concerns = PUBLIC_COUNTS, {}, review(atlas, exact, running.jobs)
        if study is not None:
            workspace = Workspace(atlas.work / "public")
            build(study, atlas.config, workspace, running)
            source = _only_reviewed(Bundle.open(workspace.bundle), exact)
            protection = PROTECTION.format(bands=f"1-{below - 1}, {below}-{2 * below - 1}")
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
        return Publication(
            _install(source, out, protection, coarse=study is not None), costs, concerns, held_back
        )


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
        Problem(e.reason, place=str(e.name)) for e in source.manifest.series if e.status == "failed"
    ]:
        what = "Nothing was published, and the edition that is here stays as it is."
        remedy = "Mend the cause and publish again, or pass --without-failed to go on without these series."
        raise AtlasError(*failed, Problem(what, remedy, out))


def _check_destination(out: Path, atlas: "Atlas") -> None:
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
    with suppress(Damaged):
        read_manifest(out)


def _install(source: Bundle, out: Path, protection: str, *, coarse: bool) -> Bundle:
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
        write_manifest(
            out, manifest.model_copy(update={"series": entries, "private": False, "protection": protection})
        )
    finally:
        with suppress(Damaged):
            remove_unused(out, read_manifest(out) if (out / MANIFEST).exists() else None)
    return Bundle.open(out)


def _install_series(source: Bundle, entry: Entry, out: Path, coarse: bool) -> Entry:
    if entry.status != "ready":
        # A failure's own words are for the analyst.
        return entry.model_copy(update={"reason": ""}) if entry.status == "failed" else entry
    estimates = source.estimates(entry)
    if coarse:
        # A group's excess over its ratio is its expected count, and those add up to the national total.
        groups, columns = estimates.groups.copy(), list(EXCESS_COLUMNS)
        withheld = entry.national.total is None
        groups[columns] = np.nan if withheld else round_significant(groups[columns].to_numpy(float), 2)
        estimates = replace(estimates, groups=groups)
    return write_series(out, estimates)
