"""One manifest's worth of a bundle, and the folders of the site that its files are in.

A folder is named by a digest of all that its files are made from. An address therefore never changes its
meaning: browsers may keep it for good, and a page cannot be given another edition's figures.
"""

import hashlib
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted, ns
from numpy.typing import NDArray

import atlas_dash
import model
from atlas_dash.wording import grouping_title
from model.bundle.format import SITE, Entry, file_digest
from model.bundle.read import Bundle
from model.config.page import Page
from model.core.resources import shipped


@dataclass(frozen=True)
class Grouping:
    title: str
    labels: list[str]
    codes: NDArray[np.int64]  # each area's position in `labels`, or -1


def folder_for(*parts: object) -> str:
    return f"{SITE}/{hashlib.sha256(repr(parts).encode()).hexdigest()[:16]}"


@cache
def libraries_folder() -> str:
    return folder_for(*map(version, ("babel", "dash", "dash-leaflet", "plotly")))


@cache
def assets() -> list[Path]:
    return sorted(path for path in shipped("assets").iterdir() if path.suffix in (".js", ".css", ".svg"))


@cache
def code_folder() -> str:
    """Part of every other name, so that an upgrade reaches browsers that kept the old files."""
    sources = [path for package in (atlas_dash, model) for path in Path(package.__path__[0]).rglob("*.py")]
    sources += (shipped("data") / "locales").iterdir()
    return folder_for(libraries_folder(), sorted(file_digest(p.read_bytes()) for p in (*assets(), *sources)))


class Edition:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.manifest = manifest = bundle.manifest
        self.languages = [manifest.language(code) for code in manifest.languages]
        # The frame is what stays the same while series are being fitted.
        fixed = {"series": {"__all__": {"name", "event", "basis", "age_standardised"}}}
        self.frame_folder = folder_for(
            code_folder(),
            manifest.model_dump_json(exclude={"series"}),
            manifest.model_dump_json(include=fixed),
        )
        self.folder = folder_for(self.frame_folder, manifest.model_dump_json())

    @cached_property
    def figures(self) -> "Edition":
        """Without the title and `[page]`. A series' files are made from this, so new words leave them be."""
        manifest = self.manifest.model_copy(update={"title": "", "page": Page()})
        return self if manifest == self.manifest else Edition(replace(self.bundle, manifest=manifest))

    def series_folder(self, entry: Entry) -> str:
        return folder_for(self.figures.frame_folder, entry.model_dump_json())

    @cached_property
    def groupings(self) -> dict[str, Grouping]:
        groupings = {}
        for name, column in self.bundle.groups.items():
            labels = natsorted(column.dropna().unique(), alg=ns.IGNORECASE)
            codes = pd.Index(labels, dtype=object).get_indexer(column).astype(np.int64)
            if labels:
                groupings[str(name)] = Grouping(grouping_title(str(name)), labels, codes)
        return groupings

    @cached_property
    def has_names(self) -> bool:
        """Otherwise a reader can find an area only by its code."""
        return bool((self.bundle.names != self.bundle.names.index).any())
