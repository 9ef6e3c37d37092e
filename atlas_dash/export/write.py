"""Estimates as a file: a row for each series and area, or each series and group."""

import csv
import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from atlas_dash import wording
from atlas_dash.outputs import about, require_ready
from model.bundle import table as long_table
from model.bundle.format import Entry, Manifest, with_steps
from model.bundle.read import Bundle, refuse_bundle_folder
from model.core.errors import AtlasError
from model.core.files import replacing

if TYPE_CHECKING:
    from model.atlas import Atlas

SUFFIXES = (".csv", ".xlsx", ".parquet", ".gpkg")


def check_destination(
    source: "Atlas | Bundle", out: Path, *, counts: bool, groups: bool = False, above: float | None = None
) -> None:
    """Refuse what can be refused before anything is fitted."""
    if above is not None:
        long_table.above_column(above)
    if groups and above:
        raise AtlasError.of("--above is for areas, and --groups for groups.", "Write each to its own file.")
    if out.is_dir():
        raise AtlasError.of("This is a folder.", "Name a file, such as estimates.csv.", file=out)
    if out.suffix.lower() not in SUFFIXES:
        remedy = f"End it in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}."
        raise AtlasError.of("The name does not say which format to write.", remedy, file=out)
    if groups and counts:
        raise AtlasError.of("--counts is for areas, and --groups for groups.", "Write each to its own file.")
    if groups and out.suffix.lower() == ".gpkg":
        raise AtlasError.of("Groups have no shapes.", "End the name in .csv, .xlsx or .parquet.", file=out)
    if counts and isinstance(source, Bundle):
        remedy = "Give the atlas.toml, or leave out --counts."
        raise AtlasError.of("A bundle holds no counts.", remedy, file=source.folder)
    if counts and not isinstance(source, Bundle) and source.config.estimates:
        raise AtlasError.of("Imported estimates have no counts.", "Leave out --counts.", file=source.path)
    refuse_bundle_folder(out)


def write_export(
    source: "Atlas | Bundle",
    bundle: Bundle,
    out: Path,
    *,
    counts: bool,
    groups: bool = False,
    above: float | None = None,
) -> None:
    """Write every ready series of `bundle`, which is `source` or its fits, in the format that `out` names."""
    check_destination(source, out, counts=counts, groups=groups, above=above)
    require_ready(bundle)
    if groups:
        table = groups_table(bundle)
        if table.empty:
            remedy = "Name columns of the boundaries in `groups` under [areas]. Imported estimates have none."
            raise AtlasError.of("No series has estimates for groups.", remedy)
    elif counts and not isinstance(source, Bundle):
        table = _with_notices(source.estimates(counts=True, above=above), bundle, bundle.ready)
    else:
        table = estimates_table(bundle, above)
    with replacing(out, private=bundle.manifest.private) as scratch:
        match out.suffix.lower():
            case ".csv":
                scratch.write_bytes(csv_bytes(table))
            case ".parquet":
                _write_parquet(table, bundle, scratch)
            case ".xlsx":
                from atlas_dash.export.workbook import workbook_bytes

                scratch.write_bytes(
                    workbook_bytes(
                        None if groups else table, table if groups else groups_table(bundle), bundle
                    )
                )
            case ".gpkg":
                from atlas_dash.export.geopackage import write_geopackage

                write_geopackage(table, bundle, scratch)


def estimates_table(bundle: Bundle, above: float | None = None) -> pd.DataFrame:
    """The long table, with a last column `notice` if any series must carry one."""
    return _with_notices(long_table.estimates_table(bundle, above=above), bundle, bundle.ready)


def groups_table(bundle: Bundle) -> pd.DataFrame:
    return _with_notices(long_table.groups_table(bundle), bundle, bundle.ready)


def notice(manifest: Manifest, entry: Entry) -> str:
    return " ".join(
        wording.notices(manifest, entry) + [f"{long_table.CRUDE}."] * (not entry.age_standardised)
    )


def _with_notices(table: pd.DataFrame, bundle: Bundle, entries: list[Entry]) -> pd.DataFrame:
    entries = with_steps(entries)
    notices = [notice(bundle.manifest, entry) for entry in entries]
    if not any(notices):
        return table
    series = pd.DataFrame([asdict(entry.name) for entry in entries]).assign(notice=notices)
    return table.merge(series, "left", list(long_table.NAME_COLUMNS))


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A spreadsheet would run text that starts like a formula, so that gets a leading apostrophe.

    So does such text that has apostrophes already, so that taking one off always undoes it.
    """
    text = {
        name: column.str.replace(r"^('*[=+\-@\t\r])", r"'\1", regex=True)
        for name, column in table.select_dtypes("str").items()
    }
    header, file = io.StringIO(), io.BytesIO()
    csv.writer(header, lineterminator="\n").writerow(table.columns)
    file.write(header.getvalue().encode("utf-8-sig"))  # the mark tells Excel that it is UTF-8
    rows = pa.Table.from_pandas(table.assign(**text), preserve_index=False)
    pyarrow.csv.write_csv(rows, file, pyarrow.csv.WriteOptions(include_header=False))
    return file.getvalue()


def _write_parquet(table: pd.DataFrame, bundle: Bundle, path: Path) -> None:
    rows = pa.Table.from_pandas(table, preserve_index=False)
    metadata = {**rows.schema.metadata, "about": json.dumps(about(bundle.manifest))}
    pyarrow.parquet.write_table(rows.replace_schema_metadata(metadata), path)
