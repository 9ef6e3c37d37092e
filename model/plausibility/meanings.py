"""Codes whose reading gives something that cannot be."""

import re
from collections.abc import Iterator

import numpy as np

from model.core.errors import Doubt
from model.core.series import Mask
from model.core.text import toml_value
from model.sources.cancers import in_ranges
from model.sources.cases import CaseList
from model.sources.sexes import FEMALE, MALE
from model.sources.strata import AGE
from model.sources.tally import Tally

FEWEST = 20
YEAR = np.timedelta64(365, "D")
ONE_SEX = {
    MALE: ("C60-C63", r"prostat|testi|penis|penile"),
    FEMALE: ("C51-C58", r"cervix|cervical|ovar|uter|endometri|vulva|vagina"),
}
# In such a name the organ is left out, or "cervical" means the neck.
ANOTHER_SITE = r"excl|except|without|other than|non[\W_]|o?esoph|lymph|spin"
STATUS = 'Say what each code means with `status_codes` under [cases], such as `{ 0 = "dead", 1 = "alive" }`.'


def of_sexes(tally: Tally, *, mapped_by_sex: bool) -> Iterator[Doubt]:
    """Cancers of one sex's organs are not in the other. Maps of persons suffer only from a full swap."""
    cases = np.bincount(
        3 * tally.cells["code"] + tally.cells["sex"] % 3, tally.ledger.cases, 3 * len(tally.codes)
    )
    right = wrong = 0.0
    for sex, (icd10, words) in ONE_SEX.items():
        named = [_has_word(words, code) and not _has_word(ANOTHER_SITE, code) for code in tally.codes]
        by_sex = cases.reshape(-1, 3)[in_ranges(tally.codes, [icd10]) | named].sum(axis=0)
        right, wrong = right + by_sex[sex], wrong + by_sex[MALE + FEMALE - sex]
    if wrong >= max(FEWEST / 2, right / 4 if mapped_by_sex else 2 * right):
        what = f"{wrong:,.0f} of {wrong + right:,.0f} cancers of one sex's organs are in the other sex."
        remedy = 'Say what each code means with `sex_codes`, such as `{ 1 = "female", 2 = "male" }`.'
        yield Doubt("sexes", what, remedy, tally.section.file)


def _has_word(starts: str, name: str) -> bool:
    return bool(re.search(rf"(?i)(?<![a-z])(?:{starts})", name))


def of_behaviour(cases: CaseList) -> Iterator[Doubt]:
    for column, count in cases.not_invasive_by.items():
        what = f"By the column `{column}`, {count:,} of the tumours are in situ or not malignant."
        remedy = f"Leave those out with `columns = {{ behaviour = {toml_value(column)} }}` under [cases]."
        yield Doubt("behaviour", what, remedy, cases.section.file)


def of_status(cases: CaseList) -> Iterator[Doubt]:
    """The dead die over the years, and the living are last seen near the end."""
    if cases.died is None or cases.end_date is None or np.isnat(cases.end_date).all():
        return
    file, closing = cases.section.file, np.nanmax(cases.end_date)
    dead, alive = (cases.end_date[(cases.died == status) & ~np.isnat(cases.end_date)] for status in (1, 0))
    if len(dead) < FEWEST:
        return
    late_dead, late_alive = (
        float(np.mean(days > closing - YEAR)) if len(days) else 1 for days in (dead, alive)
    )
    on_last_day = float(np.mean(dead == closing))
    span = closing - np.nanmin(cases.diagnosis_date)
    if span > 2 * YEAR and late_dead > 0.6 and (late_alive < 0.7 * late_dead or on_last_day > 0.5):
        what = f"{late_dead:.0%} of those read as dead end in the last year of follow-up, as the living do."
        yield Doubt("status", what, STATUS, file)
    elif len(cases.died) >= 5 * FEWEST and not (cases.died != 1).any():
        what = "Every patient is dead, so survival would be that of the dead alone."
        yield Doubt("status", what, "Add the living, or remove [life_table].", file)


def of_mortality(deaths: float, expected: float, cases: CaseList) -> Iterator[Doubt]:
    if expected >= 2 * FEWEST and deaths < expected / 2 - np.sqrt(expected):
        what = (
            f"The patients have {deaths:,.0f} deaths, where the life table gives other people "
            f"{expected:,.0f}."
        )
        remedy = (
            f"Check that deaths are linked up to the end of follow-up, and the life table's units. {STATUS}"
        )
        yield Doubt("status", what, remedy, cases.section.file)


def of_ages(tally: Tally, wanted: Mask) -> Iterator[Doubt]:
    """The default ages, from 15 up, hold most of any cancer but a childhood one."""
    cases, modelled = tally.ledger.cases * wanted, tally.ledger.kept
    young = cases[((tally.cells[AGE[0]] >= 0) & (tally.cells[AGE[1]] <= 15)).to_numpy() & ~modelled].sum()
    if young >= max(FEWEST, cases[modelled].sum() / 2):
        what = (
            f"{young:,.0f} cases are aged under 15 and left out, beside {cases[modelled].sum():,.0f} that "
            "are mapped."
        )
        remedy = (
            'If they are children, set `age_groups = "all"` under [standardisation]. If the ages are codes, '
            "name the column as `age_group` and give their bands in `age_codes`."
        )
        yield Doubt("ages", what, remedy, tally.section.file)
