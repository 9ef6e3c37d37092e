"""A work folder: the cached draws, the bundle made from them, and a record of what is up to date.

draws/       see `cache`
bundle/      see `model.bundle.format`
review.json  see `model.publishing.review`
record.json  `Record`; it only saves time, and is made again if it is lost
"""

import hashlib
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from model.bundle.format import MANIFEST, Entry
from model.bundle.read import read_manifest
from model.bundle.write import write_manifest
from model.config.file import Config, input_files
from model.core.files import write_whole
from model.fitting.job import digest
from model.pipeline.cache import Cache
from model.pipeline.words import Words, without_words

log = logging.getLogger(__name__)

Marks = dict[str, tuple[int, int]]  # the size and time of files, by their path in the work folder


class Outcome(BaseModel):
    entry: Entry
    marks: Marks


class Record(BaseModel):
    inputs: str = ""  # the fingerprint of the last run that finished
    description: str = ""  # what its check printed
    marks: Marks = {}
    outcomes: dict[str, Outcome] = {}  # by the digest of a job and the program
    site: dict[str, str] = {}  # the digests of the files that were last published, by name


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @property
    def cache(self) -> Cache:
        return Cache(self.folder / "draws")

    @property
    def bundle(self) -> Path:
        return self.folder / "bundle"

    def record(self) -> Record:
        try:
            return Record.model_validate_json((self.folder / "record.json").read_bytes())
        except (OSError, ValueError):
            return Record()

    def keep(self, record: Record) -> None:
        write_whole(self.folder / "record.json", record.model_dump_json().encode())

    def marks(self, paths: Iterable[Path]) -> Marks:
        return {path.relative_to(self.folder).as_posix(): _mark(path) for path in paths}

    def unchanged(self, marks: Marks) -> bool:
        return all(_mark(self.folder / name) == mark for name, mark in marks.items())

    def is_current(self, inputs: str) -> bool:
        record = self.record()
        return (
            record.inputs == inputs and f"bundle/{MANIFEST}" in record.marks and self.unchanged(record.marks)
        )

    def reword(self, words: Words) -> None:
        """Give a finished bundle these words."""
        if (before := read_manifest(self.bundle)) != before.model_copy(update=words.fields):
            with self.locked():
                write_manifest(self.bundle, read_manifest(self.bundle).model_copy(update=words.fields))
                record = self.record()
                record.marks |= self.marks([self.bundle / MANIFEST])
                self.keep(record)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Make the folder, closed to other users and to git, and keep other runs out of it."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (self.folder / ".gitignore").exists():
            write_whole(self.folder / ".gitignore", b"*\n")
        lock = FileLock(self.folder / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            log.warning("Waiting for another run that is using %s", self.folder)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()


def _mark(path: Path) -> tuple[int, int]:
    status = path.stat() if path.exists() else None
    return (status.st_size, status.st_mtime_ns) if status else (-1, -1)


def fingerprint(config: Config) -> str:
    """Of the config but for its words, the content of every file that it names, and this program."""
    files, config = [], without_words(config)
    for path in input_files(config):
        sidecars = [path.with_suffix(case(suffix)) for suffix in SIDECARS for case in (str.lower, str.upper)]
        files += (
            sorted(path.rglob("*"))
            if path.is_dir()
            else [path, path.with_name(f"{path.name}-wal"), *sidecars]
        )
    return digest(program(), config, [_content(path) for path in files])


SIDECARS = (".dbf", ".shx", ".prj", ".cpg", ".dat", ".map", ".mid")  # of shapefiles and MapInfo tables


@cache
def program() -> str:
    package = Path(__file__).parents[1]
    return digest(*map(_content, sorted([*package.rglob("*.py"), *package.glob("*/*.toml")])))


def _content(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""  # its reader says what is wrong
