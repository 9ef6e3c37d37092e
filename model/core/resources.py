"""Where the shipped `assets` and `data` folders are."""

from pathlib import Path
from typing import Literal


def shipped(name: Literal["assets", "data"]) -> Path:
    """A wheel carries the folder inside this package; a checkout has it at the top level."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name
