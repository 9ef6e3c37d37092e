import numpy as np
import pandas as pd
import pytest
from scipy import stats

from model.core.series import Counts
from model.fitting.groups import summarise_groups
from model.measures import MEASURES
from model.measures.ehr import Excess
from model.measures.sir import Incidence
from model.privacy.protect import protect_series
from tests.maps import irregular_map
from tests.model.fitting import grouped
from tests.model.privacy.attacks import BOWEL

ZONES = pd.DataFrame({"zone": ["east", "east", "west", None, "north"], "country": "one"})


def groups_of(lower, upper, **options):
    """The fifth area has no data."""
    counts = Counts(
        np.arange(4), np.array(lower, float), np.array(upper, float), np.array([20.0, 30, 40, 10])
    )
    events, rng = Incidence(counts, 5).events(None), np.random.default_rng(1)
    return summarise_groups(events, np.ones(5), ZONES, rng, **options).set_index("group")


def test_a_group_has_the_gamma_posterior_of_its_own_count():
    table = groups_of([30, 40, 25, 5], [30, 40, 25, 5], own_average=False, years=5)
    assert table.index.tolist() == ["east", "west"]
    for group, count, expected in (("east", 70, 50), ("west", 25, 40)):
        exact = stats.gamma(count + 0.5, scale=1 / expected).ppf([0.1, 0.5, 0.9])
        assert table.loc[group, ["p10", "p50", "p90"]].tolist() == pytest.approx(exact, rel=0.015)
        assert table.filter(like="excess").loc[group].tolist() == pytest.approx(
            expected * (exact - 1) / 5, abs=0.1
        )


def test_against_the_maps_own_average_a_group_has_the_beta_posterior_of_its_share():
    table = groups_of([30, 40, 25, 5], [30, 40, 25, 5], own_average=True)
    exact = stats.beta(70.5, 30.5).ppf([0.1, 0.5, 0.9]) / 0.5
    assert table.loc["east", ["p10", "p50", "p90"]].tolist() == pytest.approx(exact, rel=0.01)


def test_a_group_whose_counts_are_all_hidden_has_no_estimate():
    assert groups_of([30, 40, 0, 5], [34, 44, np.inf, 9], own_average=False).index.tolist() == ["east"]


@pytest.mark.parametrize(
    ("mean", "hazard"), [(3, None), (25, None), (20, BOWEL)], ids=["rare", "common", "EHR"]
)
def test_80_percent_intervals_hold_the_truth_exact_and_as_published(mean, hazard):
    geography, rng, tables = irregular_map(100), np.random.default_rng(1), []
    for _ in range(300):
        groups = grouped.classes(geography, rng)[["fifth", "remoteness"]]
        exact, ratio = grouped.series(geography, groups, mean, rng, hazard)
        weights = exact.data.expected if hazard is None else Excess(exact.data, 100).at_national_rates[1]
        for name, one in (("exact", exact), ("published", protect_series((exact,), 100, 5)[0])):
            table = summarise_groups(
                MEASURES[one.name.measure](one.data, 100).events(weights),
                np.ones(100),
                groups,
                rng,
                own_average=True,
            )
            tables.append(grouped.covered(table, groups, ratio, weights).assign(fit=name))
    assert pd.concat(tables).groupby(["fit", "grouping"])["covered"].mean().between(0.75, 0.85).all()
