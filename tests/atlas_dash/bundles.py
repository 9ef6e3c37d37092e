"""Bundles for the dashboard's tests and benchmarks, with log-normal posteriors in place of fits."""

import base64

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.special import ndtr, ndtri

from model.bundle.format import PERCENTILES, CovariateEffect, Entry, Estimates, Manifest
from model.bundle.write import write_manifest, write_map, write_series
from model.config.page import Page
from model.core.series import National, SeriesName
from model.core.wave import WAVE_POINTS
from model.publishing.install import site_maker, switch_to

MARKUP = "<img src=x onerror=alert(1)>"
LINK = "<a href='/x'><b>bold</b></a>"
COLUMNS, ROWS = 10, 6
WEST, SOUTH = 10, 0  # each area is a square of one degree
NAMES = {0: MARKUP, 1: "=1+1", 2: LINK, 23: "Saint-Étienne", 24: "Tromsø", 35: "Highbury", 59: "Nowhere"}
HIGH, UNSURE, LOW, EMPTY = 35, 23, 24, 59

LUNG = SeriesName("sir", "Lung", "persons", "2012-2016")
LUNG_EHR = SeriesName("ehr", "Lung", "persons", "2012-2016")
BREAST = SeriesName("sir", "Breast", "female", "2012-2016")
BRAIN = SeriesName("sir", "Brain", "persons", "2012-2016")


def summaries(mean, sd):
    """The bundle's columns for Normal(mean, sd) log ratios."""
    table = pd.DataFrame({name: np.exp(mean + sd * ndtri(share)) for name, share in PERCENTILES.items()})
    table["prob_above"] = ndtr(mean / sd)
    table["confidence"] = np.abs(2 * table["prob_above"] - 1)
    return table


def estimates(entry, mean, sd, groups):
    """`groups` is indexed by area id, and a missing mean is an area with no estimate."""
    areas = summaries(mean, sd).set_axis(groups.index)
    bell = np.exp(-(np.linspace(-3.5, 3.5, WAVE_POINTS) ** 2) / 2)
    heights = bell * np.random.default_rng(0).normal(1, 0.03, (len(mean), WAVE_POINTS))  # as rough as draws
    heights = np.rint(255 * heights / heights.max(axis=1, keepdims=True)).astype(np.uint8)
    waves = [base64.b64encode(wave).decode() for wave in heights]
    areas = areas.assign(wave_from=mean - 3.5 * sd, wave_to=mean + 3.5 * sd)
    areas["wave"] = pd.Series(waves, groups.index).where(~np.isnan(mean))
    rows = []
    for grouping, labels in groups.items():
        members = pd.Series(mean, groups.index).groupby(labels)
        table = summaries(members.mean().to_numpy(), 0.1 / np.sqrt(members.size().to_numpy()))
        for name in ("p10", "p50", "p90"):
            table[f"excess_{name}"] = (table[name] - 1) * 5 * members.size().to_numpy()
        rows.append(table.assign(grouping=grouping, group=members.size().index))
    return Estimates(entry, areas, pd.concat(rows) if rows else pd.DataFrame())


def write_small(folder, *, named=True, **fields):
    """Sixty square areas, with series of every kind and status. Returns the manifest."""
    number = np.arange(COLUMNS * ROWS)
    x, y = WEST + number % COLUMNS, SOUTH + number // COLUMNS
    ids = pd.Index([f"A{area:02}" for area in number], name="area_id")
    names = [NAMES.get(area, f"Area {area}") for area in number] if named else ids
    areas = gpd.GeoDataFrame({"name": names}, ids, geometry=shapely.box(x, y, x + 1, y + 1), crs=4326)
    groups = pd.DataFrame(
        {"state": np.where(x < WEST + 4, "West", "East"), "income_class": [f"Class {n % 3}" for n in number]},
        ids,
    )
    places = pd.DataFrame(
        {"name": ["Little Whinging", "4000", "Mount Doom"], "area_id": ["A35", "A12", "A07"]}
    )
    diagnoses = {"years": 5, "national": National(6000, 1200, 43.21, "World"), "variation_p": 0.001}
    effect = CovariateEffect(name="smoking", p025=1.01, p10=1.02, p50=1.045, p90=1.07, p975=1.08)
    entries = [
        Entry(name=LUNG, covariates=(effect,), **diagnoses),
        Entry(name=SeriesName("sir", "Lung", "male", "2012-2016"), **diagnoses),
        Entry(name=SeriesName("sir", "Lung", "persons", "2007-2011"), **diagnoses),
        Entry(
            name=LUNG_EHR, years=5, national=National(per_year=900, relative_survival=0.18), variation_p=0.07
        ),
        Entry(name=BREAST, approximate=True),
        Entry(name=SeriesName("sir", "../x", "male", ""), event="deaths", age_standardised=False),
    ]
    written = []
    for seed, entry in enumerate(entries):
        rng = np.random.default_rng(seed)
        mean, sd = rng.normal(0, 0.2, len(ids)), rng.uniform(0.08, 0.25, len(ids))
        sign = -1 if seed else 1
        mean[[HIGH, UNSURE, LOW, EMPTY]] = sign * np.log([1.23, 1.3, 0.6, np.nan])
        sd[[HIGH, UNSURE, LOW]] = 0.05, 0.5, 0.1
        written.append(write_series(folder, estimates(entry, mean, sd, groups)))
    written += [
        Entry(
            name=SeriesName("ehr", "Breast", "female", "2012-2016"), status="no_map", reason="Too few deaths."
        ),
        Entry(name=BRAIN, status="failed", reason="It did not converge."),
    ]
    page = Page(source="A test registry", about=f"First note.\n\n{MARKUP}", zoom={"Port": (10, 0, 12, 2)})
    settings = {
        "title": "Test <i>Atlas</i>",
        "average": "national average",
        "private": False,
        "simulated": True,
    }
    settings |= {"page": page, "series": tuple(written)} | write_map(
        folder, areas, groups, places if named else None
    )
    manifest = Manifest(**settings | fields)
    write_manifest(folder, manifest)
    return manifest


def publish(folder, **fields):
    """The small bundle with its site, as `atlas publish` leaves them."""
    manifest = write_small(folder, **fields)
    switch_to(manifest, folder, site_maker(), {})
    return manifest
