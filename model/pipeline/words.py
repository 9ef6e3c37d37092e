"""What a config says to readers. None of it changes a number, so changing it reads and fits nothing."""

from dataclasses import dataclass
from typing import Any

from model.config.file import Config
from model.config.page import Page
from model.core.errors import Findings
from model.sources.catalogues import read_catalogues


@dataclass(frozen=True)
class Words:
    fields: dict[str, Any]  # of a manifest
    notes: list[str]


def words_of(config: Config) -> Words:
    catalogues = read_catalogues(config, findings := Findings())
    findings.raise_problems()
    fields = {"title": config.title, "page": config.page, "catalogues": catalogues}
    fields |= {"languages": tuple(dict.fromkeys(config.languages))}
    return Words(fields, findings.notes)


def without_words(config: Config) -> Config:
    return config.model_copy(update={"title": "", "page": Page(), "languages": ()})
