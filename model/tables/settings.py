"""How a table's file is to be read, where that cannot be found from the file."""

import codecs
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, PositiveInt, model_validator

from model.core.section import ConfigPath, Section, as_list


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError('there is no such encoding. Examples are "utf-8" and "cp1252"') from None
    return codecs.lookup(name).name


Year = Annotated[int, Field(ge=1850, le=2100)]
Cell = str | int | float | date


class Part(Section):
    """One file or sheet of a table. Its other keys are columns, with the value that they have in it."""

    model_config = ConfigDict(extra="allow")

    file: ConfigPath | None = None
    sheet: str | None = None


class TableFile(Section):
    confidential: ClassVar[bool] = False  # a row is about one person, so none may be quoted as a header

    file: ConfigPath
    """Delimited text (also as .gz or .zip), an Excel or OpenDocument workbook, or a Stata or Parquet file;
    or a list of them, which are joined."""
    parts: tuple[Part, ...] = ()
    """Files or sheets to join, each with any columns that it lacks: `[{ file = "men.csv", sex = "male" },
    { sheet = "Mid-2011", year = 2011 }]`."""
    constants: dict[str, Cell] = Field(default_factory=dict)
    """Columns that the whole table lacks, such as `{ period = "2009-2013" }`."""
    columns: dict[str, str | PositiveInt] = Field(default_factory=dict)
    """The file's own name for each column, or its position from 1: `{ area_id = "FIPS", observed = 3 }`."""
    missing: dict[str, Annotated[tuple[Cell, ...], BeforeValidator(as_list)]] = Field(default_factory=dict)
    """Values that mean "not known" in a column, such as `{ age = [99], birth_date = ["1900-01-01"] }`."""
    sheet: str | None = None
    """The sheet to read, where several in the workbook have the columns."""
    header_row: int | None = Field(default=None, ge=0, le=200)
    """The row that names the columns, or 0 if none does. Found from the names if not set."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """The text encoding. UTF-8, UTF-16 and Windows-1252 need no setting."""
    separator: str | None = Field(default=None, pattern=r"^[\t !#-~]$")
    """The character between fields. Commas, semicolons, tabs and bars need no setting."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where a column's values leave it open."""
    date_format: Literal["dmy", "mdy", "excel", "stata"] | None = None
    """The order of day and month where the dates leave it open, or whose day numbers they are."""
    century: Year | dict[str, Year] = Field(default_factory=dict)
    """The first of the hundred years that two-digit years are in, such as 1980; or a table of them by column.
    A birth is put in the hundred years before its diagnosis."""
    financial_years: bool | None = None
    """Whether `2014-15` is one year, which is then called 2014 (true), or two calendar years (false)."""

    @model_validator(mode="before")
    @classmethod
    def _several_files(cls, fields: Any) -> Any:
        """The first file stands for them all where one must be named."""
        if (
            isinstance(fields, dict)
            and isinstance(files := fields.get("file"), list)
            and "parts" not in fields
        ):
            fields = {key: fields[key] for key in fields.keys() - {"file"}} | {
                "parts": [{"file": x} for x in files]
            }
        with suppress(LookupError, TypeError):
            return {"file": fields["parts"][0]["file"]} | fields
        return fields

    @property
    def pieces(self) -> tuple[Part, ...]:
        return self.parts or (Part(),)

    def remedy_for_sheets(self, sheets: list[str]) -> str:
        return f'Set `sheet = "{sheets[0]}"`, or another of them, or join them with `parts`.'
