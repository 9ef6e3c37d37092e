"""`atlas init`: a commented atlas.toml for the files in a folder."""

import re
import textwrap
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from model.config.file import Config, section_type
from model.core.errors import AtlasError
from model.core.text import listed, spelling_key, toml_value
from model.scaffold.recognise import (
    Preview,
    best_join,
    boundary_columns,
    id_column,
    preview,
    visible_files,
    years_in,
)
from model.sources import cases, strata
from model.tables import formats

Settings = dict[str, Any]

# The columns that may be renamed in each section.
COLUMNS = {
    "counts": ("observed", "expected", "population", "cancer", "icd10", *strata.COLUMNS),
    "cases": ("sex", "diagnosis_date", *cases.COLUMNS, *cases.FOLLOW_UP_COLUMNS),
    "population": ("population", *strata.COLUMNS),
    "reference_rates": ("cancer", *strata.COLUMNS),
    "life_table": ("sex",),
    "follow_up": (),
    "estimates": (),
    "places": (),
}
# Settings that are often needed, written as comments where the files do not decide them.
SUGGESTIONS: dict[str, Settings] = {
    "": {"average": "national average"},
    "areas": {"name": "name", "groups": ["state"]},
    "counts": {"event": "deaths", "suppressed": [1, 4], "leave_out_unknown_areas": True},
    "cases": {"follow_up_end": date(2019, 12, 31), "leave_out_unknown_areas": True},
    "population": {"absent_as_zero": True},
}
TREND_YEARS = 10
TRENDS_OFFER = """\
# The data spans ten years or more. To map which areas are changing, take the # off the next line.
# [trends]"""
CANCER_EXAMPLE = """\
# Without [[cancer]] blocks, every cancer in the table gets a map. Write one for each cancer to choose them,
# or a single one to name a table that holds only one.
# [[cancer]]
# name = "Bowel"
# icd10 = ["C18-C20"]
# sexes = ["male", "female", "persons"]
# periods = ["2012-2016"]
"""


def write_config(folder: Path) -> Path:
    """Never overwrites a config. Its guesses are for the user to read, and for `atlas check` to test."""
    path = folder / "atlas.toml"
    exists = AtlasError.of("This config exists already.", "Edit it, or move it away first.", file=path)
    if path.exists():
        raise exists
    if not folder.is_dir():
        raise AtlasError.of("There is no such folder.", "Give the folder that holds your files.", file=folder)
    text = _config_text(folder)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise exists from None
    except OSError as error:
        raise AtlasError.of(
            f"{error.strerror}.", "Choose a folder that you can write to.", file=path
        ) from error
    return path


def _config_text(folder: Path) -> str:
    files = visible_files(folder)
    boundaries = {path: frame for path in files if (frame := boundary_columns(path)) is not None}
    previews = [found for path in files if path not in boundaries and (found := preview(path))]
    tables: dict[str, Preview] = {}
    for found in sorted(previews, key=lambda found: "expected" not in found.columns):
        tables.setdefault(found.section or "", found)
    _drop_redundant(tables)

    def relative(path: Path) -> str:
        return path.relative_to(folder).as_posix()

    sections: dict[str, Settings] = {"": {"title": "Cancer Atlas"}, "areas": {"file": "areas.gpkg"}}
    remarks = ["Paths are relative to this file. `atlas check atlas.toml` lists whatever needs mending."]
    used = {table.file for table in tables.values()}
    ids = pd.Series([], dtype="str")
    if boundaries:
        path, column = best_join(boundaries, [t for name, t in tables.items() if name != "neighbours"])
        sections["areas"] = {"file": relative(path), "id": column, **_labels(boundaries[path], column)}
        ids = boundaries[path].get(column, ids)
        used.add(path)
    elif unread := [path for path in files if path.suffix.lower() in (".shp", ".gpkg", ".geojson")]:
        sections["areas"]["file"] = relative(unread[0])  # so that the check says what is wrong with it
    else:
        remarks.append("No boundary file was found: name yours under [areas].")
    if "neighbours" in tables:
        sections["areas"]["neighbours"] = relative(tables["neighbours"].file)
    for name in COLUMNS:
        if name in tables:
            sections[name] = {"file": relative(tables[name].file), **_table_settings(name, tables, ids)}
            if len(sheets := tables[name].sheets) > 1 and not sections[name].keys() & {
                "parts",
                "sheet_by_sex",
            }:
                remarks.append(
                    f"Under [{name}], choose a `sheet` or join `parts` from: {listed(sheets, 20)}."
                )
            # A file for each sex or year: any one alone would give a plausible map that is wrong.
            alike = [one.file for one in previews if list(one.sample) == list(tables[name].sample)]
            if len(alike) > 1:
                del sections[name]["file"]
                used.update(alike)
                remarks.append(
                    f"[{name}] has no `file` yet, since {listed(map(relative, alike), 20)} have the same "
                    "columns. Name one of them or, if each holds a part, list them all."
                    + " The females' table can be named as `female_file`."
                    * (name == "life_table")
                )
    if not tables.keys() & {"counts", "cases", "follow_up", "estimates"}:
        remarks.append(
            "No counts or case list was recognised: name the file, and its columns, under [counts]."
        )
        sections["counts"] = {"file": "counts.csv", "columns": {"area_id": "area_id", "observed": "observed"}}
    if further := _further_strata(tables):
        sections["standardisation"] = {"strata": further}
    readable = [path for path in files if path in boundaries or path.suffix.lower() in formats.SUFFIXES]
    if unused := [relative(path) for path in readable if path not in used]:
        remarks.append(f"These files are not used: {listed(unused, 20)}.")
    offer = [TRENDS_OFFER] * any(
        years_in(tables[name]) >= TREND_YEARS for name in tables.keys() & {"cases", "counts"}
    )
    blocks = [_section(name, settings) for name, settings in sections.items()]
    return "\n\n".join(["\n".join(map(_comment, remarks)), *blocks, *offer, CANCER_EXAMPLE])


def _drop_redundant(tables: dict[str, Preview]) -> None:
    if "cases" in tables and "population" in tables:
        tables.pop("counts", None)
    has = set(tables["cases"].columns) if "cases" in tables else set()
    if "death_date" not in has and not {"end_date", "died"} <= has:
        tables.pop("life_table", None)
    if "counts" in tables and "life_table" not in tables:
        tables.pop("cases", None)
    if "counts" in tables and "expected" in tables["counts"].columns:
        tables.pop("population", None)
        tables.pop("reference_rates", None)
    if "life_table" in tables:
        tables.pop("follow_up", None)
    if tables.keys() & {"counts", "cases"}:
        tables.pop("estimates", None)  # most likely an export of this atlas


def _labels(attributes: pd.DataFrame, id_name: str) -> Settings:
    """The column of names, and those that sort the areas into a few named groups."""
    distinct = attributes.drop(columns=id_name, errors="ignore").nunique()
    names = [name for name in distinct.index if re.search("name|nm$", spelling_key(name))]
    settings: Settings = {"name": max(names, key=distinct.get)} if names else {}
    if names and distinct[settings["name"]] < len(attributes) / 3:
        settings = {}
    groups = [
        name
        for name, count in distinct.items()
        if 1 < count <= min(60, len(attributes) / 5)
        and name not in ("name", "area_id")
        and attributes[name].str.contains(r"[^\W\d]{2}").mean() > 0.9
        and not attributes[name].isin(["True", "False"]).all()
        and not re.search("code", spelling_key(name))
    ]
    return settings | ({"groups": groups[:4]} if groups else {})


def _table_settings(name: str, tables: dict[str, Preview], ids: pd.Series) -> Settings:
    table = tables[name]
    columns = {ours: theirs for ours, theirs in table.columns.items() if ours in COLUMNS[name]}
    if name == "cases" and "diagnosis_date" not in columns:
        columns["diagnosis_date"] = table.columns["year"]
    if (
        "cancer" in columns
        and "icd10" in COLUMNS[name]
        and "icd10" not in columns
        and table.holds_codes("cancer")
    ):
        columns["icd10"] = columns.pop("cancer")
    if area := id_column(table, ids)[1]:
        columns = {"area_id": area} | columns
    settings: Settings = {}
    if renamed := {
        ours: theirs for ours, theirs in columns.items() if spelling_key(ours) != spelling_key(theirs)
    }:
        settings["columns"] = renamed
    if len(table.sheets) > 1:
        by_sex = {
            sex: sheet
            for sex in ("male", "female")
            for sheet, title in table.sheets.items()
            if re.search(rf"(?i)\b{sex}s?\b", f"{sheet} {title}")
        }
        years = {sheet: re.search(r"\b(19|20)\d\d\b", sheet) for sheet in table.sheets}
        if name == "population" and len(set(by_sex.values())) == 2:
            settings["sheet_by_sex"] = by_sex
        elif all(years.values()) and not table.columns.keys() & {"year", "period", "diagnosis_date"}:
            settings["parts"] = [
                {"sheet": sheet, "year": int(year[0])} for sheet, year in years.items() if year
            ]
    # A column's name does not say which number is which, unless it is the question itself.
    if "died" in columns and spelling_key(columns["died"]) not in ("died", "dead"):
        codes = sorted(set(table.sample[columns["died"]].str.strip()) - {""})
        if all(code.isdecimal() for code in codes):
            settings["status_codes"] = dict.fromkeys(codes, "alive or dead?")
    if name == "counts" and spelling_key(columns["observed"]) == "deaths":
        settings["event"] = "deaths"
    if name == "counts" and "Notes" in table.sample and _is_wonder_without_suppressed(table.file):
        settings["omitted"] = [1, 9]
    return settings


def _is_wonder_without_suppressed(path: Path) -> bool:
    """CDC WONDER says in its footer whether it has left out its counts below ten, but not its zeros."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2**16))
        return bool(re.search(rb"Show Zero Values: True\W+Show Suppressed: False", file.read()))


def _further_strata(tables: dict[str, Preview]) -> list[str]:
    sources = [tables[name] for name in ("counts", "population") if name in tables]
    sources += [tables["cases"]] if "cases" in tables and sources else []
    if not sources:
        return []
    return [
        name
        for name in ("race", "ethnicity")
        if all(name in map(spelling_key, one.sample) for one in sources)
    ]


def _comment(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 108, initial_indent="# ", subsequent_indent="# ")


def _section(name: str, settings: Settings) -> str:
    """Each setting under its help text."""
    section = section_type(Config.model_fields[name].annotation) if name else Config
    assert section
    lines = [f"[{name}]"] * bool(name)
    suggested = {key: value for key, value in SUGGESTIONS.get(name, {}).items() if key not in settings}
    for setting, value in (settings | suggested).items():
        if setting != "file":
            lines.append(_comment(section.model_fields[setting].description or ""))
        lines.append("# " * (setting in suggested) + f"{setting} = {toml_value(value)}")
    return "\n".join(lines)
