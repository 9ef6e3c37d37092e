"""Population tables, long or wide, and the person-years that they give."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from model.config.sources import CountsTable, Population
from model.core.errors import AtlasError, Findings
from model.core.period import ALL_YEARS, Period
from model.core.series import Floats, Positions
from model.core.text import listed
from model.geography.ids import area_positions
from model.geography.map import Geography
from model.sources.ages import UNKNOWN_AGE, band_name, band_of
from model.sources.correspondence import crossing_of
from model.sources.sexes import FEMALE, MALE, PERSONS, SEXES, UNKNOWN_SEX
from model.sources.strata import (
    AGE,
    COLUMNS,
    TOLD_APART,
    YEARS,
    heading_column,
    ranks,
    read_strata,
    spans_in,
    totals,
)
from model.tables.dates import years_of
from model.tables.read import ANY, read_table
from model.tables.rows import Rows
from model.tables.values import numbers

MAX_CELLS = 200_000_000
OLDEST = 200  # stands for the open end of the last band where widths are added


@dataclass(frozen=True)
class Residents:
    """`cells` has `area`, the strata and `population`, in an order that does not depend on the file's."""

    section: Population | CountsTable
    cells: pd.DataFrame
    sheets: tuple[str, ...] = ()  # all of its workbook's

    @property
    def spans(self) -> list[Period]:
        return spans_in(self.cells)[0]


@dataclass(frozen=True)
class Layout:
    """Strata as one axis: age groups by the levels of each further stratum."""

    edges: Floats
    levels: Mapping[str, pd.Index]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.edges) - 1, *map(len, self.levels.values())

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def age_group(self, cells: pd.DataFrame) -> Positions:
        """-1 for ages outside the groups."""
        group = np.searchsorted(self.edges, cells[AGE[0]].to_numpy(), side="right") - 1
        return np.where(group < len(self.edges) - 1, group, -1)

    def stratum(self, cells: pd.DataFrame) -> Positions:
        """-1 for an age or a level that is not on the axis."""
        stratum = self.age_group(cells)
        for name, known in self.levels.items():
            level = known.get_indexer(cells[name].cat.categories)[cells[name].cat.codes]
            stratum = np.where((stratum < 0) | (level < 0), -1, stratum * len(known) + level)
        return stratum


def read_population(
    section: Population, further: Sequence[str], geography: Geography, findings: Findings
) -> Residents:
    rows = read_table(
        section, findings, ["area_id", *further], ["population", *COLUMNS], others=ANY, across=heading_column
    )
    if "population" not in rows:
        rows = _lengthen(rows, ["area_id", *further, *COLUMNS])
    cells = read_strata(rows, further)
    crossing = crossing_of(rows, geography, "population")
    cells["area"] = area_positions(rows, crossing.source, unknown_ok=True)
    cells["population"] = numbers(rows, "population", whole=True, missing_ok=True)
    rows.findings.raise_problems()
    ids = crossing.source.areas.index
    if (
        geography.moves
        and not section.absent_as_zero
        and len(lacking := ids.delete(cells["area"][cells["area"] >= 0]).difference(geography.areas.index))
    ):
        remedy = "Add the rows or, if nobody lived there, set `absent_as_zero = true` under [population]."
        rows.refuse_table(f"Populations are absent for these former areas: {listed(lacking)}.", remedy)
    return Residents(section, crossing.carry_people(tidy_population(rows, cells)), rows.sheets)


def tidy_population(rows: Rows, cells: pd.DataFrame) -> pd.DataFrame:
    """Leave out the totals and the rows off the map, refuse repeats, and sort."""
    usable = (cells["area"] >= 0) & (cells["sex"] != UNKNOWN_SEX) & (cells[AGE[0]] != UNKNOWN_AGE[0])
    keep = usable.to_numpy() & ~totals(rows, cells, YEARS[0])
    # Counts have no other population for their years. A table of populations can be interpolated.
    span = np.zeros(len(cells), int) if isinstance(rows.section, Population) else spans_in(cells)[1]
    sexed = np.intersect1d(span[cells["sex"] == MALE], span[cells["sex"] == FEMALE])
    if (persons := (cells["sex"] == PERSONS).to_numpy() & np.isin(span, sexed)).any():
        rows.note("the figures for persons are left out, since both sexes are given.")
        keep &= ~persons
    cells = cells[keep]
    rank = ranks(cells.drop(columns="population"))
    rows.keep(keep).refuse_repeats(TOLD_APART, **{"area and stratum": rank})
    if not cells["population"].gt(0).any():
        what = "No area on the map has any residents here."
        raise AtlasError.of(what, "Check the ids and the figures.", file=rows.section.file)
    return cells.iloc[np.argsort(rank)]


def wide_column(name: str) -> dict[str, str] | None:
    """What a heading such as `15-19`, `2016`, `Males` or `F_85+` says about its column."""
    said = {}
    rest = re.sub(r"(?i)^(pop(ulation)?|x)[\W_]*(?=\d)", "", name)
    words = re.findall(r"(?i)(?<![a-z])(?:[mfp]|(?:fe)?males?|(?:wo)?men|persons?)(?![a-z])", rest)
    if words:
        said["sex"] = words[0]
        rest = rest.replace(words[0], " ", 1).strip(" _-.,:()")
    if re.search(r"\d", rest) and years_of(rest) and not band_of(rest):
        return said | {"year": rest}
    if band_of(rest):
        return said | {"age_group": rest}
    return said if said and rest.lower() in ("", "population", "pop") else None


def _lengthen(rows: Rows, kept: Sequence[str]) -> Rows:
    """A row for each cell of a table with a column for each age group, year or sex."""
    said = {name: found for name in rows.frame if name not in kept and (found := wide_column(name))}
    kinds = set()
    detailed = [found for found in said.values() if re.search(r"\d", found.get("age_group", ""))]
    for found in detailed or said.values():
        kinds |= {kind for kind, text in found.items() if kind != "age_group" or detailed}
    said = {name: found for name, found in said.items() if kinds <= found.keys()}
    if not kinds or not said or kinds & set(rows.frame):
        remedy = (
            'Say which it is with `columns = { population = "its name" }`, or head a column for each age '
            f"group or year like `15-19` or `2016`. Its other columns: {listed(rows.unused, 30) or 'none'}."
        )
        raise AtlasError.of("There is no column `population`.", remedy, file=rows.section.file)
    unread = [name for name in rows.unused if name not in said and re.search(r"\b\d", name)]
    rows.note(
        f"the populations are in the columns {next(iter(said))} to {list(said)[-1]}."
        + f" These are not used: {listed(unread)}." * bool(unread)
    )
    common = rows.frame[[name for name in kept if name in rows]]
    pieces = [
        common.assign(population=rows.frame[name], **{kind: found[kind] for kind in kinds})
        for name, found in said.items()
    ]
    return replace(rows, frame=pd.concat(pieces), unused=tuple(n for n in rows.unused if n not in said))


def on_grid(residents: Residents, layout: Layout, ids: pd.Index, findings: Findings) -> Floats:
    """Residents by (span of years, sex, area, stratum). Persons are the sum of the sexes where given."""
    cells = residents.cells[residents.cells["population"].notna()]
    spans, span = spans_in(cells, residents.spans)
    stratum = layout.stratum(cells)
    shape = (len(spans), len(SEXES), len(ids), layout.size)
    if math.prod(shape) > MAX_CELLS:
        what = f"Its areas, years and strata make more than {MAX_CELLS:,} cells, which is the limit."
        raise AtlasError.of(what, "Use fewer years or strata.", file=residents.section.file)
    inside = stratum >= 0
    cells, span, stratum = cells[inside], span[inside], stratum[inside]
    at = np.ravel_multi_index((span, cells["sex"], cells["area"], stratum), shape)
    grid = np.bincount(at, cells["population"], int(np.prod(shape))).astype(float, copy=False).reshape(shape)
    given = sorted(cells["sex"].unique())
    if isinstance(residents.section, Population) and not residents.section.absent_as_zero:
        # A stratum is complete when its rows' age bands add up to its width.
        width = np.minimum(cells[AGE[1]], OLDEST) - cells[AGE[0]]
        covered = np.bincount(at, width, grid.size).reshape(shape)[:, given]
        needed = np.repeat(np.diff(np.minimum(layout.edges, OLDEST)), layout.size // layout.shape[0])
        _refuse_absent(residents, covered < needed, layout, [SEXES[sex] for sex in given], ids, findings)
    for sexed in np.setdiff1d(span, span[cells["sex"] == PERSONS]):
        grid[sexed, PERSONS] = grid[sexed, MALE] + grid[sexed, FEMALE]
    return grid


def _refuse_absent(
    residents: Residents,
    absent: np.ndarray,
    layout: Layout,
    sexes: Sequence[str],
    ids: pd.Index,
    findings: Findings,
) -> None:
    if not absent.any():
        return
    span, sex, area, stratum = np.unravel_index(absent.argmax(), absent.shape)
    age, *level = np.unravel_index(stratum, layout.shape)
    example = [
        ids[area],
        sexes[int(sex)],
        f"age {band_name((layout.edges[age], layout.edges[age + 1]))}",
        *(known[at] for known, at in zip(layout.levels.values(), level, strict=True)),
        str(residents.spans[span]),
    ]
    areas = ids[absent.any(axis=(0, 1, 3))]
    findings.refuse(
        f"Populations are absent for {len(areas):,} of the areas: {listed(areas[:10], 10, len(areas))}. "
        f"The first is {', '.join(filter(None, example))}.",
        "Add the rows or, if nobody lives there, set `absent_as_zero = true` under [population].",
        file=residents.section.file,
    )


def year_weights(residents: Residents, wanted: Sequence[Period], findings: Findings) -> Floats:
    """(wanted span, population's span): person-years are these multiples of the population's figures.

    A year between two that are given is interpolated, and one beyond them takes the nearest.
    """
    spans, name = residents.spans, residents.section.file.name
    length = np.array([last - first + 1 for first, last in spans])
    weights = np.zeros((len(wanted), len(spans)))
    middles = np.mean(spans, axis=1)
    order = np.argsort(middles)
    borrowed = set()
    for at, period in enumerate(wanted):
        if period in spans:
            weights[at, spans.index(period)] = len(period.years)
        elif period == ALL_YEARS:
            weights[at] = length
            if len(spans) > 1:
                findings.note(f"{name}: the counts name no period, so all of its years are added up.")
        else:
            for year in period.years:
                if holding := [n for n, span in enumerate(spans) if year in span.years]:
                    weights[at, min(holding, key=length.__getitem__)] += 1
                else:
                    weights[at] += [
                        np.interp(year, middles[order], unit[order]) for unit in np.eye(len(spans))
                    ]
                    borrowed.add(year)
    if borrowed and len(spans) > 1:
        years = listed(sorted(borrowed), 12)
        findings.note(f"{name}: populations for {years} are interpolated, or taken from the nearest year.")
    elif borrowed and not residents.section.person_years:
        source = f"the population of {spans[0]}" if spans[0] != ALL_YEARS else "one population"
        findings.note(f"{name}: {source} stands for every year, so person-years are scaled to each period.")
    if residents.section.person_years:
        dated = len({year for period in wanted if period.first for year in period.years})
        years_given = np.array([[dated if period.first else 1] for period in wanted])
        return weights / (years_given if spans == [ALL_YEARS] else length)
    return weights
