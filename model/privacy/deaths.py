"""Follow-up as a public EHR fit sees it: an area's deaths in all, and its time at risk rounded."""

from dataclasses import dataclass

import numpy as np

from model.series import Counts, Floats, FollowUp, Term

PRIOR_DEATHS = 0.5  # at the overall rate, added to each level so that none has a hazard of 0
ROOT_STEP = 0.25  # of the root of an expected number of deaths: half the standard deviation of chance


@dataclass(frozen=True)
class Exposure:
    """A band is of an area's total, so follow-up years and ages cannot keep rows of their own.

    Their person-years are weighted by the national excess hazard instead, which leaves one baseline to fit.
    """

    deaths: Counts  # against all that are expected at national rates
    background: Floats  # by area: the share of those that are from other causes
    hazard: float  # excess deaths for each weighted person-year

    @classmethod
    def of(cls, follow_up: FollowUp, areas: int) -> "Exposure":
        at_national_rates = follow_up.person_years * _national_hazard(follow_up)
        deaths, background, excess = (
            np.bincount(follow_up.area, column, areas).astype(float)
            for column in (follow_up.deaths, follow_up.expected_deaths, at_national_rates)
        )
        area = np.unique(follow_up.area)
        background, expected = _rounded(background), _rounded(background) + _rounded(excess)
        hazard = float(f"{excess.sum() / follow_up.person_years.sum():.1g}")  # it only meets a vague prior
        return cls(Counts(area, deaths[area], deaths[area], expected[area]), background / expected, hazard)

    def follow_up(self, bands: Counts) -> FollowUp:
        background = bands.expected * self.background[bands.area]
        baseline = Term("follow_up_year", ("all",), np.zeros(len(bands.area), np.int64))
        person_years = (bands.expected - background) / self.hazard
        return FollowUp(bands.area, bands.lower, background, person_years, (baseline,), bands.upper)


def _rounded(expected: Floats) -> Floats:
    """Time at risk comes from the patients themselves, so it is as confidential as a count."""
    return ((np.floor(np.sqrt(expected) / ROOT_STEP) + 0.5) * ROOT_STEP) ** 2


def _cells(terms: list[Term], rows: int) -> np.ndarray:
    codes = [np.zeros(rows, np.int64), *(term.codes for term in terms)]
    return np.ravel_multi_index(codes, [1, *(len(term.levels) for term in terms)])


def _national_hazard(follow_up: FollowUp) -> Floats:
    """Each row's excess hazard under the model without areas, fitted by EM to national totals alone."""
    _, first, stratum = np.unique(
        _cells(list(follow_up.terms), len(follow_up.area)), return_index=True, return_inverse=True
    )
    deaths, background, time = (
        np.bincount(stratum, column)
        for column in (follow_up.deaths, follow_up.expected_deaths, follow_up.person_years)
    )
    hazard = np.full(len(time), (deaths.sum() - background.sum()) / time.sum())
    factors = [np.ones(len(term.levels)) for term in follow_up.terms]
    for _ in range(200):
        for term, factor in zip(follow_up.terms, factors, strict=True):
            level, excess = term.codes[first], time * hazard
            attributed = np.bincount(level, deaths * excess / (background + excess), len(factor))
            step = (attributed + PRIOR_DEATHS) / (
                np.bincount(level, excess, len(factor)) + PRIOR_DEATHS * factor
            )
            factor *= step
            hazard *= step[level]
    return hazard[stratum]
