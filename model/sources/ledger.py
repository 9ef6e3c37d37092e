"""The running account of a table's cases: each one that is left out has exactly one reason."""

from dataclasses import dataclass

import numpy as np

from model.core.series import Floats, Mask, Positions
from model.geography.ids import OFF_MAP


@dataclass(frozen=True)
class Account:
    """Where the rows of one source went: read = modelled + left out."""

    title: str
    read: float
    modelled: float
    left_out: dict[str, float]  # by reason


class Ledger:
    def __init__(self, cases: Floats) -> None:
        """`cases` is the number that each row stands for."""
        self.cases = cases
        self.kept: Mask = np.ones(len(cases), bool)
        self.left_out: dict[str, float] = {}

    def leave_out(self, mask: Mask, reason: str) -> None:
        """Rows that are out already keep their first reason."""
        if cases := float(self.cases[mask & self.kept].sum()):
            self.left_out[reason] = self.left_out.get(reason, 0) + cases
        self.kept &= ~mask

    def leave_out_off_map(self, area: Positions) -> None:
        for code, reason in OFF_MAP.items():
            self.leave_out(area == code, reason)

    def account(self, title: str) -> Account:
        return Account(title, float(self.cases.sum()), float(self.cases[self.kept].sum()), self.left_out)
