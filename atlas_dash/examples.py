"""The shipped examples, whose work is kept in the user's cache folder."""

import subprocess
import sys
import threading
from importlib.metadata import version
from pathlib import Path

import platformdirs
from filelock import FileLock

from model.atlas import Atlas
from model.core.errors import AtlasError
from model.core.files import write_whole
from model.core.resources import shipped

NAMES = ("australia", "germany")


def example(name: str, work: Path | None = None) -> Atlas:
    if name not in NAMES:
        raise AtlasError.of(f"There is no example called {name}.", f"Choose {' or '.join(NAMES)}.")
    folder = (work or platformdirs.user_cache_path("cancer-atlas", appauthor=False)) / name
    if name == "germany":
        return Atlas(shipped("data") / name / "atlas.toml", folder)

    files = folder / version("cancer-atlas")  # each release simulates its own
    files.mkdir(parents=True, exist_ok=True)
    template, config = files / "atlas.toml", files / "demo.toml"
    with FileLock(folder / "lock"):
        if not template.exists():
            from model.simulation.australia import write_example

            print("Simulating Australia. This is done once.", file=sys.stderr)
            _compile_meanwhile(example("germany", work))
            write_example(files)
        if not config.exists():
            # Not in the template, where it could outlive the simulated files and expose real ones.
            write_whole(config, template.read_bytes() + b"\n[privacy]\ncounts_are_public = true\n")
    return Atlas(config, folder)


def _compile_meanwhile(small: Atlas) -> None:
    """Fitting anything leaves the sampler compiled, and another core is free to do it."""
    command = [sys.executable, "-m", "atlas_dash.cli", "fit", small.path, "--work", small.work.parent]
    threading.Thread(
        target=subprocess.run, args=[command], kwargs={"capture_output": True}, daemon=True
    ).start()
