"""An indicator's model: events ~ Binomial(trials, p), with logit p = intercept + stratum's offset + S."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from model.config.fitting import ModelSettings
from model.core.errors import AtlasError
from model.core.events import Events
from model.core.language import phrase
from model.core.series import Counts, Event, Floats, Mask, National, Positions, Proportions
from model.measures.base import Measure, Terms

if TYPE_CHECKING:
    import xarray as xr

    from model.sampler.binomial import Binomial
    from model.sampler.problem import FieldModel
    from model.sampler.run import Draws

MANY_TRIALS = 100  # from here, the middle of their band says as much as all of it
OFFSET_STEP, OFFSET_BANDS = (
    0.1,
    4,
)  # a public fit sees offsets this coarsely, and only from this many bands up
LOGITS = np.linspace(-20, 20, 8001)


class Proportion(Measure[Proportions]):
    code, rank, prior, settings = "proportion", 3, "proportion_prior", ("intercept_variance",)

    @staticmethod
    def terms(event: Event) -> Terms:
        terms = Terms(
            phrase("proportion"),
            "proportion",
            phrase("Ratio"),
            phrase("ratio of proportions"),
            phrase(
                "An indicator, such as screening, is a proportion of people. It is shown as a ratio to the "
                "whole map's proportion. Red is always the worse side, whether that is higher or lower."
            ),
            extra=phrase("people"),
            lower=phrase("Lower (better)"),
            higher=phrase("Higher (worse)"),
            hint=phrase("red is worse"),
            below=phrase("This is likely a real difference: lower is better here."),
            above=phrase("This is likely a real difference: higher is worse here."),
        )
        turned = replace(
            terms,
            lower=phrase("Lower (worse)"),
            higher=phrase("Higher (better)"),
            below=phrase("This is likely a real difference: lower is worse here."),
            above=phrase("This is likely a real difference: higher is better here."),
        )
        return replace(terms, turned=turned)

    def method(self, settings: ModelSettings, event: Event) -> str:
        return (
            "For an indicator, each count was binomial. Its logit was an intercept, the area effect and, "
            "where "
            "there were ages or sexes, the whole map's logit in that stratum as an offset. An area's "
            "proportion "
            "was standardised to the whole map's strata, and divided by the mean over all trials in each "
            "draw."
        )

    @cached_property
    def _rows(self) -> tuple[Floats, Floats, Floats]:
        """The least and the most events, and the middle number of trials."""
        data = self.data
        trials = np.maximum(np.floor((data.trials + data.most_trials) / 2), data.lower)
        trials = np.where(data.trials == data.most_trials, data.trials, trials)
        lower, upper = data.lower, np.minimum(data.upper, trials)
        return (trials - upper, trials - lower, trials) if data.of_others else (lower, upper, trials)

    @cached_property
    def _overall(self) -> float:
        lower, upper, trials = self._rows
        return float(((lower + upper).sum() / 2 + 0.5) / (trials.sum() + 1))

    def _by_area(self, values: Floats) -> Floats:
        return np.bincount(self.data.area, values, self.areas).astype(float)

    def _at(self, proportion: float) -> Floats:
        """Each row's events, were the map's proportion this everywhere but for the strata."""
        mean = self._rows[2] * scipy.special.expit(scipy.special.logit(proportion) + self.data.offset)
        return np.minimum(mean * proportion * self._rows[2].sum() / mean.sum(), 0.9999 * self._rows[2])

    def problem(self, edges: Positions, settings: ModelSettings, apart: Mask) -> "FieldModel":
        from model.sampler.problem import FieldModel

        lower, upper, trials = self._rows
        if not (lower.any() and (upper < trials).any()):
            raise AtlasError.of("Everyone has the event, or nobody has.", "Leave this indicator out.")
        rows = self.data.take(~apart[self.data.area])
        return FieldModel(
            areas=self.areas,
            edges=edges,
            likelihoods=(likelihood_of(rows),),
            area=rows.area,
            stratum=np.zeros_like(rows.area),
            design=np.ones((1, 1)),
            level=np.ones(1),
            fixed_mean=np.zeros(1),
            fixed_variance=np.full(1, float(settings.intercept_variance)),
            variance_prior=getattr(settings, self.prior),
            rho_prior=settings.rho_prior,
            rho=settings.rho,
        )

    @cached_property
    def _standardised(self) -> Floats:
        """The proportion at each of LOGITS, in an area with the whole map's strata."""
        offsets, at = np.unique(self.data.offset.round(3), return_inverse=True)
        weights = np.bincount(at, self._rows[2])
        return scipy.special.expit(LOGITS[:, None] + offsets) @ (weights / weights.sum())

    def posterior(self, draws: "Draws") -> tuple[dict[str, Any], Floats]:
        ratio, trials = draws.centred, self._by_area(self._rows[2])
        ratio += (draws.mean + draws.fixed[..., 0])[..., None].astype(np.float32)
        for chain in ratio:
            chain[:] = (
                np.interp(chain, LOGITS, self._standardised)
                if self.data.offset.any()
                else scipy.special.expit(chain)
            )
        average = ratio @ (trials / trials.sum()).astype(np.float32)
        ratio /= average[..., None]
        variables = {
            "ratio": (("chain", "draw", "area"), ratio),
            "average": (("chain", "draw"), average),
            "intercept": (("chain", "draw"), draws.fixed[..., 0]),
        }
        return variables, self._by_area(self._at(float(average.mean())))

    def keep_average(self, posterior: "xr.Dataset", expected: Floats) -> Floats:
        ratio, trials = posterior["ratio"].to_numpy(), self._by_area(self._rows[2])
        scale = ratio @ (trials / trials.sum()).astype(np.float32)
        ratio /= scale[..., None]
        posterior["average"].to_numpy()[:] *= scale
        return expected * scale.mean(dtype=float)

    def level(self, posterior: "xr.Dataset", draws: "Draws") -> np.ndarray:
        """The log of the odds over the whole map's."""
        average = posterior["average"].to_numpy()[..., None]
        own = np.clip(posterior["ratio"].to_numpy() * average, 1e-7, 1 - 1e-7)
        return scipy.special.logit(own) - scipy.special.logit(average)

    def events(self, expected: Floats) -> Events:
        lower, upper, trials = self._rows
        mean = self._at(expected.sum() / trials.sum())
        return Events(self.data.area, lower, upper, 0 * lower, mean, trials=trials)

    @property
    def confidential(self) -> Counts:
        """The rarer outcome. Bands of both would settle each other, where the trials are known."""
        (lower, upper, trials), area = self._rows, np.unique(self.data.area)
        ends = (trials - upper, trials - lower) if self._overall > 0.5 else (lower, upper)
        expected = trials * min(self._overall, 1 - self._overall)
        return Counts(area, *(self._by_area(x)[area] for x in (*ends, expected)))

    def from_bands(self, bands: Counts, national: National, width: int) -> tuple[Proportions, National]:
        """The trials may be as confidential as the events, or public, and both must be safe.

        So they are banded too, and the bands within reach of them are joined: a small number of the
        commoner outcome then never shows.
        """
        area, trials = np.unique(self.data.area), np.rint(self._by_area(self._rows[2]))
        least = (trials // width * width)[area]
        most, (lower, upper, _) = least + width - 1, bands.by_area(self.areas)[:, area]
        top = np.where(least < 2 * width, least >= width, least - width)
        lower, upper = np.where(upper >= top, [np.minimum(lower, top), most], [lower, upper])
        mean = (self._by_area(self._at(self._overall)) / self._by_area(self._rows[2]).clip(1e-9))[area]
        offset = (scipy.special.logit(mean) - scipy.special.logit(self._overall)) * (
            least >= OFFSET_BANDS * width
        )
        offset = np.rint(offset / OFFSET_STEP) * OFFSET_STEP + 0.0
        public = Proportions(area, lower, upper, least.clip(1), most, offset, self._overall > 0.5)
        rarer = self.confidential.lower.sum()
        digits = 3 if self._rows[2].sum() >= 2000 * width else 2  # a last digit is then two bands or more
        enough = rarer >= 4 * width and self._rows[2].sum() >= 200 * width
        return public, National(
            proportion=round(national.proportion, digits) if national.proportion and enough else None
        )


def likelihood_of(rows: Proportions) -> "Binomial":
    """Every outcome that a row's ranges allow. Each number of trials in a range is equally likely."""
    from model.sampler.binomial import Binomial

    middle = np.floor((rows.trials + rows.most_trials) / 2)
    many = (rows.trials >= MANY_TRIALS) & (rows.trials < rows.most_trials)
    least, most = np.where(many, middle, [rows.trials, rows.most_trials])
    counts, sizes = (np.floor(x + 1e-9).astype(int) + 1 for x in (rows.upper - rows.lower, most - least))
    row = np.repeat(np.arange(len(counts)), counts * sizes)
    further, more = np.divmod(np.arange(len(row)) - np.searchsorted(row, row), counts[row])
    count, trials = rows.lower[row] + more, least[row] + further
    row, count, trials = (x[count <= trials + 1e-9] for x in (row, count, trials))
    log_ways = -np.log1p(trials) - scipy.special.betaln(count + 1, trials - count + 1)
    starts = np.searchsorted(row, np.arange(len(counts) + 1))
    return Binomial(starts, trials - count if rows.of_others else count, trials, log_ways, rows.offset)
