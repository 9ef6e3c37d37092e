"""A bundle's estimates as long tables."""

from collections.abc import Iterable
from dataclasses import asdict

import pandas as pd

from model.bundle.format import GROUP_COLUMNS, SUMMARY_COLUMNS, Entry
from model.bundle.read import Bundle

NAME_COLUMNS = ("measure", "cancer", "sex", "period")
COLUMNS = (*NAME_COLUMNS, "area_id", "area_name", *SUMMARY_COLUMNS)

# An export's `notice` holds these marks, by which it is known when it is imported. They are never reworded.
SIMULATED, PRIVATE, CRUDE = "Simulated", "Private:", "Not age-standardised"


def estimates_table(bundle: Bundle, entries: Iterable[Entry] | None = None) -> pd.DataFrame:
    """A row for each area and series, by default every ready one. Numbers are missing for "no estimate".

    A column `note` is added if anything is said of some area.
    """
    entries = bundle.ready if entries is None else list(entries)
    columns = [*COLUMNS, *["note"] * any(entry.remarks for entry in entries)]
    tables = [
        bundle.estimates(entry)
        .areas.assign(
            area_name=bundle.names, note=pd.Series(entry.remarks, dtype="str"), **asdict(entry.name)
        )
        .reset_index()[columns]
        for entry in entries
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)


def groups_table(bundle: Bundle, entries: Iterable[Entry] | None = None) -> pd.DataFrame:
    """A row for each ready series and each group that has an estimate."""
    columns = [*NAME_COLUMNS, *GROUP_COLUMNS]
    entries = bundle.ready if entries is None else entries
    tables = [bundle.estimates(entry).groups.assign(**asdict(entry.name)) for entry in entries]
    table = pd.concat([pd.DataFrame(columns=columns), *tables], ignore_index=True)[columns]
    return table.astype(
        {name: "str" if at < columns.index("p025") else float for at, name in enumerate(columns)}
    )
