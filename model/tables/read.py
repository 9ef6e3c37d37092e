"""The one reader of users' tables. It gives the wanted columns, without titles, totals and footers."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from model.core.errors import AtlasError, Findings
from model.core.series import Mask
from model.core.text import listed, name_key, spelling_key
from model.tables.formats import TOP_ROWS, open_grids, reading
from model.tables.header import column_positions, find_header, side_by_side
from model.tables.rows import PART, File, Rows, as_text, cell_text
from model.tables.settings import Cell

ANY = "."  # as `others`
_TOTAL = r"(?i)(grand |sub-?)?totals?\b.*|sum|all areas"
_NOTE = re.compile(r"(?i)[#*©`]|--|(sources?|notes?|footnotes?|copyright)\b|[a-z ]+: ")


def read_table(
    section: File,
    findings: Findings,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    others: str | None = None,
    across: Callable[[list[str]], str] | None = None,
    blank_is_value: Sequence[str] = (),
    cancer_columns: Sequence[str] = ("cancer",),
) -> Rows[File]:
    """Read the named columns, and under the file's own names any others that match the pattern `others`.

    Titles, blank rows, total rows and footers are dropped. Where tables stand side by side, `across` says
    which column their headings are. The section's `missing` values become blanks, or `NA` in the columns
    `blank_is_value`. Its `cancer_names` apply to `cancer_columns`. Raises AtlasError if nothing can be read.
    """
    wanted = {name: section.columns.get(name, name) for name in (*required, *optional)}
    named = {*section.constants, *(name for part in section.pieces for name in part.model_extra or ())}
    for setting, names in (
        ("columns", section.columns),
        ("missing", section.missing),
        ("constants` or `parts", named),
    ):
        if others != ANY and (unknown := sorted(set(names) - wanted.keys())):
            remedy = f"The columns of this table are: {', '.join(wanted)}."
            raise AtlasError.of(
                f"`{setting}` names `{unknown[0]}`, which is not used.", remedy, file=section.file
            )
    findings, parts = findings.part(), []
    for part in section.pieces:
        own = section.model_copy(
            update={"file": part.file or section.file, "sheet": part.sheet or section.sheet}
        )
        constants = section.constants | (part.model_extra or {})
        needed = [name for name in required if name not in constants]
        rows = _read_part(own, findings, needed, wanted | section.columns, others, across)
        if both := sorted(constants.keys() & set(rows.frame)):
            what = f"`{both[0]}` is given in the config, and is a column of the file too."
            raise AtlasError.of(what, "Take it out of `constants` or `parts`.", file=own.file)
        parts.append(
            replace(rows, frame=rows.frame.assign(**{k: cell_text(v) for k, v in constants.items()}))
        )
        if differing := sorted((set(parts[0].frame) ^ set(parts[-1].frame)) & wanted.keys()):
            what = f"Only some of this table's parts have `{differing[0]}`."
            raise AtlasError.of(what, "Give every part the same columns.", file=own.file)
    frames = [rows.frame.set_axis(rows.frame.index + PART * at) for at, rows in enumerate(parts)]
    frame = pd.concat(frames) if len(parts) > 1 else parts[0].frame
    for name in section.missing.keys() & set(frame):
        frame[name] = blank(frame[name], section.missing[name], "NA" * (name in blank_is_value))
    rows = replace(parts[0], section=section, frame=frame, origins=tuple(rows.origins[0] for rows in parts))
    return _with_cancer_names(rows, cancer_columns)


def _with_cancer_names(rows: Rows[File], columns: Sequence[str]) -> Rows[File]:
    renamed = {name_key(theirs): ours for theirs, ours in getattr(rows.section, "cancer_names", {}).items()}
    if not renamed:
        return rows
    if not (column := next((name for name in columns if name in rows), None)):
        rows.note("`cancer_names` has no effect, since no `cancer` column is read.")
        return rows
    labels, at = rows.distinct(column)
    if absent := sorted(renamed.keys() - set(map(name_key, labels))):
        what = f"`cancer_names` has `{absent[0]}`, which is not here."
        rows.refuse_table(what, f"It has: {listed(labels, 20)}.")
    names = pd.array([renamed.get(name_key(text), text) for text in labels], "str")
    return replace(rows, frame=rows.frame.assign(**{column: names[at]}))


def _read_part(
    section: File,
    findings: Findings,
    required: list[str],
    wanted: dict[str, str | int],
    others: str | None,
    across: Callable[[list[str]], str] | None,
) -> Rows[File]:
    with reading(section):
        grid, header, names = find_header(section, open_grids(section, findings), wanted.values(), required)
        blocks = side_by_side(grid, header, wanted.values()) if across else {}
        heading = across(list(blocks)) if across and blocks else ""
        needed = [name for name in (*required, *section.columns) if name != heading]
        tables = {
            label: column_positions(section, own, wanted, needed)
            for label, own in (blocks or {"": names}).items()
        }
        first = next(iter(tables.values()))
        rest = {
            name: at
            for at, name in enumerate(next(iter(blocks.values()), names))
            if name and at not in first.values()
        }
        first |= {
            name: at
            for name, at in rest.items()
            if others and name not in wanted and re.search(others, name) and not blocks
        }
        loaded = sorted({0, *(at for positions in tables.values() for at in positions.values())})
        cells = grid.load(header, loaded)
    margin, frames = as_text(pd.Series(_clean(cells.iloc[:, 0]))).rename(names[0]), []
    for label, positions in tables.items():
        columns = {
            name: _clean(
                _labelled(cells.iloc[:, loaded.index(at)], grid.labels.get(at), is_id=name.endswith("_id"))
            )
            for name, at in positions.items()
        }
        frame, origins = pd.DataFrame(columns, index=cells.index, copy=False), ((section.file, grid.sheet),)
        rows = Rows(section, frame, findings, tuple(rest), grid.separator, origins, grid.sheets)
        data = _data_rows(
            rows,
            [name for name in required if name != heading],
            margin,
            margin_is_data=0 in positions.values(),
        )
        if grid.separator:
            what = "There are more fields here than the header has names."
            remedy = "Put quotes around values that contain the separator."
            rows.refuse(cells["overflow"].to_numpy() & data, what, remedy)
        if not data.any():
            raise AtlasError.of("There are no rows below the header.", "Export it again.", file=section.file)
        frames.append(rows.keep(data).frame.assign(**{heading: label} if blocks else {}))
    if blocks:
        rows.note(f"its tables stand side by side, one for each {heading}: {listed(blocks)}.")
    return replace(rows, frame=pd.concat(frames) if blocks else frames[0])


def _labelled(column: pd.Series, labels: dict[Any, str] | None, *, is_id: bool) -> pd.Series:
    """Stata's labels say what codes mean. An id is its own code, unless the codes only number the labels."""
    if not labels or (is_id and sorted(labels) != list(range(1, len(labels) + 1))):
        return column
    return column.astype(object).mask(column.isin(labels), column.map(labels))


def blank(column: pd.Series, placeholders: Sequence[Cell], word: str = "") -> pd.Series:
    """Put `word` for the placeholders. `099` is 99, and a date may be written with or without its dashes."""

    def plain(value: object) -> str:
        return re.sub(r"(?<=\d)-|^0+(?=\d)|\.0+$", "", cell_text(value))

    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    found = np.isin([plain(value) for value in distinct], [plain(value) for value in placeholders])
    if column.dtype.kind not in "iufM":
        return column.mask(found[codes], word)
    return column.astype(object).mask(found[codes], word) if word else column.mask(found[codes], None)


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
