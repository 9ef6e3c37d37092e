"""What a bundle may hold. This is the allow-list: nothing that is not named here is written.

    manifest.json          `Manifest`, and from version 2 a `checksum` of it
    areas-DIGEST.json      columns `area_id` and `name`, and `groups`, a column for each grouping
    shapes-DIGEST.geojson  simplified shapes, in the order of the areas
    places-DIGEST.json     columns `name` and `area_id`, for the search box
    series/NAME.json       `areas` with AREA_COLUMNS and any OPTIONAL_COLUMNS, and `groups` with
                           GROUP_COLUMNS. A trend's `steps` has those two tables, without waves, for each step

Every name but the manifest's ends in a digest of the file's own content, so a name never changes its
meaning and replacing the manifest switches editions in one step.

A published folder also has `index.html` and `site/`, which are made from these files alone.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, StringConstraints

from model.config.page import Page
from model.core.language import ENGLISH, Language, Texts, number, own, say
from model.core.messages import Message, message
from model.core.series import Basis, Event, National, SeriesName, Step

FORMAT = "cancer-atlas-bundle"
VERSION = 2
MANIFEST = "manifest.json"
INDEX, SITE = "index.html", "site"

SiteFiles = dict[str, Callable[[], bytes]]  # how to make INDEX, and each file under SITE/DIGEST/

PERCENTILES = {"p025": 0.025, "p10": 0.1, "p20": 0.2, "p50": 0.5, "p80": 0.8, "p90": 0.9, "p975": 0.975}
SUMMARY_COLUMNS = (*PERCENTILES, "prob_above", "confidence")

# `wave` is the density of log ratio from `wave_from` to `wave_to`, encoded as in `model.core.wave`.
AREA_COLUMNS = (*SUMMARY_COLUMNS, "wave_from", "wave_to", "wave")

RISING = "prob_rising"  # that an area's own rate is, whatever the average does

# `excess_*` are the group's excess cases (or deaths): a year where the entry has `years`, else in all.
EXCESS_COLUMNS = ("excess_p10", "excess_p50", "excess_p90")
# An area has those too, and `number_*`, its modelled cases.
NUMBER_COLUMNS = ("number_p10", "number_p50", "number_p90", *EXCESS_COLUMNS)
OPTIONAL_COLUMNS = (*NUMBER_COLUMNS, RISING)
GROUP_COLUMNS = ("grouping", "group", *SUMMARY_COLUMNS, *EXCESS_COLUMNS)


FileName = Annotated[str, StringConstraints(pattern=r"^(series/)?[a-z0-9-]+\.(json|geojson)$")]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class CovariateEffect(Record):
    """The rate ratio for `step` more of an area-level covariate."""

    name: str
    label: str = ""
    step: float = 1
    unit: str = ""
    p025: float
    p10: float
    p50: float
    p90: float
    p975: float

    @property
    def heading(self) -> str:
        """Such as "Median income, per 5,000 dollars"."""
        gaps = {
            "name": own(self.label or self.name),
            "step": number(self.step, 12, trim=True),
            "unit": own(self.unit),
        }
        return say("{name}, per {step} {unit}", **gaps).strip()


class Entry(Record):
    """One series in the manifest. Only a ready one has a file; `reason` says why another has no map."""

    name: SeriesName
    status: Literal["ready", "pending", "no_map", "failed"] = "ready"
    reason: Message = Message()
    file: FileName | None = None
    event: Event = "diagnoses"
    age_standardised: bool = True
    approximate: bool = False  # waves and some intervals were rebuilt from percentiles
    years: float | None = None
    national: National = National()
    basis: Basis = Basis()
    variation_p: float | None = None  # Tango's test
    covariates: tuple[CovariateEffect, ...] = ()
    apart: tuple[str, ...] = ()  # the ids of areas that are estimated from their own counts alone
    notes: tuple[tuple[str, Message], ...] = ()  # an area's id, and what the registry says of it
    steps: tuple[Step, ...] = ()  # of a trend

    @property
    def step_entries(self) -> list["Entry"]:
        """Each step of a trend, as if it were a series of its own."""
        return [
            self.model_copy(
                update={
                    "name": self.name.at(step.period),
                    "years": step.years,
                    "national": step.national,
                    "steps": (),
                }
            )
            for step in self.steps
        ]

    @property
    def remarks(self) -> dict[str, str]:
        """What goes with an area's result wherever it is shown, by area id."""
        remarks: dict[str, str] = {}
        apart = message("apart" if self.name.base == self.name.measure else "level_apart")
        for area, remark in (*((area, apart) for area in self.apart), *self.notes):
            remarks[area] = f"{remarks.get(area, '')} {remark}".strip()
        return remarks

    @property
    def evidence(self) -> str | None:
        """The strength of the evidence that the map varies at all."""
        if self.variation_p is None:
            return None
        grades = ((0.01, "strong"), (0.05, "moderate"), (0.10, "weak"))
        return next((grade for below, grade in grades if self.variation_p < below), "none")


def with_steps(entries: Iterable[Entry]) -> list[Entry]:
    return [one for entry in entries for one in (entry, *entry.step_entries)]


class Manifest(Record):
    format: str = FORMAT
    version: int = VERSION
    title: str
    average: str  # what a ratio of 1 is called
    private: bool  # fitted from exact counts that are not public
    simulated: bool
    protection: Message = Message()  # what was done to hide small counts
    page: Page = Page()
    languages: tuple[Annotated[str, StringConstraints(pattern=r"^[a-zA-Z0-9-]+$")], ...] = (ENGLISH,)
    catalogues: dict[str, Texts] = {}  # the registry's own texts, by language
    plane: bool  # the coordinates are not longitude and latitude
    areas_file: FileName
    shapes_file: FileName
    places_file: FileName | None = None
    series: tuple[Entry, ...] = ()

    def language(self, code: str) -> Language:
        return Language(code, self.catalogues.get(code, {}))

    @property
    def files(self) -> list[str]:
        """The other files of this edition."""
        names = (self.areas_file, self.shapes_file, self.places_file, *(entry.file for entry in self.series))
        return list(filter(None, names))

    @property
    def stems(self) -> dict[SeriesName, str]:
        """For files, such as `sir-lung-male-2012-2016`. Series that would share one keep their digests."""
        short = {entry.name: entry.name.slug.rpartition("-")[0] for entry in with_steps(self.series)}
        uses = Counter(short.values())
        return {name: text if uses[text] == 1 else name.slug for name, text in short.items()}

    def file_stem(self, entry: Entry) -> str:
        return "simulated-" * self.simulated + "private-" * self.private + self.stems[entry.name]


@dataclass(frozen=True)
class Estimates:
    """One series' results. `areas` has a row for every area of the map, missing where it has no estimate."""

    entry: Entry
    areas: pd.DataFrame  # AREA_COLUMNS, indexed by area id
    groups: pd.DataFrame  # GROUP_COLUMNS; may have no rows
    steps: tuple["Estimates", ...] = ()


def file_digest(content: bytes) -> str:
    """Line ends do not count, since git and FTP may change them on the way to a host."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:10]


def checksum(fields: dict[str, Any]) -> str:
    """Of a manifest's other fields, whatever their order and spacing."""
    return file_digest(json.dumps(fields, sort_keys=True).encode())
