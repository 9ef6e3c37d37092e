"""The years in which the registry covered each area."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from model.config.sources import CoveredAreas
from model.core.errors import Findings
from model.core.period import Period
from model.core.series import Floats
from model.core.text import listed
from model.geography.ids import match_ids
from model.geography.map import Geography
from model.sources.ledger import Ledger
from model.sources.strata import spans_in

NOT_COVERED = "the registry did not cover the area then"


@dataclass(frozen=True)
class Coverage:
    years: dict[int, set[int]] = field(default_factory=dict)  # by area; any other is always covered

    def shares(self, spans: Sequence[Period], areas: int) -> Floats:
        """(span, area): the share of each span's years that are covered."""
        shares = np.ones((len(spans), areas))
        for area, years in self.years.items():
            shares[:, area] = [
                len(years.intersection(span.years)) / len(span.years) if span.first else bool(years)
                for span in spans
            ]
        return shares

    def leave_out_uncovered(self, cells: pd.DataFrame, ledger: Ledger, areas: int) -> None:
        if self.years:
            spans, span = spans_in(cells)
            uncovered = self.shares(spans, areas)[span, cells["area"].clip(0)] == 0
            ledger.leave_out(uncovered, NOT_COVERED)


def read_coverage(blocks: Sequence[CoveredAreas], geography: Geography, findings: Findings) -> Coverage:
    table, years = geography.areas, dict[int, set[int]]()
    for number, block in enumerate(blocks, 1):
        place, areas = f"coverage[{number}]", match_ids(block.areas, list(table.index))
        if unknown := [area for area, at in zip(block.areas, areas, strict=True) if at < 0]:
            findings.refuse(
                f"These areas are not on the map: {listed(unknown)}.", "Correct them.", place=place
            )
        for grouping, group in block.groups.items():
            members = np.flatnonzero(table[grouping] == group) if grouping in geography.groups else areas[:0]
            if not len(members):
                remedy = "Name one of the `groups` under [areas], and a value that it has."
                findings.refuse(f"No area has `{grouping}` equal to `{group}`.", remedy, place=place)
            areas = np.append(areas, members).astype(int)
        for area in areas[areas >= 0].tolist():
            years.setdefault(area, set()).update(year for period in block.years for year in period.years)
    return Coverage(years)
