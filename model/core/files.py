"""Files that appear whole or not at all."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL = ".partial-"
PAUSES = tuple(0.01 * 2**n for n in range(9))  # seconds; five in all


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which takes the place of `path` once it is written.

    A private file is made inside a folder that is closed to other users, so it is private from its first
    byte whichever library writes it. On Windows that folder's access list also stays with the file.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # A private file's folder has the same name each time, so that the next run clears what a killed one left.
    unique = uuid.uuid5(uuid.NAMESPACE_URL, ascii(path.name)) if private else uuid.uuid4()
    partial = path.with_name(f"{PARTIAL}{unique.hex[:12]}{path.suffix}")
    scratch = partial / partial.name if private else partial
    try:
        if private:
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(mode=0o700)
        yield scratch
        if private:
            with suppress(PermissionError):  # some shared drives have no modes
                scratch.chmod(0o600)
        _move(scratch, path)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(
            error.errno, error.strerror, str(path)
        ) from error  # the user never saw the scratch name
    finally:
        if private:
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.unlink(missing_ok=True)


def _move(scratch: Path, path: Path) -> None:
    """Windows refuses while the page's server, a virus scanner or a sync program has either file open."""
    for pause in PAUSES:
        with suppress(PermissionError):
            scratch.replace(path)
            return
        time.sleep(pause)
    scratch.replace(path)


def write_whole(path: Path, content: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as scratch:
        write_flushed(scratch, content)


def write_flushed(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
