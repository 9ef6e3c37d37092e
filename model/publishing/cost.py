"""What protection did to a series, for the analyst. Monte Carlo error is part of it."""

from dataclasses import dataclass

import pandas as pd

from model.bundle.format import Estimates
from model.core.series import SeriesName
from model.core.verdict import verdicts

NAMED_AREAS = 3
NOTABLE = 0.1  # beyond the area that moved most, only those that moved this far are named


@dataclass(frozen=True)
class Cost:
    largest_shift: float  # of an area's estimate, as a share
    verdicts_changed: float  # as a share of the areas with an estimate
    moved_most: pd.DataFrame  # `label`, `exact` and `published`, by area id

    @classmethod
    def of(cls, public: Estimates, exact: Estimates, labels: list[str]) -> "Cost":
        both = public.areas["p50"].notna() & exact.areas["p50"].notna()
        new, old = public.areas[both], exact.areas[both]
        shifts = (new["p50"] / old["p50"] - 1).abs().nlargest(NAMED_AREAS)
        named = shifts.index[shifts >= min(NOTABLE, shifts.max())]
        moved = pd.DataFrame(
            {"label": pd.Series(labels, public.areas.index), "exact": old["p50"], "published": new["p50"]}
        ).loc[named]
        return cls(float(shifts.max()), float((verdicts(new) != verdicts(old)).mean()), moved)


def cost_table(costs: dict[SeriesName, Cost]) -> list[str]:
    heading = "What protection cost"
    width = max(len(text) for text in (heading, *map(str, costs)))
    lines = [f"{heading:{width}}  Verdicts changed  Largest shift  Moved most, from exact to published"]
    for name, cost in costs.items():
        areas = "; ".join(
            f"{label} {exact:.2f} to {published:.2f}"
            for _, label, exact, published in cost.moved_most.itertuples()
        )
        lines.append(f"{name!s:{width}}  {cost.verdicts_changed:16.1%}  {cost.largest_shift:13.1%}  {areas}")
    return [*lines, "Monte Carlo error is part of these figures."]
