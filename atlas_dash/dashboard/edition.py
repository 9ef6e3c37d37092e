"""The bundle as it is now. Its manifest may be replaced while the page is open."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import index_natsorted, natsorted, ns
from numpy.typing import NDArray

from atlas_dash.dashboard.delivery import kept
from atlas_dash.search import Finder
from model.bundle.format import MANIFEST, Entry, Manifest
from model.bundle.read import Bundle
from model.core.errors import AtlasError

SUMMARY_BYTES = 96 * 2**20
PANEL_COLUMNS = ["p10", "p50", "p90", "prob_above", "confidence"]


@dataclass(frozen=True)
class Summary:
    """What the tabs need of one series."""

    areas: pd.DataFrame  # PANEL_COLUMNS, by position
    groups: pd.DataFrame

    @property
    def size(self) -> int:
        return int(self.areas.memory_usage().sum() + self.groups.memory_usage(deep=True).sum())


@dataclass(frozen=True)
class Grouping:
    title: str
    labels: list[str]
    codes: NDArray[np.int64]  # each area's position in `labels`, or -1


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class Edition:
    """One manifest's worth of the bundle. A token names a payload's content, so browsers may keep it."""

    def __init__(self, bundle: Bundle, summaries: Callable[..., Summary], code: str) -> None:
        self.bundle = bundle
        self.manifest: Manifest = bundle.manifest
        self._summaries = summaries
        manifest = self.manifest
        self.token = digest(code, manifest)
        self.map_token = digest(
            code, manifest.areas_file, manifest.shapes_file, manifest.plane, manifest.page
        )
        self.entries = {entry.name.slug: entry for entry in manifest.series}
        self.tokens = {
            entry.name: digest(code, manifest.areas_file, manifest.average, manifest.simulated, entry)
            for entry in bundle.ready
        }
        self.by_token = {self.tokens[entry.name]: entry for entry in bundle.ready}

    def summary(self, entry: Entry) -> Summary:
        def read() -> Summary:
            estimates = self.bundle.estimates(entry)
            return Summary(estimates.areas[PANEL_COLUMNS].reset_index(drop=True).copy(), estimates.groups)

        return self._summaries(entry.file, read)

    @cached_property
    def groupings(self) -> dict[str, Grouping]:
        groupings = {}
        for name, column in self.bundle.groups.items():
            labels = natsorted(column.dropna().unique(), alg=ns.IGNORECASE)
            title = str(name).replace("_", " ")
            codes = pd.Index(labels, dtype=object).get_indexer(column).astype(np.int64)
            if labels:
                groupings[str(name)] = Grouping(title[:1].upper() + title[1:], labels, codes)
        return groupings

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.bundle.names, self.bundle.places())

    @cached_property
    def name_ranks(self) -> NDArray[np.int64]:
        """Each area's place in alphabetical order."""
        return np.argsort(index_natsorted(self.finder.folded_names))


class Editions:
    """Follows a bundle's folder, at the cost of one `stat` a request."""

    def __init__(self, folder: Path, code: str) -> None:
        self._folder = folder
        self._code = code
        self._summaries = kept(SUMMARY_BYTES, lambda summary: summary.size)
        self._lock = threading.Lock()
        self._seen = self._signature()
        self._edition = self._open()

    def current(self) -> Edition:
        with self._lock:
            if (signature := self._signature()) != self._seen:
                try:
                    self._edition = self._open()
                except AtlasError:  # the folder is being replaced, so stay with the last whole edition
                    return self._edition
                self._seen = signature
            return self._edition

    def _open(self) -> Edition:
        return Edition(Bundle.open(self._folder), self._summaries, self._code)

    def _signature(self) -> tuple[int, int, int] | None:
        try:
            status = (self._folder / MANIFEST).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
