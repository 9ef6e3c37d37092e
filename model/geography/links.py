"""The study's graph: neighbours from the shapes or a file, the user's changes, then detached parts."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd

from model.config.geography import Areas
from model.core.errors import AtlasError, Doubt, Findings
from model.core.series import Positions
from model.core.text import listed
from model.geography.ids import match_ids
from model.geography.neighbour_files import LISTS, read_links
from model.geography.neighbours import edge_keys, links_to_detached, tidy_edges, touching
from model.tables.read import read_table
from model.tables.settings import TableFile

PAIR = ("area_a", "area_b")
MOSTLY_DETACHED = 0.25  # the share of areas needing a link from which gaps are likelier than islands


def build_links(
    shapes: gpd.GeoSeries, names: pd.Series, every: pd.Index, areas: Areas, findings: Findings
) -> tuple[Positions, tuple[tuple[str, str], ...]]:
    """The edges of a connected graph, and the ids of the links that were made to connect it.

    `every` is all of the ids in the boundary file, in its order.
    """
    ids = shapes.index
    found = (
        _from_file(shapes, every, areas, findings) if areas.neighbours else touching(shapes, areas.tolerance)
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


def _from_file(shapes: gpd.GeoSeries, every: pd.Index, areas: Areas, findings: Findings) -> Positions:
    assert areas.neighbours
    file = areas.neighbours
    as_in_r = (
        read_links(file, every)
        if file.is_file() and file.suffix.lower() in (*LISTS, ".csv", ".txt")
        else None
    )
    pairs = shapes.index.get_indexer(every)[
        _from_pairs(every, areas, findings) if as_in_r is None else as_in_r
    ]
    edges = tidy_edges(pairs[(pairs >= 0).all(axis=1)])
    if as_in_r is not None and len(edges):
        borders = edge_keys(touching(shapes, areas.tolerance))
        if (shared := np.isin(borders, edge_keys(edges)).sum()) < min(len(borders), len(edges)) / 2:
            what = (
                f"Only {shared:,} of its {len(edges):,} links join areas that touch, as if their order "
                "differed."
            )
            remedy = "Make it from the boundary file as that is now, or give it the ids."
            findings.doubts.append(Doubt("neighbours", what, remedy, file))
    return edges


def _from_pairs(every: pd.Index, areas: Areas, findings: Findings) -> Positions:
    assert areas.neighbours
    try:
        rows = read_table(TableFile(file=areas.neighbours), findings, PAIR)
    except AtlasError as error:
        remedy = (
            "Give a row for each pair under the header `area_a,area_b`; or a matrix, a .gal or a .graph file."
        )
        raise AtlasError(
            *(replace(one, remedy=remedy) if one.setting == "columns" else one for one in error.problems)
        ) from error
    ends = []
    for column in PAIR:
        labels, codes = rows.distinct(column)
        ends.append(match_ids(labels, list(every))[codes])
        remedy = f"Use the values of `{areas.id}` in {areas.file.name}."
        rows.refuse(ends[-1] < 0, "These areas are not in the boundaries.", remedy, quote=column)
    pairs = np.column_stack(ends)
    return pairs[(pairs >= 0).all(axis=1)]
