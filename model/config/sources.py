"""Settings for the tables that counts and expected counts come from."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PrivateAttr, model_validator

from model.core.period import Period
from model.core.section import Section, as_list
from model.core.series import RATIOS, Sex
from model.core.text import toml_value
from model.tables.settings import Part, TableFile


def _period(value: object) -> Period:
    if not (period := value if isinstance(value, Period) else Period.parse(str(value).strip())):
        raise ValueError('write a period as "2012-2016", or a single year as "2016"')
    return period


def _ordered(ends: tuple[int, int]) -> tuple[int, int]:
    if not 0 <= ends[0] <= ends[1]:
        raise ValueError("give the smallest and the largest count, such as [1, 4]")
    return ends


def _event(word: str) -> str:
    word = " ".join(word.lower().split())
    if not re.fullmatch(r"[^\W\d_]+( [^\W\d_]+)*", word) or not 3 < len(word) <= 40:
        raise ValueError(f'give a plural in 4 to 40 letters, such as "{min(RATIOS)}" or "admissions"')
    return word


EventWord = Annotated[str, AfterValidator(_event)]
Periods = tuple[Annotated[Period, BeforeValidator(_period)], ...]
CountRange = Annotated[tuple[int, int], AfterValidator(_ordered)]


class Codes(Section):
    """Codes that several tables use. They apply to each column whose numbers they cover."""

    sex_codes: dict[str, Literal[Sex, "unknown"]] = Field(default_factory=dict)
    """The meaning of the file's own codes, such as `{ 0 = "female", 1 = "male" }`."""
    age_codes: dict[str, str] = Field(default_factory=dict)
    """The band of each coded age group, such as `{ 1 = "0-4", 2 = "5-9" }`."""


class Table(Codes, TableFile):
    heading: ClassVar[str] = "this table's section"
    _shared: Codes = PrivateAttr(Codes())

    cancer_names: dict[str, str] = Field(default_factory=dict)
    """What the atlas calls the table's cancers, such as `{ "Breast (C50)" = "Breast" }`."""
    leave_out_unknown_areas: bool = False
    """Leaves out rows whose area is not in the boundaries, and accounts for them. Otherwise they stop
    the run."""

    def share(self, codes: Codes) -> None:
        self._shared = codes

    def codes(self, setting: Literal["sex_codes", "age_codes"], labels: Iterable[str]) -> Mapping[str, str]:
        """The table's own, or else those of [codes] if they cover every number in the column."""
        shared = getattr(self._shared, setting)
        numbers = {text.lstrip("0") for label in labels if (text := label.removesuffix(".0")).isdecimal()}
        return getattr(self, setting) or (shared if numbers <= {code.lstrip("0") for code in shared} else {})


class CountsTable(Table):
    """Aggregated counts. Write [[counts]] for each of several tables."""

    heading = "[counts]"

    event: EventWord = "diagnoses"
    """What is counted: "deaths", or any plural such as "admissions". The page and the exports follow."""
    suppressed: CountRange | None = None
    """The smallest and largest count behind a word such as `Suppressed` or `n.p.`."""
    blank: CountRange | None = None
    """The same for a blank cell, which is otherwise missing: `[0, 0]` where it means none."""
    omitted: CountRange | None = None
    """The smallest and largest count behind an absent row, for a table that omits its suppressed rows."""
    person_years: bool | None = None
    """Whether a `population` column is summed over the years of its period (true) or is a yearly average."""
    add_repeats: bool = False
    """Adds up rows for the same area, cancer and stratum, as where each row is one case."""
    age_standardised: bool = True
    """Set to false if the `expected` column was made without ages."""


class Cases(Table):
    """One row for each tumour. Write [[cases]] for each of several lists, such as diagnoses and deaths."""

    heading, confidential = "[cases]", True

    event: EventWord = "diagnoses"
    """What a row is. For a list of deaths, `diagnosis_date` is the date of death."""
    follow_up_end: date | None = None
    """The last day on which a death would have been recorded."""
    status_codes: dict[str, Literal["alive", "dead", "unknown"]] = Field(default_factory=dict)
    """The meaning of the codes in `died`, such as `{ 1 = "alive", 0 = "dead" }`. Without it, 1 is dead."""
    codes_are_icd10: bool = False
    """Confirms that the codes are ICD-10 although the table has a morphology column."""


class Population(Table):
    """Residents by area: a row for each stratum, or a column for each age group or year."""

    sheet_by_sex: dict[Literal["male", "female"], str] = Field(default_factory=dict)
    """For a workbook with a sheet for each sex: `{ male = "Table 1", female = "Table 2" }`."""
    person_years: bool | None = None
    """Whether figures for a period of several years are summed over them (true) or are a yearly average."""
    absent_as_zero: bool = False
    """Reads an area or stratum without a row as having no residents. Otherwise it stops the run."""

    @model_validator(mode="after")
    def _sheets_are_named_once(self) -> Self:
        if self.sheet_by_sex and any(part.sheet or "sex" in (part.model_extra or ()) for part in self.parts):
            raise ValueError("give sheets and sexes in `sheet_by_sex` or in `parts`, not both")
        return self

    @property
    def pieces(self) -> tuple[Part, ...]:
        sheets = [{"sheet": sheet, "sex": sex} for sex, sheet in self.sheet_by_sex.items()]
        return tuple(part.model_copy(update=sheet) for part in super().pieces for sheet in sheets or [{}])

    def remedy_for_sheets(self, sheets: list[str]) -> str:
        by_sex = toml_value({"male": sheets[0], "female": sheets[1]})
        return super().remedy_for_sheets(sheets) + f" If each sex has its own, set `sheet_by_sex = {by_sex}`."


class ReferenceRates(Table):
    """Rates to standardise to, in place of the whole map's."""

    per: PositiveFloat = 100_000
    """The number of person-years that each `rate` refers to."""


class Standardisation(Section):
    """How expected counts and national rates are made."""

    age_groups: Annotated[tuple[str, ...], BeforeValidator(as_list)] | None = Field(
        default=None, min_length=1
    )
    """The bands to standardise by, such as `["0-39", "40-64", "65+"]`. Other ages are left out. The
    default is 15-19 to 85+, merged as far as the tables need. "all" is the same from birth."""
    strata: tuple[str, ...] = ()
    """Further columns to standardise by, such as `race`. Name `year` to use each year's own rates."""
    scale_expected: bool = False
    """Scales each series' expected counts to add up to its cases, so that 1 is this map's own average."""
    standard: Literal["world", "segi", "europe", "australia", "usa"] = "world"
    """The standard population of the national rate: WHO World, Segi World, European 2013, Australian
    2001 or US 2000."""


class CoveredAreas(Section):
    """Areas that the registry did not always cover. Their other years count neither cases nor people."""

    areas: tuple[str, ...] = ()
    """Their ids."""
    groups: dict[str, str] = Field(default_factory=dict)
    """Or a group of areas, such as `{ state = "Tasmania" }`."""
    years: Annotated[Periods, BeforeValidator(as_list)]
    """The years that were covered, such as "2015-2019", or a list of such runs."""

    @model_validator(mode="after")
    def _names_areas(self) -> Self:
        if not (self.areas or self.groups):
            raise ValueError("give `areas` or `groups`")
        return self


class Trends(Section):
    """Its presence adds a map of change, and one for each step, beside the pooled maps."""

    years: Annotated[Period, BeforeValidator(_period)] | None = None
    """Such as "1996-2019". The default is all whole years."""
    every: int = Field(1, ge=1, le=30)
    """The years in a step, counted back from the last. A table of longer periods keeps those."""
    cancers: tuple[str, ...] = ()
    """The default is all with at least 10 cases a step and 200 in all."""
    sexes: tuple[Sex, ...] = ()
    """The default is persons, or a cancer's only sex."""


class Cancer(Section):
    name: str = Field(min_length=1)
    """What the page calls this cancer. The name of a shipped group brings its codes and sexes."""
    icd10: tuple[str, ...] = ()
    """Its codes and ranges of codes, such as `["C18-C20", "C26.0"]`."""
    contains: tuple[str, ...] = ()
    """Values of the table's `cancer` column. Where the table has rows under this cancer's own name,
    these are the cancers that those rows include. Otherwise they are added up to make it."""
    sexes: tuple[Sex, ...] = ()
    """A map is made for each. The default is all that the data can give."""
    periods: Periods = ()
    """A map is made for each, such as `["2007-2011", "2012-2016"]`. By default all years are pooled."""
    events: tuple[EventWord, ...] = ()
    """The sources that this block is for, such as `["deaths"]`. The default is all of them."""
