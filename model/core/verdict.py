"""When a difference is called likely to be real."""

from enum import IntEnum

import numpy as np
import pandas as pd

from model.core.series import Floats, Mask, Positions

LIKELY = 0.6  # the confidence, abs(2 * prob_above - 1), from which it is
SURE_GROUP = 0.95


class Verdict(IntEnum):
    BELOW = 0
    UNCERTAIN = 1
    ABOVE = 2
    NO_ESTIMATE = 3


def is_likely(confidence: Floats) -> Mask:
    return confidence >= LIKELY - 1e-9  # a value on the threshold is likely


def sides(prob_above: Floats, confidence: Floats | None = None) -> Positions:
    """1 for likely above, -1 for likely below and 0 for uncertain."""
    confidence = np.abs(2 * prob_above - 1) if confidence is None else confidence
    return np.where(is_likely(confidence), np.where(prob_above > 0.5, 1, -1), 0)


def group_verdicts(table: pd.DataFrame) -> Positions:
    """A group is not smoothed, so at LIKELY chance alone would call four in ten."""
    return verdicts(table.assign(confidence=table["confidence"].where(table["confidence"] >= SURE_GROUP, 0)))


def verdicts(table: pd.DataFrame) -> Positions:
    """A `Verdict` for each row of a table with `p50`, `prob_above` and `confidence`."""
    side = sides(table["prob_above"].to_numpy(float), table["confidence"].to_numpy(float))
    return np.where(table["p50"].isna(), Verdict.NO_ESTIMATE, Verdict.UNCERTAIN + side)
