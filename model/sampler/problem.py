"""What the sampler is asked for, and the prior of theta = (log variance, logit rho)."""

from dataclasses import dataclass, replace

import numpy as np

from model.config.fitting import VariancePrior
from model.core.series import Floats, Positions
from model.sampler.likelihoods import Likelihood


@dataclass(frozen=True)
class OverTime:
    """Each row has an eta for each mode, and cell c has eta = basis[step[c]] @ those of row[c].

    The first mode is constant. Each of the others has its own field and fixed effects. Their fields share a
    second theta, and have their `share` of its variance.
    """

    row: Positions
    step: Positions
    basis: Floats  # (step, mode), with at most `core.trend.MOST_MODES`
    share: Floats  # by mode after the first
    variance_prior: VariancePrior
    fixed_variance: Floats


@dataclass(frozen=True)
class FieldModel:
    """Row r has eta = S[area[r]] + design[stratum[r]] @ beta, where S is a Leroux field on `edges`.

    The rows, or with `time` its cells, belong to each of `likelihoods` in turn. beta has independent normal
    priors, and adding `level` to beta adds 1 to every eta.
    """

    areas: int
    edges: Positions  # (link, 2)
    likelihoods: tuple[Likelihood, ...]
    area: Positions
    stratum: Positions
    design: Floats  # (stratum, fixed effect)
    level: Floats
    fixed_mean: Floats
    fixed_variance: Floats
    variance_prior: VariancePrior
    rho_prior: tuple[float, float] = (1, 1)
    rho: float | None = None  # where it is fixed, theta's second element stays at 0 and is ignored
    time: OverTime | None = None

    @property
    def parts(self) -> list[tuple["FieldModel", Floats]]:
        """For each theta: the priors of its fields, and their shares of its variance."""
        parts = [(self, np.ones(1))]
        if time := self.time:
            change = replace(self, variance_prior=time.variance_prior, fixed_variance=time.fixed_variance)
            parts.append((replace(change, fixed_mean=0 * self.fixed_mean), time.share))
        return parts

    def log_prior(self, theta: Floats) -> Floats:
        """For theta of shape (2, ...), with the Jacobians of the log and the logit."""
        a, b = self.rho_prior
        rho_part = -a * np.logaddexp(0, -theta[1]) - b * np.logaddexp(0, theta[1])
        return log_variance_density(self.variance_prior, theta[0]) + rho_part


def log_variance_density(prior: VariancePrior, log_variance: Floats) -> Floats:
    """The log prior density of log variance, less a constant."""
    if prior.inverse_gamma:
        shape, scale = prior.inverse_gamma
        return -shape * log_variance - scale * np.exp(-log_variance)
    assert prior.half_normal
    return log_variance / 2 - np.exp(log_variance) / (2 * prior.half_normal**2)
