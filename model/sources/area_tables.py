"""Tables about the areas themselves: places to search for, and covariates."""

import numpy as np
import pandas as pd

from model.config.geography import Covariates, Places
from model.config.sources import CountsTable
from model.core.errors import AtlasError, Findings
from model.core.text import listed, spelling_key
from model.geography.ids import BLANK, area_positions
from model.geography.map import Geography
from model.tables.read import ANY, read_table
from model.tables.values import numbers


def read_places(section: Places, geography: Geography, findings: Findings) -> pd.DataFrame:
    """`name` and `area_id`, sorted. A place that spans several areas has a row for each."""
    rows = read_table(section, findings, ("name", "area_id"))
    area = area_positions(rows, geography, unknown_ok=True)
    usable = (area >= 0) & (rows.text("name") != "").to_numpy()
    if not usable.any():
        findings.refuse(
            "No place has both a name and an area on the map.", "Fill them in.", file=section.file
        )
    elif not usable.all():
        rows.note(f"places without a name or an area on the map are left out ({(~usable).sum():,}).")
    places = {"name": rows.text("name").array[usable], "area_id": geography.areas.index[area[usable]]}
    return pd.DataFrame(places).drop_duplicates().sort_values(["name", "area_id"], ignore_index=True)


def read_covariates(
    section: Covariates, geography: Geography, findings: Findings, counts: CountsTable | None = None
) -> pd.DataFrame:
    """A numeric column for each covariate, sorted by name, in the order of the areas."""
    use = section.use or tuple(name for name in section.columns if name != "area_id")
    rows = read_table(section, findings, ("area_id", *use), others=None if use else ANY)
    area = area_positions(rows, geography)
    rows.refuse(area == BLANK, "These rows name no area.", "Give each an `area_id`, or delete it.")
    rows, area = rows.keep(area >= 0), area[area >= 0]
    rows.refuse_repeats(area_id=area)

    ids = geography.areas.index
    columns = [name for name in rows.frame if spelling_key(name) not in ("areaid", "name", "areaname")]
    table = pd.DataFrame(np.nan, ids, sorted(use or columns))
    _refuse_outcomes(section, list(table), counts)
    rows.note(f"the covariates are: {listed(table, 30)}.")
    if table.columns.empty:
        rows.refuse_table("There is no covariate beside `area_id`.", "Add a numeric column.")
    if len(absent := ids.delete(area)):
        rows.refuse_table(
            f"These areas have no row: {listed(absent)}.", "Every area needs a value of each covariate."
        )
    for at, name in enumerate(table):
        if not rows.text(name).str.contains("[0-9]").any():
            rows.refuse_table(
                f"`{name}` is not numeric.",
                'Name the covariates under [covariates], as in `use = ["income"]`.',
            )
            continue
        table.iloc[area, at] = numbers(rows, name, negative_ok=True)
        if table[name].nunique() == 1:
            rows.refuse_table(f"`{name}` is the same in every area.", "Leave it out.")
    if table.size and table.notna().all(axis=None) and (table.nunique() > 1).all():
        standard = (table - table.mean()) / table.std()
        if np.linalg.matrix_rank(standard.to_numpy(), rtol=1e-6) < table.shape[1]:
            rows.refuse_table(
                f"One of {listed(table.columns, 12)} follows exactly from the others.", "Leave one out."
            )
    return table


def _refuse_outcomes(section: Covariates, names: list[str], counts: CountsTable | None) -> None:
    """A count would explain itself, and would enter a published fit without being suppressed."""
    outcomes = {"observed"}
    if counts:
        outcomes.add(spelling_key(str(counts.columns.get("observed", "observed"))))
    remedy = 'Name the covariates under [covariates], as in `use = ["income"]`.'
    if found := [name for name in names if spelling_key(str(section.columns.get(name, name))) in outcomes]:
        what = f"`{found[0]}` is what the model explains, so it cannot be a covariate."
        raise AtlasError.of(what, remedy, file=section.file)
