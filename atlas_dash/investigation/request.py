"""The options of `atlas investigate`, checked before any file is read."""

import math
from dataclasses import dataclass

import geopandas as gpd

from model.clusters.scan import MAX_SHARE
from model.core.errors import AtlasError, Findings
from model.core.period import Period
from model.inquiry.place import Place, around, named


@dataclass(frozen=True)
class Request:
    cancer: str | None = None
    years: str | None = None
    sex: str | None = None
    event: str | None = None
    areas: tuple[str, ...] = ()
    point: str | None = None
    distance: float | None = None
    name: str | None = None  # what the page calls the place
    max_share: float = MAX_SHARE

    def __post_init__(self) -> None:
        findings = Findings()
        if [self.point is not None, self.distance is not None] != [not self.areas] * 2:
            findings.refuse("Say where, in one way.", "Give --area, or else both --point and --distance.")
        if self.years is not None and not self.period:
            findings.refuse(f"`{self.years}` is not a run of years.", "Write 2012-2016.", place="--years")
        if not 0 < self.max_share < 1:
            findings.refuse("It must lie between 0 and 1.", "For a tenth, give 0.1.", place="--max-share")
        with findings.collecting():
            self._coordinates()
        findings.raise_problems()

    @property
    def period(self) -> Period | None:
        return Period.parse((self.years or "").strip())

    def place(self, areas: gpd.GeoDataFrame) -> Place:
        point = self._coordinates()
        return around(areas, point, self.distance or 0) if point else named(areas, self.areas)

    def _coordinates(self) -> tuple[float, float] | None:
        if self.point is None:
            return None
        try:
            x, y = map(float, self.point.replace("−", "-").split(","))
        except ValueError:
            x = y = math.nan
        if not math.isfinite(x + y):
            remedy = "Write the longitude, a comma and the latitude, such as -81.69,41.50."
            raise AtlasError.of(f"`{self.point}` is not a point.", remedy, place="--point")
        return x, y
