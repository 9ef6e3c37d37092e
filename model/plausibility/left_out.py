"""Cases that were left out for want of something, where they are many or are bunched."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from model.core.errors import Doubt
from model.core.series import Floats, Mask, Positions
from model.core.text import listed
from model.sources.ledger import Ledger

FEWEST = 10
OF_ALL, OF_A_PART = 0.1, 1 / 3
OF_LARGE_PARTS, MANY = 0.15, 100  # a smaller share shows on the map once this many are lost
CHANCE = 1e-5  # over the number of parts


def of_ledger(
    ledger: Ledger,
    wanted: Mask,
    parts: dict[str, tuple[Positions, pd.Index]],
    code: Positions,
    sets: dict[str, Mask],
    file: Path,
) -> Iterator[Doubt]:
    """`wanted` marks the rows that are to be mapped. Each of `parts` gives rows' places among its names.

    Each of `sets` marks some codes, under the words for their cases. The first that fails is named.
    """
    lost, counted = ledger.lost & wanted, (ledger.lost | ledger.kept) & wanted
    if ledger.cases[lost].sum() < FEWEST:
        return
    kinds, kind = np.unique(list(sets.values()), axis=1, return_inverse=True)  # codes in the same sets
    tables = {}
    for name, (place, names) in parts.items():
        at, size = (
            kind[code] * (len(names) + 1) + np.maximum(place, -1) + 1,
            kinds.shape[1] * (len(names) + 1),
        )
        tables[name] = [
            kinds @ np.bincount(at, ledger.cases * x, size).reshape(-1, len(names) + 1)
            for x in (lost, counted)
        ]
    for row, (whose, members) in enumerate(sets.items()):
        for name, (out, of) in tables.items():
            if found := _too_many(out[row], of[row], name, parts[name][1]):
                reasons = listed(
                    f"{why} ({n:,.0f})" for why, n in ledger.reasons(lost & members[code]).items()
                )
                remedy = (
                    "Mend those rows, or map only the years and areas that are whole, with `periods` or "
                    "[[coverage]]."
                )
                yield Doubt(
                    "left_out", f"{found[0]:.0%} of {whose} are left out{found[1]}: {reasons}.", remedy, file
                )
                return


def _too_many(out: Floats, of: Floats, kind: str, names: pd.Index) -> tuple[float, str] | None:
    """The share that is lost, and where. The arrays start with the rows that are in no part."""
    total, whole, out, of = out.sum(), of.sum(), out[1:], of[1:]
    if total < FEWEST:
        return None
    if total > OF_ALL * whole and bdtrc(int(total) - 1, int(whole), OF_ALL / 2) < 100 * CHANCE:
        return total / whole, ""
    usual = (total - out + 1) / (whole - of + 2)
    bunched = out >= np.maximum(FEWEST, of * np.maximum(OF_LARGE_PARTS, 2 * usual))
    bunched[bunched] = bdtrc(
        out[bunched].astype(int) - 1, of[bunched].astype(int), usual[bunched]
    ) < CHANCE / len(names)
    if out[bunched].sum() < MANY:
        bunched &= out >= OF_A_PART * of
    where = f" in the {kind} {listed(names[bunched])}, and few elsewhere"
    return (out[bunched].sum() / of[bunched].sum(), where) if bunched.any() else None
