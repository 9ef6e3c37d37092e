"""The columns that say whom a row of an aggregated table is about: sex, age, years and further strata."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from model.config.sources import Standardisation
from model.core.errors import AtlasError
from model.core.period import ALL_YEARS, Period
from model.core.series import Mask, Positions
from model.core.text import listed, spelling_key
from model.sources.ages import ALL_AGES, UNKNOWN_AGE, Band, age_bands, band_name, band_of
from model.sources.sexes import FEMALE, MALE, PERSONS, sex_of, sexes
from model.tables.dates import year_spans, years_of
from model.tables.rows import Rows

COLUMNS = ("sex", "age_group", "age", "year", "period")
AGE = ["age_from", "age_to"]
YEARS = ["first_year", "last_year"]
TOTAL = "total"
TOLD_APART = "name it in `columns` or under [standardisation] `strata`"


def further_strata(settings: Standardisation) -> list[str]:
    return sorted(set(settings.strata) - set(COLUMNS))


def stratum_column(name: str) -> str:
    """A further stratum's name in our frames, where it cannot clash with their own columns."""
    return f"by {name}"


def heading_column(headings: list[str]) -> str:
    """What tables that stand side by side differ in."""
    readers = {"sex": sex_of, "year": years_of, "age_group": band_of}
    return next((name for name, read in readers.items() if None not in map(read, headings)), "cancer")


def levels(rows: Rows, column: str) -> pd.Categorical:
    """A further stratum, in lower case and with its levels sorted. Every way to say `all` is TOTAL."""
    labels, codes = rows.distinct(column)
    names = [" ".join(text.casefold().removesuffix(".0").split()) for text in labels]
    totals = ("total", "all", "allraces", f"all{spelling_key(column)}", f"all{spelling_key(column)}s")
    return pd.Categorical([TOTAL if spelling_key(name) in totals else name for name in names])[codes]


def read_strata(rows: Rows, further: Sequence[str], *, of_cases: bool = False) -> pd.DataFrame:
    """Columns `sex`, AGE, YEARS and the further strata. One that the table lacks reads as its total."""
    frame = pd.DataFrame(index=pd.RangeIndex(len(rows)))
    frame["sex"] = sexes(rows, unknown_ok=True) if "sex" in rows else np.int8(PERSONS)
    age = next((name for name in ("age_group", "age") if name in rows), None)
    frame[AGE[0]], frame[AGE[1]] = age_bands(rows, age, of_cases=of_cases) if age else ALL_AGES
    year = next((name for name in ("year", "period") if name in rows), None)
    frame[YEARS[0]], frame[YEARS[1]] = year_spans(rows, year) if year else ALL_YEARS
    if "sex" in rows:
        rows.refuse((rows.text("sex") == "").to_numpy(), "No sex is given here.", "Fill it in on every row.")
    for setting, used in (("sex_codes", "sex" in rows), ("age_codes", age)):
        if setting in rows.section.model_fields_set and not used:
            remedy = f"Name the column in `columns`. The others are: {listed(rows.unused, 30) or 'none'}."
            rows.doubt("settings", f"`{setting}` has no effect, since no such column was found.", remedy)
    for name in further:
        frame[stratum_column(name)] = levels(rows, name)
    return frame


def ranks(frame: pd.DataFrame) -> Positions:
    """A number for each row that is equal for equal rows, and sorts as they do."""
    rank = np.zeros(len(frame), np.int64)
    for _, values in frame.items():
        codes, distinct = pd.factorize(values, sort=True)
        if int(rank.max(initial=0)) * len(distinct) > 2**62:
            rank = pd.factorize(rank, sort=True)[0]
        rank = rank * len(distinct) + codes
    return rank


def bands_in(frame: pd.DataFrame) -> set[Band]:
    return {(float(a), float(b)) for a, b in frame[AGE].drop_duplicates().to_numpy()} - {UNKNOWN_AGE}


def totals(rows: Rows, frame: pd.DataFrame, by: str) -> Mask:
    """Rows that add up other rows, over ages, years or a further stratum.

    Age groups may differ between values of the column `by`. Where they overlap otherwise, this raises.
    """
    total = np.zeros(len(frame), bool)
    if ("year" in rows or "period" in rows) and frame[YEARS[0]].any():  # else years are the config's labels
        total |= (frame[YEARS[0]] == 0).to_numpy()
    for name in frame.select_dtypes("category"):
        is_total = (frame[name] == TOTAL).to_numpy()
        total |= is_total & ~is_total.all()
    sums = []
    for value, part in frame[[by, *AGE]].drop_duplicates().groupby(by):
        bands = bands_in(part)
        summed = {band for band in bands if _tiled(band, bands) or (band == ALL_AGES and len(bands) > 1)}
        sums += [(value, *band) for band in summed]
        for younger, older in pairwise(sorted(bands - summed)):
            if older[0] < younger[1]:
                what = f"The age groups {band_name(younger)} and {band_name(older)} overlap."
                raise AtlasError.of(what, "Remove the rows of one of them.", file=rows.section.file)
    if sums:
        total |= pd.MultiIndex.from_frame(frame[[by, *AGE]]).isin(sums)
    if total.any():
        rows.note("totals over ages, years or strata are left out, so that nobody is counted twice.")
    return total


def replaced_persons(rows: Rows, cells: pd.DataFrame, size: str, among: Mask) -> Mask:
    """Rows for persons that can be made again from the sexes' rows `among` those of their `code`.

    Either both sexes are given for all of their years, or one is, with as much in the column `size`.
    """
    sums, replaced = _by_sex_and_span(cells[among], size), []
    for code, own in sums.items():
        for span in own[PERSONS]:
            male, female = ([one for one in own[sex] if one.overlaps(span)] for sex in (MALE, FEMALE))
            both = all(set(span.years) <= {y for one in sex for y in one.years} for sex in (male, female))
            near = [span, *male, *female]
            reach = Period(min(near).first, max(one.last for one in near))
            held = [
                sum(n for one, n in own[sex].items() if reach.holds(one)) for sex in (MALE, FEMALE, PERSONS)
            ]
            if both or ((male or female) and held[MALE] + held[FEMALE] >= held[PERSONS]):
                replaced.append((code, *span))
    if replaced:
        rows.note("the rows for persons are left out, and made again from those of the sexes.")
    return (cells["sex"] == PERSONS).to_numpy() & _are_of(cells, replaced)


def within_persons(cells: pd.DataFrame, among: Mask) -> Mask:
    """Rows of one sex, or of none that is known, whose cases are in rows for persons `among` the cells."""
    within = [
        (code, *span)
        for code, own in _by_sex_and_span(cells[among], "lower").items()
        for span in set().union(*own.values())
        if any(map(span.overlaps, own[PERSONS]))
    ]
    return (cells["sex"] != PERSONS).to_numpy() & _are_of(cells, within)


def _by_sex_and_span(cells: pd.DataFrame, size: str) -> dict[int, dict[int, dict[Period, float]]]:
    """The sums of a column by code, sex and span, for the codes that have rows for persons."""
    sums: dict[int, dict[int, dict[Period, float]]] = defaultdict(lambda: defaultdict(dict))
    cells = cells[cells["code"].isin(cells["code"][cells["sex"] == PERSONS].unique())]
    for (code, sex, *span), total in cells.groupby(["code", "sex", *YEARS])[size].sum().items():
        sums[code][sex][Period(*span)] = total
    return sums


def _are_of(cells: pd.DataFrame, codes_and_years: list[tuple[int, int, int]]) -> Mask:
    if not codes_and_years:
        return np.zeros(len(cells), bool)
    return pd.MultiIndex.from_frame(cells[["code", *YEARS]]).isin(codes_and_years)


def _tiled(band: Band, bands: set[Band]) -> bool:
    reached = {band[0]}
    for lower, upper in sorted(bands - {band}):
        if lower in reached:
            reached.add(upper)
    return band[1] in reached


def spans_in(frame: pd.DataFrame, known: list[Period] | None = None) -> tuple[list[Period], Positions]:
    """The distinct runs of years, sorted, and each row's position among them (or among those `known`)."""
    packed = frame[YEARS[0]].to_numpy(np.int64) * 10_000 + frame[YEARS[1]].to_numpy(np.int64)
    spans = known or [Period(*divmod(int(span), 10_000)) for span in sorted(pd.unique(packed))]
    return spans, np.searchsorted([first * 10_000 + last for first, last in spans], packed)
