"""A list of tumours, parsed once for both diagnoses and survival."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from model.config.file import Config
from model.config.sources import Cases
from model.core.errors import AtlasError, Findings
from model.core.period import ALL_YEARS, Period
from model.core.series import Floats, Mask, Positions
from model.core.text import listed
from model.geography.ids import area_positions
from model.geography.map import Geography
from model.geography.points import POINT, areas_at
from model.sources.ages import UNKNOWN_AGE, age_bands, band_of
from model.sources.cancers import Group, in_ranges, read_coding
from model.sources.correspondence import Crossing, crossing_of
from model.sources.coverage import read_coverage
from model.sources.sexes import FEMALE, MALE, PERSONS, UNKNOWN_SEX, default_sexes, sexes
from model.sources.strata import further_strata, levels, stratum_column
from model.tables.dates import Dates, calendar_year, dates, dates_with_slack, has_short_years
from model.tables.read import blank, read_table
from model.tables.rows import Rows
from model.tables.values import flags, is_missing, numbers

IDS = ("patient_id", "tumour_id")
COLUMNS = ("birth_date", "age", "age_group", "icd10", "cancer", "behaviour", "morphology", *IDS)
MAY_BE_BEHAVIOUR = r"(?i)^beh(\b|av|_)|behaviou?r|morph|histol"
STATUS = {"alive": 0.0, "dead": 1.0, "unknown": np.nan}
FOLLOW_UP_COLUMNS = ("end_date", "death_date", "died", "death_certificate_only")

FAR_APART = 10  # years without cases, beyond which the fewer cases are strays
CENTURY = np.timedelta64(36_525, "D")


@dataclass(frozen=True)
class CaseList:
    """Every row of the file, in its order. Nothing is left out yet, so each use keeps its own account."""

    section: Cases
    area: Positions  # negative off the map: see OFF_MAP in geography/ids.py
    sex: NDArray[np.int8]  # MALE, FEMALE or UNKNOWN_SEX
    diagnosis_date: Dates  # NaT where missing
    age: Floats  # at diagnosis, as given or in completed years; NaN where not known exactly
    birth_date: Dates | None
    code: Positions  # a position in `codes`; `group.members[code]` marks a group's cases
    codes: tuple[str, ...]  # sorted: ICD-10 without the dot, or names
    groups: tuple[Group, ...]  # with their sexes and periods filled in
    years: Period  # those that the list covers
    unreadable: Mask  # by code
    not_invasive: Mask  # by the column `behaviour`
    not_invasive_by: dict[str | int, int]  # the rows that each other column like it would leave out
    uncovered: Mask  # by [[coverage]], in the year of diagnosis
    age_group: tuple[Floats, Floats] | None = None  # where the file gives only bands
    strata: pd.DataFrame | None = None
    patient: Positions | None = None  # equal for one patient's tumours, and -1 where blank
    tumour: Positions | None = None  # likewise

    # Read only with [life_table], and None without the column.
    end_date: Dates | None = None  # NaT where missing
    died: Floats | None = None  # 1, 0, or NaN where missing
    death_certificate_only: Mask | None = None

    marks: dict[str, pd.Categorical] = field(default_factory=dict)  # the columns that indicators name


def read_cases(config: Config, section: Cases, geography: Geography, findings: Findings) -> CaseList:
    strata = further_strata(config.standardisation)
    unread = () if config.life_table and section is config.patients else FOLLOW_UP_COLUMNS
    read = {
        setting: {k: v for k, v in getattr(section, setting).items() if k not in unread}
        for setting in ("columns", "missing")
    }
    optional = [name for name in ("area_id", *POINT, *COLUMNS, *FOLLOW_UP_COLUMNS) if name not in unread]
    marks = sorted({one.column for one in config.indicator if one.column and section is config.patients})
    required = ["sex", "diagnosis_date", *dict.fromkeys([*strata, *marks])]
    rows = read_table(section.model_copy(update=read), findings, required, optional, others=MAY_BE_BEHAVIOUR)
    if not any(name in rows for name in ("birth_date", "age", "age_group")):
        remedy = f"Name it in `columns`. The other columns are: {listed(rows.unused, 30) or 'none'}."
        findings.refuse("There is no column `birth_date` or `age`.", remedy, file=section.file)

    if all(name in rows for name in POINT) and ("area_id" not in rows or section.columns.keys() & POINT):
        crossing, area = Crossing(geography), areas_at(rows, geography)
    elif "area_id" not in rows:
        remedy = (
            'Say which it is with `columns = { area_id = "its name" }`, or name `longitude` and `latitude`. '
            f"The other columns are: {listed(rows.unused, 30) or 'none'}."
        )
        raise AtlasError.of("There is no column `area_id`.", remedy, file=section.file)
    else:
        crossing = crossing_of(rows, geography, "cases")
        area = area_positions(rows, crossing.source, cases=np.ones(len(rows)))
    sex = sexes(rows, unknown_ok=True)
    sex[sex == PERSONS] = UNKNOWN_SEX
    diagnosed, slack = dates_with_slack(rows, "diagnosis_date", missing_ok=True)
    born = dates(rows, "birth_date", missing_ok=True) if "birth_date" in rows else None
    if born is not None and has_short_years(rows, "birth_date"):  # no one hundred years would hold them all
        centuries = np.floor((diagnosed - born) / CENTURY)
        months = born.astype("datetime64[M]")
        born = months + (1200 * np.nan_to_num(centuries)).astype("m8[M]") + (born - months)
    age, age_group = _ages(rows, born, diagnosed)
    end_date, died = _outcomes(rows, diagnosed, slack)
    certificate_only = None
    if "death_certificate_only" in rows:
        certificate_only = flags(rows, "death_certificate_only", missing_ok=True) == 1
    coding = read_coding(rows, cancers := config.cancers(section.event))
    patient, tumour = (_numbered(rows, name) if name in rows else None for name in IDS)
    malignant = ~in_ranges(coding.codes, ["D00-D49"])[coding.code]  # a D code says what it is itself
    not_invasive = {
        name: _not_invasive(rows, name) & malignant
        for name in rows.frame
        if re.search(MAY_BE_BEHAVIOUR, name)
    }
    left_out = not_invasive.get("behaviour", np.zeros(len(rows), bool))
    if died is not None and any(problem.place for problem in rows.findings.problems):
        rows.findings.raise_problems()  # survival would only find the same faults under other names
    if np.isnat(diagnosed).all():
        findings.raise_problems()
        raise AtlasError.of("No case has a date of diagnosis.", "Fill the column in.", file=section.file)

    labelled = {name: levels(rows, name) for name in (*strata, *marks)}
    if crossing.moves is not None:
        # Ties are dealt out in the file's order, so these must be all that tells cases apart.
        alike = (
            *(coding.code, sex, diagnosed, age, born, end_date, died, left_out, certificate_only),
            *(age_group or ()),
            *(column.codes for column in labelled.values()),
            *(pd.factorize(rows.text(name), sort=True)[0] for name in IDS if name in rows),
        )
        area = crossing.allot(area, calendar_year(diagnosed), *(x for x in alike if x is not None))
    years, absent = _years_covered(rows, diagnosed)
    seen = np.zeros((len(coding.codes), 3), bool)
    seen[coding.code, sex] = True
    groups = []
    for group in coding.groups:
        pooled = group.shipped.years if group.shipped and not cancers else len(years.years)
        periods = group.periods or (Period(max(years.first, years.last - pooled + 1), years.last),)
        for period in periods:
            _check_period(rows, group, period, years, absent)
        usual = default_sexes(seen[group.members, MALE].any(), seen[group.members, FEMALE].any())
        wanted = group.sexes or (group.shipped and group.shipped.sexes) or usual
        groups.append(replace(group, sexes=wanted, periods=periods))
    return CaseList(
        section,
        area,
        sex,
        diagnosed,
        age,
        born,
        coding.code,
        coding.codes,
        tuple(groups),
        years,
        coding.unreadable,
        left_out,
        {
            section.columns.get(name, name): int(found.sum())
            for name, found in not_invasive.items()
            if found.any() and "behaviour" not in rows
        },
        _uncovered(config, geography, area, diagnosed),
        age_group,
        pd.DataFrame({stratum_column(name): labelled[name] for name in strata}) if strata else None,
        patient,
        tumour,
        end_date,
        died,
        certificate_only,
        marks={name: labelled[name] for name in marks},
    )


def _uncovered(config: Config, geography: Geography, area: Positions, diagnosed: Dates) -> Mask:
    """A case without a date is uncovered only in an area that was never covered."""
    coverage = read_coverage(config.coverage, geography, Findings())  # `prepare` reports its problems
    at, years = pd.factorize(np.where(np.isnat(diagnosed), ALL_YEARS.first, calendar_year(diagnosed)))
    shares = coverage.shares([Period(year, year) for year in years.tolist()], len(geography.areas))
    return (area >= 0) & (shares[at, area.clip(0)] == 0)


def _ages(rows: Rows, born: Dates | None, diagnosed: Dates) -> tuple[Floats, tuple[Floats, Floats] | None]:
    """Ages in years where they are known so well, and bands if that is all that the file gives for some."""
    age = np.full(len(rows), np.nan)
    column = "age" if "age" in rows else "age_group"
    banded = column in rows and (
        column != "age"
        or rows.distinct("age")[0].str.contains(r"\d ?(?:\+|-|to|y)").any()
        or any(band_of(band) != UNKNOWN_AGE for band in rows.section.age_codes.values())
    )
    if banded and born is None:
        lower, upper = age_bands(rows, column, of_cases=True)
        return np.where(upper == lower + 1, lower, np.nan), (lower, upper)
    if "age" in rows and not banded:
        unknown = [code for code, band in rows.section.age_codes.items() if band_of(band) == UNKNOWN_AGE]
        age = numbers(
            replace(rows, frame=rows.frame.assign(age=blank(rows.frame["age"], unknown))),
            "age",
            missing_ok=True,
        )
        age[age == 999] = np.nan  # the registries' code for an unknown age
        rows.refuse(age > 130, "These ages are above 130.", "Give ages in years.")
    if born is not None:
        completed = (_as_digits(diagnosed) - _as_digits(born)) // 10_000
        age = np.where((completed >= 0) & (completed <= 130), completed, age)
    return age, None


def _as_digits(days: Dates) -> Floats:
    """20120331 for 31 March 2012."""
    codes, distinct = pd.factorize(days.astype("datetime64[s]"), use_na_sentinel=False)
    index = pd.DatetimeIndex(distinct)
    return np.asarray(index.year * 10_000 + index.month * 100 + index.day, float)[codes]


def _outcomes(rows: Rows[Cases], diagnosed: Dates, slack: np.ndarray) -> tuple[Dates | None, Floats | None]:
    """The end of follow-up and whether it was a death. A date of death settles both."""

    def after_diagnosis(column: str) -> Dates:
        """A day that was filled in never puts the end before the diagnosis."""
        days, own = dates_with_slack(rows, column, missing_ok=True)
        room = days + (own + slack).astype("m8[D]") - diagnosed
        return np.where((days < diagnosed) & (room >= np.timedelta64(0, "D")), diagnosed + room // 2, days)

    end, died = after_diagnosis("end_date") if "end_date" in rows else None, None
    if "died" in rows:
        codes = {code: STATUS[word] for code, word in rows.section.status_codes.items()}
        remedy = 'Say what each code means under [cases], as in `status_codes = { 1 = "alive", 2 = "dead" }`.'
        died = flags(rows, "died", missing_ok=True, codes_of=codes, remedy=remedy)
    if "death_date" not in rows:
        return end, died
    death = after_diagnosis("death_date")
    dated = ~np.isnat(death)
    if died is None:
        rows.note("patients without a `death_date` are taken to be alive.")
        died = dated.astype(float)
    rows.refuse(dated & (died == 0), "These patients are alive but have a `death_date`.", "Correct them.")
    died = np.where(dated, 1.0, died)
    return death if end is None else np.where(died == 1, death, end), died


def _not_invasive(rows: Rows, column: str) -> Mask:
    """By a word, or by ICD-O's behaviour digit, alone or after the morphology."""
    labels, codes = rows.distinct(column)
    digit = r"(?:M?-?\d{4}[/ ]?|/)?[012]" if re.search("(?i)beh", column) else r"M?-?\d{4}[/ ]?[012]"
    return labels.str.contains(
        rf"(?i)^{digit}(?:$|\D)|situ|benign|borderline|uncertain|non.?invasive"
    ).to_numpy(bool)[codes]


def _numbered(rows: Rows, column: str) -> Positions:
    labels, codes = rows.distinct(column)
    return np.where(is_missing(labels)[codes], -1, codes)


def _years_covered(rows: Rows, diagnosed: Dates) -> tuple[Period, set[int]]:
    """The run of complete years, and the years that the list plainly does not cover."""
    months = diagnosed[~np.isnat(diagnosed)].astype("datetime64[M]").astype(np.int64) + 1970 * 12
    by_month = np.bincount(months, minlength=2202 * 12).reshape(-1, 12)
    cases, spread = by_month.sum(axis=1), (by_month > 0).sum(axis=1)
    typical = np.quantile(cases, 0.5, weights=cases, method="inverted_cdf")
    complete = cases > 0
    absent = np.zeros(len(cases), bool)
    if typical >= 50:  # with fewer, a thin year is no sign of anything
        absent = cases < 0.05 * typical
        complete = ~absent & (2 * cases >= np.maximum(np.roll(cases, 1), np.roll(cases, -1)))
        complete &= (spread == spread[complete].max()) | (cases < 200)
    whole = np.flatnonzero(complete)
    runs = np.split(whole, np.flatnonzero(np.diff(whole) > (FAR_APART if absent.any() else len(cases))) + 1)
    first, last = max(runs, key=lambda run: cases[run].sum())[[0, -1]].tolist()
    if cases[first : last + 1].sum() < cases.sum():
        rows.note(f"years outside {Period(first, last)} look incomplete, and are not mapped by default.")
    return Period(first, last), set(np.flatnonzero(absent).tolist())


def _check_period(rows: Rows, group: Group, period: Period, years: Period, absent: set[int]) -> None:
    lacking = sorted(absent.intersection(period.years))
    if lacking or (not absent and not period.overlaps(years)):
        what = f"There are few or no cases in {listed(lacking) or str(period)}, for {group.name}."
        remedy = f"Set its `periods` under [[cancer]] to years that have cases, within {years}."
        rows.refuse_table(what, remedy)
    elif not years.holds(period):
        rows.note(f"{period} is taken as complete, though the cases cover {years}.")
