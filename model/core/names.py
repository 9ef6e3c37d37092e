"""Find areas by id or by name, whatever the accents and capitals. The page's search uses these tables too."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from model.core.errors import Findings
from model.core.text import listed

LONGEST_QUERY = 100
SUGGESTIONS = 5

# Letters that Unicode does not split into a plain letter and an accent, and apostrophes.
PLAIN = dict(zip("øłđðıħæœþß", [*"olddih", "ae", "oe", "th", "ss"], strict=True)) | dict.fromkeys("'’ʻ", "")
_PLAIN = str.maketrans(PLAIN)
ABBREVIATIONS = {"st": "saint", "ste": "sainte", "sankt": "saint", "mt": "mount", "pt": "port", "ft": "fort"}
ABBREVIATIONS |= {"nth": "north", "sth": "south"}


def search_key(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    if not letters.isascii():
        letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(ABBREVIATIONS.get(word, word) for word in re.findall(r"[^\s\-–/,.()]+", letters))


def labels_of(names: pd.Series) -> list[str]:
    """For the analyst, who needs the id too. `names` is indexed by it."""
    return [name if name == area else f"{name} ({area})" for area, name in names.items()]


def positions_of(names: pd.Series, wanted: Sequence[str]) -> list[int]:
    """Each text is an id or a whole name, or several with commas between."""
    keys, findings, chosen = names.map(search_key) if wanted else names, Findings(), []

    def find(text: str) -> list[int]:
        tests = (names.index == text, names == text, keys == search_key(text))
        return next((np.flatnonzero(test).tolist() for test in tests if test.any()), [])

    for whole in map(str.strip, wanted):
        for text in [whole] if find(whole) else [part.strip() for part in whole.strip(",").split(",")]:
            chosen += (found := find(text))
            if not found:
                findings.refuse(
                    f"No area has the id or name `{text}`.", _hint(names, keys, text), place="--area"
                )
            elif found[1:]:
                remedy = f"Give one of their ids: {listed(names.index[found], 12)}."
                findings.refuse(f"{len(found)} areas are named `{text}`.", remedy, place="--area")
    findings.raise_problems()
    return chosen


def _hint(names: pd.Series, keys: pd.Series, text: str) -> str:
    key = search_key(text[:LONGEST_QUERY])
    near = names[keys.str.contains(key, regex=False) & bool(key)]
    near = names[keys.isin(get_close_matches(key, keys.tolist()))] if near.empty else near
    choices = "; ".join(labels_of(near[:SUGGESTIONS]))
    return f"Did you mean: {choices}?" if choices else f"Ids are like `{names.index[0]}`."
