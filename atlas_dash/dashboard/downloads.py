"""A series' CSV files. All series' have the same columns, so that the browser can join two maps' rows."""

import numpy as np
import pandas as pd

from atlas_dash import wording
from atlas_dash.export.write import csv_bytes, notice
from model.bundle import table as long_table
from model.bundle.format import OPTIONAL_COLUMNS, Entry
from model.bundle.read import Bundle
from model.core.verdict import Verdict, group_verdicts, verdicts


def areas_csv(bundle: Bundle, entry: Entry) -> bytes:
    """A row for each area, in the map's order. A trend has them again for each step."""
    further = (*OPTIONAL_COLUMNS, *long_table.PROPORTION_COLUMNS)
    table = long_table.estimates_table(bundle, [entry]).reindex(
        columns=[*long_table.COLUMNS, *further, "note"]
    )
    groups = bundle.groups.reset_index(drop=True).add_prefix("group_").astype("str")
    groups = pd.concat([groups] * (1 + len(entry.steps)), ignore_index=True)
    return _finished(table.join(groups), verdicts(table), bundle, entry)


def groups_csv(bundle: Bundle, entry: Entry) -> bytes:
    table = long_table.groups_table(bundle, [entry])
    return _finished(table, group_verdicts(table), bundle, entry)


def _finished(table: pd.DataFrame, calls: np.ndarray, bundle: Bundle, entry: Entry) -> bytes:
    labels = np.array([wording.verdict_label(verdict) for verdict in Verdict])[calls]
    return csv_bytes(table.assign(verdict=labels, notice=notice(bundle.manifest, entry)))
