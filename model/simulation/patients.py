"""Patients simulated one by one, each dying of the cancer or of something else, whichever comes first."""

import numpy as np
import pandas as pd

from model.core.series import Floats, Positions

DAYS_A_YEAR = 365.25
OLDEST = 110


def death_rates(sex: str, level: float = 1.0) -> Floats:
    """Yearly death rates at ages 0 to OLDEST, from a Gompertz-Makeham law near a rich country's."""
    floor, at_70 = {"male": (6e-4, 0.0165), "female": (2.5e-4, 0.0105)}[sex]
    return level * np.minimum(floor + at_70 * np.exp(0.112 * (np.arange(OLDEST + 1) - 70)), 0.7)


def years_to_cancer_death(baseline: Floats, ratio: Floats, rng: np.random.Generator) -> Floats:
    """`baseline` is the excess hazard in each year since diagnosis, the last going on for ever.

    `ratio` (patient,) multiplies it.
    """
    return _time_at(baseline, rng.exponential(size=len(ratio)) / ratio)


def years_to_other_death(rates: Floats, table: Positions, age: Floats, rng: np.random.Generator) -> Floats:
    """`rates` is (table, age) in single years from 0. Each patient has a `table` and an exact `age`."""
    hazard = rng.exponential(size=len(age))
    years = np.empty(len(age))
    for number, rows in pd.Series(table).groupby(table).indices.items():
        whole = np.minimum(age[rows].astype(int), rates.shape[1] - 1)
        lived = np.r_[0, np.cumsum(rates[number])][whole] + rates[number, whole] * (age[rows] - whole)
        years[rows] = _time_at(rates[number], lived + hazard[rows]) - age[rows]
    return years


def case_list(
    age: Floats,
    survival: Floats,
    first_year: int,
    last_year: int,
    rng: np.random.Generator,
    growth: Floats | None = None,
) -> pd.DataFrame:
    """`birth_date`, `diagnosis_date`, `end_date` and `died`, for patients who live `survival` more years.

    Diagnoses fall evenly over the years, unless each one's `growth` gives the yearly slope of its log rate.
    Follow-up ends with the last of the years.
    """
    first, after = np.datetime64(f"{first_year}-01-01"), np.datetime64(f"{last_year + 1}-01-01")
    days = (after - first).astype(int)
    day = rng.integers(days, size=len(age))
    if growth is not None:
        rise = growth * (last_year + 1 - first_year) + 1e-9
        day = (days * np.log1p((day + 0.5) / days * np.expm1(rise)) / rise).astype(int)
    diagnosis = first + day.astype("m8[D]")
    death = diagnosis + np.round(np.minimum(survival, OLDEST) * DAYS_A_YEAR).astype("m8[D]")
    columns = {
        "birth_date": diagnosis - np.ceil(age * DAYS_A_YEAR + 1).astype("m8[D]"),
        "diagnosis_date": diagnosis,
        "end_date": np.minimum(death, after - np.timedelta64(1, "D")),
        "died": (death < after).astype(np.int8),
    }
    return pd.DataFrame(columns)


def _time_at(yearly: Floats, cumulative: Floats) -> Floats:
    """When a hazard that is constant within each year adds up to `cumulative`."""
    reached = np.r_[0, np.cumsum(yearly[:-1])]
    year = np.searchsorted(reached, cumulative, side="right") - 1
    with np.errstate(divide="ignore"):
        return year + (cumulative - reached[year]) / yearly[year]
