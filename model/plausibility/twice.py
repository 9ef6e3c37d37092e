"""Cases, and ground, that are counted twice."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from model.core.errors import Doubt
from model.core.text import listed
from model.geography.map import Geography
from model.sources.cases import CaseList
from model.tables.dates import calendar_year

FEWEST = 10
OF_ALL, OF_A_PART = 0.05, 0.15  # beyond these shares, repeats are not tumours of both breasts or the like
BEYOND_CHANCE = 3
YEARS, PLACE_BITS = 64, 24  # a row's area and year fit in the low bits of its key


def of_rows(cases: CaseList, ids: pd.Index) -> Iterator[Doubt]:
    """Rows that are alike in all that was read, against the pairs that chance would put in one area."""
    year = np.clip(calendar_year(cases.diagnosis_date) - cases.years.last + YEARS - 8, 0, YEARS - 1)
    columns = [cases.diagnosis_date, cases.birth_date, cases.age, cases.sex, cases.code, cases.tumour]
    alike_in = "area, cancer, sex, age and date of diagnosis"
    if cases.patient is not None:  # a second notice of a tumour seldom has the same date
        known = np.where(cases.patient < 0, -np.arange(1, len(year) + 1), cases.patient)
        columns, alike_in = [known, cases.code, cases.tumour], "area, patient, cancer and year of diagnosis"
    key = np.zeros(len(cases.area), np.uint64)
    for column in (column for column in (*columns, year) if column is not None):
        bits = column.view(np.uint64) if column.itemsize == 8 else column.astype(np.uint64)
        key = (key ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    on_map, low = (cases.area >= 0) & ~np.isnat(cases.diagnosis_date), np.uint64(PLACE_BITS)
    key = np.sort((key >> low << low | (cases.area * YEARS + year).astype(np.uint64))[on_map])
    place = (key & np.uint64(2**PLACE_BITS - 1)).astype(np.int64)
    alike = np.diff(np.flatnonzero(np.diff(key >> low, prepend=1, append=1)))
    rows, repeats = (
        np.bincount(x, minlength=len(ids) * YEARS).reshape(-1, YEARS)
        for x in (place, place[1:][key[1:] == key[:-1]])
    )
    by_chance = (
        (alike * (alike - 1.0)).sum() / 2 * rows * rows.sum(axis=1, keepdims=True) / max(rows.sum(), 1) ** 2
    )

    def too_many(axis: int | None, share: float) -> np.ndarray:
        return repeats.sum(axis) > BEYOND_CHANCE * by_chance.sum(axis) + np.maximum(
            FEWEST, share * rows.sum(axis)
        )

    where, when = (
        too_many(1, OF_A_PART),
        np.flatnonzero(too_many(0, OF_A_PART)) + cases.years.last - YEARS + 8,
    )
    if where.any() or len(when) or too_many(None, OF_ALL):
        what = f"{repeats.sum():,} rows repeat another's {alike_in}"
        what += (
            f", most of all in {listed(ids[where] if where.any() else when)}."
            if where.any() or len(when)
            else "."
        )
        remedy = "If an extract was joined twice, or a tumour was notified twice, keep one row."
        if cases.tumour is None:
            remedy += " If they are different tumours, name their ids' column as `tumour_id`."
        yield Doubt("repeats", what, remedy, cases.section.file)


def of_areas(geography: Geography, file: Path) -> Iterator[Doubt]:
    """An area that others cover for the most part, which an enclave drawn without its hole does not."""
    shapes, ids = geography.areas.geometry.to_numpy(), geography.areas.index
    size = shapely.area(shapes)
    outer, inner = shapely.STRtree(shapely.point_on_surface(shapes)).query(shapes, "contains")
    outer, inner = np.array([outer, inner])[:, (outer != inner) & (size[inner] <= 1.01 * size[outer])]
    shared = shapely.area(shapely.intersection(shapes[outer], shapes[inner]))
    if (covered := np.bincount(outer, shared, len(ids)) > size / 2).any():
        what = f"These areas contain others, whose people would be counted twice: {listed(ids[covered])}."
        remedy = 'Choose one level under [areas], by `layer` or by a column, as in `keep = { level = "3" }`.'
        yield Doubt("nested_areas", what, remedy, file)
