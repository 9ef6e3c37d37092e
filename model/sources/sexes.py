"""Columns of sexes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from model.core.series import Sex
from model.core.text import listed, spelling_key
from model.tables.rows import Rows

SEXES: tuple[Sex, ...] = ("male", "female", "persons")
MALE, FEMALE, PERSONS, UNKNOWN_SEX = 0, 1, 2, -1
_SEX_WORDS = {
    MALE: "m male males man men 1",
    FEMALE: "f female females woman women w 2",
    PERSONS: "p persons person people both bothsexes all allsexes allpersons total t maleandfemale",
    UNKNOWN_SEX: "u unknown notstated notknown other indeterminate intersex x na missing 9",
}


def sex_of(text: str) -> int | None:
    word = spelling_key(text.removesuffix(".0"))
    return next((sex for sex, words in _SEX_WORDS.items() if word in words.split()), None)


def sexes(rows: Rows[Any], column: str = "sex", *, unknown_ok: bool = False) -> NDArray[np.int8]:
    """MALE, FEMALE, PERSONS (positions in SEXES) or UNKNOWN_SEX."""
    labels, codes = rows.distinct(column)
    known = (text for text in labels if sex_of(text) != UNKNOWN_SEX)  # 9 goes with any coding of the sexes
    own = {spelling_key(code): sex_of(sex) for code, sex in rows.section.codes("sex_codes", known).items()}
    meanings = [own.get(spelling_key(text.removesuffix(".0")), sex_of(text or "unknown")) for text in labels]
    values = np.array([UNKNOWN_SEX if sex is None else sex for sex in meanings], np.int8)
    unread = np.array([sex is None or (sex == UNKNOWN_SEX and not unknown_ok) for sex in meanings], bool)
    remedy = 'Correct them, or give each code\'s meaning, such as `sex_codes = { 0 = "female", 1 = "male" }`.'
    rows.refuse(unread[codes], "These do not name a sex.", remedy, quote=column)
    coded = [f"{text} is {SEXES[sex]}" for text, sex in zip(labels, values, strict=True) if sex >= 0]
    if coded := sorted(text for text in coded if text[0].isdigit()):
        rows.note(f"in `{column}`, {listed(coded)}.")
    return values[codes]


def default_sexes(male: bool | np.bool_, female: bool | np.bool_) -> tuple[Sex, ...]:
    if male and female:
        return SEXES
    return ("male",) if male else ("female",) if female else ("persons",)
