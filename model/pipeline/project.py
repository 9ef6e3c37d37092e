"""One config, its study and its cached fits."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from model.bundle.format import MANIFEST
from model.bundle.read import Bundle, refuse_bundle_folder
from model.config.file import load_config
from model.core.errors import AtlasError
from model.core.series import Series, SeriesName
from model.fitting.job import Job
from model.pipeline import cache
from model.pipeline.words import Words, words_of
from model.pipeline.workspace import Workspace, fingerprint

if TYPE_CHECKING:
    import xarray as xr

    from model.pipeline.build import Progress
    from model.sources.study import Study


class Project:
    """One config and its work folder. The files are read once: make a new one after changing them.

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
    def inputs(self) -> str:
        return fingerprint(self.config)

    @cached_property
    def words(self) -> Words:
        return words_of(self.config)

    @cached_property
    def study(self) -> "Study":
        """Everything in the files, checked. Raises an AtlasError that lists every problem."""
        from model.study.prepare import prepare

        _ = self.inputs  # taken first: a file that changes during the run is then read again by the next
        return prepare(self.config)

    def check(self) -> str:
        """The account of cases, the series, and each interpretation that was made."""
        notes = self.words.notes
        return "\n\n".join([self._description(), *notes])

    def _description(self) -> str:
        if self.exact.is_current(self.inputs):
            return self.exact.record().description
        from model.study.describe import describe

        return describe(self.study)

    def fit(
        self,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[["Progress"], None] | None = None,
    ) -> Bundle:
        """Fit whatever is not cached. A series that fails is marked so in the bundle, and stops no other."""
        words = self.words  # first, since a faulty catalogue is quick to find
        if self.exact.is_current(self.inputs):
            self.exact.reword(words)
        else:
            from model.pipeline.build import RunOptions, build

            study, description = self.study, self._description()
            with self.exact.locked():
                options = RunOptions(jobs, scheduler, progress)
                build(
                    study,
                    self.config,
                    words,
                    self.exact,
                    options,
                    inputs=self.inputs,
                    description=description,
                )
        return Bundle.open(self.exact.bundle)

    def draws(self, name: SeriesName) -> "xr.DataTree":
        """One series' posterior, fitted now if it is not cached. The names are in `study.series`."""
        series = next((series for series in self.study.series if series.name == name), None)
        if series is None or series.no_map:
            unknown = "Give the `name` of one of `atlas.study.series`."
            raise AtlasError.of(f"{name} has no draws.", str(series.no_map) if series else unknown)
        job = self.job(series)
        if path := self.exact.cache.find(job):
            return cache.load(path)
        with self.exact.locked():
            self.exact.cache.save(job, fit := job.fit())
        return fit

    def job(self, series: Series) -> Job:
        return self._jobs[series.name]

    @cached_property
    def _jobs(self) -> dict[SeriesName, Job]:
        from model.pipeline.build import jobs_of

        return {job.series.name: job for job in jobs_of(self.study, self.config)}
