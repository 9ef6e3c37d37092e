"""The export as an Excel workbook. Text is always written as text, never as a formula, link or number.

XlsxWriter makes the workbook. The rows are then put in a column at a time, which is many times faster than
its cell at a time.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
import pyarrow as pa
from pyarrow import compute
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from atlas_dash import wording
from atlas_dash.outputs import about, ratio_name
from model.bundle.format import LIKELY
from model.bundle.read import Bundle

SHEET_ROWS = 1_048_575  # Excel's limit, less the heading
BATCH_ROWS = 50_000
WIDEST = 40
# Excel spells as _x0001_ what XML cannot hold, and so also an underscore that would start such a spelling.
UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

MEANINGS = {
    "p50": "The estimate: the median of the ratio. It is blank where an area has no estimate.",
    "p20, p80": "The 60% interval.",
    "p10, p90": "The 80% interval.",
    "p025, p975": "The 95% interval.",
    "prob_above": "The probability that the ratio is above 1.",
    "confidence": f"abs(2 × prob_above − 1). From {LIKELY} up, a difference is likely to be real.",
    "excess_p10, excess_p50, excess_p90": "A group's cases or deaths beyond those at the average: a year, "
    "or in all where the series has no period.",
    "note": "Says that an area is estimated from its own count alone, or gives the registry's note on it.",
    "observed": "Cases or deaths; for an EHR, excess deaths. It is blank where the source hides a count.",
    "expected": "The same at the rates of the whole map.",
    "raw_ratio": "observed / expected, with no smoothing.",
}


def write_workbook(table: pd.DataFrame | None, groups: pd.DataFrame, bundle: Bundle, path: Path) -> None:
    """The areas, on as many sheets as they need with no series divided; the groups; and a sheet of notes."""
    areas = len(bundle.names)
    sheets = {
        f"{name} {start // rows + 1}" if len(its) > rows else name: its.iloc[start : start + rows]
        for name, its, rows in (
            ("Estimates", table, SHEET_ROWS // areas * areas or SHEET_ROWS),
            ("Groups", groups, SHEET_ROWS),
        )
        if its is not None
        for start in range(0, len(its), rows)
    }
    empty = io.BytesIO()
    with Workbook(empty, {"in_memory": True}) as book:
        for name, sheet in sheets.items():
            _headings(book, name, sheet)
        _about_sheet(book, bundle, {column for sheet in sheets.values() for column in sheet})
    waiting = {f"xl/worksheets/sheet{number}.xml": sheet for number, sheet in enumerate(sheets.values(), 1)}
    with ZipFile(empty) as source, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        for name in source.namelist():
            content = source.read(name)
            with archive.open(name, "w") as part:
                part.writelines(_filled(content, waiting[name]) if name in waiting else [content])


def _headings(book: Workbook, name: str, table: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    for place, (heading, column) in enumerate(table.items()):
        longest = 8 if column.dtype.kind == "f" else column.fillna("").str.len().max()
        sheet.set_column(place, place, min(max(len(heading) + 4, longest + 1), WIDEST))
    sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)


def _filled(sheet: bytes, table: pd.DataFrame) -> Iterator[bytes]:
    """A sheet's XML, with rows under its headings."""
    extent = f'<dimension ref="A1:{xl_rowcol_to_cell(len(table), table.shape[1] - 1)}"'
    head, end, tail = re.sub(b'<dimension ref=".*?"', extent.encode(), sheet).partition(b"</sheetData>")
    yield head
    for start in range(0, len(table), BATCH_ROWS):
        cells = [_cells(column) for _, column in table.iloc[start : start + BATCH_ROWS].items()]
        yield "".join(compute.binary_join_element_wise("<row>", *cells, "</row>", "").to_pylist()).encode()
    yield end + tail


def _cells(column: pd.Series) -> pa.Array:
    codes, distinct = pd.factorize(column)
    if column.dtype.kind == "f":
        cells = [f"<c><v>{number}</v></c>" for number in distinct.tolist()]
    else:
        texts = (UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text)) for text in distinct)
        cells = [f'<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>' for text in texts]
    return pa.array(["<c/>", *cells]).take(codes + 1)


def _about_sheet(book: Workbook, bundle: Bundle, columns: set[str]) -> None:
    series = [
        (wording.title(entry), wording.why_no_map(entry) or ratio_name(entry))
        for entry in bundle.manifest.series
    ]
    meanings = {names: text for names, text in MEANINGS.items() if names.split(",")[0] in columns}
    sheet = book.add_worksheet("About")
    styles = [book.add_format({"text_wrap": True, "valign": "top", "bold": bold}) for bold in (True, False)]
    sheet.set_column(0, 0, 55)
    sheet.set_column(1, 1, 100)
    for row, cells in enumerate([*about(bundle.manifest).items(), (), *meanings.items(), (), *series]):
        for place, text in enumerate(cells):
            sheet.write_string(row, place, text, styles[place])
