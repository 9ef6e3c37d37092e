"""The areas, and which are neighbours."""

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from model.config.geography import Correspondence
from model.core.series import Positions


@dataclass(frozen=True)
class Moves:
    """How former areas lie in the map's. `table` has `from_id`, the position `area`, and its `share`."""

    section: Correspondence
    table: pd.DataFrame


@dataclass(frozen=True)
class Geography:
    # Indexed by text `area_id`, sorted. Columns: `name`, the group columns as text, and the full shapes
    # in longitude and latitude (continuous across the date line), or on a plain plane with no CRS.
    areas: gpd.GeoDataFrame
    edges: Positions  # (link, 2), each pair once with the smaller position first, sorted
    added_links: tuple[tuple[str, str], ...] = ()  # ids of the links made to reach detached parts
    groups: tuple[str, ...] = ()
    shapeless: tuple[str, ...] = ()  # ids of records without a shape, which are not in `areas`
    not_kept: tuple[str, ...] = ()  # likewise of those that the config does not keep
    moves: Moves | None = None
