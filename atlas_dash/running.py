"""What the verbs share: opening a source, fitting with a progress bar, and serving while fits arrive."""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich import progress as bars
from rich.console import Console

from model.atlas import Atlas
from model.bundle.format import MANIFEST
from model.bundle.read import Bundle
from model.config.file import input_files
from model.core.errors import AtlasError, Problem

if TYPE_CHECKING:
    from model.pipeline.build import Progress


def open_source(path: Path, work: Path | None) -> Atlas | Bundle:
    if path.name == MANIFEST:
        return Bundle.open(path.parent).verify()
    is_bundle = path.is_dir() and ((path / MANIFEST).exists() or not (path / "atlas.toml").exists())
    return Bundle.open(path).verify() if is_bundle else Atlas(path, work)


def bundle_of(source: Atlas | Bundle, jobs: int | None) -> Bundle:
    return source if isinstance(source, Bundle) else fit_with_progress(source, jobs=jobs)


def refuse_input(source: Atlas | Bundle, out: Path) -> None:
    if isinstance(source, Atlas) and out.exists():
        for path in (source.path, *input_files(source.config)):
            if path.exists() and out.samefile(path):
                raise AtlasError.of(
                    "This would overwrite one of the atlas's own files.", "Choose another --out.", file=out
                )


def finish(bundle: Bundle, out: Path, files: list[Path] | None = None) -> None:
    """After writing `out`, or `files` in it."""
    print(f"Wrote {out}" if files is None else f"Wrote {len(files)} files to {out}")
    raise_failures(bundle)


def raise_failures(bundle: Bundle) -> None:
    if problems := _failures(bundle):
        raise AtlasError(*problems)


def _failures(bundle: Bundle) -> list[Problem]:
    return [
        Problem(str(entry.reason) or "Its fit failed, so it was held back.", place=str(entry.name))
        for entry in bundle.manifest.series
        if entry.status == "failed"
    ]


@contextmanager
def progress_bar() -> Iterator[Callable[["Progress"], None]]:
    """A bar on a terminal, and a line for each series in a log."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = (
        bars.TextColumn("Fitting"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    bar = bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("", visible=False)

    def show(progress: "Progress") -> None:
        series = progress.manifest.series
        done = sum(entry.status != "pending" for entry in series)
        bar.update(task, total=len(series), completed=done, visible=True)
        if progress.latest and not console.is_terminal:
            _say(f"[{done}/{len(series)}] {progress.latest.name}: {progress.latest.status}")

    with bar:
        yield show


def fit_with_progress(
    atlas: Atlas,
    *,
    jobs: int | None,
    scheduler: str | None = None,
    check: bool = True,
    watch: Callable[["Progress"], None] = lambda _: None,
) -> Bundle:
    if check:
        _say(atlas.check() + "\n")
    sampled = 0
    with progress_bar() as show:

        def progress(step: "Progress") -> None:
            nonlocal sampled
            sampled = step.sampled
            show(step)
            watch(step)

        bundle = atlas.fit(jobs=jobs, scheduler=scheduler, progress=progress)
    count = Counter(entry.status for entry in bundle.manifest.series)
    others = {
        "already made": count["ready"] - sampled,
        "with no map": count["no_map"],
        "failed": count["failed"],
    }
    _say(", ".join([f"{sampled} series fitted", *(f"{n} {what}" for what, n in others.items() if n)]) + ".")
    return bundle


def fit_and_serve(
    source: Atlas | Bundle, *, host: str, port: int, open_browser: bool, jobs: int | None, check: bool = True
) -> None:
    """The page opens as soon as one map is ready, and shows the others as they arrive."""
    from atlas_dash.serve import announce, listen, start
    from atlas_dash.site.guards import is_loopback

    if isinstance(source, Bundle):
        folder, private = source.folder, source.manifest.private
    else:
        folder, private = source.exact.bundle, not source.config.privacy.counts_are_public
    if private and not is_loopback(host):
        raise AtlasError.of(
            f"Fits of exact counts are private, and --host {host} would open them to other computers.",
            "Serve the folder that `atlas publish` writes.",
        )
    servers: list[threading.Thread] = []
    with listen(host, port) as listener:  # first, so that a port in use is known before any fitting

        def open_page() -> None:
            if not servers:
                server, address = start(folder, listener)
                servers.append(threading.Thread(target=server.run, daemon=True))
                servers[0].start()
                announce(address, open_browser=open_browser)

        def watch(progress: "Progress") -> None:
            if any(entry.status == "ready" for entry in progress.manifest.series):
                open_page()

        if isinstance(source, Atlas):
            bundle = fit_with_progress(source, jobs=jobs, check=check, watch=watch)
            if not bundle.ready:
                raise_failures(bundle)
            for problem in _failures(bundle):
                _say(f"error: {problem}")
        open_page()
        while servers[0].is_alive():
            servers[0].join(1)  # on Windows, Ctrl+C cannot end a wait that has no limit


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
