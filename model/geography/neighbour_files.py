"""Neighbours as R holds them: adjacency matrices, GAL files and INLA graphs."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from model.core.errors import AtlasError
from model.core.series import Positions
from model.core.text import listed
from model.geography.ids import match_ids
from model.tables.formats import text_encoding

LISTS = (".gal", ".graph", ".adj", ".inla")


def read_links(file: Path, order: pd.Index) -> Positions | None:
    """Pairs of positions in `order`, the ids as the boundary file has them; or None if it is no such file."""
    content = file.read_bytes()
    lines = content.decode(text_encoding(content), "replace").strip("\ufeff\r\n").splitlines()
    try:
        found = (
            _from_lists(lines, file.suffix.lower()) if file.suffix.lower() in LISTS else _from_matrix(lines)
        )
    except (ValueError, IndexError, KeyError) as error:
        remedy = "Write it again with `write.nb.gal` or `nb2INLA`, or give a table of `area_a,area_b`."
        raise AtlasError.of("These neighbours are cut short or damaged.", remedy, file=file) from error
    if found is None:
        return None
    names, pairs, by_position = found
    positions = match_ids(names, list(order))
    if by_position or not (positions >= 0).any() or (_are_numbering(names) and (positions < 0).any()):
        if len(names) != len(order):
            what = f"This has {len(names):,} areas and names none, and the boundaries have {len(order):,}."
            raise AtlasError.of(what, "Make it from the same boundary file, or give it the ids.", file=file)
        return pairs
    if (positions < 0).any():
        what = f"These areas are not in the boundaries: {listed(np.array(names)[positions < 0])}."
        raise AtlasError.of(what, "Use the ids of the boundary file.", file=file)
    return positions[pairs]


def _are_numbering(names: Sequence[str]) -> bool:
    return any(list(names) == [str(n + first) for n in range(len(names))] for first in (0, 1))


def _from_lists(lines: list[str], suffix: str) -> tuple[list[str], Positions, bool]:
    """Both formats give a count, then for each area its name, how many neighbours it has, and their names."""
    header = lines[0].split()
    named = suffix == ".gal" and len(header) > 1
    words: Iterator[str] = iter(" ".join(lines[named:]).split())
    size, neighbours = int(header[1] if named else next(words)), {}
    for name in words:
        count = int(next(words, ""))
        neighbours[name] = list(islice(words, count))
        if len(neighbours[name]) < count:
            raise ValueError(name)
    if len(neighbours) != size:
        raise ValueError(size)
    numbered = (
        not named and all(map(str.isdecimal, neighbours)) and _are_numbering(sorted(neighbours, key=int))
    )
    names = sorted(neighbours, key=int) if numbered else list(neighbours)
    at = {name: position for position, name in enumerate(names)}
    pairs = [(at[name], at[other]) for name, others in neighbours.items() for other in others]
    return names, np.array(pairs, np.int64).reshape(-1, 2), numbered


def _from_matrix(lines: list[str]) -> tuple[list[str], Positions, bool] | None:
    """Square, with or without the names of its rows and columns. Any weight above 0 is a link."""
    if len(lines) < 3:
        return None
    rows = list(
        csv.reader(
            map(str.strip, lines), delimiter=max("\t;, ", key=lines[-1].__contains__), skipinitialspace=True
        )
    )
    header = not set(rows[0]) & {"0", "0.0"} or len(rows[0]) < len(rows[-1]) or not rows[0][0]
    size = len(rows) - header
    if size < 3 or {len(row) - size for row in rows[header:]} not in ({0}, {1}):
        return None
    names = [row[0] for row in rows[header:]] if len(rows[-1]) > size else rows[0][-size:]
    weights = (np.array([cell.replace(",", ".") for cell in row[-size:]], float) for row in rows[header:])
    pairs = [(at, other) for at, row in enumerate(weights) for other in np.flatnonzero(row > 0)]
    return names, np.array(pairs, np.int64).reshape(-1, 2), not header and len(rows[-1]) == size
