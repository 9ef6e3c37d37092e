"""The study's graph: neighbours from the shapes or a file, the user's changes, then detached parts."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd

from model.config.geography import Areas
from model.core.errors import AtlasError, Findings
from model.core.series import Positions
from model.core.text import listed
from model.geography.ids import match_ids
from model.geography.neighbours import edge_keys, links_to_detached, tidy_edges, touching
from model.tables.read import read_table
from model.tables.settings import TableFile

PAIR = ("area_a", "area_b")
MOSTLY_DETACHED = 0.25  # the share of areas needing a link from which gaps are likelier than islands


def build_links(
    shapes: gpd.GeoSeries, names: pd.Series, shapeless: tuple[str, ...], areas: Areas, findings: Findings
) -> tuple[Positions, tuple[tuple[str, str], ...]]:
    """The edges of a connected graph, and the ids of the links that were made to connect it."""
    ids = shapes.index
    found = (
        _from_file(ids, shapeless, areas, findings) if areas.neighbours else touching(shapes, areas.tolerance)
    )
    wanted = _from_config(ids, areas, "add_links", findings)
    unwanted = edge_keys(_from_config(ids, areas, "remove_links", findings))

    def describe(edges: Positions) -> str:
        labels = np.where(names == ids, ids, names + " (" + ids + ")")
        return listed((f"{first} to {second}" for first, second in labels[edges]), 20)

    edges = tidy_edges(np.vstack([found, wanted]))
    edges = edges[~np.isin(edge_keys(edges), unwanted)]
    added = links_to_detached(shapes, edges)
    if (needed := np.isin(edge_keys(added), unwanted)).any():
        findings.refuse(
            f"Removing these links leaves part of the map detached: {describe(added[needed])}.",
            "Link that part to another area with `add_links`.",
            place="areas.remove_links",
        )
    if len(added):
        findings.note(
            f"Links added to join detached parts to their nearest area ({len(added):,}): {describe(added)}. "
            "`add_links` and `remove_links` under [areas] change them."
        )
    if not areas.neighbours and len(added) > max(10, MOSTLY_DETACHED * len(ids)):
        findings.note(
            "Many areas touch no other. If they are not islands, the shapes have gaps between them: "
            "raise `tolerance` under [areas], or give a `neighbours` file."
        )
    return tidy_edges(np.vstack([edges, added])), tuple(map(tuple, ids.to_numpy()[added]))


def _from_config(ids: pd.Index, areas: Areas, key: str, findings: Findings) -> Positions:
    named = pd.Index([area for pair in getattr(areas, key) for area in pair], dtype="str")
    positions = match_ids(named, list(ids))
    if (positions < 0).any():
        findings.refuse(
            f"These areas are not on the map: {listed(named[positions < 0].unique())}.",
            f"Use the values of `{areas.id}` in {areas.file.name}.",
            place=f"areas.{key}",
        )
    pairs = positions.reshape(-1, 2)
    return tidy_edges(pairs[(pairs >= 0).all(axis=1)])


def _from_file(ids: pd.Index, shapeless: tuple[str, ...], areas: Areas, findings: Findings) -> Positions:
    assert areas.neighbours
    try:
        rows = read_table(TableFile(file=areas.neighbours), findings, PAIR)
    except AtlasError as error:
        remedy = "Give a table with the header `area_a,area_b` and a row for each pair."
        raise AtlasError(
            *(
                replace(problem, remedy=remedy) if problem.setting == "columns" else problem
                for problem in error.problems
            )
        ) from error
    ends = []
    for column in PAIR:
        labels, codes = rows.distinct(column)
        ends.append(match_ids(labels, [*ids, *shapeless])[codes])
        remedy = f"Use the values of `{areas.id}` in {areas.file.name}."
        rows.refuse(ends[-1] < 0, "These areas are not in the boundaries.", remedy, quote=column)
    pairs = np.column_stack(ends)
    return tidy_edges(pairs[((pairs >= 0) & (pairs < len(ids))).all(axis=1)])
