"""Comparing and listing users' words."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any


def listed(items: Iterable[object], most: int = 5, total: int | None = None) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = [str(item) for item in items]
    more = (len(words) if total is None else total) - len(words[:most])
    words = words[:most] + [f"{more:,} more"] * (more > 0)
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def spelling_key(text: str) -> str:
    """What stays the same across spellings of one name: `Area ID`, `area_id` and `AreaId`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def name_key(name: str) -> str:
    """What stays the same whatever the capitals, the spacing or a closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())


def toml_value(value: Any) -> str:
    """As it is written after `key =`."""
    import tomlkit

    return tomlkit.item([0, value])[1].as_string()  # inside a mixed array, a table is written on one line
