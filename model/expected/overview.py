"""A source's cases beside its people, by sex and age, for the plausibility rules."""

from dataclasses import dataclass

import numpy as np

from model.core.series import Floats, Mask
from model.expected.blocks import Blocks
from model.expected.indirect import Exposure
from model.sources.population import Layout


@dataclass(frozen=True)
class Overview:
    cases: Floats  # (sex, age group, area): the most that there can be
    person_years: Floats
    edges: Floats  # of the age groups
    homeless: Floats  # by area: the cases in a year and stratum that has no residents

    @classmethod
    def of(cls, blocks: Blocks, mapped: Mask, exposure: Exposure, layout: Layout) -> "Overview":
        cells = blocks.cells[mapped.ravel()[blocks.cells["block"]]]
        _, sex, span = np.unravel_index(cells["block"].to_numpy(), blocks.shape)
        area, stratum = cells["area"].to_numpy(), cells["stratum"].to_numpy()
        used = mapped.any(axis=0)  # (sex, span)
        people = np.einsum(
            "xt,tu,ta,uxas->xsa", used, exposure.weights, exposure.covered, exposure.residents, optimize=True
        )
        most = np.nan_to_num(cells["upper"].to_numpy(), nan=1e6, posinf=1e6)
        cases = np.bincount(np.ravel_multi_index((sex, stratum, area), people.shape), most, people.size)
        lived = np.array([exposure.residents[weights > 0].any(axis=0) for weights in exposure.weights])
        empty = ~lived[span, sex, area, stratum] & people.any(axis=(0, 1))[area]
        by_age = (
            x.reshape(blocks.shape[1], layout.shape[0], -1, blocks.areas).sum(axis=2) for x in (cases, people)
        )
        homeless = np.bincount(area[empty], cells["lower"].fillna(0)[empty], blocks.areas).astype(float)
        return cls(next(by_age), next(by_age), layout.edges, homeless)
