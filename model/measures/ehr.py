"""The EHR model: deaths ~ Poisson(expected deaths + person-years * exp(baseline + contrasts + R))."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from model.config.fitting import ModelSettings
from model.core.errors import AtlasError
from model.core.events import Events
from model.core.language import phrase
from model.core.series import Counts, Event, Floats, FollowUp, Mask, National, Positions, Term
from model.measures.base import Measure, Rates, Terms

if TYPE_CHECKING:
    import xarray as xr

    from model.sampler.problem import FieldModel
    from model.sampler.run import Draws

BASELINE_MEAN, BASELINE_SD, CONTRAST_SD = -2.0, 3.0, 2.0
PRIOR_DEATHS = 0.5  # at the overall rate, added to each level so that none has a hazard of 0
ROOT_STEP = 0.25  # of the root of an expected number of deaths: half the standard deviation of chance


class Excess(Measure[FollowUp]):
    code, rank, prior = "ehr", 1, "ehr_prior"
    poisson_counts = False  # a death ends the time at risk
    references = (
        "Fairley L, Forman D, West R, Manda S (2008). Spatial variation in prostate cancer survival in the "
        "Northern and Yorkshire region of England using Bayesian relative survival smoothing. British "
        "Journal of Cancer 99:1786–1793.",
    )

    @staticmethod
    def terms(event: Event) -> Terms:
        return Terms(
            phrase("excess deaths"),
            phrase("excess death rate"),
            phrase("EHR"),
            phrase("excess hazard ratio"),
            phrase(
                "Excess deaths are deaths within five years of a diagnosis, beyond those expected in "
                "people of the same age and sex. They are shown as an excess hazard ratio (EHR). A higher "
                "EHR means worse survival."
            ),
            extra="deaths",
            counted="deaths of patients from all causes",
            lower=phrase("Better survival"),
            higher=phrase("Worse survival"),
            hint=phrase("higher is worse survival"),
            below=phrase("This is likely a real difference: survival is better."),
            above=phrase("This is likely a real difference: survival is worse."),
            uncertain=phrase("This is uncertain: survival could be better or worse."),
        )

    def method(self, settings: ModelSettings, event: Event) -> str:
        return (
            "For the excess hazard ratio (Fairley and others 2008), patients' deaths were Poisson, with "
            "their mean the deaths expected in the general population plus person-years times an excess "
            "hazard. The log excess hazard was the area effect plus terms for follow-up year and, where a "
            "series had several, age group, sex and cancer type. In every draw, the ratios were rescaled "
            "to average 1 when weighted by excess deaths at the whole map's rates. The baselines had "
            f"normal priors with mean {BASELINE_MEAN:g} and standard deviation {BASELINE_SD:g}, and the "
            f"contrasts with mean 0 and standard deviation {CONTRAST_SD:g}. The rescaling and the priors "
            "are not part of the Atlas's published method. The checks compared all deaths with those "
            "expected, and the predictive check used the squared error."
        )

    @cached_property
    def strata(self) -> tuple[Positions, Floats, list[str]]:
        """Each row's stratum, the (stratum, coefficient) design, and the coefficients' names."""
        terms = self.data.terms
        shape = [len(term.levels) for term in terms]
        cells, stratum = np.unique(_cells(terms), return_inverse=True)
        columns, names = [], []
        for position, (term, codes) in enumerate(zip(terms, np.unravel_index(cells, shape), strict=True)):
            first = min(position, 1)  # only the follow-up year keeps its first level
            columns.append(np.eye(len(term.levels))[codes, first:])
            names += [f"{term.name} {level}" for level in term.levels[first:]]
        return stratum, np.hstack(columns), names

    def problem(self, edges: Positions, settings: ModelSettings, apart: Mask) -> "FieldModel":
        from model.sampler.likelihoods import ExcessDeaths, ExcessRange
        from model.sampler.problem import FieldModel

        rows, most, (stratum, design, _) = self.data, self.data.upper, self.strata
        if most.sum() <= rows.expected_deaths.sum():
            raise AtlasError.of("There are too few excess deaths to map.", "Pool more years.")
        if np.ptp(rows.area) == 0:
            raise AtlasError.of("Only one area has patients.", "Comparing survival needs at least two areas.")
        baseline = np.arange(design.shape[1]) < len(rows.terms[0].levels)
        exact, hidden = (
            np.flatnonzero(x & ~apart[rows.area]) for x in (rows.deaths == most, rows.deaths < most)
        )
        known = ExcessDeaths(
            *(x[exact].astype(float) for x in (rows.deaths, rows.expected_deaths, rows.person_years))
        )
        ranges = ExcessRange(
            *(x[hidden].astype(float) for x in (rows.deaths, most, rows.expected_deaths, rows.person_years))
        )
        order = np.concatenate([exact, hidden])
        return FieldModel(
            areas=self.areas,
            edges=edges,
            likelihoods=tuple(likelihood for likelihood in (known, ranges) if len(likelihood.person_years)),
            area=rows.area[order],
            stratum=stratum[order],
            design=design,
            level=baseline.astype(float),
            fixed_mean=np.where(baseline, BASELINE_MEAN, 0),
            fixed_variance=np.where(baseline, BASELINE_SD, CONTRAST_SD) ** 2,
            variance_prior=getattr(settings, self.prior),
            rho_prior=settings.rho_prior,
            rho=settings.rho,
        )

    def posterior(self, draws: "Draws") -> tuple[dict[str, Any], Floats]:
        """An area's expected count is its excess deaths at national rates.

        R = log ratio + log_scale, where the scale makes every draw's ratios average 1 under those weights.
        """
        rows, (stratum, design, names) = self.data, self.strata
        ratio = draws.to_ratio()
        hazard = np.exp(draws.fixed @ design.T + draws.mean[..., None])  # of an area whose R is the mean
        weights = np.bincount(rows.area, rows.person_years * hazard.mean(axis=(0, 1))[stratum], self.areas)
        scale = ratio @ (weights / weights.sum()).astype(np.float32)
        ratio /= scale[..., None]
        variables = {
            "ratio": (("chain", "draw", "area"), ratio),
            "coefficient": (("chain", "draw", "term"), draws.fixed),
            "term": (("term",), np.array(names, object)),
            "log_scale": (("chain", "draw"), draws.mean + np.log(scale)),
        }
        return variables, weights * scale.mean(dtype=float)

    def keep_average(self, posterior: "xr.Dataset", expected: Floats) -> Floats:
        """Make the ratios average 1 again, in place."""
        ratio = posterior["ratio"].to_numpy()
        scale = ratio @ (expected / expected.sum()).astype(np.float32)
        ratio /= scale[..., None]
        posterior["log_scale"].to_numpy()[:] += np.log(scale)
        return expected * scale.mean(dtype=float)

    def events(self, expected: Floats) -> Events:
        rows = self.data
        if rows.most_deaths is not None:  # the rows of a public fit share one hazard
            share = rows.person_years / np.bincount(rows.area, rows.person_years)[rows.area]
            return Events(
                rows.area, rows.lower, rows.upper, rows.expected_deaths, share * expected[rows.area]
            )
        area = np.unique(rows.area)
        deaths, background = self._by_area(rows.deaths, rows.expected_deaths)[:, area]
        return Events(area, deaths, deaths, background, expected[area])

    def observations(self, expected: Floats, draws: Callable[[str], Floats]) -> tuple[Events, Rates]:
        data, (stratum, design, _), ratio = self.data, self.strata, draws("ratio")
        hazard = np.exp(design @ draws("coefficient").T + draws("log_scale"))
        events = Events(data.area, data.lower, data.upper, data.expected_deaths, data.person_years)
        return events, lambda rows: hazard[stratum[rows]] * ratio[:, data.area[rows]].T

    @cached_property
    def at_national_rates(self) -> Floats:
        """(2, area): the deaths expected from other causes, and from the cancer.

        A band is of an area's total, so in a public fit follow-up years and ages have no rows of their own.
        """
        return self._by_area(self.data.expected_deaths, self.data.person_years * _national_hazard(self.data))

    @property
    def confidential(self) -> Counts:
        area, (deaths,) = np.unique(self.data.area), self._by_area(self.data.deaths)
        return Counts(area, deaths[area], deaths[area], _rounded(self.at_national_rates).sum(axis=0)[area])

    def from_bands(self, bands: Counts, national: National, width: int) -> tuple[FollowUp, National]:
        other, excess = _rounded(self.at_national_rates)
        background = bands.expected * (other / (other + excess))[bands.area]
        # This only brings the baseline near its vague prior.
        hazard = float(f"{self.at_national_rates[1].sum() / self.data.person_years.sum():.1g}")
        person_years = (bands.expected - background) / hazard
        baseline = Term("follow_up_year", ("all",), np.zeros(len(bands.area), np.int64))
        return FollowUp(bands.area, bands.lower, background, person_years, (baseline,), bands.upper), national

    def _by_area(self, *columns: Floats) -> Floats:
        return np.array([np.bincount(self.data.area, column, self.areas) for column in columns], float)


def _rounded(expected: Floats) -> Floats:
    """Time at risk comes from the patients themselves, so it is as confidential as a count."""
    return ((np.floor(np.sqrt(expected) / ROOT_STEP) + 0.5) * ROOT_STEP) ** 2


def _cells(terms: tuple[Term, ...]) -> np.ndarray:
    return np.ravel_multi_index([term.codes for term in terms], [len(term.levels) for term in terms])


def _national_hazard(follow_up: FollowUp) -> Floats:
    """Each row's excess hazard under the model without areas, fitted by EM to national totals alone."""
    _, first, stratum = np.unique(_cells(follow_up.terms), return_index=True, return_inverse=True)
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
