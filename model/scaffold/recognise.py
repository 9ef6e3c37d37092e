"""A first look at the files in a folder: what each one seems to be, and which column is which."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow.parquet
import pyogrio

from model.config.sources import Table
from model.core.errors import AtlasError, Findings
from model.core.text import spelling_key
from model.geography import boundary_file
from model.geography.ids import match_ids
from model.sources.population import wide_column
from model.survival.life_table import KINDS
from model.tables import formats
from model.tables.header import find_header, sheet_title
from model.tables.read import read_table
from model.tables.rows import as_text

# Our name for a column, and the keys of names that it often has in registries' files.
ALIASES = {
    "observed": "obs cases count counts incidence diagnoses deaths n",
    "expected": "exp expectedcases expectedcount expecteddeaths",
    "population": "pop residents erp personyears",
    "sex": "gender",
    "age_group": "ageband agegrp agecat ageclass agegroups fiveyearagegroups tenyearagegroups",
    "age": "ageatdiagnosis agedx agediag",
    "year": "diagnosisyear yearofdiagnosis yeardx dxyear",
    "period": "years",
    "cancer": "cancertype cancersite cancergroup cancername site",
    "icd10": "icd icd10code icdcode icd10site",
    "birth_date": "dob dateofbirth born",
    "diagnosis_date": "dateofdiagnosis dxdate datedx diagdate diag diagnosed incidencedate dateofincidence",
    "end_date": "exitdate lastcontact dateoflastcontact lastfollowup followupdate",
    "death_date": "dateofdeath dod datedeath",
    "died": "dead vitalstatus status",
    "behaviour": "behavior beh behaviorcode behaviourcode behaviorcodeicdo3",
    "tumour_id": "tumorid",
    "patient_id": "personid patient",
    "death_certificate_only": "dco",
    "rate": "",
    **dict.fromkeys(["death_rate", "death_probability", "survival_probability", "mx", "qx", "prob"], ""),
    **dict.fromkeys(["expected_deaths", "p50", "name", "area_a", "area_b"], ""),
}
_ID_LIKE = re.compile(r"id$|code|fips|cd$")


@dataclass
class Preview:
    """A table's first rows, and the file's name for each column that we recognise."""

    file: Path
    sample: pd.DataFrame
    sheets: dict[str, str]  # the title of each sheet that has these columns
    columns: dict[str, str] = field(default_factory=dict)

    @property
    def section(self) -> str | None:
        """The section of the config that this table belongs in."""
        has = self.columns.keys()
        national = set(map(spelling_key, self.sample)) <= {
            "year",
            "age",
            "sex",
            "rate",
            "male",
            "female",
            "total",
        }
        by_year = "year" in has and not has & {"rate", "population"}
        tests = {
            "neighbours": {"area_a", "area_b"} <= has,
            "life_table": bool(has & (KINDS.keys() - {"rate", "prob"}))
            or ("age" in has and ("prob" in has or (national and self._has_single_ages()))),
            "follow_up": "expected_deaths" in has and "population" in has,
            "estimates": "p50" in has,
            "counts": "observed" in has and "diagnosis_date" not in has,
            "cases": "diagnosis_date" in has or (by_year and bool(has & {"icd10", "cancer"})),
            "reference_rates": "rate" in has,
            "places": has == {"name"} and self.sample.shape[1] == 2,
            "population": "population" in has or sum(bool(wide_column(name)) for name in self.sample) > 1,
        }
        return next((section for section, fits in tests.items() if fits), None)

    def _has_single_ages(self) -> bool:
        """As a life table has, and reference rates seldom do."""
        return self.sample[self.columns["age"]].astype(str).str.strip().str.isdecimal().mean() > 0.9

    def holds_codes(self, column: str) -> bool:
        values = self.sample[self.columns[column]].astype(str).str.strip()
        return values[values != ""].str.fullmatch(r"(?i)[CD]\d\d(\.?\d{0,2})").mean() > 0.9


def visible_files(folder: Path) -> list[Path]:
    """Those in the folder and one level down, where an unzipped shapefile often is."""
    paths = [*sorted(folder.glob("*")), *sorted(folder.glob("*/*"))]
    return [p for p in paths if p.is_file() and not any(n[0] in ".~_" for n in p.relative_to(folder).parts)]


def boundary_columns(path: Path) -> pd.DataFrame | None:
    """The attributes as text, if this is a file of shapes."""
    suffix = path.suffix.lower()
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # then it is some other file
        if suffix in boundary_file.PARQUET and b"geo" in pyarrow.parquet.read_schema(path).metadata:
            frame = pd.read_parquet(path).select_dtypes(exclude="object")
        elif suffix in (*boundary_file.SUFFIXES, ".zip"):
            layers = boundary_file.all_layers(path)
            frames = [
                pyogrio.read_dataframe(source, layer=name, read_geometry=False)
                for name, source in layers.items()
            ]
            frame = pd.concat(frames, ignore_index=True)
        else:
            return None
        return frame.apply(boundary_file.id_text)
    return None


def preview(path: Path) -> Preview | None:
    if path.suffix.lower() not in formats.SUFFIXES:
        return None
    section = Table(file=path)
    words = [word for ours, others in ALIASES.items() for word in (ours, *others.split())]
    found = []
    with suppress(AtlasError), formats.reading(section):
        grids = formats.open_grids(section, Findings())
        for choices in [[grid] for grid in grids if grid.sheet and any(grid.top)] or [grids]:
            grid, header, names = find_header(section, choices, ["area_id", *words])
            if grid.sheet or grid.separator:
                sample = formats.padded(grid.top[header:]).iloc[1:, : len(names)]
            else:
                sample = grid.load(header, list(range(len(names)))).head(formats.TOP_ROWS).apply(as_text)
            sample = sample.set_axis(names, axis=1).fillna("")
            sample = sample.loc[:, ~sample.columns.duplicated()]
            found.append(Preview(path, sample, {grid.sheet: sheet_title(grid)}, dict(_recognise(names))))
    if not (usable := [one for one in found if one.section]):
        return None
    for other in usable[1:]:
        if other.section == usable[0].section:
            usable[0].sheets |= other.sheets
    return usable[0]


def years_in(table: Preview) -> int:
    """From the first year in the whole table to the last, or 0 if that cannot be told."""
    with suppress(AtlasError, StopIteration):
        name = next(name for name in ("diagnosis_date", "year", "period") if name in table.columns)
        rows = read_table(Table(file=table.file, columns={name: table.columns[name]}), Findings(), [name])
        years = [int(year) for year in re.findall(r"(?<!\d)(?:19|20)\d\d", " ".join(rows.distinct(name)[0]))]
        return max(years, default=-1) - min(years, default=0) + 1
    return 0


def _recognise(names: list[str]) -> Iterator[tuple[str, str]]:
    by_key = {spelling_key(name): name for name in reversed(names)}
    for ours, others in ALIASES.items():
        if word := next((word for word in (spelling_key(ours), *others.split()) if word in by_key), None):
            yield ours, by_key[word]


def id_column(table: Preview, ids: pd.Series) -> tuple[float, str]:
    """The table's column that best matches these ids, and a score that is 0 where none does."""
    known = ids.dropna().unique().tolist()
    best = (0.0, "")
    for name, values in table.sample.items():
        labels = sorted(set(values.str.strip()) - {""})
        if (
            labels
            and (name not in table.columns.values() or spelling_key(name) == "name")
            and not wide_column(name)
        ):
            matched = match_ids(labels, known) >= 0
            if matched.mean() >= 0.5:
                hints = (spelling_key(name) == "areaid") + bool(_ID_LIKE.search(spelling_key(name)))
                best = max(best, (matched.mean() + hints / 10 + matched.sum() / 1e4, name))
    return best


def best_join(boundaries: dict[Path, pd.DataFrame], tables: list[Preview]) -> tuple[Path, str]:
    """The boundary file, and its column, that the tables' ids match best."""

    def score(path: Path, column: str) -> tuple[float, ...]:
        ids = boundaries[path][column]
        distinct = ids.nunique() / max(len(ids), 1)
        matches = sum(id_column(table, ids)[0] for table in tables) if distinct > 0.3 else 0
        return (
            matches * distinct,
            spelling_key(column) == "areaid",
            bool(_ID_LIKE.search(spelling_key(column))),
            distinct,
        )

    pairs = [(path, column) for path, frame in boundaries.items() for column in frame]
    return max(pairs, key=lambda pair: score(*pair), default=(next(iter(boundaries)), "area_id"))
