"""The export as an Excel workbook. Text is always written as text, never as a formula, link or number."""

import io

import pandas as pd
from xlsxwriter import Workbook

from atlas_dash import wording
from atlas_dash.outputs import about, ratio_name
from model.bundle.read import Bundle
from model.core.verdict import LIKELY, SURE_GROUP

SHEET_ROWS = 1_048_575  # Excel's limit, less the heading
WIDEST = 40

MEANINGS = {
    "p50": "The estimate: the median of the ratio. It is blank where an area has no estimate.",
    "p20, p80": "The 60% interval.",
    "p10, p90": "The 80% interval.",
    "p025, p975": "The 95% interval.",
    "prob_above": "The probability that the ratio is above 1.",
    "confidence": f"abs(2 × prob_above − 1). From {LIKELY} up, a difference is likely to be real; "
    f"for a group, from {SURE_GROUP}.",
    "prob_rising": "For a trend's change: the probability that the rate itself is rising.",
    "proportion_p10, proportion_p50, proportion_p90": "An indicator's proportion, from 0 to 1.",
    "number_p10, number_p50, number_p90": "Modelled cases or deaths: a year, or in all for an indicator or a "
    "series without a period.",
    "excess_p10, excess_p50, excess_p90": "Those beyond what the average would give.",
    "note": "Says that an area is estimated from its own count alone, or gives the registry's note on it.",
    "observed": "Cases or deaths; for an EHR, excess deaths. It is blank where the source hides a count.",
    "expected": "The same at the rates of the whole map.",
    "raw_ratio": "observed / expected, with no smoothing.",
}


def workbook_bytes(table: pd.DataFrame | None, groups: pd.DataFrame, bundle: Bundle) -> bytes:
    """The areas, on as many sheets as they need with no series divided; the groups; and a sheet of notes."""
    areas, file = len(bundle.names), io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        if table is not None:
            _sheets(book, "Estimates", table, SHEET_ROWS // areas * areas or SHEET_ROWS)
        _sheets(book, "Groups", groups, SHEET_ROWS)
        _about_sheet(book, bundle, {*groups, *([] if table is None else table)})
    return file.getvalue()


def _sheets(book: Workbook, name: str, table: pd.DataFrame, rows: int) -> None:
    for start in range(0, len(table), rows):
        part = table.iloc[start : start + rows].reset_index(drop=True)
        sheet = book.add_worksheet(f"{name} {start // rows + 1}" if len(table) > rows else name)
        sheet.write_row(0, 0, part.columns, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(part), part.shape[1] - 1)
        for place, (heading, column) in enumerate(part.items()):
            numeric, given = column.dtype.kind == "f", column.dropna()
            longest = 8 if numeric or given.empty else given.str.len().max()
            sheet.set_column(place, place, min(max(len(heading) + 4, longest + 1), WIDEST))
            write = sheet.write_number if numeric else sheet.write_string
            for row, value in zip((given.index + 1).tolist(), given.tolist(), strict=True):
                write(row, place, value)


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
