"""Files as grids of cells: delimited text, workbooks, Stata and Parquet."""

import csv
import gzip
import io
import itertools
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineWorkbook

from model.core.errors import AtlasError, Findings
from model.tables.rows import cell_text
from model.tables.settings import TableFile

MAX_ROWS = 25_000_000
MAX_BYTES = 4 * 2**30
TOP_ROWS = 200
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".zip", ".dta", ".parquet", *WORKBOOKS)


@dataclass(frozen=True)
class Grid:
    """One way to see a file as cells: a sheet, or the text split at one separator.

    `load(header, columns)` gives those columns of the rows below `top[header]`, indexed by the
    row number that a spreadsheet would show.
    """

    top: list[list[str]]
    load: Callable[[int, list[int]], pd.DataFrame]
    sheet: str = ""
    separator: str = ""
    sheets: tuple[str, ...] = ()  # all of the workbook's
    labels: dict[int, dict[Any, str]] = field(default_factory=dict)  # Stata's, by column


@contextmanager
def reading(section: TableFile) -> Iterator[None]:
    """Report a library's failure to read the file. Its own message may quote a row, so it is not shown."""
    try:
        yield
    except (AtlasError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            what, remedy = f"{error.strerror}.", "Check the path, which is relative to the config."
        elif isinstance(error, UnicodeError):
            what, remedy = "The text's encoding is not known.", 'Set `encoding`, such as "cp1250".'
        else:
            what = f"This cannot be read as a {section.file.suffix or 'text'} file."
            remedy = "Check that it is whole, that its quotes are closed and that its name ends as it should."
        raise AtlasError.of(what, remedy, file=section.file) from error


def open_grids(section: TableFile, findings: Findings) -> list[Grid]:
    _limit(section, section.file.stat().st_size, MAX_BYTES, "bytes")
    suffix = section.file.suffix.lower()
    if suffix in WORKBOOKS:
        return _sheets(section)
    if suffix == ".parquet":
        with pyarrow.parquet.ParquetFile(section.file) as file:
            _limit(section, file.metadata.num_rows, MAX_ROWS, "rows")
            names = file.schema_arrow.names
        return [Grid([names], partial(_load_parquet, section, names))]
    if suffix == ".dta":
        with pd.read_stata(section.file, iterator=True) as reader:
            frame, known = reader.read(convert_categoricals=False), reader.value_labels()
            labels = {at: known[name] for at, name in enumerate(reader._lbllist) if name in known}
        _limit(section, len(frame), MAX_ROWS, "rows")
        return [Grid([list(frame)], lambda _, columns: _numbered(frame.iloc[:, columns]), labels=labels)]
    return _delimited(section, findings)


def _limit(section: TableFile, size: int, most: int, unit: str) -> None:
    if size > most:
        what = f"This table has more than {most:,} {unit}, which is the limit."
        raise AtlasError.of(what, "Keep only the years and columns that you need.", file=section.file)


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def _load_parquet(section: TableFile, names: list[str], _: int, columns: list[int]) -> pd.DataFrame:
    table = pyarrow.parquet.read_table(section.file, columns=[names[column] for column in columns])
    return _numbered(table.to_pandas(ignore_metadata=True, date_as_object=False))


def _sheets(section: TableFile) -> list[Grid]:
    with section.file.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    if section.sheet is not None and section.sheet not in workbook.sheet_names:
        remedy = f"Its sheets are: {', '.join(workbook.sheet_names)}."
        raise AtlasError.of(f"There is no sheet `{section.sheet}`.", remedy, file=section.file)

    def grid(name: str) -> Grid:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)

        def load(header: int, columns: list[int]) -> pd.DataFrame:
            rows = sheet.to_python(skip_empty_area=False)[header + 1 :]
            cells = [[row[column] for column in columns] for row in rows]
            return pd.DataFrame(cells, np.arange(len(rows)) + header + 2, columns, dtype=object)

        top = sheet.to_python(skip_empty_area=False, nrows=TOP_ROWS)
        return Grid(
            [[cell_text(cell) for cell in row] for row in top], load, name, sheets=tuple(workbook.sheet_names)
        )

    return [grid(name) for name in workbook.sheet_names if section.sheet in (None, name)]


def text_encoding(content: bytes) -> str:
    known = ["utf_8", "utf_16", "cp1252"]
    found = (
        () if content.isascii() else charset_normalizer.from_bytes(content, cp_isolation=known, threshold=10)
    )
    return min((match.encoding for match in found), key=known.index, default=known[0])


def _opened(path: Path) -> Any:
    if path.suffix.lower() != ".zip":
        return (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb")
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX|(^|/)\.", name)]
        tables = [name for name in names if name.lower().endswith((".csv", ".tsv"))] or names
        if len(tables) != 1:
            raise AtlasError.of(
                f"This archive holds {len(tables)} tables.", "Unzip it, and name the one you mean.", file=path
            )
        return archive.open(tables[0])


def _delimited(section: TableFile, findings: Findings) -> list[Grid]:
    with _opened(section.file) as file:
        content = b"".join(itertools.islice(iter(partial(file.read, 2**26), b""), MAX_BYTES // 2**26 + 1))
    _limit(section, len(content), MAX_BYTES, "bytes")
    _limit(section, content.count(b"\n") - 1, MAX_ROWS, "rows")
    encoding = section.encoding or text_encoding(content)
    if not section.encoding and encoding == "cp1252":
        findings.note(f"{section.file.name}: read as Windows-1252. Set `encoding` if names look wrong.")
    if encoding not in ("utf_8", "utf-8"):
        content = content.decode(encoding).encode()
    start = content[: 2**17 - 1].decode("utf-8-sig", errors="replace")

    def grid(separator: str) -> Grid:
        sample = _single_spaced(start.encode()).decode() if separator == " " else start
        top = list(itertools.islice(_split(sample, separator), TOP_ROWS))
        return Grid(top, partial(_load_delimited, section, content, separator, top), separator=separator)

    return [grid(separator) for separator in section.separator or ",;\t| "]


def _single_spaced(content: bytes) -> bytes:
    """Columns that are lined up with runs of spaces, as in the Human Mortality Database."""
    return re.sub(rb" +", b" ", re.sub(rb"(?m)^ +| +(?=\r?$)", b"", content))


def _split(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator)


def _load_delimited(
    section: TableFile, content: bytes, separator: str, top: list[list[str]], header: int, columns: list[int]
) -> pd.DataFrame:
    named = len(top[header]) if header >= 0 else max(map(len, top))
    usual = Counter(len(row) for row in top[max(header, 0) :] if len(row) > 1).most_common(1)
    width = usual[0][0] if usual else named
    names = [str(column) for column in range(width)]
    wanted = [name for column, name in enumerate(names) if column in columns or column >= named]
    ragged: dict[int, list[str]] = {}

    def keep_ragged(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = next(_split(row.text, separator), [])
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(_single_spaced(content) if separator == " " else content),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**23),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=keep_ragged,
        ),
        pyarrow.csv.ConvertOptions(
            include_columns=wanted, column_types=dict.fromkeys(names, pa.large_string())
        ),
    )
    frame = table.to_pandas().rename(columns=int)
    frame.index = np.delete(np.arange(1, len(frame) + len(ragged) + 1), np.array(list(ragged), int) - 1)
    if content.count(b"\n") + (not content.endswith(b"\n")) > len(frame) + len(ragged):
        _refuse_open_quotes(section, content, separator, named)
    frame = frame.iloc[frame.index.searchsorted(header + 2) :]
    if ragged := {number: cells for number, cells in ragged.items() if number > header + 1}:
        rest = padded(list(ragged.values())).set_axis(list(ragged))
        rest = rest[[column for column in rest if column in columns or column >= named]]
        frame = pd.concat([frame, rest]).sort_index().fillna("")
    beyond = frame[[column for column in frame if column >= named]]
    frame = frame.reindex(columns=columns, fill_value="").astype("str")
    frame["overflow"] = (beyond != "").any(axis=1)
    return frame


def padded(rows: list[list[str]]) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(itertools.zip_longest(*rows, fillvalue=""))), dtype="str")


def _refuse_open_quotes(section: TableFile, content: bytes, separator: str, width: int) -> None:
    """A stray quote joins the rows after it into one cell, where they would be lost without a trace."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", errors="replace", newline="")
    for number, row in enumerate(csv.reader(lines, delimiter=separator), 1):
        for cell in row:
            if "\n" in cell and 0 < cell.rstrip().count("\n") * (width - 1) <= cell.count(separator):
                what, remedy = "A quote opens here and runs on over other rows.", "Close or remove it."
                raise AtlasError.of(what, remedy, file=section.file, place=f"row {number}")
