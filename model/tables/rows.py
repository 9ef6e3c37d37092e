"""A table's rows, and the way to refuse some of them by number."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import pandas as pd
from numpy.typing import NDArray

from model.core.errors import Doubt, Findings
from model.core.series import Mask
from model.core.text import listed
from model.tables.settings import TableFile

PART = 2**32
File = TypeVar("File", bound=TableFile)


@dataclass(frozen=True)
class Rows(Generic[File]):
    """A table's cells, under our column names and indexed by row number.

    Numbers and dates that the file held as such stay so. The rest is text, which is "" where blank.
    `findings` has this table's problems alone.
    """

    section: File
    frame: pd.DataFrame
    findings: Findings
    unused: tuple[str, ...] = ()  # the file's other columns
    separator: str = ""  # of delimited text
    origins: tuple[tuple[Path, str], ...] = ()  # each part's file and sheet; its row numbers are PART apart
    sheets: tuple[str, ...] = ()  # all of the workbook's

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, column: str) -> bool:
        return column in self.frame

    def keep(self, mask: Mask) -> Self:
        return self if mask.all() else replace(self, frame=self.frame[mask])

    def text(self, column: str) -> pd.Series:
        return as_text(self.frame[column])

    def distinct(self, column: str) -> tuple[pd.Series, NDArray[Any]]:
        """A column's distinct values and each row's position among them, so that each is parsed once."""
        codes, labels = pd.factorize(self.text(column))
        return pd.Series(labels), codes

    def note(self, text: str) -> None:
        self.findings.note(f"{self.section.file.name}: {text}")

    def doubt(self, rule: str, what: str, remedy: str) -> None:
        self.findings.doubts.append(Doubt(rule, what, remedy, self.section.file))

    def refuse_table(self, what: str, remedy: str) -> None:
        self.findings.refuse(what, remedy, file=self.section.file)

    def refuse(self, mask: Mask, what: str, remedy: str, *, quote: str | None = None) -> None:
        """Record a problem if any row is marked. `quote` is a column to show a few marked values from."""
        if not mask.any():
            return
        parts, numbers = divmod(self.frame.index[mask].unique(), PART)
        file, sheet = self.origins[parts[0]] if self.origins else (self.section.file, "")
        place = f"row{'s' * (len(numbers) > 1)} {listed(numbers[parts == parts[0]][:3], total=len(numbers))}"
        if quote:
            values = as_text(self.frame[quote][mask]).unique()
            shown = [f"`{repr(value[:40])[1:-1]}`" if value else "a blank" for value in values[:5]]
            what = f"{what.rstrip('.')}: {listed(shown, total=len(values))}."
            place += f", column `{self.section.columns.get(quote, quote)}`"
        place = f"sheet {sheet}, " * bool(sheet) + place
        self.findings.refuse(what, remedy, file=file, place=place)

    def refuse_repeats(
        self, told_apart: str = "name it in `columns`", further: str = "", /, **keys: NDArray[Any]
    ) -> None:
        """Refuse rows that agree in all of these parsed columns."""
        remedy = "If they are copies, delete them."
        if self.unused:
            remedy += f" If another column tells them apart ({listed(self.unused, 12)}), {told_apart}."
        what = f"These rows repeat an earlier row's {listed(keys, 9)}."
        self.refuse(pd.DataFrame(keys).duplicated().to_numpy(), what, remedy + further)


def cell_text(value: object) -> str:
    if isinstance(value, date):
        return "" if value is pd.NaT else value.isoformat()[:10]
    return "" if pd.isna(value) else str(value).removesuffix(".0" * isinstance(value, float))


def as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return pd.Series(pd.array([cell_text(value) for value in distinct.tolist()], "str")[codes], column.index)
