"""A bundle's estimates as long tables."""

from collections.abc import Iterable
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import scipy

from model.bundle.format import (
    GROUP_COLUMNS,
    OPTIONAL_COLUMNS,
    PERCENTILES,
    SUMMARY_COLUMNS,
    Entry,
    Estimates,
)
from model.bundle.read import Bundle
from model.core.errors import AtlasError

NAME_COLUMNS = ("measure", "cancer", "sex", "period")
COLUMNS = (*NAME_COLUMNS, "area_id", "area_name", *SUMMARY_COLUMNS)
PROPORTION_COLUMNS = ("proportion_p10", "proportion_p50", "proportion_p90")

# An export's `notice` holds these marks, by which it is known when it is imported. They are never reworded.
SIMULATED, PRIVATE, CRUDE = "Simulated", "Private:", "Not age-standardised"


def estimates_table(
    bundle: Bundle, entries: Iterable[Entry] | None = None, above: float | None = None
) -> pd.DataFrame:
    """A row for each area and series, by default every ready one. Numbers are missing for "no estimate".

    A trend's rows are followed by those of its steps. Further columns are added where any series has them.
    `above` adds the probability that the ratio exceeds it, read from the percentiles.
    """
    optional = (*OPTIONAL_COLUMNS, *PROPORTION_COLUMNS, *([] if above is None else [above_column(above)]))
    maps = [replace(one, areas=_further(one, above)) for one in _maps(bundle, entries)]
    columns = [*COLUMNS, *(name for name in optional if any(name in one.areas for one in maps))]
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


def above_column(threshold: float) -> str:
    if not 0 < threshold < np.inf:
        raise AtlasError.of("The threshold must be a ratio above 0.", "For 20% above the average, give 1.2.")
    return f"prob_above_{np.format_float_positional(threshold, trim='-')}".replace(".", "_")


def _further(estimates: Estimates, above: float | None) -> pd.DataFrame:
    areas = estimates.areas
    if whole := estimates.entry.national.proportion:
        shares = (areas[name.removeprefix("proportion_")] * whole for name in PROPORTION_COLUMNS)
        areas = areas.assign(
            **{name: x.clip(upper=1).round(5) for name, x in zip(PROPORTION_COLUMNS, shares, strict=True)}
        )
    return areas.assign(**{above_column(above): _prob_above(areas, above).round(3)}) if above else areas


def _prob_above(areas: pd.DataFrame, threshold: float) -> np.ndarray:
    """The normal score is taken as linear in the log ratio between percentiles, and beyond the last two."""
    logs = np.log(areas[list(PERCENTILES)].to_numpy().clip(1e-9) / threshold)
    scores = scipy.special.ndtri(list(PERCENTILES.values()))
    at, rows = np.clip((logs < 0).sum(axis=1), 1, len(scores) - 1), np.arange(len(logs))
    low, high = logs[rows, at - 1], logs[rows, at]
    return scipy.special.ndtr(low / (high - low + 1e-12) * (scores[at] - scores[at - 1]) - scores[at - 1])
