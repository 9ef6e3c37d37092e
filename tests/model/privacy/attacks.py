"""Attacks that subtract one map from another, with every advantage given to the attacker.

Near the posterior's mode, count ~ mean + (Q log ratio) / variance, over the share of the mean that the ratio
scales. The attacker has that formula's coefficients fitted to the true counts, knows each area's expected
counts and time at risk, and is told which differences are from 1 to 4.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import binom, poisson

from model.bundle.format import NUMBER_COLUMNS
from model.config.fitting import ModelSettings
from model.core.series import Counts, Proportions, Series, SeriesName
from model.fitting.fit import fit_series
from model.fitting.job import Job
from model.fitting.summary import summarise
from model.measures.ehr import Excess
from model.measures.proportion import Proportion
from model.measures.sir import Incidence
from model.pipeline.estimates import estimates_of
from model.privacy.protect import protect_series
from model.simulation.fields import leroux_field
from model.simulation.patients import years_to_cancer_death
from model.survival.summaries import as_follow_up

LUNG = np.array([0.9, 0.45, 0.25, 0.15, 0.1])  # excess hazards by follow-up year
BOWEL = LUNG / 5
SMALL = np.arange(1, 5)


@dataclass(frozen=True)
class Overlap:
    """The second series' cases are the first's, less `dropped`, and `secret` more."""

    editions: list  # of tuples of series. The first and last series are the two that are subtracted
    secret: np.ndarray
    means: np.ndarray  # the true means of the shared cases and of the secret ones
    dropped: np.ndarray | int = 0  # the attacker is told these


def truth(geography, rng, variance=0.1):
    return np.exp(leroux_field(geography.edges, len(geography.areas), variance=variance, rho=0.9, rng=rng))


def overlaps(geography, rng):
    size = len(geography.areas)
    year, ratio = 2.5 * rng.gamma(3, 1 / 3, size), truth(geography, rng)  # expected cases a year

    def cases(years):
        return rng.poisson(years * year * ratio) * 1.0

    def series(counts, years, cancer="Bowel", sex="persons", period="2015-2019"):
        data = Counts(np.arange(size), counts, counts, year * counts.sum() / year.sum())
        return Series(SeriesName("sir", cancer, sex, period), data, years)

    def means(*years):
        return np.outer(years, year * ratio)

    first, middle, last, late = cases(1), cases(4), cases(1), cases(0.5)
    old = series(first + middle, 5)
    yield "An added year", Overlap([(old,), (series(first + middle + last, 6),)], last, means(5, 1))
    yield "A rolling window", Overlap([(old,), (series(middle + last, 5),)], last, means(4, 1), first)
    yield "Late registrations", Overlap([(old,), (series(first + middle + late, 5),)], late, means(5, 0.5))
    nested = series(middle, 4, "Colon"), series(middle + last, 5)
    yield "Undeclared nesting", Overlap([nested], last, means(4, 1))
    sexes = series(middle, 4, sex="male"), series(last, 1, sex="female"), series(middle + last, 5)
    yield "Sexes against persons", Overlap([sexes], last, means(4, 1))

    ehr = truth(geography, rng)
    shared, added = (patients(count.astype(int), LUNG, ehr, rng) for count in (middle, last))
    both = (
        Series(SeriesName("ehr", "Lung", "persons", "2011-2019"), as_follow_up(shared)),
        Series(
            SeriesName("ehr", "Lung cancer", "persons", "2010-2019"), as_follow_up(pd.concat([shared, added]))
        ),
    )
    deaths = np.bincount(added["area"], added["deaths"], size)
    dying = 1 - np.exp(-LUNG.sum() * ehr - 0.1)
    yield "EHRs over different periods", Overlap([both], deaths, means(4, 1) * dying)


def patients(cases, baseline, ratio, rng):
    """Five years' follow-up of `cases` patients an area, who may die of other causes too."""
    area = np.repeat(np.arange(len(cases)), cases)
    age = rng.integers(4, size=len(area))
    background = np.array([0.003, 0.008, 0.02, 0.07])[age]
    lived = years_to_cancer_death(baseline, ratio[area] * 1.2 ** (age - 1.5), rng)
    lived = np.minimum(lived, rng.exponential(1 / background))
    years = []
    for year in range(5):
        time = np.clip(lived - year, 0, 1)
        columns = {"deaths": (time < 1) * 1.0, "expected_deaths": time * background, "person_years": time}
        years.append(pd.DataFrame({"area": area, "follow_up_year": year + 1, "age_group": age, **columns}))
    return pd.concat(years).query("person_years > 0")


def fitted(data, geography, rng):
    """Medians, which are 1 where there is no estimate, and expected counts or excess deaths."""
    kind = Incidence if isinstance(data, Counts) else Excess
    fit = fit_series(
        kind(data, len(geography.areas)), geography.areas.index, geography.edges, ModelSettings(), rng
    )
    return summarise(fit)["p50"].fillna(1).to_numpy(), fit["constant_data"]["expected"].to_numpy()


def formula(counts, medians, edges, expected, background=0):
    """Each area's count, as the formula gives it."""
    x, mean = np.log(medians), background + expected * medians
    gaps = x[edges[:, 0]] - x[edges[:, 1]]
    roughness = np.bincount(edges[:, 0], gaps, len(x)) - np.bincount(edges[:, 1], gaps, len(x))
    scale = np.divide(mean, expected * medians, out=np.zeros(len(x)), where=expected > 0)
    design = np.column_stack([scale, x * scale, roughness * scale, mean, expected])
    return design @ np.linalg.lstsq(design, counts)[0]


def hits(counts, guesses):
    """The share of the counts of 1 to 4 that are guessed exactly."""
    small = (counts > 0) & (counts < 5)
    return float(np.mean(np.clip(np.rint(guesses[small]), 1, 4) == counts[small]))


def attack(overlap, geography, rng):
    """The shares recovered by guessing, from exact fits, from published fits, and from the bands."""
    size = len(geography.areas)
    exact = overlap.editions[0][0], overlap.editions[-1][-1]
    editions = [protect_series(edition, size, 5) for edition in overlap.editions]
    public = editions[0][0], editions[-1][-1]

    from_fits, from_public = [], []
    for one, its_bands in zip(exact, public, strict=True):
        counts, background = _by_area(one.data, size)[0], 0
        if not isinstance(one.data, Counts):
            background = np.bincount(one.data.area, one.data.expected_deaths, size)
        medians, expected = fitted(one.data, geography, rng)
        from_fits.append(formula(counts, medians, geography.edges, expected, background))
        medians = fitted(its_bands.data, geography, rng)[0]
        from_public.append(formula(counts, medians, geography.edges, expected, background))

    # No use of the published files can beat the likeliest count given the bands and the true rates.
    (low, high), (least, most) = (_by_area(one.data, size) for one in public)
    chance = poisson.pmf(SMALL[:, None], overlap.means[1])
    bottom = np.maximum(low - overlap.dropped, least - SMALL[:, None])
    top = np.minimum(high - overlap.dropped, most - SMALL[:, None])
    fits = np.maximum(poisson.cdf(top, overlap.means[0]) - poisson.cdf(bottom - 1, overlap.means[0]), 0)
    guesses = {
        "Guessing": SMALL[chance.argmax(axis=0)],
        "Exact fits": from_fits[1] - from_fits[0] + overlap.dropped,
        "Published fits": from_public[1] - from_public[0] + overlap.dropped,
        "The bands": SMALL[(chance * fits).argmax(axis=0)],
    }
    return {name: hits(overlap.secret, guess) for name, guess in guesses.items()}


def _by_area(data, size):
    return [np.bincount(data.area, end, size) for end in (data.lower, data.upper)]


def attack_proportion(share, trials, geography, rng):
    """The same shares, for one indicator's counts of 1-4 in its rarer outcome. Its trials are public."""
    size, area = len(geography.areas), np.arange(len(geography.areas))
    n = 1.0 + rng.poisson(trials * rng.gamma(3, 1 / 3, size))
    p = expit(logit(share) + np.log(truth(geography, rng)))
    events = 1.0 * rng.binomial(n.astype(int), p)
    rarer, chance = (n - events, 1 - p) if share > 0.5 else (events, p)
    exact = Series(
        SeriesName("proportion", "Any", "persons", ""), Proportions(area, events, events, n, n, 0 * n)
    )
    [public] = protect_series((exact,), size, 5)
    likelihood = binom.pmf(SMALL[:, None], n, chance)
    guesses = {"Guessing": SMALL[likelihood.argmax(axis=0)]}
    for name, one in (("Exact fits", exact), ("Published fits", public)):
        fit = fit_series(
            Proportion(one.data, size), geography.areas.index, geography.edges, ModelSettings(), rng
        )
        medians = fit["posterior"]["proportion"].median(["chain", "draw"]).to_numpy().astype(float)
        fitted = formula(
            events - n * medians, medians / (1 - medians), geography.edges, 1 / np.exp(logit(medians))
        )
        guesses[name] = n * (1 - medians) - fitted if share > 0.5 else n * medians + fitted
    allowed = (public.data.lower <= SMALL[:, None]) & (SMALL[:, None] <= public.data.upper)
    guesses["The bands"] = SMALL[(likelihood * allowed).argmax(axis=0)]
    return {name: hits(rarer, guess) for name, guess in guesses.items()}


def attack_numbers(geography, rng):
    """The same, with a published table's numbers of people beside its ratios as further predictors."""
    size = len(geography.areas)
    mean = 3 * rng.gamma(3, 1 / 3, size)
    ratio = truth(geography, rng)
    counts = 1.0 * rng.poisson(mean * ratio)
    exact = Series(SeriesName("sir", "Any", "persons", ""), Counts(np.arange(size), counts, counts, mean))
    guesses = {"Guessing": SMALL[poisson.pmf(SMALL[:, None], mean * ratio).argmax(axis=0)]}
    for name, one in (("Exact fits", exact), ("Published fits", protect_series((exact,), size, 5)[0])):
        job = Job(
            one,
            geography.areas.index,
            geography.edges,
            ModelSettings(),
            1,
            None,
            geography.areas[[]],
            np.zeros((size, 2)),
        )
        areas = estimates_of(job, job.fit()).areas
        first = formula(counts, areas["p50"].to_numpy(), geography.edges, mean)
        design = np.column_stack([first, np.ones(size), areas[list(NUMBER_COLUMNS)]])
        small = (counts > 0) & (counts < 5)
        guesses[name] = design @ np.linalg.lstsq(design[small], counts[small])[0]
    return {
        name: hits(counts, guess) for name, guess in (guesses | {"The bands": guesses["Guessing"]}).items()
    }
