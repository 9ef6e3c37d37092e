"""The running account of a table's cases: each one that is left out has exactly one reason."""

from dataclasses import dataclass

import numpy as np

from model.core.series import Floats, Mask, Positions
from model.geography.ids import NOT_CHOSEN, OFF_MAP


class Ledger:
    def __init__(self, cases: Floats) -> None:
        """`cases` is the number that each row stands for."""
        self.cases = cases
        self.kept: Mask = np.ones(len(cases), bool)
        self.lost: Mask = np.zeros(len(cases), bool)
        self._why, self._reasons = np.zeros(len(cases), np.int8), [""]

    def leave_out(self, mask: Mask, reason: str, *, lost: bool = False) -> None:
        """Rows that are out already keep their first reason. A `lost` row belongs on the map, but lacks
        something.
        """
        if len(rows := np.flatnonzero(mask & self.kept)):
            self._reasons += [reason] * (reason not in self._reasons)
            self._why[rows], self.lost[rows], self.kept[rows] = self._reasons.index(reason), lost, False

    def leave_out_off_map(self, area: Positions) -> None:
        for code, reason in OFF_MAP.items():
            self.leave_out(area == code, reason, lost=code not in NOT_CHOSEN)

    def reasons(self, rows: Mask) -> dict[str, float]:
        """The cases that are left out among these rows."""
        cases = np.bincount(self._why[rows], self.cases[rows], len(self._reasons))
        return {
            reason: float(total)
            for reason, total in zip(self._reasons, cases, strict=True)
            if reason and total
        }

    def account(self, title: str) -> "Account":
        return Account(
            title, float(self.cases.sum()), float(self.cases[self.kept].sum()), self.reasons(~self.kept)
        )


@dataclass(frozen=True)
class Account:
    """Where the rows of one source went: read = modelled + left out."""

    title: str
    read: float
    modelled: float
    left_out: dict[str, float]  # by reason
