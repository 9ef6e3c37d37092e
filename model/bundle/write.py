"""Write a bundle. Files are added first and the manifest last, so a reader sees one whole edition."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely
from pydantic_core import from_json, to_json

from model.bundle.format import (
    AREA_COLUMNS,
    GROUP_COLUMNS,
    MANIFEST,
    OPTIONAL_COLUMNS,
    SUMMARY_COLUMNS,
    Entry,
    Estimates,
    Manifest,
    checksum,
    file_digest,
)
from model.core.files import PARTIAL, write_whole
from model.core.series import round_significant

if TYPE_CHECKING:
    import geopandas as gpd

SIGNIFICANT_DIGITS = 5
OWN_NAME = re.compile(
    rf"((areas|shapes|places|series/[a-z0-9-]+)-[0-9a-f]{{10}}|(series/)?{PARTIAL}[0-9a-f]{{12}})\.(geo)?json"
)


def write_map(
    folder: Path, areas: "gpd.GeoDataFrame", groups: pd.DataFrame, places: pd.DataFrame | None
) -> dict[str, Any]:
    """Write areas whose shapes are already simplified, and return the manifest's fields for them."""
    table = {"area_id": areas.index.tolist(), "name": areas["name"].tolist(), "groups": _columns(groups)}
    features = ",\n".join(
        f'{{"type":"Feature","properties":{{}},"geometry":{shape}}}'
        for shape in shapely.to_geojson(areas.geometry.to_numpy())
    )
    shapes = f'{{"type":"FeatureCollection","features":[\n{features}\n]}}'
    fields: dict[str, Any] = {
        "plane": areas.crs is None,
        "areas_file": _write(folder, "areas", to_json(table)),
        "shapes_file": _write(folder, "shapes", shapes.encode(), suffix="geojson"),
    }
    if places is not None:
        fields["places_file"] = _write(folder, "places", to_json(_columns(places[["name", "area_id"]])))
    return fields


def write_series(folder: Path, estimates: Estimates) -> Entry:
    """Write one series, and return its entry for the manifest."""
    tables = _tables(
        estimates, [*AREA_COLUMNS, *(name for name in OPTIONAL_COLUMNS if name in estimates.areas)]
    )
    if estimates.steps:
        tables["steps"] = [_tables(step, list(SUMMARY_COLUMNS)) for step in estimates.steps]
    file = _write(folder, f"series/{estimates.entry.name.slug}", to_json(tables))
    return estimates.entry.model_copy(update={"status": "ready", "file": file})


def _tables(estimates: Estimates, columns: list[str]) -> dict[str, Any]:
    groups = estimates.groups.reindex(columns=list(GROUP_COLUMNS))
    return {"areas": _columns(estimates.areas[columns]), "groups": _columns(groups)}


def manifest_bytes(manifest: Manifest) -> bytes:
    fields = from_json(manifest.model_dump_json())
    return to_json(fields | {"checksum": checksum(fields)}, indent=1)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_whole(folder / MANIFEST, manifest_bytes(manifest))


def own_files(folder: Path) -> list[Path]:
    """The files that writing some edition left here, apart from the manifest. Any others are the user's."""
    found = [*folder.glob("*"), *folder.glob("series/*")]
    return [
        path for path in found if path.is_file() and OWN_NAME.fullmatch(path.relative_to(folder).as_posix())
    ]


def remove_unused(folder: Path, manifest: Manifest | None) -> None:
    used = {folder / name for name in manifest.files} if manifest else set()
    for path in set(own_files(folder)) - used:
        path.unlink(missing_ok=True)


def _columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    columns = {}
    for name, column in table.items():
        values = (
            round_significant(column.to_numpy(float), SIGNIFICANT_DIGITS)
            if column.dtype.kind == "f"
            else column.to_numpy()
        )
        columns[str(name)] = np.where(column.isna(), np.array(None), values).tolist()
    return columns


def _write(folder: Path, stem: str, content: bytes, suffix: str = "json") -> str:
    name = f"{stem}-{file_digest(content)}.{suffix}"
    write_whole(folder / name, content)
    return name
