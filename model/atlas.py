"""What the commands do, from Python."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from model.bundle.format import MANIFEST
from model.bundle.read import Bundle, refuse_bundle_folder
from model.config.file import load_config
from model.errors import AtlasError
from model.pipeline import cache
from model.pipeline.job import Job
from model.pipeline.workspace import Workspace, fingerprint
from model.series import Series, SeriesName

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from model.pipeline.build import Progress
    from model.privacy.publish import Publication
    from model.study import Study


class Atlas:
    """One config and its work folder. The files are read once: make a new Atlas after changing them.

    Readers and the sampler are imported only when there is something to read or fit, so that an atlas
    that is up to date opens at once.
    """

    def __init__(self, config: Path | str, work: Path | str | None = None) -> None:
        path = Path(config)
        self.path = (path / "atlas.toml" if path.is_dir() else path).absolute()
        if not self.path.exists() and (path / MANIFEST).exists():
            raise AtlasError.of("This is a bundle, which has no counts.", "Give its atlas.toml.", file=path)
        self.config = load_config(self.path)
        # Configs in one folder each have a work folder of their own.
        self.work = Path(work or self.path.parent / ".atlas").absolute() / f"{self.path.stem}-work"
        refuse_bundle_folder(self.work, "--work")
        self.exact = Workspace(self.work)

    @cached_property
    def _inputs(self) -> str:
        return fingerprint(self.config)

    @cached_property
    def study(self) -> "Study":
        """Everything in the files, checked. Raises an AtlasError that lists every problem."""
        from model.inputs.prepare import prepare

        _ = self._inputs  # taken first: a file that changes during the run is then read again by the next
        return prepare(self.config)

    def check(self) -> str:
        """The account of cases, the series, and each interpretation that was made."""
        if self.exact.is_current(self._inputs):
            return self.exact.record().description
        from model.inputs.describe import describe

        return describe(self.study)

    def fit(
        self,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[["Progress"], None] | None = None,
    ) -> Bundle:
        """Fit whatever is not cached. A series that fails is marked so in the bundle, and stops no other."""
        if not self.exact.is_current(self._inputs):
            from model.pipeline.build import Running, build

            study, description = self.study, self.check()
            with self.exact.locked():
                running = Running(jobs, scheduler, progress)
                build(study, self.config, self.exact, running, inputs=self._inputs, description=description)
        return Bundle.open(self.exact.bundle)

    def estimates(self, *, counts: bool = False) -> "pd.DataFrame":
        """The table that `atlas export` writes. `counts` adds observed, expected and the raw ratio."""
        from model.bundle.table import estimates_table

        bundle = self.fit()
        table = estimates_table(bundle)
        if not counts:
            return table
        from model.pipeline.raw import with_counts

        return with_counts(table, self)

    def groups(self) -> "pd.DataFrame":
        """The table that `atlas export --groups` writes."""
        from model.bundle.table import groups_table

        return groups_table(self.fit())

    def draws(self, name: SeriesName) -> "xr.DataTree":
        """One series' posterior, fitted now if it is not cached. The names are in `study.series`."""
        series = next((series for series in self.study.series if series.name == name), None)
        if series is None or series.no_map:
            unknown = "Give the `name` of one of `atlas.study.series`."
            raise AtlasError.of(f"{name} has no draws.", series.no_map if series else unknown)
        job = self.job(series)
        if path := self.exact.cache.find(job):
            return cache.load(path)
        with self.exact.locked():
            self.exact.cache.save(job, fit := job.fit())
        return fit

    def job(self, series: Series) -> Job:
        return self._jobs[series.name]

    def publish(
        self,
        out: Path | str,
        *,
        without_failed: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[["Progress"], None] | None = None,
    ) -> "Publication":
        """Write a bundle that is safe to make public, and return what that cost.

        If a series fails, an edition that is already in `out` is kept, unless `without_failed` is set.
        """
        from model.pipeline.build import Running
        from model.privacy.publish import publish

        return publish(self, Path(out), Running(jobs, scheduler, progress), without_failed=without_failed)

    @cached_property
    def _jobs(self) -> dict[SeriesName, Job]:
        from model.pipeline.build import jobs_of

        return {job.series.name: job for job in jobs_of(self.study, self.config)}
