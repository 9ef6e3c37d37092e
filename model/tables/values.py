"""Columns of numbers, counts and yes-or-no answers.

Like the other parsers, each records its problems in `rows.findings` and still returns a value for
every row, so that one run finds them all.
"""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from model.core.series import Floats, Mask, Positions
from model.core.text import name_key
from model.tables.rows import Rows, as_text

MISSING = r"(?i)|\.|#?n/?a|n\.a\.?|nan|null|none|missing|unknown|not (available|applicable|stated|known)"
_SUPPRESSED = (
    r"(?i)supp?(ressed|\.)?|n\.?p\.?|not published|withheld|confidential|censored|[*^~]+|\[?[cxs]\]?"
)
_DASHES = ("-", "–", "—", "..", "...")
_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"


def is_missing(labels: pd.Series) -> Mask:
    return labels.str.fullmatch(MISSING).to_numpy(bool)


def numbers(
    rows: Rows, column: str, *, missing_ok: bool = False, negative_ok: bool = False, whole: bool = False
) -> Floats:
    """Finite numbers, with NaN where a value is missing or was refused. `whole` is for numbers of people."""
    values, labels, codes = _distinct_numbers(rows, column, whole)
    withheld = labels.str.fullmatch(_SUPPRESSED).to_numpy(bool)
    unread = np.isnan(values) & ~((is_missing(labels) | withheld) & missing_ok)
    rows.refuse(unread[codes], "A number is needed here.", "Correct the values.", quote=column)
    if not negative_ok:
        rows.refuse((values < 0)[codes], "These cannot be negative.", "Correct them.", quote=column)
    return values[codes]


def _distinct_numbers(rows: Rows, column: str, whole: bool) -> tuple[Floats, pd.Series, Positions]:
    """The distinct values, the text of those that were not numbers already, and each row's place in them."""
    codes, distinct = pd.factorize(rows.frame[column], use_na_sentinel=False)
    cells, values = pd.Series(distinct), np.full(len(distinct), np.nan)
    if not isinstance(cells.dtype, pd.StringDtype):
        values = np.array([cell if type(cell) in (int, float) else np.nan for cell in cells.tolist()], float)
    typed = np.isfinite(values)
    labels = as_text(cells.mask(typed)).fillna("")
    return np.where(typed, values, _to_numbers(rows, column, labels, codes, whole)), labels, codes


def _to_numbers(rows: Rows, column: str, labels: pd.Series, codes: Positions, whole: bool) -> Floats:
    """The decimal mark is settled once for the column, by the values that can be read only one way."""
    text = labels.str.replace("−", "-")
    readings = {}
    for mark, group in ((".", ","), (",", ".")):
        grouped = text.str.fullmatch(rf"[-+]?[1-9][0-9]{{0,2}}([{group} '’][0-9]{{3}})+([{mark}][0-9]*)?")
        plain = text.mask(grouped, text[grouped].str.replace(f"[{group} '’]", "", regex=True))
        plain = plain.mask(plain.str.contains(group, regex=False), "").str.replace(mark, ".")
        values = plain.where(plain.str.fullmatch(_NUMBER)).astype("float64[pyarrow]")
        values = values.to_numpy(float, na_value=np.nan)
        readings[mark] = np.where(np.isfinite(values), values, np.nan)
    if rows.section.decimal:
        return readings[rows.section.decimal]
    point, comma = readings["."], readings[","]
    only_point, only_comma = np.isnan(comma) & ~np.isnan(point), np.isnan(point) & ~np.isnan(comma)
    either = np.abs(point - comma) > 0
    if only_point.any() and only_comma.any():
        rarer = min(only_point[codes], only_comma[codes], key=np.count_nonzero)
        what = "This column mixes decimal points and decimal commas."
        rows.refuse(rarer, what, "Use one mark throughout.", quote=column)
        return np.fmin(point, comma)
    if only_comma.any():
        rows.note(f"`{column}` is read with decimal commas.")
        return comma
    if either.any() and not only_point.any():
        commas = labels[either].str.contains(",").any()
        # People come in whole numbers, so three decimals on every such value is as likely to be thousands.
        settled = {",": commas or not whole, "": commas and whole}.get(
            rows.separator, commas and column == "population"
        )
        if not settled:
            what = "The mark in these numbers could be a decimal mark or could group thousands."
            rows.refuse(either[codes], what, 'Set `decimal = "."` or `decimal = ","`.', quote=column)
        elif commas:
            rows.note(f"commas in `{column}` are read as grouping thousands.")
    return point


def count_ranges(rows: Rows, column: str, suppressed: tuple[int, int] | None) -> tuple[Floats, Floats]:
    """The least and the most that each count can be: equal where it is shown, and NaN where missing."""
    lower, labels, codes = _distinct_numbers(rows, column, whole=True)
    upper = lower.copy()
    rows.refuse((lower < 0)[codes], "A count cannot be negative.", "Correct it.", quote=column)
    rows.refuse((lower > 1e9)[codes], "This is too large for a count.", "Correct it.", quote=column)
    if (lower % 1 > 0)[codes].mean() > 0.01:  # more than a row of totals
        rows.note(f"some of `{column}` is fractional, as after a change of boundaries. It is used as it is.")
    least = float((lower == 0).any())  # a table that shows its zeros hides none
    hidden = labels.str.fullmatch(_SUPPRESSED).to_numpy(bool)
    if suppressed:
        hidden = hidden | labels.isin(_DASHES).to_numpy()
        lower[hidden], upper[hidden] = suppressed
    else:
        remedy = "Give the counts that it stands for, such as `suppressed = [1, 4]`."
        rows.refuse(hidden[codes], "These counts are suppressed.", remedy, quote=column)
    for at, text in labels[np.isnan(lower) & ~hidden].items():
        if ends := _range(text, least):
            lower[at], upper[at] = ends
            rows.note(f"`{text}` is read as a count from {ends[0]:g} to {ends[1]:g}.")
    unread = np.isnan(lower) & ~hidden & ~is_missing(labels)
    remedy = "Write a number, a range such as `<5` or `1-9`, or nothing where the count is missing."
    if labels[unread].str.contains(r"(?i)^\d+-[a-z]{3}$|^[a-z]{3}-\d+$|^\d{4}-\d\d-").any():
        remedy += " A spreadsheet seems to have turned ranges into dates."
    if labels[unread].isin(_DASHES).any():
        remedy += " If the mark hides a count, set `suppressed = [1, 4]`; if it means none, `[0, 0]`."
    rows.refuse(unread[codes], "These are not counts.", remedy, quote=column)
    return lower[codes], upper[codes]


def _range(text: str, least: float) -> tuple[float, float] | None:
    text = re.sub(r"\s", "", text.lower())
    ends = None
    if found := re.fullmatch(r"(\d+)(?:[-–—]|to)(\d+)", text):
        ends = float(found[1]), float(found[2])
    elif found := re.fullmatch(r"(?:<|(?:less|fewer)than|under)(\d+)", text):
        ends = least, float(found[1]) - 1
    elif found := re.fullmatch(r"(?:<=|≤)(\d+)|(\d+)or(?:less|fewer)", text):
        ends = least, float(found[1] or found[2])
    elif found := re.fullmatch(r"(?:>=|≥|(>))(\d+)", text):
        ends = float(found[2]) + bool(found[1]), np.inf
    return ends if ends and ends[0] <= ends[1] else None


def flags(
    rows: Rows,
    column: str,
    *,
    missing_ok: bool = False,
    codes_of: Mapping[str, float] | None = None,
    remedy: str = "Write 1 or 0.",
) -> Floats:
    """1 for yes, true or dead; 0 for no, false or alive; NaN where missing or refused."""
    labels, codes = rows.distinct(column)
    meanings = dict.fromkeys(["1", "yes", "y", "true", "t", "d", "dead", "died", "deceased"], 1.0)
    meanings |= dict.fromkeys(["0", "no", "n", "false", "f", "a", "alive", "censored"], 0.0)
    if codes_of:  # then no number has a meaning of its own
        meanings = {word: value for word, value in meanings.items() if not word.isdecimal()}
    own = {name_key(code): value for code, value in (codes_of or {}).items()}
    words = [name_key(text.removesuffix(".0")) for text in labels]
    values = np.array([(meanings | own).get(word, np.nan) for word in words])
    unread = np.isnan(values) & ~np.isin(words, list(own)) & ~(is_missing(labels) & missing_ok)
    rows.refuse(unread[codes], "These are neither yes nor no.", remedy, quote=column)
    return values[codes]
