"""Cases or deaths by area, and the ratio that a set of areas has by its own count, with no smoothing."""

from dataclasses import dataclass, field

import numpy as np

from model.core import binomial
from model.core.ranges import moments
from model.core.series import Floats, Positions

PRIOR_EVENTS = 0.5  # Jeffreys's prior, whose intervals have close to their stated coverage
LEAST_SEEN = 0.05  # ranges that show a smaller share of a total's variance say nothing of it


@dataclass(frozen=True)
class Events:
    """Each row lies from `lower` to `upper`, and is Poisson(background + exposure * its area's ratio).

    With `trials`, it is binomial with that mean.
    """

    area: Positions
    lower: Floats
    upper: Floats
    background: Floats
    exposure: Floats
    trials: Floats | None = field(default=None, kw_only=True)

    def as_poisson(self) -> "Events":
        """Counts whose variance is their mean at one ratio everywhere: the rarer outcome, scaled up."""
        if self.trials is None:
            return self
        lower, upper, mean = self.lower, self.upper, self.exposure
        if mean.sum() > self.trials.sum() / 2:
            lower, upper, mean = self.trials - upper, self.trials - lower, self.trials - mean
        scale = 1 / (1 - mean.sum() / self.trials.sum())
        return Events(self.area, scale * lower, scale * upper, self.background, scale * mean)

    def by_area(self, areas: int) -> Floats:
        """The sums of `lower`, `upper`, `background` and `exposure`, with shape (4, area)."""
        columns = (self.lower, self.upper, self.background, self.exposure)
        return np.array([np.bincount(self.area, column, areas) for column in columns], float)

    def totals(self, label: Positions, pattern: Floats) -> "Totals":
        """For the sets of areas that share a label, from 0 up.

        A range stands as its mean when each area has its ratio in `pattern` times a factor for its set.
        The factors are found by maximum likelihood, so smoothing across a set's border does not leak in.
        """
        row = label[self.area]

        def total(values: Floats) -> Floats:
            return np.bincount(row, values, label.max() + 1).astype(float)

        hidden, shaped = self.lower < self.upper, self.exposure * pattern[self.area]
        ends = np.floor(self.lower[hidden]), np.ceil(self.upper[hidden])
        count, unseen, factor = self.lower.astype(float), np.zeros(len(row)), np.ones(label.max() + 1)
        for _ in range(30 * hidden.any()):
            mean = self.background + shaped * factor[row]
            if self.trials is None:
                count[hidden], unseen[hidden] = moments(*ends, mean[hidden])
            else:
                mean = np.minimum(mean, self.trials)
                count[hidden], unseen[hidden] = binomial.moments(*ends, mean[hidden], self.trials[hidden])
            seen = np.maximum(1 - total(unseen) / (total(mean) + 1e-300), LEAST_SEEN)
            step = total(count - mean) / (seen * factor * total(shaped) + 1e-300)
            factor *= np.clip(1 + step, 1 / 2, 2)
            if np.abs(step).max() < 1e-4:
                break
        others = None if self.trials is None else total(self.trials - count)
        return Totals(total(count), total(unseen), total(self.background), total(self.exposure), others)


@dataclass(frozen=True)
class Totals:
    """Arrays by set of areas."""

    count: Floats
    unseen: Floats  # the variance that ranges hide
    background: Floats
    exposure: Floats
    others: Floats | None = None  # the trials without the event

    def rest(self) -> "Totals":
        """Of all the other sets."""
        return Totals(*(np.maximum(x.sum() - x, 0) for x in vars(self).values() if x is not None))

    def beyond_background(self, draws: int, rng: np.random.Generator) -> Floats:
        """(set, draw): the mean count less its background, or NaN where the ranges say nothing.

        The posterior of a Poisson mean is a gamma distribution, here as wide as the ranges leave it.
        """
        if self.others is not None:
            return self._out_of_trials(self.others, draws, rng)
        seen = 1 - np.divide(self.unseen, self.count, out=np.zeros(len(self.count)), where=self.count > 0)
        shape = self.count * np.maximum(seen, 0) + PRIOR_EVENTS
        mean = rng.standard_gamma(shape[:, None], (len(shape), draws))
        return mean / np.where(seen < LEAST_SEEN, np.nan, seen)[:, None] - self.background[:, None]

    def _out_of_trials(self, others: Floats, draws: int, rng: np.random.Generator) -> Floats:
        """Likewise a beta distribution."""
        trials = self.count + others
        seen = 1 - self.unseen * trials / (self.count * others + 1e-300)
        yes, no = (np.maximum(x * seen, 0)[:, None] + PRIOR_EVENTS for x in (self.count, others))
        return np.where(seen < LEAST_SEEN, np.nan, trials)[:, None] * rng.beta(yes, no, (len(trials), draws))
