"""The one reader of users' tables. It gives the wanted columns, without titles, totals and footers."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from model.core.errors import AtlasError, Findings
from model.core.series import Mask
from model.core.text import spelling_key
from model.tables.formats import TOP_ROWS, open_grids, reading
from model.tables.header import column_positions, find_header
from model.tables.rows import File, Rows, as_text, cell_text

_TOTAL = r"(?i)(grand |sub-?)?totals?\b.*|sum|all areas"
_NOTE = re.compile(r"(?i)[#*©`]|--|(sources?|notes?|footnotes?|copyright)\b|[a-z ]+: ")


def read_table(
    section: File,
    findings: Findings,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    others: bool = False,
) -> Rows[File]:
    """Read the named columns, and with `others` the remaining ones too, under the file's own names.

    Titles, blank rows, total rows and footers are dropped. Raises AtlasError if nothing can be read.
    """
    wanted = {name: section.columns.get(name, name) for name in (*required, *optional)}
    for name in section.columns.keys() - wanted.keys():
        if not others:
            remedy = f"The columns of this table are: {', '.join(wanted)}."
            raise AtlasError.of(f"`columns` renames `{name}`, which is not used.", remedy, file=section.file)
        wanted[name] = section.columns[name]
    with reading(section):
        grid, header, names = find_header(section, open_grids(section, findings), wanted.values(), required)
        positions = column_positions(section, names, wanted, [*required, *section.columns])
        rest = {name: at for at, name in enumerate(names) if name and at not in positions.values()}
        if others:
            positions |= {name: at for name, at in rest.items() if name not in wanted}
        loaded = sorted({0, *positions.values()})
        cells = grid.load(header, loaded)
    text = {name: _clean(cells.iloc[:, loaded.index(at)]) for name, at in positions.items()}
    frame = pd.DataFrame(text, index=cells.index, copy=False)
    rows = Rows(section, frame, findings.part(), tuple(rest), grid.separator, grid.sheet)
    margin = as_text(pd.Series(_clean(cells.iloc[:, 0]))).rename(names[0])
    data = _data_rows(rows, required, margin, margin_is_data=0 in positions.values())
    if grid.separator:
        what = "There are more fields here than the header has names."
        remedy = "Put quotes around values that contain the separator."
        rows.refuse(cells["overflow"].to_numpy() & data, what, remedy)
    if not data.any():
        raise AtlasError.of("There are no rows below the header.", "Export it again.", file=section.file)
    return rows.keep(data)


def _clean(column: pd.Series) -> Any:
    if column.dtype.kind in "iufM":
        return column.array
    if not isinstance(column.dtype, pd.StringDtype):  # a sheet's column, in which only some cells are numbers
        is_number = np.array([type(cell) in (int, float) for cell in column], bool)
        text = _clean(as_text(column.mask(is_number, "")))
        return np.where(is_number, column, text) if is_number.any() else text
    text = pa.array(column, pa.large_string()).fill_null("")
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        distinct = pc.unique(text)
        normal = [unicodedata.normalize("NFKC", value) for value in distinct.to_pylist()]
        text = pa.array(normal, pa.large_string()).take(pc.index_in(text, distinct))
    return pd.array(pc.utf8_trim(text, ' \t\r\n\0\x1a"\u200b\ufeff'), dtype="str")


def _data_rows(rows: Rows, required: Sequence[str], margin: pd.Series, *, margin_is_data: bool) -> Mask:
    """`margin` is the file's first column, where footers and the labels of totals are written."""
    filled = rows.frame.notna() & (rows.frame != "")
    data = filled.any(axis=1).to_numpy(copy=True)
    totals = np.zeros(len(rows), bool)
    if spelling_key(margin.name) == "notes":  # CDC WONDER marks its subtotals there
        totals |= (margin == "Total").to_numpy()
    if "area_id" in rows:
        labels, codes = rows.distinct("area_id")
        totals |= labels.str.fullmatch(_TOTAL).to_numpy(bool)[codes]
        nameless = data & ~filled["area_id"].to_numpy()
        for cells in (margin[nameless], *(as_text(cells) for _, cells in rows.frame[nameless].items())):
            totals[nameless] |= cells.str.fullmatch(_TOTAL).to_numpy(bool)
    if totals.any():
        rows.note(f"rows of totals are left out ({totals.sum():,}).")
    data &= ~totals

    start = max(len(rows) - TOP_ROWS, 0)
    ending = filled.iloc[start:]
    complete = data[start:] & (ending[list(required)].all(axis=1) & (ending.sum(axis=1) > 1)).to_numpy()
    if margin_is_data:
        complete &= ~margin.iloc[start:].str.match(r"(?i)(sources?|notes?):").to_numpy(bool)
    for at in range(start + int(np.flatnonzero(complete).max(initial=-1)) + 1, len(rows)):
        cells = list(filter(None, dict.fromkeys([margin.iloc[at], *map(cell_text, rows.frame.iloc[at])])))
        prose = len(cells) == 1 and cells[0].count(" ") >= (3 if data[at - 1] else 1)
        if cells and not totals[at] and (prose or _NOTE.match(cells[0])):
            rows.note(f"the text from row {rows.frame.index[at]} on is taken as a footer.")
            data[at:] = False
            break
    return data
