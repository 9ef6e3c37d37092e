"""Tables of aggregated counts, with expected counts, their own populations, or neither."""

from dataclasses import replace

import numpy as np
import pandas as pd

from model.config.file import Config
from model.config.sources import CountsTable
from model.core.errors import AtlasError, Findings
from model.core.series import Mask, Positions
from model.core.text import listed
from model.geography.ids import area_positions
from model.geography.map import Geography
from model.sources.cancers import Coding, read_coding
from model.sources.correspondence import crossing_of
from model.sources.implied import implied_expected, is_crude
from model.sources.ledger import Ledger
from model.sources.population import Residents, tidy_population
from model.sources.sexes import SEXES, UNKNOWN_SEX
from model.sources.strata import (
    AGE,
    COLUMNS,
    TOLD_APART,
    YEARS,
    bands_in,
    further_strata,
    heading_column,
    ranks,
    read_strata,
    replaced_persons,
    totals,
)
from model.sources.tally import Tally
from model.tables.formats import MAX_ROWS
from model.tables.read import read_table
from model.tables.rows import Rows
from model.tables.values import count_ranges, numbers

RELATIVE = ("ratio", "rate")
FIGURES = ("lower", "upper", "expected", "population")


def read_counts(config: Config, section: CountsTable, geography: Geography, findings: Findings) -> Tally:
    further = further_strata(config.standardisation)
    optional = ["expected", *RELATIVE, "population", "cancer", "icd10", *COLUMNS]
    required = ["area_id", "observed", *further]
    rows = read_table(
        section, findings, required, optional, across=heading_column, blank_is_value=["observed"]
    )
    areas, crossing = len(geography.areas), crossing_of(rows, geography, "counts")
    geography = crossing.source
    cells = read_strata(rows, further, of_cases=True)
    cells["lower"], cells["upper"] = count_ranges(rows, "observed", section.suppressed or section.omitted)
    if section.blank:
        cells.loc[(rows.text("observed") == "").to_numpy(), ["lower", "upper"]] = section.blank
    unread = bool(rows.findings.problems)
    cells["area"] = area_positions(rows, geography, cases=cells["lower"].to_numpy())
    relative = _relative_column(config, rows, cells)
    if "expected" in rows and not relative:
        cells["expected"] = numbers(rows, "expected", missing_ok=True)
        findings.methods.append("Expected counts were supplied with the data.")
        if config.population or config.reference_rates:
            rows.note("its own `expected` column is used, in place of the populations.")
    elif relative:
        findings.methods.append(f"Expected counts were worked out from each area's count and its {relative}.")
    elif "population" in rows and not config.population:
        cells["population"] = numbers(rows, "population", whole=True, missing_ok=True)
    elif not config.population:
        remedy = (
            'Add a [population] table, or name the column with `columns = { expected = "its name" }`. '
            "A `ratio` or a `rate` will do in its place. "
            f"The other columns are: {listed(rows.unused, 30) or 'none'}."
        )
        rows.refuse_table("There is no column `expected` or `population`.", remedy)
    coding = read_coding(rows, config.cancers(section.event))
    cells["code"] = coding.code
    if unread:
        rows.findings.raise_problems()
    _label(rows, cells, coding)

    keys = ["code", *(name for name in cells if name not in (*FIGURES, "code"))]
    if relative:
        cells["expected"] = implied_expected(rows, relative, cells, [name for name in keys if name != "area"])
    mapped = ((cells["area"] >= 0) & (cells["sex"] != UNKNOWN_SEX) & (cells[AGE[0]] >= 0)).to_numpy()
    rank = ranks(cells[keys])
    if not section.add_repeats:
        adding = " If each holds further cases, as where a row is one case, set `add_repeats = true`."
        rows.keep(mapped).refuse_repeats(TOLD_APART, adding, **{"area, cancer and stratum": rank[mapped]})
    total = totals(rows, cells, "code")
    rows.findings.raise_problems()
    if "expected" not in cells:  # persons are then standardised by sex too
        among = ~total & (cells["area"] >= 0).to_numpy()
        total |= (replaced := replaced_persons(rows, cells, "lower", among))
        if not section.omitted:
            _refuse_persons_alone(rows, cells, replaced & among, among & ~replaced)
    residents, absent = None, np.zeros(0, bool)
    if "population" in cells:
        residents, absent = _own_population(rows.keep(~total), section, cells[~total], geography)
    cells = cells.assign(total=total).iloc[np.lexsort((cells["lower"], rank))].reset_index(drop=True)
    # A row that lost its expected count by being small stays, and so takes away its area's estimate.
    small = (cells["lower"] < cells["upper"]) | ((cells["upper"] == 0) & bool(relative))
    cells["blank"] = cells["expected"].isna() & ~small if "expected" in cells else False
    if section.omitted and crossing.mixed:
        remedy = "Give the years of the old ids and of the new their rows, with `n.p.` where they are hidden."
        rows.refuse_table("With both old and new ids, it is not known which rows were omitted.", remedy)
    elif section.omitted:
        cells = _with_omitted(
            rows,
            section.omitted,
            cells,
            keys,
            np.delete(np.arange(len(geography.areas)), np.flatnonzero(absent)),
        )

    cells["absent"] = absent.any() and absent[cells["area"].clip(0)]
    cells = crossing.carry(cells, FIGURES)
    if residents:
        residents = replace(residents, cells=crossing.carry_people(residents.cells))

    ledger = Ledger(cells["lower"].fillna(0).to_numpy())
    ledger.leave_out(cells.pop("total").to_numpy(bool), "totals of other rows")
    ledger.leave_out_off_map(cells["area"].to_numpy())
    ledger.leave_out(cells.pop("blank").to_numpy(bool), "the expected count is missing", lost=True)
    ledger.leave_out(cells.pop("absent").to_numpy(bool), "some or all of the area's population is omitted")
    return Tally(
        section,
        cells,
        ledger,
        coding.codes,
        coding.groups,
        coding.includes,
        coding.unreadable,
        "sex" in rows,
        residents,
        crossing.reached(absent, areas),
    )


def _refuse_persons_alone(rows: Rows, cells: pd.DataFrame, replaced: Mask, kept: Mask) -> None:
    """An area whose cases are only in rows for persons would be left with none."""
    pairs = pd.MultiIndex.from_frame(cells[["area", "code"]])
    alone = replaced & (cells["lower"] > 0).to_numpy() & ~pairs.isin(pairs[kept])
    remedy = (
        "Add each sex's rows, or delete all but those for persons. If small ones are absent, set `omitted`."
    )
    rows.refuse(alone, "These areas have rows only for persons, while others have each sex.", remedy)
    rows.findings.raise_problems()


def _relative_column(config: Config, rows: Rows, cells: pd.DataFrame) -> str:
    """The ratio or rate that gives the expected counts: one named in `columns`, or else the best there is."""
    present = [name for name in RELATIVE if name in rows]
    if named := [name for name in present if name in rows.section.columns]:
        return named[0]
    if not present or "expected" in rows:
        return ""
    settings = config.standardisation
    if config.population or (
        "population" in rows
        and (
            config.reference_rates
            or settings.strata
            or settings.age_groups
            or len(bands_in(cells)) > 1
            or is_crude(rows, present[0], cells["lower"].where(cells["lower"] == cells["upper"]))
        )
    ):
        rows.note(
            f"its `{present[0]}` column is not used, as the populations are. Name it in `columns` to use it."
        )
        return ""
    return present[0]


def _label(rows: Rows, cells: pd.DataFrame, coding: Coding) -> None:
    """Where the table has no column for the sex or the period, a [[cancer]] block says what it is."""
    for column, given in (("sexes", "sex" in rows), ("periods", "year" in rows or "period" in rows)):
        labelled: dict[int, object] = {}
        for group in () if given else coding.groups:
            values = getattr(group, column)
            codes = np.flatnonzero(group.members).tolist()
            if len(values) > 1 or (values and any(labelled.setdefault(c, values) != values for c in codes)):
                what = f"There is no column that tells the {column} of {group.name} apart."
                remedy = f"Give it one value in `{column}`, or name the column in `columns`."
                rows.refuse_table(what, remedy)
            elif values and column == "sexes":
                cells.loc[group.members[coding.code], "sex"] = SEXES.index(values[0])
            elif values:
                cells.loc[group.members[coding.code], YEARS] = list(values[0])
        for group in coding.groups if labelled and column == "periods" else ():
            if (
                not group.periods
                and len({labelled.get(c) for c in np.flatnonzero(group.members).tolist()}) > 1
            ):
                what = f"Other blocks give different periods to the cancers of {group.name}."
                rows.refuse_table(what, "Give all of these blocks the same `periods`.")


def _own_population(
    rows: Rows, section: CountsTable, cells: pd.DataFrame, geography: Geography
) -> tuple[Residents, Mask]:
    """The table's own populations, which every cancer repeats; and the areas that lack them."""
    keys = [name for name in cells if name not in (*FIGURES, "code")]
    cells = cells.assign(
        population=cells["population"].mask(cells["lower"].isna(), cells["population"].fillna(0))
    )
    given = ((cells["area"] >= 0) & cells["population"].notna()).to_numpy()
    first = given & ~cells.duplicated([*keys, "population"]).to_numpy()
    rows.keep(first).refuse(
        cells[first].duplicated(keys).to_numpy(),
        "The population differs here between cancers of one area and stratum.",
        "Add a `sex` column if they are of different sexes, or give a [population] table.",
    )
    first[first] = ~cells[first].duplicated(keys).to_numpy()
    tidy = tidy_population(rows.keep(first), cells.loc[first, [*keys, "population"]])
    ids = geography.areas.index
    strata = len(tidy.drop_duplicates([name for name in keys if name != "area"]))
    held = np.bincount(tidy["area"], minlength=len(ids))
    partial = (held > 0) & (held < strata)
    absent = held < strata
    withheld = cells["area"][cells["population"].isna() & (cells["lower"] < cells["upper"])]
    if section.omitted and absent.any():
        rows.note(
            f"its omitted rows took their populations with them, so {absent.sum():,} of {len(ids):,} areas "
            f"have no estimate: {(held == 0).sum():,} with no rows, and {partial.sum():,} whose remaining "
            "rows would overstate their rates. The map lacks the areas with few cases, and its average is "
            "that of the rest. A [population] table would bring them back."
        )
    elif (partial := partial & ~np.isin(np.arange(len(ids)), withheld)).any():
        rows.refuse_table(
            f"{partial.sum():,} areas lack some rows, and so their populations: {listed(ids[partial])}.",
            "Add them, or a [population] table. If the registry did not cover them then, add [[coverage]]. "
            "If the table omits its suppressed rows, give the counts behind them, such as `omitted = [1, "
            "9]`.",
        )
    if absent.all():
        what = "Every area lacks some rows, and so their populations."
        raise AtlasError.of(what, "Add a [population] table, or use wider strata.", file=section.file)
    return Residents(section, tidy[~absent[tidy["area"]]]), absent


def _with_omitted(
    rows: Rows, ends: tuple[int, int], cells: pd.DataFrame, keys: list[str], areas: Positions
) -> pd.DataFrame:
    """Give each of `areas` every row that the table has for any area."""
    present = cells[~cells["total"] & (cells["area"] >= 0) & (cells["sex"] >= 0) & (cells[AGE[0]] >= 0)]
    strata = present[[name for name in keys if name != "area"]].drop_duplicates()
    if len(strata) * len(areas) > MAX_ROWS:
        what = f"With its omitted rows this table has more than {MAX_ROWS:,}, which is the limit."
        raise AtlasError.of(what, "Use wider strata.", file=rows.section.file)
    whole = strata.merge(pd.DataFrame({"area": areas}), how="cross")
    omitted = whole.merge(present[keys], how="left_anti", on=keys)
    text = f"{len(omitted):,} absent rows are read as counts from {ends[0]} to {ends[1]}."
    if "expected" in cells:
        text += " They took their expected counts with them, so their areas have no estimate."
    rows.note(text)
    omitted = omitted.assign(lower=float(ends[0]), upper=float(ends[1]), total=False, blank=False)
    return pd.concat([cells, omitted], ignore_index=True)
