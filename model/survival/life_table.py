"""Life tables: plain, Stata's popmort or the Human Mortality Database's; national, by area or by group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from model.config.survival import LifeTable
from model.core.errors import AtlasError, Findings
from model.core.series import Floats, Positions
from model.core.text import listed
from model.geography.ids import area_positions, match_ids
from model.geography.map import Geography
from model.sources.ages import ALL_AGES, UNKNOWN_AGE, band_of
from model.sources.sexes import FEMALE, MALE, SEXES, sexes
from model.sources.strata import heading_column, ranks
from model.survival.person_time import DeathRates
from model.tables.dates import year_spans
from model.tables.read import read_table
from model.tables.rows import Rows
from model.tables.values import numbers

# What each column of values holds, in order of preference. `rate` and `prob` are popmort's names; `mx`, `qx`,
# `male` and `female` are the Human Mortality Database's.
KINDS = {
    "death_rate": "death rates",
    "death_probability": "death probabilities",
    "survival_probability": "survival probabilities",
    "mx": "death rates",
    "qx": "death probabilities",
    "prob": "survival probabilities",
    "rate": "death rates",
}
BY_SEX = {"male": MALE, "female": FEMALE}
VERY_OLD = 100  # from this age a blank or a zero means that nobody was left to count
KEYS = ["table", "sex", "year", "age"]


@dataclass(frozen=True)
class Background:
    """A patient's table in `rates` is twice their area's entry in `area_table`, plus their sex."""

    rates: DeathRates
    area_table: Positions  # -1 where the life table has nothing for the area
    sexes: tuple[int, ...]
    ages: tuple[float, float]  # the first age, and the first one beyond the table
    years: tuple[int, int] | None  # the first and the last; None where one table serves every year


def read_life_table(section: LifeTable, geography: Geography, findings: Findings) -> Background:
    """Raises AtlasError with all of the table's problems."""
    own = findings.part()
    sections: dict[int | None, LifeTable] = {None: section}
    if section.female_file:
        sheets = tuple(part for part in section.parts if part.file is None)
        females = section.model_copy(update={"file": section.female_file, "parts": sheets})
        sections = {MALE: section, FEMALE: females}
    read = [_read_cells(one, sex, geography, own) for sex, one in sections.items()]
    own.raise_problems()
    cells = pd.concat([cells for cells, _ in read], ignore_index=True)
    if cells.empty:
        remedy = "It needs rates for males or females by age, in areas or groups that are on the map."
        raise AtlasError.of("No row of this life table can be used.", remedy, file=section.file)
    _refuse_wrong_units(cells, section)
    return _as_grid(cells, read[0][1], section, findings)


def _read_cells(
    section: LifeTable, only_sex: int | None, geography: Geography, findings: Findings
) -> tuple[pd.DataFrame, pd.Series]:
    """A row for each rate, and each area's value of `table` (named for what the tables differ by)."""
    places = ("area_id", *geography.groups)
    rows = read_table(
        section, findings, ("age",), ("year", "sex", *KINDS, *BY_SEX, *places), across=heading_column
    )
    table, area_table = _tables(rows, geography, [name for name in places if name in rows])
    age, next_age = _ages(rows)
    year, last_year = year_spans(rows) if "year" in rows else np.zeros((2, len(rows)), np.int64)
    cells = pd.DataFrame(
        {"table": table, "year": year, "last_year": last_year, "age": age, "next_age": next_age}
    )

    named = [name for name in KINDS if name in rows]
    if column := next((name for name in named if name in section.columns), next(iter(named), None)):
        if only_sex is None and "sex" not in rows:
            remedy = "Add a `sex` column. If each sex has its own file, name the second as `female_file`."
            raise AtlasError.of("Nothing says which sex these rates are for.", remedy, file=section.file)
        sex = sexes(rows) if "sex" in rows else np.full(len(rows), only_sex)
        _refuse_repeats(rows, cells.assign(sex=sex))
        scaled = f" times {section.scale:g}" * (section.scale != 1)
        rows.note(f"`{section.columns.get(column, column)}`{scaled} is read as yearly {KINDS[column]}.")
        cells = cells.assign(sex=sex, rate=_rates(rows, column, KINDS[column], cells, section.scale))
    elif wide := {name: sex for name, sex in BY_SEX.items() if name in rows}:
        _refuse_repeats(rows, cells)
        rows.note(f"the columns for {listed(wide)} are read as yearly death rates.")
        cells = pd.concat(
            cells.assign(sex=sex, rate=_rates(rows, name, "death rates", cells, section.scale))
            for name, sex in wide.items()
        )
    else:
        raise AtlasError.of(
            "There is no column `death_rate`, `death_probability` or `survival_probability`.",
            f'Name it, as in `columns = {{ death_rate = "..." }}`. The file has: {listed(rows.unused, 20)}.',
            file=section.file,
        )
    usable = (cells["table"] >= 0) & cells["sex"].isin([MALE, FEMALE]) & (cells["age"] >= 0)
    return cells[usable & ((cells["year"] > 0) | (not year.any()))], area_table


def _refuse_repeats(rows: Rows, cells: pd.DataFrame) -> None:
    used = ((cells["table"] >= 0) & (cells["age"] >= 0)).to_numpy()
    keys = {"sex, year and age": ranks(cells.filter(KEYS)[used])}
    rows.keep(used).refuse_repeats("it must be `area_id` or one of the `groups` under [areas]", **keys)


def _tables(rows: Rows, geography: Geography, columns: list[str]) -> tuple[Positions, pd.Series]:
    """Number the tables, for each row and for each area. A row that no area uses gets a negative number."""
    areas = geography.areas
    if "area_id" in columns:
        return area_positions(rows, geography, unknown_ok=True), pd.Series(range(len(areas)), areas.index)
    in_rows, in_areas = np.zeros(len(rows), np.int64), np.zeros(len(areas), np.int64)
    for column in columns:
        area_codes, groups = pd.factorize(areas[column], sort=True)
        labels, codes = rows.distinct(column)
        in_rows = in_rows * (len(groups) + 1) + np.maximum(match_ids(labels, list(groups)), -1)[codes] + 1
        in_areas = in_areas * (len(groups) + 1) + area_codes + 1
    if columns:
        rows.note(f"each area uses the table for its {listed(columns)}.")
    known = areas[columns].notna().all(axis=1).to_numpy()
    used = pd.Index(np.unique(in_areas[known]))
    return used.get_indexer(in_rows), pd.Series(used.get_indexer(in_areas), areas.index)


def _ages(rows: Rows) -> tuple[Floats, Floats]:
    """Each row's first age and the first beyond it, or -1 for a total."""
    labels, codes = rows.distinct("age")
    bands = [band_of(text) for text in labels]
    unread = np.array([band in (None, UNKNOWN_AGE) for band in bands])
    rows.refuse(unread[codes], "These are not ages.", "Write them like `70`, `70-74` or `110+`.", quote="age")
    ends = np.array([UNKNOWN_AGE if band in (None, ALL_AGES) else band for band in bands], float)
    return ends[codes, 0], ends[codes, 1]


def _rates(rows: Rows, column: str, kind: str, cells: pd.DataFrame, scale: float) -> Floats:
    """Deaths per person-year, NaN where the rate of the age before is to be used."""
    values = numbers(rows, column, missing_ok=True) * scale
    age = cells["age"].to_numpy()
    blank = np.isnan(values) & (age >= 0) & (age < VERY_OLD - 10)
    rows.refuse(
        blank & ~rows.text(column).str.contains("[0-9]").to_numpy(bool),
        "These have no value.",
        "Fill them in.",
    )
    if kind != "death rates":
        remedy = "For values per 1,000, set `scale = 0.001`."
        rows.refuse(values > 1, "A probability cannot be above 1.", remedy, quote=column)
        if _is_abridged(cells):
            rows.refuse_table(
                "The ages are in bands, so a probability could be for one year or for the whole band.",
                "Give death rates (`mx`) instead.",
            )
        surviving = values if kind == "survival probabilities" else 1 - values
        # Everyone in the last, open age group dies in it, which says nothing about how fast.
        values = -np.log(surviving, where=surviving > 0, out=np.full(len(values), np.nan))
    return np.where((age >= VERY_OLD) & (values == 0), np.nan, values)


def _is_abridged(cells: pd.DataFrame) -> bool:
    width = cells["next_age"] - cells["age"]
    return bool(width.between(2, 20).any() or _lists_band_starts(cells))


def _lists_band_starts(cells: pd.DataFrame) -> bool:
    """Whether the ages run 0, 1, 5, 10 and so on."""
    ages = cells["age"][cells["age"] > 1]
    return bool(ages.nunique() > 2 and (ages % 5 == 0).all())


def _refuse_wrong_units(cells: pd.DataFrame, section: LifeTable) -> None:
    young = cells["rate"][cells["age"].between(1, 75)].median()
    old = cells["rate"][cells["age"].between(80, VERY_OLD)].median()
    if young > 1 or old > 3:
        what = f"These death rates are too high to be yearly: a typical one is {np.fmax(young, old):.3g}."
        remedy = "Check that the column holds what its name says. For rates per 1,000, set `scale = 0.001`."
    elif young > max(old, 0.5):
        what, remedy = "These death rates fall with age.", "If they are survival probabilities, name them so."
    elif 0 < 5 * young < old < 0.005:
        what = f"These death rates are too low to be yearly: a typical one above age 80 is {old:.2g}."
        remedy = "For daily rates, set `scale = 365.25`."
    else:
        return
    raise AtlasError.of(what, remedy, file=section.file)


def _as_grid(
    cells: pd.DataFrame, area_table: pd.Series, section: LifeTable, findings: Findings
) -> Background:
    """Spread the rows over single years of age and time. A year or an age stands until the next one given."""
    tables, sexes_given, years, ages = axes = [np.unique(cells[name]) for name in KEYS]
    if np.prod([len(axis) for axis in axes], dtype=float) > 2 * len(cells) + 1e6:
        raise AtlasError.of(
            "Most of this life table is missing.", "Give every age in every year.", file=section.file
        )
    where = tuple(np.searchsorted(axis, cells[name]) for axis, name in zip(axes, KEYS, strict=True))
    given = np.full([len(axis) for axis in axes], np.nan)
    present = np.zeros(given.shape, bool)
    given[where], present[where] = cells["rate"], True
    _refuse_holes(cells, present, given, axes, section)
    for step in range(1, len(ages)):
        given[..., step] = np.where(np.isnan(given[..., step]), given[..., step - 1], given[..., step])

    last_year = int(cells["last_year"].max())
    all_years = np.arange(years[0], last_year + 1)
    if len(all_years) > (cells.groupby("year")["last_year"].max() - years + 1).sum():
        findings.note(f"{section.file.name}: a year that is not given takes the rates of the one before it.")
    year_at = np.searchsorted(years, all_years, side="right") - 1
    age_at = np.maximum(np.searchsorted(ages, np.arange(ages[-1] + 1), side="right") - 1, 0)
    sex_at = np.minimum(np.searchsorted(sexes_given, [MALE, FEMALE]), len(sexes_given) - 1)
    rates = given[np.ix_(np.arange(len(tables)), sex_at, year_at, age_at)]
    return Background(
        DeathRates(rates.reshape(-1, len(year_at), len(age_at)), int(years[0])),
        pd.Index(tables).get_indexer(area_table),
        tuple(sexes_given.tolist()),
        (float(ages[0]), float(cells["next_age"].max())),
        (int(years[0]), last_year) if years[0] else None,
    )


def _refuse_holes(
    cells: pd.DataFrame, present: np.ndarray, given: Floats, axes: list[np.ndarray], section: LifeTable
) -> None:
    """Tables may stop at different ages once they are past 90, but nothing younger may be missing."""
    _, sexes_given, years, ages = axes
    holes = ~present & (ages < VERY_OLD - 10)
    holes[..., 0] |= np.isnan(given[..., 0])
    lacking = [
        f"{SEXES[sexes_given[sex]]}s aged {ages[age]:g}" + f" in {years[year]}" * bool(years[year])
        for _, sex, year, age in np.argwhere(holes)[:4]
    ]
    count = int(holes.sum())
    if not count and not _lists_band_starts(cells):
        ends = cells.groupby("age")["next_age"].max().to_numpy()[:-1]
        lacking = [f"age {age:g}" for age in ends[ends < ages[1:]]]
        count = len(lacking)
    if count:
        raise AtlasError.of(
            f"The life table has no rate for {listed(lacking, 4, total=count)}.",
            "Give every age, for each sex, year and area or group that it covers.",
            file=section.file,
        )
