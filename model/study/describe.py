"""The plain text that `atlas check` prints."""

import textwrap
from collections.abc import Sequence

import numpy as np

from model.core.series import Series
from model.geography.map import Geography
from model.measures import MEASURES
from model.sources.ledger import Account
from model.sources.study import Study


def describe(study: Study) -> str:
    sections = [_map(study.geography), *map(_account, study.accounts)]
    if study.series:
        heading = ("Series", "Cases", "Areas", "A year", "Rate", "")
        sections.append(_table([heading, *map(_series, study.series)]))
        for standard, ages in dict.fromkeys((s.national.standard, s.national.ages) for s in study.series):
            if standard:
                sections[-1].append(f"Rates are per 100,000 person-years: {standard}, ages {ages or '0+'}.")
        for terms in dict.fromkeys(MEASURES[one.name.measure].terms(one.event) for one in study.series):
            if terms.counted:
                sections[-1].append(
                    f"{terms.ratio}: cases are {terms.counted}, and those a year are {terms.events}."
                )
    if study.imported:
        sections.append([f"Imported series, which need no fit: {len(study.imported):,}"])
    if study.notes:
        notes = (
            textwrap.fill(note, 110, initial_indent="- ", subsequent_indent="  ") for note in study.notes
        )
        sections.append(["Notes", *notes])
    text = "\n\n".join("\n".join(lines) for lines in sections)
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def _number(value: float | None, decimals: int = 0) -> str:
    return "" if value is None else f"{value:,.{decimals if value == round(value) or decimals else 1}f}"


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first column on the left, a last one of remarks, and figures on the right between them."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), remark]).rstrip()
        for name, *figures, remark in rows
    ]


def _map(geography: Geography) -> list[str]:
    added = f", including {len(geography.added_links):,} added (see the notes)" * bool(geography.added_links)
    return [f"{len(geography.areas):,} areas, with {len(geography.edges):,} links between neighbours{added}"]


def _account(account: Account) -> list[str]:
    rows = [("read", account.read), *((f"left out: {why}", n) for why, n in account.left_out.items())]
    rows.append(("modelled", account.modelled))
    return [account.title, *_table([(f"  {label}", _number(cases), "") for label, cases in rows])]


def _series(series: Series) -> tuple[str, ...]:
    data, national = series.data, series.national
    cases = " to ".join(dict.fromkeys(f"{ends.sum():,.0f}" for ends in (data.lower, data.upper)))
    remark = (
        f"no map: {series.no_map}"
        if series.no_map
        else "not age-standardised" * (not series.age_standardised)
    )
    remark = remark or (f"{national.proportion:.1%} of the trials" if national.proportion else "")
    remark = remark or f"{len(series.steps)} steps" * bool(series.steps)
    areas = f"{len(np.unique(data.area)):,}"
    return str(series.name), cases, areas, _number(national.per_year, 1), _number(national.rate, 1), remark
