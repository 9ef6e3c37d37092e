"""A series' clusters, and their map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from markupsafe import Markup

from atlas_dash.report.outlines import Frame
from atlas_dash.report.svg import path
from model.clusters.scan import LEVEL, REPLICATES, Cluster, Scan
from model.core.period import Period
from model.core.series import Counts
from model.fitting.job import CLUSTERS_STREAM, Job
from model.geography.map import Geography
from model.geography.plane import to_equal_area

SIZE = 800
SHOWN = 10  # clusters, at most
TAG = 15  # the radius of a cluster's number


@dataclass(frozen=True)
class Found:
    """The likeliest cluster, and any others beyond chance."""

    clusters: list[Cluster]
    max_share: float
    max_areas: int
    ranges: bool  # some counts on the map are hidden
    periods: tuple[str, ...] = ()  # of the steps, if runs of them were scanned
    replicates: int = REPLICATES
    level: float = LEVEL

    @classmethod
    def of(cls, scan: Scan, clusters: list[Cluster], periods: Sequence[str] = ()) -> "Found":
        return cls(clusters, scan.max_share, scan.max_areas, bool(scan.hidden.any()), tuple(periods))

    @property
    def beyond_chance(self) -> list[Cluster]:
        return [one for one in self.clusters if one.p_value <= self.level]

    @property
    def shown(self) -> list[Cluster]:
        return self.beyond_chance[:SHOWN]

    def years(self, cluster: Cluster) -> str:
        first, last = (Period.parse(self.periods[step]) for step in (cluster.first, cluster.last))
        assert first and last
        return str(Period(first.first, last.last))


def search(job: Job) -> Found | None:
    """None for a series that is not of Poisson counts."""
    counts = job.series.data
    if not isinstance(counts, Counts):
        return None
    scan = Scan.of(counts, job.centroids)
    clusters = scan.notable(scan.chance(job.random(CLUSTERS_STREAM)))
    return Found.of(scan, clusters, [step.period for step in job.series.steps])


@dataclass
class ClusterMaps:
    """The maps of one page. The first holds the land, and the others refer to it."""

    geography: Geography
    land_drawn: bool = False

    @cached_property
    def shapes(self) -> np.ndarray:
        return to_equal_area(self.geography.areas.geometry).to_numpy()

    @cached_property
    def frame(self) -> Frame:
        return Frame.around(self.shapes, SIZE)

    def merged(self, areas: np.ndarray) -> shapely.Geometry:
        return shapely.union_all(shapely.make_valid(self.shapes[areas]))

    def draw(self, clusters: Sequence[Cluster], above: Sequence[Markup] = ()) -> Markup:
        frame, land = self.frame, Markup('<use href="#land"/>')
        if not self.land_drawn:
            land = Markup('<g id="land">{}</g>').format(path(frame.steps(self.shapes), "land"))
            self.land_drawn = True
        patches = [self.merged(one.areas) for one in clusters]
        layers = [land, *(path(frame.steps([patch]), "cluster") for patch in patches), *above]
        return frame.picture([*layers, *self._tags(patches)], "Where the clusters lie")

    def _tags(self, patches: list[shapely.Geometry]) -> list[Markup]:
        """Each number stands clear of a small cluster and of the other numbers, with a line to its own."""
        turns = np.exp(2j * np.pi * (np.arange(12) - 1.5) / 12)
        offsets = TAG * np.outer(np.arange(3, 13, 2), turns).ravel()
        inner = shapely.get_coordinates(shapely.point_on_surface(patches))
        anchors = self.frame.place(inner) @ np.array([1, 1j])
        (width, height), used = self.frame.corner, list(anchors)
        lines, tags = [], []
        for number, anchor in enumerate(anchors, 1):
            spots = anchor + offsets
            free = np.abs(spots[:, None] - used).min(axis=1) > 2.3 * TAG
            free &= (np.abs(spots.real - width / 2) < width / 2 - TAG) & (
                np.abs(spots.imag - height / 2) < height / 2 - TAG
            )
            used.append(spot := spots[free.argmax()])
            x, y = round(spot.real), round(spot.imag)
            lines.append(path(f"M{anchor.real:.0f} {anchor.imag:.0f}L{x} {y}", "leader"))
            tag = Markup('<g class="tag"><circle cx="{}" cy="{}" r="{}"/><text x="{}" y="{}">{}</text></g>')
            tags.append(tag.format(x, y, TAG, x, y + 7, number))
        return lines + tags
