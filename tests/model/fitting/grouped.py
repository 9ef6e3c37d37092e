"""Maps whose groups really differ, in ways that the spatial model does not assume."""

import numpy as np
import pandas as pd

from model.core.series import Counts, Series, SeriesName
from model.survival.summaries import as_follow_up
from tests.model.privacy import attacks


def classes(geography, rng):
    """Regions, scattered fifths, classes of very unequal size, and districts of ten areas."""
    size = len(geography.areas)
    columns = {
        "region": geography.areas["region"].to_numpy(),
        "fifth": rng.permutation(size) % 5,
        "remoteness": np.searchsorted([0.7, 0.88, 0.96], rng.permutation(size) / size),
        "district": np.argsort(np.argsort(geography.areas.centroid.x.to_numpy())) // 10,
    }
    return pd.DataFrame(columns)


def series(geography, groups, mean, rng, hazard=None):
    """Diagnoses, or with a `hazard` excess deaths; and each area's true ratio, up to a constant."""
    ratio = attacks.truth(geography, rng, 0.04) * np.exp(0.12 * groups["fifth"] + 0.1 * groups["remoteness"])
    ratio, size = ratio.to_numpy() / ratio.mean(), mean * rng.gamma(3, 1 / 3, len(ratio))
    if hazard is not None:
        follow_up = as_follow_up(attacks.patients(rng.poisson(size), hazard, ratio, rng))
        return Series(SeriesName("ehr", "Any", "persons", ""), follow_up), ratio
    cases = rng.poisson(size * ratio) * 1.0
    counts = Counts(np.arange(len(size)), cases, cases, size * cases.sum() / size.sum())
    return Series(SeriesName("sir", "Any", "persons", ""), counts), ratio


def covered(table, groups, ratio, weights):
    """For each row of a groups table, whether its 80% interval holds the weighted mean of the true ratios."""
    ratio = ratio / np.average(ratio, weights=weights)
    truth = [
        np.average(ratio[member], weights=weights[member])
        for member in ((groups[row.grouping] == row.group).to_numpy() for row in table.itertuples())
    ]
    return pd.DataFrame(
        {"grouping": table["grouping"], "covered": (table["p10"] <= truth) & (truth <= table["p90"])}
    )
