"""Geweke's (1992) test that the first tenth of a chain has the same mean as its last half."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from model.core.series import Floats

LEVEL = 0.01
BATCHES = 20


def geweke_p(ratio: NDArray[np.floating]) -> Floats:
    """Two-sided p-values by (chain, area), for the logs of draws shaped (chain, draw, area).

    The standard error comes from batch means in the last halves of all the chains. One from the short
    first stretch is so noisy that too many tests fail.
    """
    chains, draws, _ = ratio.shape
    size, early, late = draws // BATCHES, BATCHES // 10, BATCHES // 2
    starts = [*range(0, early * size, size), *range(draws - late * size, draws, size)]
    tiny, huge = np.finfo(ratio.dtype).tiny, np.finfo(ratio.dtype).max
    means = np.array(
        [np.log(np.clip(ratio[:, k : k + size], tiny, huge)).mean(axis=1, dtype=float) for k in starts]
    )
    variance = means[early:].var(axis=0, ddof=1).mean(axis=0) * (1 / early + 1 / late)
    t = (means[:early].mean(axis=0) - means[early:].mean(axis=0)) / np.sqrt(variance + 1e-300)
    return 2 * stdtr(chains * (late - 1), -np.abs(t))
