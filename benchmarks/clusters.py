"""Time the scan for clusters, against a plain vectorised NumPy scan of the same circles.

python -m benchmarks.clusters
"""

import time
import tracemalloc

import numpy as np
import pandas as pd
import shapely

import model
from model.clusters.scan import MAX_AREAS, MAX_SHARE, REPLICATES
from tests.maps import irregular_map


def numpy_scan(observed, expected, centres, max_areas) -> tuple[float, float]:
    """The likeliest cluster's log likelihood ratio and p-value. All maps are scanned at once."""
    n = observed.sum()
    expected = expected * n / expected.sum()
    drawn = np.random.default_rng(1).multinomial(n, expected / n, REPLICATES)
    maps, best = np.vstack([observed, drawn]).T.astype(float, order="C"), np.zeros(1 + REPLICATES)
    for centre in centres:
        order = np.argsort(((centres - centre) ** 2).sum(axis=1))[:max_areas]
        e = expected[order].cumsum()
        e = e[e <= MAX_SHARE * n, None]
        c = np.maximum(maps[order[: len(e)]].cumsum(axis=0), e)
        best = np.maximum(best, (c * np.log(c / e) + (n - c) * np.log((n - c) / (n - e))).max(axis=0))
    return best[0], np.mean(best >= best[0])


def _map(size: int, years: int = 1):
    areas, rng = irregular_map(size).areas, np.random.default_rng(1)
    mean = np.outer(rng.gamma(4, 5, size), np.full(years, 1 / years))
    tables = (pd.DataFrame(x, areas.index, range(2010, 2010 + years)) for x in (rng.poisson(mean), mean))
    return *(table.squeeze(axis=1) for table in tables), areas


def _timed(function, *arguments, **options):
    started = time.process_time()
    return function(*arguments, **options), time.process_time() - started


def main() -> None:
    model.find_clusters(*_map(30))  # compiles
    print(" areas  years  largest circle  scan (CPU s)  NumPy (CPU s)  ratio  peak (MB)")
    for size, years, most in ((500, 1, 500), (2148, 1, MAX_AREAS), (2148, 1, 2148), (2148, 10, 100)):
        observed, expected, areas = _map(size, years)
        found, seconds = _timed(model.find_clusters, observed, expected, areas, max_areas=most)
        line = f"{size:6,} {years:6} {most:15,} {seconds:13.2f}"
        if years == 1:
            centres = shapely.get_coordinates(areas.centroid)
            plain, slow = _timed(numpy_scan, observed.to_numpy(), expected.to_numpy(), centres, most)
            np.testing.assert_allclose(found.loc[0, ["log_likelihood_ratio", "p_value"]].tolist(), plain)
            line += f" {slow:14.1f} {slow / seconds:6.0f}"
        print(line, flush=True)
    large = _map(60_000)
    tracemalloc.start()
    _, seconds = _timed(model.find_clusters, *large)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    print(f"{60_000:6,} {1:6} {MAX_AREAS:15,} {seconds:13.2f} {peak:32.0f}")


if __name__ == "__main__":
    main()
