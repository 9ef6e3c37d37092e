"""What the commands do, from Python."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from model.bundle.table import NAME_COLUMNS, estimates_table, groups_table
from model.core.trend import steps_of
from model.measures import MEASURES
from model.pipeline.project import Project

if TYPE_CHECKING:
    from model.pipeline.build import Progress
    from model.publishing.publish import Publication


class Atlas(Project):
    """A project, with its tables and its public edition."""

    def estimates(self, *, counts: bool = False, above: float | None = None) -> pd.DataFrame:
        """The table that `atlas export` writes. `counts` adds observed, expected and the raw ratio, and
        `above` the probability that the ratio exceeds it.
        """
        table = estimates_table(self.fit(), above=above)
        return self._with_counts(table) if counts else table

    def groups(self) -> pd.DataFrame:
        """The table that `atlas export --groups` writes."""
        return groups_table(self.fit())

    def publish(
        self,
        out: Path | str,
        *,
        without_failed: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[["Progress"], None] | None = None,
    ) -> "Publication":
        """Write a bundle and its site, which are safe to make public, and return what that cost.

        If a series fails, an edition that is already in `out` is kept, unless `without_failed` is set.
        """
        from model.pipeline.build import RunOptions
        from model.publishing.publish import publish

        return publish(self, Path(out), RunOptions(jobs, scheduler, progress), without_failed=without_failed)

    def _with_counts(self, table: pd.DataFrame) -> pd.DataFrame:
        """Counts are those beyond any background. One that is hidden stays missing."""
        ids, tables, ready = self.study.geography.areas.index, [], {entry.name for entry in self.fit().ready}
        mapped = [series for series in self.study.series if series.name in ready]
        for series in (one for whole in mapped for one in (steps_of(whole) if whole.steps else [whole])):
            measure = MEASURES[series.name.measure](series.data, len(ids))
            expected = (
                self.draws(series.name)["constant_data"]["expected"].to_numpy()
                if series.name in ready
                else measure.confidential.by_area(len(ids))[2]
            )
            lower, upper, background, _ = measure.events(expected).by_area(len(ids))
            counts = pd.DataFrame(
                {"observed": np.where(lower == upper, lower - background, np.nan), "expected": expected}, ids
            )
            counts = counts[expected > 0].eval("raw_ratio = observed / expected")
            tables.append(counts.rename_axis("area_id").reset_index().assign(**asdict(series.name)))
        return table.merge(pd.concat(tables), "left", [*NAME_COLUMNS, "area_id"]) if tables else table
