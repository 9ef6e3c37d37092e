"""Settings for the boundaries, their neighbours and the places that can be searched for."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, field_validator

from model.config.sources import EventWord, Table
from model.core.section import ConfigPath, Section, as_list

PLANE = "plane"


class Areas(Section):
    file: ConfigPath
    """The boundaries: anything that geopandas reads."""
    layer: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """The layer or layers to read. By default, all that have the `id` column."""
    keep: dict[str, Annotated[tuple[str | int, ...], BeforeValidator(as_list)]] = Field(default_factory=dict)
    """Maps only the features with these values, such as `{ level = 3, state = ["Iowa", "Ohio"] }`."""
    encoding: str | None = None
    """The encoding of a shapefile's text, where it has no .cpg file and is neither UTF-8 nor Windows-1252."""
    crs: str | None = None
    """The coordinate system, such as "EPSG:27700", where the file's is missing or wrong; or "plane"."""
    id: str = "area_id"
    """The column that identifies an area."""
    name: str | None = None
    """The column of area names."""
    groups: tuple[str, ...] = ()
    """Columns to summarise by, such as state or remoteness."""
    neighbours: ConfigPath | None = None
    """A table of `area_a,area_b`, an adjacency matrix, a .gal file or an INLA .graph file. Without it,
    neighbours come from the shapes."""
    tolerance: float | None = Field(None, ge=0)
    """The widest gap between neighbours: 1 metre, or on a plain plane 1/1000 of a typical area's width."""
    add_links: tuple[tuple[str, str], ...] = ()
    """Pairs of ids to make neighbours, such as the two ends of a ferry route."""
    remove_links: tuple[tuple[str, str], ...] = ()
    """Pairs of ids that are not to be neighbours."""

    @field_validator("groups")
    @classmethod
    def _usable_groups(cls, groups: tuple[str, ...]) -> tuple[str, ...]:
        if taken := {"name", "geometry", "area_id"}.intersection(groups):
            raise ValueError(f"a group column cannot be called `{min(taken)}`; rename it in the file")
        return tuple(dict.fromkeys(groups))

    @field_validator("crs")
    @classmethod
    def _known_crs(cls, crs: str | None) -> str | None:
        from pyproj import CRS
        from pyproj.exceptions import CRSError

        try:
            if crs not in (None, PLANE):
                CRS(crs)
        except CRSError:
            raise ValueError(f'give a code such as "EPSG:27700", or "{PLANE}"') from None
        return crs


class Places(Table):
    """Suburbs or postcodes for the search box: `name` and `area_id`."""


class Correspondence(Table):
    """Carries tables from old area ids to the map's: `from_id`, `to_id`, and `share` where an area was
    split.
    """

    heading = "[correspondence]"

    tables: tuple[Literal["counts", "cases", "population", "indicator"], ...] | None = None
    """The sections that use the old ids. The default is each that has an id which is no longer on the map."""
    until: int | None = None
    """The last year of the old areas, where an id went on to mean a different area."""


class Covariates(Table):
    """Area-level covariates for the SIR model: `area_id`, a numeric column for each, and perhaps `period`."""

    use: tuple[str, ...] = ()
    """The columns to use. The default is all but `area_id` and `name`."""
    labels: dict[str, str] = Field(default_factory=dict)
    """What readers see in place of a column's name, such as `{ income = "Median income" }`."""
    units: dict[str, str] = Field(default_factory=dict)
    """Such as `{ income = "dollars" }`."""


class ImportedEstimates(Table):
    """Percentiles, or rates with 95% intervals, that were made elsewhere and are shown without fitting."""

    heading = "[estimates]"

    measure: str | None = None
    """What the ratios are, for a table without a `measure` column. The default is "sir"."""
    event: EventWord = "diagnoses"
    """What the "sir" rows count. The page's wording follows."""
    higher_is: Literal["better", "worse"] | None = None
    """For rows whose measure is "proportion", such as survey estimates of smoking."""
    reference_id: Annotated[str, BeforeValidator(str)] | None = None
    """For rates: the id of the row that holds the average, such as the whole state's."""
    reference: PositiveFloat | None = None
    """Or the average itself. For ratios that are percentages it is 100."""
    age_standardised: bool = True
    """Set to false if the ratios were made without ages."""
