"""Columns of names, such as cancers, where a slip of the keyboard must not make a second one."""

import numpy as np
import pandas as pd

from model.core.series import Positions
from model.core.text import name_key
from model.tables.rows import Rows


def usual_spellings(labels: pd.Series, codes: Positions) -> dict[str, str]:
    """The commonest spelling of each plain name."""
    by_use = sorted(zip(np.bincount(codes), labels, strict=True))
    return {name_key(text): " ".join(text.split()) for _, text in by_use}


def names(rows: Rows, column: str) -> pd.Index:
    """Each row's name in its commonest spelling. A blank is refused."""
    labels, codes = rows.distinct(column)
    rows.refuse((labels == "").to_numpy()[codes], f"`{column}` is blank here.", "Fill in every row.")
    usual = usual_spellings(labels, codes)
    return pd.Index([usual[name_key(text)] for text in labels], dtype="str")[codes]
