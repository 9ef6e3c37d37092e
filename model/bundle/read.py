"""Open a bundle."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic_core import from_json

from model.bundle.format import (
    FORMAT,
    GROUP_COLUMNS,
    MANIFEST,
    VERSION,
    Entry,
    Estimates,
    Manifest,
    checksum,
    file_digest,
)
from model.core.errors import AtlasError
from model.core.names import labels_of
from model.core.series import measure_of

if TYPE_CHECKING:
    import geopandas as gpd


class Damaged(AtlasError):
    """A manifest that no version of this program could read."""


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        fields = from_json(path.read_bytes())
        if fields["format"] != FORMAT:
            raise ValueError(fields["format"])
        if fields["version"] > VERSION:
            raise AtlasError.of(
                f"This bundle has format version {fields['version']}, which is newer than the {VERSION} "
                "that this program reads.",
                "Upgrade cancer-atlas.",
                file=path,
            )
        if fields["version"] > 1 and fields.pop("checksum") != checksum(fields):
            raise ValueError("checksum")
        return Manifest.model_validate(_from_version_1(fields) if fields["version"] == 1 else fields)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Damaged.of(
            f"This is not a bundle: its {MANIFEST} is missing, damaged or edited.",
            "Give an atlas.toml, or a folder that `atlas publish` wrote.",
            file=folder,
        ) from error


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """It kept a rate's ages inside the name of its standard, and called a ratio of deaths "sir"."""
    for entry in fields["series"]:
        entry["basis"] = {"imported": entry["approximate"]}  # only imported series were approximate
        if entry["name"]["measure"] == "sir":
            entry["name"]["measure"] = measure_of(entry["event"])
    for national in (entry["national"] for entry in fields["series"] if entry["national"]["standard"]):
        national["standard"], _, ages = national["standard"].partition(", ages ")
        national["ages"] = ages or None
    return fields


def refuse_bundle_folder(path: Path, option: str = "--out") -> None:
    """A bundle goes to the public as a whole folder, so nothing else is written inside one."""
    place = path.resolve()
    for folder in (place, *place.parents):
        with suppress(OSError):
            if (folder / MANIFEST).is_file() and FORMAT.encode() in (folder / MANIFEST).read_bytes():
                what = f"This is inside the bundle {folder}, which may hold nothing else."
                raise AtlasError.of(what, f"Give {option} a place outside it.", file=path)


@dataclass(frozen=True)
class Bundle:
    """One edition of a bundle. Open the folder again to see a newer manifest."""

    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path | str) -> "Bundle":
        return cls(Path(folder), read_manifest(Path(folder)))

    @property
    def ready(self) -> list[Entry]:
        return [entry for entry in self.manifest.series if entry.status == "ready"]

    @cached_property
    def _areas(self) -> dict[str, Any]:
        return self._read(self.manifest.areas_file)

    @cached_property
    def names(self) -> pd.Series:
        """Area names, indexed by area id. Every other table has the same order."""
        return pd.Series(self._areas["name"], pd.Index(self._areas["area_id"], name="area_id"), name="name")

    @cached_property
    def labels(self) -> list[str]:
        return labels_of(self.names)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """A column for each grouping, missing where an area is in none of its groups."""
        return pd.DataFrame(self._areas["groups"], index=self.names.index)

    def shapes(self) -> "gpd.GeoSeries":
        import geopandas as gpd

        shapes = gpd.read_file(self.content(self.manifest.shapes_file), use_arrow=True).geometry
        crs = None if self.manifest.plane else "EPSG:4326"
        return shapes.set_axis(self.names.index).set_crs(crs, allow_override=True)

    def places(self) -> pd.DataFrame:
        file = self.manifest.places_file
        return pd.DataFrame(self._read(file) if file else None, columns=["name", "area_id"])

    def estimates(self, entry: Entry) -> Estimates:
        assert entry.file, "only a ready series has estimates"
        return self._estimates(entry, self._read(entry.file))

    def _estimates(self, entry: Entry, tables: dict[str, Any]) -> Estimates:
        areas = {
            name: values if name == "wave" else np.array(values, float)
            for name, values in tables["areas"].items()
        }
        groups = pd.DataFrame(tables["groups"], columns=list(GROUP_COLUMNS))
        steps = tuple(map(self._estimates, entry.step_entries, tables.get("steps", ())))
        return Estimates(entry, pd.DataFrame(areas, index=self.names.index), groups, steps)

    def verify(self) -> "Bundle":
        """Refuse a damaged bundle now, and not when the damaged part is first needed."""
        for name in self.manifest.files:
            self.content(name)
        return self

    def content(self, name: str) -> bytes:
        """A file's bytes, checked against the digest in its name."""
        if not (self.folder / name).is_file():
            raise AtlasError.of(f"The bundle lacks {name}.", "Copy or publish it again.", file=self.folder)
        content = (self.folder / name).read_bytes()
        if not Path(name).stem.endswith(file_digest(content)):
            raise AtlasError.of(
                f"The bundle's {name} is damaged.", "Copy or publish it again.", file=self.folder
            )
        return content

    def _read(self, name: str) -> dict[str, Any]:
        return from_json(self.content(name))
