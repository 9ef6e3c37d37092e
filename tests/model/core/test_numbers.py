import numpy as np
import pandas as pd

from model.core.series import round_significant
from model.core.verdict import Verdict, group_verdicts, verdicts


def test_large_numbers_lose_their_last_figures_too():
    values = np.array([-168, 12_345, 0.012345, 0, 99.6])
    assert round_significant(values, 2).tolist() == [-170, 12_000, 0.012, 0, 100]


def test_chance_alone_calls_one_group_in_twenty():
    above = (np.arange(1000) + 0.5) / 1000  # uniform, where there is no difference and no smoothing
    table = pd.DataFrame({"p50": 1.0, "prob_above": above, "confidence": np.abs(2 * above - 1)})
    assert (verdicts(table) != Verdict.UNCERTAIN).mean() == 0.4
    assert (group_verdicts(table) != Verdict.UNCERTAIN).mean() == 0.05
