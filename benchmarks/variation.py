"""Tango's test: its size on simulated null maps, its agreement with the dense form, and its cost.

python -m benchmarks.variation [BOUNDARY_FILE] [--maps N] [--large]

Without a file, the large map is a simulated one with crowded cities. All counts are simulated.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import geopandas as gpd
import numpy as np

from model.checks.closeness import forms
from model.checks.variation import Null, counts_p, smallest_p_value_test
from model.config.fitting import ModelSettings
from model.core.series import Floats
from model.fitting.fit import fit_series, one_thread
from model.geography.plane import centroids
from model.measures.sir import Incidence
from tests.maps import irregular_map
from tests.model.checks.tango import cities, dense_statistics, excess_deaths_p, patients, table

rng = np.random.default_rng(1)


def size(maps: int, areas: int = 50) -> None:
    points, shares = cities(areas, rng), rng.gamma(3, 1 / 3, areas)

    def counts(mean: float, parts: int = 1, hide: bool = False) -> float | None:
        area = np.tile(np.arange(areas), parts)
        expected = mean * shares[area] / parts
        return counts_p(table(rng.poisson(expected), expected, area, hide), points, rng)

    def excess_deaths(mean: float, hazard: float) -> float | None:
        rows = patients(rng.poisson(mean * shares), hazard, rng)
        return excess_deaths_p(rows, np.bincount(rows.area, rows.person_years, areas), points, rng)

    kinds: dict[str, Callable[[], float | None]] = {
        "2 expected an area": lambda: counts(2),
        "50 expected an area": lambda: counts(50),
        "2 expected, in bands": lambda: counts(2, hide=True),
        "10 expected, in bands": lambda: counts(10, hide=True),
        "10 expected, in the bands of ten parts": lambda: counts(10, 10, hide=True),
        "10 patients an area, most of whom die": lambda: excess_deaths(10, 1),
        "20 patients an area, 1 in 3 deaths excess": lambda: excess_deaths(20, 0.02),
    }
    print(f"Rejected at 0.05, of {maps:,} null maps of {areas} areas (error {(0.0475 / maps) ** 0.5:.1%})")
    for kind, test in kinds.items():
        print(f"  {kind:45} {np.mean([(test() or 1) < 0.05 for _ in range(maps)]):.1%}")


def agreement(points: Floats, maps: int = 200) -> None:
    """Both forms judge the same maps against the same replicates, so only the approximation differs."""
    expected = 25 * rng.gamma(3, 1 / 3, len(points))
    counts = rng.poisson(expected, (999 + maps, len(points))).astype(float)
    z = Null.of(table(counts[0], expected), len(points)).residuals(counts)
    both = np.array([form(z) for form in forms(points)], float), dense_statistics(counts, expected, points)
    quick, dense = (
        np.array([smallest_p_value_test(x[:, [k, *range(maps, 999 + maps)]]) for k in range(maps)])
        for x in both
    )
    lowest = min(np.corrcoef(a, b)[0, 1] for a, b in zip(*both, strict=True))
    gaps = np.abs(quick - dense)
    print(f"Against the dense form on {len(points):,} areas")
    print(f"  lowest correlation of the statistic at any scale: {lowest:.3f}")
    print(f"  mean difference in p: {gaps.mean():.3f}; where p < 0.1, {gaps[dense < 0.1].mean():.3f}")


def cost(areas: int) -> None:
    geography, expected = irregular_map(areas), 25 * rng.gamma(3, 1 / 3, areas)
    counts, points = table(rng.poisson(expected), expected), centroids(geography.areas)
    first, later = (cpu(lambda: counts_p(counts, points, rng)) for _ in range(2))
    tracemalloc.start()
    counts_p(counts, points + 1, rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    line = f"{areas:>6,} areas: {later:.2f} s of CPU ({first:.2f} s for a map's first), {peak / 1e6:.0f} MB"
    if areas < 10_000:
        fit = min(
            cpu(
                lambda: fit_series(
                    Incidence(counts, len(geography.areas)),
                    geography.areas.index,
                    geography.edges,
                    ModelSettings(),
                    rng,
                )
            )
            for _ in range(2)
        )
        line += f", {later / fit:.2f} of the fit"
    print(line)


def cpu(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


@one_thread
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boundaries", nargs="?", type=Path)
    parser.add_argument("--maps", type=int, default=1000)
    parser.add_argument("--large", action="store_true", help="time 60,000 areas too")
    options = parser.parse_args()
    size(options.maps)
    agreement(centroids(gpd.read_file(options.boundaries)) if options.boundaries else cities(2148, rng))
    for areas in (56, 544, 2148, *[60_000] * options.large):
        cost(areas)


if __name__ == "__main__":
    main()
