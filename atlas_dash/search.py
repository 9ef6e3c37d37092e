"""Find an area by its name, its code or a place inside it, whatever the accents and case.

`Finder` suggests areas on the command line. The page's search is `assets/find.js`, which uses these tables.
"""

import re
import unicodedata

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MATCHES = 8
LONGEST_QUERY = 100

# Letters that Unicode does not split into a plain letter and an accent, and apostrophes.
PLAIN = {
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "ð": "d",
    "ı": "i",
    "ħ": "h",
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
    "ß": "ss",
} | dict.fromkeys("'’ʻ", "")
_PLAIN = str.maketrans(PLAIN)
ABBREVIATIONS = {"st": "saint", "ste": "sainte", "sankt": "saint", "mt": "mount", "pt": "port", "ft": "fort"}
ABBREVIATIONS |= {"nth": "north", "sth": "south"}


def search_key(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    if not letters.isascii():
        letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\s\-–/,.()]+", letters))


class Finder:
    def __init__(self, names: pd.Series, places: pd.DataFrame) -> None:
        """`names` is indexed by area id, and `places` has `name` and `area_id`."""
        count = len(names)
        located = names.index.get_indexer(places["area_id"])
        self._places = places["name"][located >= 0].astype(str).tolist()
        self._area = np.concatenate([np.arange(count), np.arange(count), located[located >= 0]])
        self._keys = pd.Series(
            [search_key(text) for text in (*names, *names.index, *self._places)], dtype="str"
        )
        self._lengths = self._keys.str.len().to_numpy()
        self._count = count

    def best(self, query: str) -> list[dict[str, int | str]]:
        """The best few matches: whole names first, then beginnings of names, then beginnings of words."""
        query = search_key(query[:LONGEST_QUERY])
        if not query:
            return []
        rows = self._rows(query)
        keys = self._keys.iloc[rows]
        tests = [keys == query, keys.str.startswith(query), keys.str.contains(f" {query}", regex=False)]
        rank = np.select(tests, [0, 1, 2], 3)
        matches: dict[int, str] = {}
        for row in rows[np.lexsort((self._lengths[rows], rank))]:
            place = self._places[row - 2 * self._count] if row >= 2 * self._count else ""
            matches.setdefault(int(self._area[row]), place)
            if len(matches) == MATCHES:
                break
        return [{"area": area, "place": place} for area, place in matches.items()]

    def _rows(self, query: str) -> NDArray[np.int64]:
        found = np.ones(len(self._keys), bool)
        for word in set(query.split()):
            found &= self._keys.str.contains(word, regex=False).to_numpy()
        return np.flatnonzero(found)
