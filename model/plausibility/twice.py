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

FEWEST = 10
OF_ALL, OF_AN_AREA = 0.05, 0.15  # beyond these shares, repeats are not tumours of both breasts or the like
BEYOND_CHANCE = 3


def of_rows(cases: CaseList, ids: pd.Index) -> Iterator[Doubt]:
    """Rows that are alike in all that was read, against the pairs that chance would put in one area."""
    columns = (
        cases.diagnosis_date,
        cases.birth_date,
        cases.age,
        cases.sex,
        cases.code,
        cases.patient,
        cases.tumour,
    )
    key = np.zeros(len(cases.area), np.uint64)
    for column in (column for column in columns if column is not None):
        bits = column.view(np.uint64) if column.itemsize == 8 else column.astype(np.uint64)
        key = (key ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    on_map = (cases.area >= 0) & ~np.isnat(cases.diagnosis_date)
    key = np.sort((key >> np.uint64(20) << np.uint64(20) | cases.area.astype(np.uint64))[on_map])
    area = (key & np.uint64(2**20 - 1)).astype(np.int64)
    alike = np.diff(np.flatnonzero(np.diff(key >> np.uint64(20), prepend=1, append=1)))
    rows, repeats = (np.bincount(x, minlength=len(ids)) for x in (area, area[1:][key[1:] == key[:-1]]))
    by_chance = (alike * (alike - 1.0)).sum() / 2 * (rows / max(rows.sum(), 1)) ** 2

    where = repeats > BEYOND_CHANCE * by_chance + np.maximum(FEWEST, OF_AN_AREA * rows)
    if where.any() or repeats.sum() > BEYOND_CHANCE * by_chance.sum() + max(FEWEST, OF_ALL * rows.sum()):
        what = f"{repeats.sum():,} rows repeat another's area, cancer, sex, age and date of diagnosis"
        what += f", most of all in {listed(ids[where])}." if where.any() else "."
        remedy = (
            "If an extract was joined twice, keep one copy. If they are different tumours, name their ids' "
            "column as `tumour_id`."
        )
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
