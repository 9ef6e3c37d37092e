"""A bundle's estimates as long tables."""

from collections.abc import Iterable
from dataclasses import asdict

import pandas as pd

from model.bundle.format import GROUP_COLUMNS, RISING, SUMMARY_COLUMNS, Entry, Estimates
from model.bundle.read import Bundle

NAME_COLUMNS = ("measure", "cancer", "sex", "period")
COLUMNS = (*NAME_COLUMNS, "area_id", "area_name", *SUMMARY_COLUMNS)

# An export's `notice` holds these marks, by which it is known when it is imported. They are never reworded.
SIMULATED, PRIVATE, CRUDE = "Simulated", "Private:", "Not age-standardised"


def estimates_table(bundle: Bundle, entries: Iterable[Entry] | None = None) -> pd.DataFrame:
    """A row for each area and series, by default every ready one. Numbers are missing for "no estimate".

    A trend's rows are followed by those of its steps. The columns RISING and `note` are added where any
    series has them.
    """
    maps = _maps(bundle, entries)
    columns = [*COLUMNS, *[RISING] * any(RISING in one.areas for one in maps)]
    columns += ["note"] * any(one.entry.remarks for one in maps)
    tables = [
        one.areas.assign(
            area_name=bundle.names, note=pd.Series(one.entry.remarks, dtype="str"), **asdict(one.entry.name)
        )
        .reset_index()
        .reindex(columns=columns)
        for one in maps
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)


def groups_table(bundle: Bundle, entries: Iterable[Entry] | None = None) -> pd.DataFrame:
    """A row for each ready series and each group that has an estimate."""
    columns = [*NAME_COLUMNS, *GROUP_COLUMNS]
    tables = [one.groups.assign(**asdict(one.entry.name)) for one in _maps(bundle, entries)]
    table = pd.concat([pd.DataFrame(columns=columns), *tables], ignore_index=True)[columns]
    return table.astype(
        {name: "str" if at < columns.index("p025") else float for at, name in enumerate(columns)}
    )


def _maps(bundle: Bundle, entries: Iterable[Entry] | None) -> list[Estimates]:
    series = map(bundle.estimates, bundle.ready if entries is None else entries)
    return [one for estimates in series for one in (estimates, *estimates.steps)]
