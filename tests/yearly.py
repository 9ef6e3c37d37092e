"""A small atlas with a trend and an indicator, and the truth that it was drawn from."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.atlases import AREAS, write_atlas
from tests.maps import irregular_map

YEARS = np.arange(2008, 2020)
IDS = irregular_map(AREAS).areas.index
WEST = irregular_map(AREAS).areas.centroid.x.rank().to_numpy() <= AREAS / 2
CHANGE = np.where(WEST, 1.3, 1 / 1.3)  # in ten years, against the average
NATIONAL = 0.9
SCREENED = expit(np.where(WEST, -0.9, 0.1))
SCREENING = '[[indicator]]\nname = "Screening"\nfile = "screening.csv"\nhigher_is = "better"\n'


def yearly_counts(seed=1, people=40_000):
    time = (YEARS - YEARS.mean()) / 10
    rate = 1e-3 * (NATIONAL * CHANGE[:, None]) ** time * np.where(WEST, 1.15, 0.85)[:, None]
    observed = np.random.default_rng(seed).poisson(people * rate).ravel()
    index = pd.MultiIndex.from_product([IDS, YEARS], names=["area_id", "year"])
    return pd.DataFrame({"observed": observed, "population": people}, index).reset_index()


def write_yearly(folder, counts=None, extra="[trends]\n"):
    config = write_atlas(
        folder, yearly_counts() if counts is None else counts, '[[cancer]]\nname = "Lung"\n' + extra
    )
    events = np.random.default_rng(2).binomial(900, SCREENED)
    pd.DataFrame({"area_id": IDS, "events": events, "trials": 900}).to_csv(
        folder / "screening.csv", index=False
    )
    return config
