"""Suburbs and postcodes for the search box."""

import pandas as pd

from model.config.geography import Places
from model.core.errors import Findings
from model.geography.ids import area_positions
from model.geography.map import Geography
from model.tables.read import read_table


def read_places(section: Places, geography: Geography, findings: Findings) -> pd.DataFrame:
    """`name` and `area_id`, sorted. A place that spans several areas has a row for each."""
    rows = read_table(section, findings, ("name", "area_id"))
    area = area_positions(rows, geography, unknown_ok=True)
    usable = (area >= 0) & (rows.text("name") != "").to_numpy()
    if not usable.any():
        findings.refuse(
            "No place has both a name and an area on the map.", "Fill them in.", file=section.file
        )
    elif not usable.all():
        rows.note(f"places without a name or an area on the map are left out ({(~usable).sum():,}).")
    places = {"name": rows.text("name").array[usable], "area_id": geography.areas.index[area[usable]]}
    return pd.DataFrame(places).drop_duplicates().sort_values(["name", "area_id"], ignore_index=True)
