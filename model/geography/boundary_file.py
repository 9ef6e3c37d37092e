"""Open a boundary file, and take from it the features and the columns that the config names."""

import difflib
import warnings
import zipfile
from pathlib import Path
from typing import Any, NoReturn

import geopandas as gpd
import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from model.config.geography import Areas
from model.core.errors import AtlasError, Findings, Problem
from model.core.text import listed
from model.tables.formats import text_encoding

MAX_AREAS = 250_000
SUFFIXES = (".shp", ".gpkg", ".geojson", ".json", ".topojson", ".fgb", ".tab", ".kml", ".gml")
PARQUET = (".parquet", ".geoparquet")


def read_features(areas: Areas, findings: Findings) -> gpd.GeoDataFrame:
    """One row for each feature. The id, name and group columns are text, spelt as in the config."""
    if not areas.file.exists():
        raise AtlasError.of("There is no such file.", "Paths are relative to the config.", file=areas.file)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # GDAL's remarks on open rings and the like, which are repaired
            features = (
                _read_parquet(areas) if areas.file.suffix.lower() in PARQUET else _read_gdal(areas, findings)
            )
    except UnicodeDecodeError as error:
        remedy = 'Name it under [areas], as in `encoding = "cp1252"`.'
        raise AtlasError.of("The text is not in the encoding expected.", remedy, file=areas.file) from error
    except (DataSourceError, DataLayerError, OSError, ValueError, LookupError, zipfile.BadZipFile) as error:
        raise AtlasError.of(
            f"This cannot be read as boundaries ({str(error).split(';')[0].rstrip('.')}).",
            "Give a GeoPackage, GeoJSON or GeoParquet file, or a shapefile with its .shx and .dbf.",
            file=areas.file,
        ) from error
    found = _find_columns(areas, features.columns.drop(features.geometry.name).tolist())
    columns = {wanted: id_text(features[column]) for wanted, column in found.items()}
    return gpd.GeoDataFrame(columns, geometry=features.geometry.to_numpy(), crs=features.crs)


def id_text(column: pd.Series) -> pd.Series:
    """Shapefiles hold whole numbers as reals, so 1001.0 is `1001`. Blanks become missing."""
    text = column.astype("str").str.strip()
    if column.dtype.kind == "f":
        text = text.str.removesuffix(".0")
    return text.mask(text == "").reset_index(drop=True)


def _read_parquet(areas: Areas) -> gpd.GeoDataFrame:
    from pyarrow.parquet import read_schema

    column = _find_columns(areas, read_schema(areas.file).names)[areas.id]
    _refuse_too_many(areas, pd.read_parquet(areas.file, columns=[column]).reset_index()[column])
    features = gpd.read_parquet(areas.file)
    return features.reset_index(drop=features.index.name is None)


def _read_gdal(areas: Areas, findings: Findings) -> gpd.GeoDataFrame:
    layers = {name: _read_layer(areas, source, name) for name, source in _chosen_layers(areas).items()}
    if not areas.layer and len(all_layers(areas.file)) > 1:
        findings.note(f"{areas.file.name}: the areas are from these layers: {listed(layers, 20)}.")
    first = next(iter(layers.values()))
    ids = pd.concat(
        id_text(one[_find_columns(areas, list(one))[areas.id]]).drop_duplicates() for one in layers.values()
    )
    if not areas.layer and ids.duplicated().any():
        _ask_for_layer(areas, list(layers))
    return pd.concat(one.to_crs(first.crs) if one.crs != first.crs else one for one in layers.values())


def _read_layer(areas: Areas, source: Path | str, layer: str) -> gpd.GeoDataFrame:
    options: dict[str, Any] = {"layer": layer, "encoding": areas.encoding}
    info = pyogrio.read_info(source, **options)
    key = info["fid_column"]  # a GeoPackage may keep the ids as its primary key
    columns = _find_columns(areas, [*info["fields"], *filter(None, [key])])
    if not 0 <= info["features"] <= MAX_AREAS:
        ids = pyogrio.read_dataframe(
            source, columns=[columns[areas.id]], read_geometry=False, fid_as_index=True, **options
        )
        _refuse_too_many(areas, ids.get(columns[areas.id], ids.index))
    features = pyogrio.read_dataframe(
        source, columns=list(columns.values()), fid_as_index=True, on_invalid="fix", **options
    )
    if info["encoding"] == "ISO-8859-1" and not areas.encoding:  # what a shapefile that names none is read as
        text = features.select_dtypes("str")
        encoding = text_encoding("\n".join(text.stack().dropna()).encode("latin-1"))
        features[text.columns] = text.map(lambda cell: cell.encode("latin-1").decode(encoding), "ignore")
    return features.assign(**{key: features.index}) if key and key not in features else features


def all_layers(file: Path) -> dict[str, Path | str]:
    """Each layer of shapes, with the path that GDAL is to open."""
    # pyogrio takes a `!` for the end of an archive's name, except in GDAL's own paths. This one is the whole
    # file.
    sources: list[Path | str] = [f"/vsisubfile/0,{file.as_posix()}" if "!" in str(file) else file]
    if file.suffix.lower() == ".zip":  # GDAL does not look inside an archive's folders
        with zipfile.ZipFile(file) as archive:
            members = [name for name in archive.namelist() if name.lower().endswith(SUFFIXES)]
        members = [name for name in members if not name.startswith("__MACOSX")]
        members = [
            name for name in members if not name.lower().endswith(".json")
        ] or members  # often metadata
        root = f"/vsizip/{file.resolve().as_posix()}"
        sources = [f"{root}/{name}" for name in members] or sources
    layers = {name: source for source in sources for name, kind in pyogrio.list_layers(source) if kind}
    if not layers:
        raise AtlasError.of("This file holds no shapes.", "Give a file of area boundaries.", file=file)
    return layers


def _chosen_layers(areas: Areas) -> dict[str, Path | str]:
    layers = all_layers(areas.file)
    if not set(areas.layer) <= layers.keys():
        _ask_for_layer(areas, list(layers))
    wanted = areas.layer or [
        name
        for name, source in layers.items()
        if len(layers) == 1
        or areas.id.casefold() in map(str.casefold, pyogrio.read_info(source, layer=name)["fields"])
    ]
    return {name: layers[name] for name in wanted or _ask_for_layer(areas, list(layers))}


def _ask_for_layer(areas: Areas, layers: list[str]) -> NoReturn:
    raise AtlasError.of(
        f"The layers in this file are: {listed(layers, 20)}.",
        f'Name the one that holds the areas under [areas], as in `layer = "{layers[0]}"`.',
        file=areas.file,
    )


def _find_columns(areas: Areas, columns: list[str]) -> dict[str, str]:
    by_spelling = {column.casefold(): column for column in columns}
    settings = [
        ("id", areas.id),
        ("name", areas.name),
        *(("groups", group) for group in areas.groups),
        *(("keep", name) for name in areas.keep),
    ]
    found, problems = {}, []
    for key, wanted in settings:
        if wanted is None:
            continue
        if column := (wanted if wanted in columns else by_spelling.get(wanted.casefold())):
            found[wanted] = column
            continue
        nearest = difflib.get_close_matches(wanted.casefold(), by_spelling, n=1)
        hint = f" Did you mean `{by_spelling[nearest[0]]}`?" if nearest else ""
        remedy = f"Set `{key}` under [areas] from its columns: {listed(columns, 30)}.{hint}"
        if not columns:
            remedy = "It has no columns at all; a shapefile needs its .dbf beside it."
        problems.append(Problem(f"There is no column `{wanted}`.", remedy, areas.file))
    if problems:
        raise AtlasError(*problems)
    return found


def _refuse_too_many(areas: Areas, ids: pd.Series | pd.Index) -> None:
    if (count := ids.nunique()) > MAX_AREAS:
        raise AtlasError.of(
            f"There are {count:,} areas, and the limit is {MAX_AREAS:,}.",
            "Use larger areas, or make an atlas for each region.",
            file=areas.file,
        )
