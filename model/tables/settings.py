"""How a table's file is to be read, where that cannot be found from the file."""

import codecs
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field

from model.core.section import ConfigPath, Section


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError('there is no such encoding. Examples are "utf-8" and "cp1252"') from None
    return codecs.lookup(name).name


class TableFile(Section):
    confidential: ClassVar[bool] = False  # a row is about one person, so none may be quoted as a header

    file: ConfigPath
    """Delimited text (also as .gz), an Excel or OpenDocument workbook, or a Stata or Parquet file."""
    columns: dict[str, str] = Field(default_factory=dict)
    """The file's own name for each column, such as `{ area_id = "FIPS" }`."""
    sheet: str | None = None
    """The sheet to read, where several in the workbook have the columns."""
    header_row: int | None = Field(default=None, ge=1, le=200)
    """The row that names the columns. Found from the names if not set."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """The text encoding. UTF-8, UTF-16 and Windows-1252 need no setting."""
    separator: str | None = Field(default=None, pattern=r"^[\t !#-~]$")
    """The character between fields. Commas, semicolons, tabs and bars need no setting."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where a column's values leave it open."""
    date_format: Literal["dmy", "mdy", "excel", "stata"] | None = None
    """The order of day and month where the dates leave it open, or whose day numbers they are."""

    def remedy_for_sheets(self, sheets: list[str]) -> str:
        return f'Set `sheet = "{sheets[0]}"`, or another of them.'
