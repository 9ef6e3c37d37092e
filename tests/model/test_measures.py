from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from model import Atlas
from model.config.fitting import ModelSettings
from model.core.scale import Scale
from model.core.series import Counts
from model.fitting.job import digest
from tests.atlases import write_atlas


def test_a_new_setting_or_field_changes_no_key(tmp_path):
    class Later(ModelSettings):
        change_prior: float = 0.25

    @dataclass(frozen=True)
    class LaterCounts(Counts):
        step: np.ndarray | None = field(default=None, kw_only=True)

    atlas = Atlas(write_atlas(tmp_path))
    job = atlas.job(atlas.study.series[0])
    assert replace(job, settings=Later(ehr_prior={"half_normal": 2})).key == job.key
    assert replace(job, settings=Later(sir_prior={"half_normal": 2})).key != job.key
    rows = vars(job.series.data)
    assert (
        digest(LaterCounts(**rows))
        == digest(job.series.data)
        != digest(LaterCounts(**rows, step=rows["area"]))
    )


def test_a_scale_on_which_higher_is_better_turns_the_colours_round():
    assert Scale().badness([2 / 3, 1, 9]) == pytest.approx([-1, 0, 1])
    assert Scale(higher_is_worse=False).badness([2 / 3, 1, 9]) == pytest.approx([1, 0, -1])
    assert Scale().legend == ["≤0.67", "0.82", "1", "1.22", "≥1.5"]
