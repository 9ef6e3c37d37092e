"""Where a map has more cases than one rate everywhere would give, and how often chance does as much."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from model.clusters.circles import Circles
from model.clusters.kernels import largest, likeliest, log_ratio
from model.core.errors import AtlasError
from model.core.ranges import at_one_ratio
from model.core.series import Counts, CountsOverTime, Floats, Mask, Positions

REPLICATES = 999
MAX_SHARE = 0.5  # of the expected cases, in a circle
MAX_AREAS, MAX_AREAS_OVER_TIME = 500, 100  # in a circle, so that the work grows in step with the map
LEVEL = 0.05
BATCH_CELLS = 2**24  # counts that are simulated at a time
TIE = 1e-7


@dataclass(frozen=True)
class Cluster:
    areas: Positions  # from the centre outwards
    first: int  # its steps
    last: int
    observed: float
    expected: float  # at the whole map's rate
    log_likelihood_ratio: float
    p_value: float
    hidden: bool  # some of its count is known only as a range


@dataclass(frozen=True)
class Chance:
    """The largest log likelihood ratio on each of many maps with one rate everywhere."""

    maxima: Floats

    def as_large(self, value: float) -> int:
        return int((self.maxima >= value - TIE).sum())

    def p_value(self, value: float) -> float:
        return (1 + self.as_large(value)) / (1 + len(self.maxima))


@dataclass(frozen=True)
class Scan:
    """The areas with data. Each step's expected counts add up to its cases, so a trend is no cluster.

    A hidden count stands as its mean within its range at the whole map's rate. The simulated counts are
    whole and vary more than such means, so p-values then err on the large side.
    """

    areas: Positions  # in the map
    observed: Floats  # (area, step)
    expected: Floats
    hidden: Mask
    circles: Circles
    max_share: float
    max_areas: int

    @classmethod
    def of(
        cls, counts: Counts, centres: Floats, max_share: float = MAX_SHARE, max_areas: int | None = None
    ) -> "Scan":
        tables = counts.tables() if isinstance(counts, CountsOverTime) else [counts]
        areas = np.unique(counts.area)
        observed, expected, hidden = np.zeros((3, len(areas), len(tables)))
        for step, table in enumerate(tables):
            if table.lower.any():
                at, values = np.searchsorted(areas, table.area), at_one_ratio(table)[0]
                scaled = table.expected * (values.sum() / table.expected.sum())
                observed[:, step], expected[:, step], hidden[:, step] = (
                    np.bincount(at, x, len(areas)) for x in (values, scaled, table.lower < table.upper)
                )
        if not 0 < observed.sum() < 2**31 - len(tables):
            raise AtlasError.of("A search for clusters needs some cases, and at most two billion.")
        max_areas = max_areas or (MAX_AREAS_OVER_TIME if tables[1:] else MAX_AREAS)
        circles = Circles.of(centres[areas], expected.sum(axis=1), max_share, max_areas)
        return cls(areas, observed, expected, hidden > 0, circles, max_share, max_areas)

    @property
    def cases(self) -> float:
        return float(self.observed.sum())

    def chance(
        self, rng: np.random.Generator, replicates: int = REPLICATES, also: Positions | None = None
    ) -> Chance:
        """`also` is some areas of the map that are one more window, over all the steps."""
        circles, found = self.circles, []
        totals = self.observed.sum(axis=0)
        whole = np.where(totals > 0, np.maximum(totals.round(), 1), 0)
        expected = self.expected * (whole / np.where(totals > 0, totals, 1))
        running, n = _running(expected), float(whole.sum())
        for maps in simulate(expected, rng, replicates):
            best = largest(circles.nearest, circles.closes, circles.sizes, maps, running, n)
            if also is not None:
                inside = np.isin(self.areas, also)
                mean = expected[inside].sum()
                best = np.maximum(best, [log_ratio(float(c), mean, n) for c in maps[inside, -1].sum(axis=0)])
            found.append(best)
        return Chance(np.concatenate(found))

    def clusters(self, chance: Chance) -> Iterator[Cluster]:
        """The likeliest window, then the likeliest that shares no area with those before, and so on."""
        circles, taken, cases = self.circles, np.zeros(len(self.areas), bool), self.cases
        observed, expected = _running(self.observed), _running(self.expected)

        def best(centre: int) -> tuple[float, int, int, int]:
            nearest = circles.nearest[centre, : circles.sizes[centre]]
            return likeliest(nearest, circles.closes[centre], observed, expected, cases, taken)

        # Taking areas can only lower a centre's best, so it is worked out again only on reaching the top.
        heap = [(-best(centre)[0], centre) for centre in range(len(self.areas))]
        heapq.heapify(heap)
        while heap and heap[0][0] < 0:
            before, centre = heapq.heappop(heap)
            value, size, first, last = best(centre)
            if value < -before:
                heapq.heappush(heap, (-value, centre))
                continue
            inside = circles.nearest[centre, :size]
            taken[inside] = True
            window = inside, slice(first, last + 1)
            totals = float(self.observed[window].sum()), float(self.expected[window].sum())
            hidden = bool(self.hidden[window].any())
            yield Cluster(self.areas[inside], first, last, *totals, value, chance.p_value(value), hidden)

    def notable(self, chance: Chance, level: float = LEVEL) -> list[Cluster]:
        """The likeliest cluster whatever its p-value, and the others with p up to `level`."""
        found = []
        for rank, cluster in enumerate(self.clusters(chance)):
            if rank and cluster.p_value > level:
                break
            found.append(cluster)
        return found


def simulate(expected: Floats, rng: np.random.Generator, replicates: int) -> Iterator[np.ndarray]:
    """Batches of running totals, (area, step + 1, map). Each step keeps its total, which is whole."""
    areas, steps = expected.shape
    batch = int(np.clip(BATCH_CELLS // expected.size // 32 * 32, 32, 256))
    for done in range(0, replicates, batch):
        maps = np.zeros((areas, steps + 1, min(batch, replicates - done)), np.int32)
        for step, column in enumerate(expected.T):
            maps[:, step + 1] = maps[:, step]
            if cases := round(column.sum()):
                maps[:, step + 1] += rng.multinomial(cases, column / column.sum(), maps.shape[2]).T
        yield maps


def _running(values: Floats) -> Floats:
    return np.pad(values.cumsum(axis=1), ((0, 0), (1, 0)))
