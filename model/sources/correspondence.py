"""Carrying a table from the areas that it was made for to those of the map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from model.config.geography import Correspondence
from model.core.errors import AtlasError, Findings
from model.core.series import Mask, Positions
from model.core.text import listed
from model.geography.ids import BLANK, NOT_KEPT, area_positions, match_ids
from model.geography.map import Geography, Moves
from model.tables.read import read_table
from model.tables.rows import Rows
from model.tables.values import numbers

ROUNDING = 0.01  # how far published shares may be from adding up
GOLDEN = (5**0.5 - 1) / 2  # its multiples fill the unit interval more evenly than any other number's


def read_moves(section: Correspondence, geography: Geography, findings: Findings) -> Moves:
    rows = read_table(section, findings, ("from_id", "to_id"), ("share",))
    rows.refuse((rows.text("from_id") == "").to_numpy(), "These rows have no `from_id`.", "Fill it in.")
    area = area_positions(rows, geography, "to_id")
    labels, old = rows.distinct("from_id")
    on_map = match_ids(labels, list(geography.areas.index))
    names = np.where(on_map >= 0, geography.areas.index[on_map.clip(0)], labels)[old]
    rows.keep(area >= 0).refuse_repeats(from_id=names[area >= 0], to_id=area[area >= 0])
    share = numbers(rows, "share") if "share" in rows else np.ones(len(rows))
    whole = pd.Series(share).groupby(names).transform("sum").to_numpy()
    scale = 100 if "share" in rows and np.median(whole) > 50 else 1
    remedy = "Give each part a `share`. A part that left the map needs a row with a blank `to_id`."
    wrong = np.abs(whole / scale - 1) > ROUNDING
    rows.refuse(wrong, "The shares of these areas do not add up to 1.", remedy, quote="from_id")
    rows.findings.raise_problems()
    table = pd.DataFrame(
        {"from_id": names, "area": np.where(area == BLANK, NOT_KEPT, area), "share": share / whole}
    )
    return Moves(section, table[share > 0].sort_values(["from_id", "area"], ignore_index=True))


@dataclass(frozen=True)
class Crossing:
    """From one table's own areas to the map's. Without `moves` they are the same."""

    source: Geography  # only its ids mean anything
    moves: pd.DataFrame | None = None  # the positions `old` and `area`, and `share`; sorted
    same: Positions | None = None  # each old area's position on the map, or negative if its id is not there
    until: int | None = None
    mixed: bool = False  # the table has new ids beside the old

    def carry(self, cells: pd.DataFrame, figures: Sequence[str]) -> pd.DataFrame:
        """Share each row's figures among the map's areas, and add up rows that are then alike."""
        if self.moves is None:
            return cells
        area, moving = self._settled(cells["area"].to_numpy(), cells["first_year"].to_numpy())
        moved = cells[moving].rename(columns={"area": "old"}).merge(self.moves, on="old")
        figures = [name for name in figures if name in cells]
        moved[figures] = moved[figures].mul(moved["share"], axis=0)
        joined = pd.concat([cells.assign(area=area)[~moving], moved[cells.columns]])
        keys = [name for name in cells if name not in figures]
        return joined.groupby(keys, as_index=False, observed=True).sum(skipna=False)

    def carry_people(self, cells: pd.DataFrame) -> pd.DataFrame:
        return self.carry(cells, ["population"]).query("area >= 0")

    def reached(self, old: Mask, areas: int) -> Mask:
        """The map's areas that have a part of any of these."""
        if self.moves is None or not len(old):
            return old
        return np.isin(np.arange(areas), self.moves["area"][old[self.moves["old"]]])

    def allot(self, old: Positions, year: Positions, *alike: np.ndarray) -> Positions:
        """Put each person whole into one area, so that those who are alike are spread as the shares are."""
        if self.moves is None:
            return old
        area, moving = self._settled(old, year)
        rows = np.flatnonzero(moving)
        rows = rows[np.lexsort([key[rows] for key in (old, *alike)][::-1])]
        ends = (self.moves["old"] + self.moves.groupby("old")["share"].cumsum()).to_numpy()
        points = old[rows] + ((np.arange(len(rows)) + 0.5) * GOLDEN % 1).clip(1e-9, 1 - 1e-9)
        area[rows] = self.moves["area"].to_numpy()[np.searchsorted(ends, points)]
        return area

    def _settled(self, old: Positions, year: Positions) -> tuple[Positions, Mask]:
        """The rows' positions where they need no carrying, and which do."""
        assert self.same is not None
        area = np.where(old >= 0, self.same[old.clip(0)], old)
        return area, (old >= 0) & ((area < 0) | (year <= (self.until or np.inf)))


def crossing_of(rows: Rows, geography: Geography, table: str) -> Crossing:
    """`table` is the name of its section."""
    if not geography.moves:
        return Crossing(geography)
    section, moves, ids = geography.moves.section, geography.moves.table, geography.areas.index
    former = pd.Index(moves["from_id"].unique())
    known = ids.union(former)
    found = match_ids(rows.distinct("area_id")[0], list(known))
    held = known[found[found >= 0]].unique()
    retired = former.difference(ids)
    changed = moves[moves["area"] != ids.get_indexer(moves["from_id"])]
    reused = held.intersection(changed["from_id"]).difference(retired)
    successors = ids[moves["area"][moves["area"] >= 0]].difference(former)
    is_old, mixed = bool(held.isin(retired).any()), bool(held.isin(successors).any())
    if section.tables is not None:
        is_old = table in section.tables
    elif len(reused) and (retired.empty or (is_old and mixed) or section.until):
        what = f"These ids could mean the old areas or the new: {listed(reused)}."
        remedy = (
            "Under [correspondence], list the sections that have old areas, as in `tables = "
            f'["{table}"]`. If '
            "they change to the new ones part way, also give the last year of the old as `until`."
        )
        raise AtlasError.of(what, remedy, file=rows.section.file)
    if not is_old:
        return Crossing(geography)

    source = known.difference(successors.difference(held))
    rows.note(
        f"{held.isin(changed['from_id']).sum():,} of its areas are carried to the map's by "
        f"{section.file.name}."
    )
    staying = source.difference(former)
    moves = pd.concat(
        [moves, pd.DataFrame({"from_id": staying, "area": ids.get_indexer(staying), "share": 1.0})]
    )
    moves = moves.assign(old=source.get_indexer(moves.pop("from_id"))).sort_values(["old", "area"])
    own = replace(
        geography,
        areas=geography.areas.reindex(source),
        shapeless=tuple(pd.Index(geography.shapeless).difference(former)),
    )
    return Crossing(own, moves, ids.get_indexer(source), section.until, mixed)
