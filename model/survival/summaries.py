"""From sums by area and stratum to a series: its terms, national figures and whether it has a map."""

import numpy as np
import pandas as pd
from natsort import natsorted

from model.config.survival import Survival
from model.core.messages import message
from model.core.series import FollowUp, National, Series, SeriesName, Term
from model.survival.person_time import GRAIN, YEARS

SUMS = ("deaths", "expected_deaths", "person_years")
FOLLOW_UP_YEAR = "follow_up_year"
TERMS = (FOLLOW_UP_YEAR, "age_group", "sex", "cancer_type")
CHANCE = 3  # standard deviations of the deaths from other causes, which the excess must pass
LEAST_PERSON_YEARS = 100  # in each follow-up year, for a national survival figure


def as_follow_up(table: pd.DataFrame) -> FollowUp:
    """`table` has `area` (positions), SUMS and FOLLOW_UP_YEAR; any other column is a further term.

    Rows of one stratum are added up, and the result is the same whatever order they come in. Strata with
    no time at risk, levels with no rows, and further terms with a single level are dropped.
    """
    table = table[table["person_years"] > 0]
    others = sorted(table.columns.difference(["area", *SUMS, *TERMS]))
    terms = [_term(name, table[name]) for name in (*TERMS, *others) if name in table]
    terms = terms[:1] + [term for term in terms[1:] if len(term.levels) > 1]
    keys = np.array([table["area"].to_numpy(np.int64), *(term.codes for term in terms)])
    order = np.lexsort(keys[::-1])
    keys = keys[:, order]
    starts = np.flatnonzero(np.diff(keys, axis=1, prepend=-1).any(axis=0))
    exact = np.ceil(table[list(SUMS)].to_numpy(float)[order] / GRAIN) * GRAIN
    deaths, expected_deaths, person_years = np.add.reduceat(exact, starts).T.copy()
    area, *codes = keys[:, starts].copy()
    summed = (Term(term.name, term.levels, own) for term, own in zip(terms, codes, strict=True))
    return FollowUp(area, deaths, expected_deaths, person_years, tuple(summed))


def _term(name: str, column: pd.Series) -> Term:
    """Levels keep a categorical's order, and otherwise sort as a reader would: 2 before 10, males first."""
    codes, values = pd.factorize(column, sort=True)
    levels = [str(value).removesuffix(".0") for value in values]
    order = list(range(len(levels)))
    if not isinstance(column.dtype, pd.CategoricalDtype):
        order = natsorted(order, key=lambda at: (levels[at] != "male", levels[at].lstrip("<")))
    return Term(name, tuple(levels[at] for at in order), np.argsort(order)[codes].astype(np.int64))


def as_series(name: SeriesName, table: pd.DataFrame, years: float | None, settings: Survival) -> Series:
    data = as_follow_up(table)
    excess = float(data.deaths.sum() - data.expected_deaths.sum())
    survival = relative_survival(data)
    if not len(data.area):
        reason = message("no_patients")
    elif excess < max(settings.min_excess_deaths, CHANCE * np.sqrt(data.expected_deaths.sum())):
        reason = message("few_excess_deaths")
    else:
        national = National(excess, excess / years if years else None, relative_survival=survival)
        return Series(name, data, years, national=national)
    return Series(name, data, years, national=National(relative_survival=survival), no_map=reason)


def relative_survival(data: FollowUp) -> float | None:
    """At five years: exp(-sum of each follow-up year's excess deaths per person-year), and at most 1.

    This is the Ederer II estimate in its hazard form, for all ages together.
    """
    year = data.terms[0]
    if year.levels[:YEARS] != tuple(str(number) for number in range(1, YEARS + 1)):
        return None
    person_years = np.bincount(year.codes, data.person_years)[:YEARS]
    if person_years.min() < LEAST_PERSON_YEARS:
        return None
    excess = np.bincount(year.codes, data.deaths - data.expected_deaths)[:YEARS]
    return min(float(np.exp(-(excess / person_years).sum())), 1.0)
