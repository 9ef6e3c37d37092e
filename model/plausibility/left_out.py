"""Cases that were left out for want of something, where they are many or are bunched."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from model.core.errors import Doubt
from model.core.series import Mask, Positions
from model.core.text import listed
from model.sources.ledger import Ledger

FEWEST = 10
OF_ALL, OF_A_PART = 0.1, 1 / 3
CHANCE = 1e-5  # over the number of parts


def of_ledger(
    ledger: Ledger, wanted: Mask, parts: dict[str, tuple[Positions, pd.Index]], whose: str, file: Path
) -> Iterator[Doubt]:
    """`wanted` marks the rows that are to be mapped. Each of `parts` gives rows' places among its names."""
    lost, counted = ledger.lost & wanted, (ledger.lost | ledger.kept) & wanted
    total, whole = ledger.cases[lost].sum(), ledger.cases[counted].sum()
    if total < FEWEST:
        return
    what = f"{total / whole:.0%} of {whose} are left out" if total > OF_ALL * whole else ""
    for kind, (place, names) in () if what else parts.items():
        out, of = (
            np.bincount(place[x & (place >= 0)], ledger.cases[x & (place >= 0)], len(names))
            for x in (lost, counted)
        )
        usual = (total - out + 1) / (whole - of + 2)
        bunched = (out >= np.maximum(FEWEST, of * np.maximum(OF_A_PART, 2 * usual))) & (
            bdtrc(out.astype(int) - 1, of.astype(int), np.minimum(usual, 1)) < CHANCE / len(names)
        )
        if bunched.any():
            share = out[bunched].sum() / of[bunched].sum()
            what = (
                f"{share:.0%} of {whose} are left out in the {kind} {listed(names[bunched])}, and few "
                "elsewhere"
            )
    if what:
        reasons = listed(f"{why} ({cases:,.0f})" for why, cases in ledger.reasons(lost).items())
        remedy = (
            "Mend those rows, or map only the years and areas that are whole, with `periods` or [[coverage]]."
        )
        yield Doubt("left_out", f"{what}: {reasons}.", remedy, file)
