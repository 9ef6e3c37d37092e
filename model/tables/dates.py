"""Columns of dates, and of years or periods."""

import re
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from model.core.period import ALL_YEARS, Period
from model.core.text import spelling_key
from model.tables.rows import Rows
from model.tables.values import is_missing

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
FIRST_YEAR, LAST_YEAR = 1850, 2200
Dates = NDArray[np.datetime64]


_TIME = r"[T ]\d\d?:\d\d.*$|:\d\d:\d\d:\d\d$|\.0$"
# What databases write for no date.
_NEVER = r"9999-?(12-?31|99-?99|09-?09)|(31.?12|12.?31|99.?99).?9999|0000-?00-?00"
_NO_DATE = np.datetime64("NaT", "D")
_IN_RANGE = f"Dates are from {FIRST_YEAR} to {LAST_YEAR}. List a code for an unknown one in `missing`."
_DAY_ZERO = {"excel": np.datetime64("1899-12-30"), "stata": np.datetime64("1960-01-01")}
_YEAR_LAST = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4})")
_RUN_TOGETHER = r"^(\d\d?)(\d\d)((?:19|20)\d\d)$"  # no month is 19 or 20, so the year cannot be first
_SHORT_YEAR = r"(\d\d?[-/. ]\d\d?[-/. ]|\d\d?[-/. ]?[a-z]{3,9}[-/. ]?)(\d\d)"
_MONTH = rf"(?P<m>\d\d?|(?:{'|'.join(MONTHS)})[a-z]*)"
_NAMED = rf"(?P<m>(?:{'|'.join(MONTHS)})[a-z]*)"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<y>\d{{4}})(?:[-/. ]{_MONTH}(?:[-/. ](?P<d>\d\d?))?)?",
        r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)?",
        rf"(?P<d>\d\d?)[-/. ]*{_NAMED}[-/., ]*(?P<y>\d{{4}})",
        rf"{_NAMED}[. ]+(?P<d>\d\d?)[, ]+(?P<y>\d{{4}})",
        rf"{_MONTH}[-/. ]+(?P<y>\d{{4}})",
    )
]


def dates(rows: Rows, column: str, *, missing_ok: bool = False) -> Dates:
    return dates_with_slack(rows, column, missing_ok=missing_ok)[0]


def dates_with_slack(rows: Rows, column: str, *, missing_ok: bool = False) -> tuple[Dates, NDArray[np.int16]]:
    """Days, with NaT where missing or refused; and how many days a partial date may be out.

    Messages give row numbers and never a patient's date.
    """
    if rows.frame[column].dtype.kind == "M" and (missing_ok or rows.frame[column].notna().all()):
        days = rows.frame[column].dt.tz_localize(None).to_numpy("datetime64[D]")
        far, step = _out_of_range(days), np.timedelta64(1, "D")
        # A database's "never" is at the turn of a far year, such as 1753-01-01 or 2999-12-31.
        never = (calendar_year(days - step) != calendar_year(days + step)) | (days >= np.datetime64("9999"))
        rows.refuse(far & ~never, f"`{column}` does not hold a date here.", _IN_RANGE)
        return np.where(far, _NO_DATE, days), np.zeros(len(days), np.int16)
    labels, codes = rows.distinct(column)
    again, texts = labels.str.replace(_TIME, "", regex=True).str.lower().factorize()
    codes, missing = again[codes], is_missing(texts.to_series()) | texts.str.fullmatch(_NEVER)
    setting = rows.section.date_format
    values = np.full(len(texts), _NO_DATE)
    if setting in _DAY_ZERO and (serial := np.asarray(texts.str.fullmatch("-?[0-9]{1,5}"), bool)).any():
        values[serial] = _DAY_ZERO[setting] + texts[serial].astype(int).to_numpy().astype("m8[D]")

    texts, slack = texts.str.replace(_RUN_TOGETHER, r"\1/\2/\3", regex=True), np.zeros(len(texts), np.int16)
    texts = _with_century(rows, column, texts)
    year_last = [_YEAR_LAST.fullmatch(text) for text in texts]
    day_first, month_first = (any(12 < int(m[at]) <= 31 for m in year_last if m) for at in (1, 2))
    if setting in ("dmy", "mdy"):
        day_first = setting == "dmy"
    elif any(year_last) and day_first == month_first:
        what = f"The dates in `{column}` could have the day or the month first."
        remedy = 'Set `date_format = "dmy"` or `date_format = "mdy"`.'
        if day_first:
            what, remedy = f"`{column}` has both day-first and month-first dates.", "Use one order."
        rows.refuse(np.array([bool(found) for found in year_last])[codes], what, remedy)
        return values[codes], slack[codes]
    elif any(year_last):
        rows.note(f"the dates in `{column}` have the {'day' if day_first else 'month'} first.")

    for at in np.flatnonzero(np.isnat(values) & ~missing).tolist():
        if found := year_last[at]:
            year, month, day = (int(found[n]) for n in ((3, 2, 1) if day_first else (3, 1, 2)))
        else:
            year, month, day = _parts(texts[at])
        if month in (0, 99):
            month, day, slack[at] = 7, 2, 183
        elif day in (0, 99):
            day, slack[at] = 15, 16
        with suppress(ValueError):
            values[at] = date(year, month, day)
    far = _out_of_range(values)
    values[far] = _NO_DATE
    for days, lacks in ((16, "day are put at mid-month"), (183, "month are put at mid-year")):
        if ((slack == days) & ~np.isnat(values)).any():
            rows.note(f"dates in `{column}` that have no {lacks}.")

    unread = np.isnat(values) & ~(missing & missing_ok)
    remedy = "Write them like 2012-03-31, with all four digits of the year."
    if texts[unread].str.fullmatch(_SHORT_YEAR).any():
        remedy += " Or say when their hundred years start, as in `century = 1980`."
    if far.any():
        remedy += f" {_IN_RANGE}"
    if setting not in _DAY_ZERO and texts[unread].str.fullmatch("-?[0-9]{5}").any():
        remedy += ' If they are day numbers, set `date_format = "excel"` or `date_format = "stata"`.'
    rows.refuse(unread[codes], f"`{column}` does not hold a date here.", remedy)
    return values[codes], slack[codes]


def _out_of_range(days: Dates) -> NDArray[np.bool_]:
    return (days < np.datetime64(str(FIRST_YEAR))) | (days >= np.datetime64(str(LAST_YEAR + 1)))


def has_short_years(rows: Rows, column: str) -> bool:
    return bool(
        rows.section.century and rows.distinct(column)[0].str.lower().str.match(rf"{_SHORT_YEAR}(\s|$)").any()
    )


def _with_century(rows: Rows, column: str, texts: pd.Index) -> pd.Index:
    stated = rows.section.century
    first = stated.get(column) if isinstance(stated, dict) else stated
    if not first:
        return texts
    return texts.str.replace(
        re.compile(f"^{_SHORT_YEAR}$"),
        lambda found: f"{found[1]}{first + (int(found[2]) - first) % 100}",
        regex=True,
    )


def _parts(text: str) -> tuple[int, int, int]:
    """Year, month and day, each 0 where the text does not give it."""
    for form in _FORMS:
        if found := form.fullmatch(text):
            parts = found.groupdict("0")
            month = int(parts["m"]) if parts["m"].isdecimal() else MONTHS.index(parts["m"][:3]) + 1
            return int(parts["y"]), month, int(parts.get("d", 0))
    return 0, 0, 0


def calendar_year(days: Dates) -> NDArray[np.int64]:
    return days.astype("datetime64[Y]").astype(np.int64) + 1970


def years_of(text: str) -> Period | None:
    return ALL_YEARS if spelling_key(text) in ("total", "all", "allyears") else Period.parse(text)


def year_spans(rows: Rows, column: str = "year") -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each row's first and last year. Both are 0 for a total, and for a value that was refused."""
    labels, codes = rows.distinct(column)
    spans = [years_of(text.replace("/", "-")) for text in labels]
    # A financial year is written like two calendar years.
    pairs = {at: span for at, span in enumerate(spans) if span and span.last == span.first + 1}
    financial = rows.section.financial_years
    if financial is None and labels[list(pairs)].str.contains("/").any():
        financial = True
    elif financial is None and any(
        len(labels[at]) < 9 or Period(b, b + 1) in spans for at, (_, b) in pairs.items()
    ):
        remedy = "Set `financial_years = true` if it is one year, or `false` if it is two."
        rows.refuse(
            np.isin(codes, list(pairs)),
            "This could be a financial year or two calendar years.",
            remedy,
            quote=column,
        )
    if financial and pairs:
        spans = [
            Period(span.first, span.first) if span and at in pairs else span for at, span in enumerate(spans)
        ]
        rows.note("each financial year is called by the year in which it starts.")
    unread = np.array([span is None for span in spans], bool)
    rows.refuse(unread[codes], "These are not years.", "Write them like 2016 or 2012-2016.", quote=column)
    first, last = np.array([span or ALL_YEARS for span in spans], np.int64).reshape(-1, 2).T
    return first[codes], last[codes]
