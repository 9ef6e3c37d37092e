"""A bend in the coordinates, for posteriors that are curved because each area's data are weak.

The data fix the mean of the rates, so the more the field spreads, the lower the mean of their logs must
lie. No normal stand-in can follow that. So after whitening gives x0, the fixed effects are lowered:

    x = x0 - delta level,    delta = skew (spread - usual) / 2,

where spread is the weighted variance of S less its posterior mean. S is unchanged, so the Jacobian is 1.
z is standard normal under the stand-in at x0, not at x, and r takes up the difference:

    delta (pull'x - push) + delta^2 pull'level / 2,    pull = H level,    push = level' L h.

Neither pull nor push depends on theta.
"""

from dataclasses import dataclass, field

from model.core.series import Floats
from model.sampler.lanes import add_to, kernel, load, splat, store, zeros


@dataclass(frozen=True)
class Bend:
    weights: Floats  # by area, summing to 1
    centre: Floats  # by area: the posterior mean of S
    skew: float  # the log-likelihood's third derivative over its second
    usual: float
    level: Floats
    pull: Floats
    push: float
    _state: Floats = field(default_factory=lambda: zeros(2))  # delta, and the weighted mean of S - centre

    def apply(self, x: Floats) -> None:
        """Turn x0 into x."""
        _apply(self.weights, self.centre, self.skew, self.usual, self.level, x, self._state)

    def correct(self, x: Floats, gradient: Floats, total: Floats) -> None:
        """For the x last made: add to r, and turn its gradient in x into the whole gradient in x0."""
        shape = (self.weights, self.centre, self.skew, self.level)
        _correct(*shape, self.pull, self.push, x, self._state, gradient, total)


@kernel
def _apply(
    weights: Floats, centre: Floats, skew: float, usual: float, level: Floats, x: Floats, state: Floats
) -> None:
    mean = square = splat(0.0)
    for j in range(len(weights)):
        deviation = load(x, j) - centre[j]
        mean, square = mean + weights[j] * deviation, square + weights[j] * deviation * deviation
    delta = skew / 2 * (square - mean * mean - usual)
    for k in range(len(level)):
        add_to(x, len(weights) + k, -level[k] * delta)
    store(state, 0, delta)
    store(state, 1, mean)


@kernel
def _correct(
    weights: Floats,
    centre: Floats,
    skew: float,
    level: Floats,
    pull: Floats,
    push: float,
    x: Floats,
    state: Floats,
    gradient: Floats,
    total: Floats,
) -> None:
    areas, delta, mean = len(weights), load(state, 0), load(state, 1)
    slope = splat(-push)
    for j in range(len(x)):
        slope += pull[j] * load(x, j)
    add_to(total, 0, delta * slope)
    for k in range(len(level)):
        add_to(total, 0, level[k] * pull[areas + k] / 2 * delta * delta)
        slope -= level[k] * load(gradient, areas + k)
        add_to(gradient, areas + k, pull[areas + k] * delta)
    for j in range(areas):
        add_to(gradient, j, pull[j] * delta + skew * weights[j] * slope * (load(x, j) - centre[j] - mean))
