"""Expected counts: as given, or by indirect standardisation to the map's own rates or to reference rates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from model.core.ranges import moments
from model.core.series import Floats, Mask
from model.expected.blocks import Blocks, Expectation


def given(blocks: Blocks, expected: csr_array) -> Expectation:
    def expectation(chosen: Mask) -> tuple[Floats, Floats]:
        return expected[np.flatnonzero(chosen)].sum(axis=0), blocks.hidden_in(chosen)["expected"].to_numpy()

    return expectation


@dataclass(frozen=True)
class Exposure:
    """Person-years in a span of the counts are `weights[span] @ residents`."""

    residents: Floats  # (population's span, sex, area, stratum)
    weights: Floats  # (span, population's span)
    covered: Floats  # (span, area): the share of those that count

    @cached_property
    def _partly(self) -> Mask:
        return self.covered.min(axis=0) < 1

    @cached_property
    def national(self) -> Floats:
        """(sex, span, stratum)"""
        lacking = (1 - self.covered[:, self._partly], self.residents[:, :, self._partly])
        whole = np.einsum("tu,uxs->xts", self.weights, self.residents.sum(axis=2))
        return whole - np.einsum("tu,ta,uxas->xts", self.weights, *lacking, optimize=True)

    def apply(self, rates: Floats) -> Floats:
        """Each area's expected count at rates by (sex, span, stratum)."""
        weighted = np.einsum("tu,xts->uxs", self.weights, rates)
        expected = np.zeros(self.residents.shape[2])
        for span, sex in np.argwhere(weighted.any(axis=2)):
            expected += np.einsum("as,s->a", self.residents[span, sex], weighted[span, sex])
        partly = (self.covered[:, self._partly], self.residents[:, :, self._partly])
        expected[self._partly] = np.einsum("tu,ta,uxas,xts->a", self.weights, *partly, rates, optimize=True)
        return expected


@dataclass(frozen=True)
class Standardiser:
    """Indirect standardisation: an area's person-years in each stratum times the whole map's rate there."""

    blocks: Blocks
    exposure: Exposure
    by_year: bool  # each span of years has its own rates

    @cached_property
    def _shown(self) -> Floats:
        """Exact cases by (code, sex, span, stratum)."""
        exact, strata = self.blocks.exact, self.exposure.residents.shape[3]
        at = exact["block"].to_numpy() * strata + exact["stratum"].to_numpy()
        size = int(np.prod(self.blocks.shape)) * strata
        return np.bincount(at, exact["lower"], size).astype(float).reshape(*self.blocks.shape, strata)

    def _hidden(self, chosen: Mask, codes: Mask) -> tuple[tuple[np.ndarray, ...], Floats]:
        """The hidden cells' positions in a series' rates, and their person-years."""
        hidden = self.blocks.hidden_in(chosen)
        code, sex, span = np.unravel_index(hidden["block"].to_numpy(), self.blocks.shape)
        stratum = hidden["stratum"].to_numpy()
        residents = self.exposure.residents[:, sex, hidden["area"].to_numpy(), stratum]
        person_years = np.einsum("ku,uk->k", self.exposure.weights[span], residents)
        person_years *= self.exposure.covered[span, hidden["area"].to_numpy()]
        return ((np.cumsum(codes) - 1)[code], sex, span, stratum), person_years

    def rates(self, chosen: Mask) -> Floats:
        """The map's rates by (member code, sex, span, stratum), and 0 outside the chosen blocks.

        A missing cell takes its person-years out with it. Ranges enter by maximum likelihood: each is
        replaced by its mean at the current rates until they settle (the EM algorithm).
        """
        codes = np.any(chosen, axis=(1, 2))
        inside = chosen[codes][..., None]
        at, person_years = self._hidden(chosen, codes)
        lower, upper = self.blocks.hidden_in(chosen)[["lower", "upper"]].to_numpy().T
        missing = np.isnan(lower)
        shown = self._shown[codes] * inside
        flat = np.ravel_multi_index(at, shown.shape)

        def pooled(values: Floats, of_hidden: Floats) -> Floats:
            values = values + np.bincount(flat, of_hidden, values.size).reshape(values.shape)
            return values if self.by_year else values.sum(axis=2, keepdims=True)

        at_risk = pooled(self.exposure.national * inside, -person_years * missing)
        at_risk[at_risk < 1e-6] = np.inf  # nobody, or the rounding left by taking everybody out
        lower, upper = np.where(missing, 0, lower), np.where(missing, 0, upper)
        behind = np.minimum(upper, lower + 1)
        for _ in range(200):
            rates = pooled(shown, behind) / at_risk * inside
            within, _ = moments(np.floor(lower), np.ceil(upper), np.maximum(rates[at] * person_years, 1e-12))
            before, behind = behind, np.clip(within, lower, upper)
            if abs(behind.sum() - before.sum()) <= 1e-7 * before.sum():
                break
        return rates

    def expectation(self, series: Mask, rates: Floats, scale: Floats | None = None) -> Expectation:
        """For the series or any part of it. `scale` multiplies each area's expected counts."""
        codes = np.any(series, axis=(1, 2))
        factor = np.ones(self.blocks.areas) if scale is None else scale

        def expectation(chosen: Mask) -> tuple[Floats, Floats]:
            members = np.any(chosen, axis=(1, 2))
            whole = self.exposure.apply((rates[members[codes]] * chosen[members][..., None]).sum(axis=0))
            at, person_years = self._hidden(chosen, codes)
            behind = rates[at] * person_years
            area = self.blocks.hidden_in(chosen)["area"].to_numpy()
            rest = whole - np.bincount(area, behind, len(whole))
            return np.where(rest > 1e-9 * whole, rest, 0) * factor, behind * factor[area]

        return expectation
