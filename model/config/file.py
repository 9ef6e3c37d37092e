"""The whole of atlas.toml, and its reader."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self, get_args

from babel import Locale, UnknownLocaleError
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from model.config.fitting import ModelSettings, Outlier, Privacy
from model.config.geography import Areas, Correspondence, Covariates, ImportedEstimates, Places
from model.config.indicators import Indicator
from model.config.page import Page
from model.config.plausibility import Plausibility
from model.config.sources import (
    Cancer,
    Cases,
    Codes,
    CountsTable,
    CoveredAreas,
    Population,
    ReferenceRates,
    Standardisation,
    Table,
    Trends,
)
from model.config.survival import FollowUpTable, LifeTable, Survival
from model.core.errors import AtlasError, Problem
from model.core.language import ENGLISH, phrase
from model.core.section import Section, as_list

VERSION = 1


def language_code(code: str) -> str:
    try:
        return str(Locale.parse(code.replace("_", "-"), sep="-")).replace("_", "-")
    except (ValueError, UnknownLocaleError):
        raise ValueError('give a language\'s code, such as "nl" or "pt-BR"') from None


LanguageCode = Annotated[str, AfterValidator(language_code)]


class Config(Section):
    version: int = Field(VERSION, ge=1)
    """The format version of this file. A file without one is version 1."""
    title: str = phrase("Cancer Atlas")
    """The heading of the page."""
    average: str = phrase("national average")
    """What a ratio of 1 is called."""
    languages: Annotated[tuple[LanguageCode, ...], Field(min_length=1, max_length=12)] = (ENGLISH,)
    """The page's [languages](languages.md), such as `["nl", "en"]`. The first is the default."""
    seed: int = Field(1, ge=0)
    """Together with a series' name, this decides all of its random numbers."""
    simulated: bool = False
    """Labels every page, sentence, export and figure as simulated."""

    areas: Areas
    counts: Annotated[tuple[CountsTable, ...], BeforeValidator(as_list)] = ()
    cases: Annotated[tuple[Cases, ...], BeforeValidator(as_list)] = ()
    population: Population | None = None
    correspondence: Correspondence | None = None
    codes: Codes = Codes()
    reference_rates: ReferenceRates | None = None
    standardisation: Standardisation = Standardisation()
    cancer: tuple[Cancer, ...] = ()
    trends: Trends | None = None
    indicator: tuple[Indicator, ...] = ()
    coverage: tuple[CoveredAreas, ...] = ()
    life_table: LifeTable | None = None
    follow_up: FollowUpTable | None = None
    survival: Survival = Survival()
    covariates: Covariates | None = None
    estimates: ImportedEstimates | None = None
    places: Places | None = None
    plausibility: Plausibility = Plausibility()
    model: ModelSettings = ModelSettings()
    outlier: tuple[Outlier, ...] = ()
    privacy: Privacy = Privacy()
    page: Page = Page()
    _folder: Path = PrivateAttr(Path())

    def model_post_init(self, context: Any) -> None:
        self._folder = (context or {}).get("folder", Path())

    def catalogue(self, language: str) -> Path:
        """Where the registry's own texts in a language are, if it has any."""
        return self._folder / f"{language}.po"

    @model_validator(mode="after")
    def _outline_is_a_group(self) -> Self:
        if self.page.outline and self.page.outline not in self.areas.groups:
            raise ValueError("`outline` under [page] must be one of the `groups` under [areas]")
        return self

    @model_validator(mode="after")
    def _share_codes(self) -> Self:
        for table in (*self.counts, *self.cases, *self.indicator, *dict(self).values()):
            if isinstance(table, Table):
                table.share(self.codes)
        return self

    def cancers(self, event: str) -> list[Cancer]:
        return [one for one in self.cancer if not one.events or event in one.events]

    @property
    def patients(self) -> Cases | None:
        """The case list that survival is of."""
        return min(self.cases, key=lambda one: one.event != "diagnoses", default=None)


def load_config(path: Path) -> Config:
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise AtlasError.of(
            f"{error.strerror}.", "`atlas init FOLDER` writes a config.", file=path
        ) from error
    except UnicodeDecodeError as error:
        raise AtlasError.of("This is not UTF-8 text.", "Save the config as UTF-8.", file=path) from error
    except tomllib.TOMLDecodeError as error:
        remedy = "Text needs quotes, and a Windows path needs single ones."
        raise AtlasError.of(f"This is not valid TOML: {error}.", remedy, file=path) from error
    if isinstance(fields.get("version"), int) and fields["version"] > VERSION:
        what = f"This config has format version {fields['version']}, and this program reads up to {VERSION}."
        raise AtlasError.of(what, "Upgrade cancer-atlas.", file=path)
    try:
        return Config.model_validate(fields, context={"folder": path.parent})
    except ValidationError as error:
        # A section that may be repeated is numbered only where it was.
        single = "|".join(name for name in ("counts", "cases") if not isinstance(fields.get(name), list))
        problems = problems_of(error, Config, path)
        raise AtlasError(
            *(replace(one, place=re.sub(rf"^({single})\[1]", r"\1", one.place)) for one in problems)
        ) from error


def problems_of(error: ValidationError, section: type[BaseModel], path: Path | str = "") -> list[Problem]:
    return [_problem(detail, section, path) for detail in error.errors()]


def input_files(value: object) -> Iterator[Path]:
    """Every file that a config, or a part of one, names."""
    if isinstance(value, Config):
        yield from map(value.catalogue, value.languages)
    if isinstance(value, Path):
        yield value
    elif isinstance(value, BaseModel | dict):
        yield from input_files(list(dict(value).values()))
    elif isinstance(value, tuple | list):
        for item in value:
            yield from input_files(item)


def section_type(annotation: Any) -> type[BaseModel] | None:
    """The section inside an annotation such as `Cases | None` or `tuple[Cancer, ...]`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_type, get_args(annotation))), None)


def _problem(detail: ErrorDetails, section: type[BaseModel], path: Path | str) -> Problem:
    location = detail["loc"]
    place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    if detail["type"] == "missing":
        return Problem("This setting is required.", "Add it.", path, place)
    if detail["type"] == "tuple_type":
        value = detail["input"]
        remedy = (
            f"Write [[{place}]]." if isinstance(value, dict) else f"Write [{json.dumps(value, default=str)}]."
        )
        return Problem("This must be a list, even of one.", remedy, path, place)
    if detail["type"].startswith("date_"):
        return Problem("This is not a date.", "Write it like 2019-12-31.", path, place)
    if detail["type"] == "model_type":
        return Problem(
            "This must be a section of settings.",
            f"Write [{place.removesuffix('[1]')}], with its keys below.",
            path,
            place,
        )
    if detail["type"] != "extra_forbidden":
        return Problem(detail["msg"].removeprefix("Value error, ").rstrip(".") + ".", "", path, place)
    for part in location[:-1]:
        if isinstance(part, str) and part in section.model_fields:
            section = section_type(section.model_fields[part].annotation) or section
    key = str(location[-1])
    if path and key in Config.model_fields and not section_type(Config.model_fields[key].annotation):
        remedy = "Move it above the first [section]."
    elif nearest := difflib.get_close_matches(key, section.model_fields, n=1):
        remedy = f"Did you mean `{nearest[0]}`?"
    else:
        remedy = f"The settings here are: {', '.join(section.model_fields)}."
    return Problem("There is no such setting.", remedy, path, place)
