"""What published atlases give away, and what protecting them costs: python -m benchmarks.recovery"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from model.core.series import Floats, Series, SeriesName
from model.geography.map import Geography
from model.privacy.bands import banded
from model.privacy.protect import protect_series
from model.survival.summaries import as_follow_up
from tests.maps import irregular_map
from tests.model.privacy import attacks, audit

AREAS = 2150
COST_AREAS, COST_SETS = 500, 12
MEASURED = ("All cancers", "Cancer 1", "Cancer 6")


def subtraction() -> pd.DataFrame:
    """The share of counts of 1-4 that are recovered exactly"""
    geography, rng = irregular_map(AREAS), np.random.default_rng(1)
    rows = {name: attacks.attack(one, geography, rng) for name, one in attacks.overlaps(geography, rng)}
    for share, trials in ((0.02, 120), (0.4, 12), (0.95, 50)):
        rows[f"A proportion of {share:.0%}"] = attacks.attack_proportion(share, trials, geography, rng)
    rows["Numbers of people"] = attacks.attack_numbers(geography, rng)
    return pd.DataFrame(rows).T.round(2)


def settled() -> pd.DataFrame:
    """Counts of 1-4 that the ranges settle, with twenty cancers, three sexes and two editions"""

    def plain(series: tuple[Series, ...], areas: int, below: int) -> list[Series]:
        return [replace(one, data=banded(one.data, below)) for one in series]

    rows = {}
    for mean in (5, 10, 30):
        rng = np.random.default_rng(mean)
        tables = audit.registry(mean * rng.gamma(3, 1 / 3, AREAS), rng)
        few = audit.audit(
            *(table[:200] for table in tables), plain
        )  # each settled count takes the solver long
        rows[f"{mean} cases an area"] = [*audit.audit(*tables), f"{few[1] / few[0]:.1%}"]
    return pd.DataFrame(rows, ["Counts of 1-4", "Settled", "With plain bands alone"]).T


def cost() -> pd.DataFrame:
    """The percentage that protection adds to the root mean square error of log ratio against the truth"""
    geography, errors = irregular_map(COST_AREAS), []
    for mean in (5, 10, 30, 100, 250):
        for seed in range(COST_SETS):
            rng = np.random.default_rng([mean, seed])
            size = mean * rng.gamma(3, 1 / 3, COST_AREAS)
            for label, exact, public, true in (
                *_incidence(geography, size, rng),
                *_survival(geography, size, rng),
            ):
                if not public.no_map:
                    fits = (attacks.fitted(one.data, geography, rng)[0] for one in (exact, public))
                    errors.append([label, mean, *(np.var(np.log(fit / true)) for fit in fits)])
    sums = pd.DataFrame(errors, columns=["Series", "All cancers an area", "exact", "public"])
    sums = sums.groupby(["Series", "All cancers an area"]).sum()
    return (100 * (np.sqrt(sums["public"] / sums["exact"]) - 1)).round(1).unstack()


Case = tuple[str, Series, Series, Floats]


def _incidence(geography: Geography, size: Floats, rng: np.random.Generator) -> Iterator[Case]:
    shared = attacks.truth(geography, rng, 0.04)
    ratios = np.column_stack([shared * attacks.truth(geography, rng, 0.06) for _ in audit.SHARES])
    exact = audit.edition(*audit.registry(size, rng, ratios), "2015-2019")
    for one, public in zip(exact, protect_series(exact, len(size), 5), strict=True):
        cancer, sex = one.name.cancer, one.name.sex
        if cancer in MEASURED and sex != "female":
            shares = audit.SHARES * audit.CANCERS[cancer]
            yield f"SIR, {cancer} ({shares.sum():.0%}), {sex}", one, public, ratios @ shares


def _survival(geography: Geography, size: Floats, rng: np.random.Generator) -> Iterator[Case]:
    for name, hazard in (("lung", attacks.LUNG), ("bowel", attacks.BOWEL)):
        ratio = attacks.truth(geography, rng)
        follow_up = as_follow_up(attacks.patients(rng.poisson(size * audit.SHARES[0]), hazard, ratio, rng))
        exact = Series(SeriesName("ehr", name, "persons", ""), follow_up)
        if follow_up.deaths.sum() - follow_up.expected_deaths.sum() > 50:
            label = f"EHR, {name}-like ({audit.SHARES[0]:.0%})"
            yield label, exact, protect_series((exact,), len(size), 5)[0], ratio


def main() -> None:
    parts = {part.__name__: part for part in (subtraction, settled, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    for name in parser.parse_args().only:
        print(f"{parts[name].__doc__}\n{parts[name]().to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
