from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model.core.series import Counts, National, Series, SeriesName
from model.privacy.bands import banded
from model.privacy.protect import protect_series, round_national
from model.privacy.wholes import release
from model.survival.summaries import as_follow_up
from tests.maps import irregular_map
from tests.model.privacy import attacks, audit

TABLES = st.lists(st.sampled_from([0, 0, 1, 1, 2, 3, 4, 4, 5, 7, 9, 10, 38]), min_size=2, max_size=30)
SEEDED = settings(derandomize=True, deadline=None, max_examples=300)


def table(lower, upper=None, expected=3):
    lower = np.array(lower, float)
    upper = lower if upper is None else np.array(upper, float)
    return Counts(np.arange(len(lower)), lower, upper, np.full(len(lower), float(expected)))


def named(cancer, sex="persons"):
    return SeriesName("sir", cancer, sex, "2015-2019")


def ranges(counts):
    return list(zip(counts.lower.tolist(), counts.upper.tolist(), strict=True))


def alone(counts):
    return release({named("Lung"): table(counts)}, len(counts), 5)[named("Lung")]


def test_only_zero_is_exact():
    assert ranges(alone([0, 1, 4, 5, 17])) == [(0, 0), (1, 4), (1, 4), (5, 9), (15, 19)]


def test_a_range_from_the_source_grows_to_whole_bands():
    source = table([2, 1, 0, 12], [3, 10, 4, np.inf])
    assert ranges(banded(source, 5)) == [(1, 4), (1, 14), (0, 4), (10, np.inf)]


def test_where_the_total_would_settle_every_band_the_zeros_are_hidden_too():
    assert ranges(alone([0] * 20 + [1] * 12 + [5])) == [(0, 4)] * 32 + [(5, 9)]


@SEEDED
@given(TABLES)
def test_the_total_never_settles_a_small_count(counts):
    bands, total = alone(counts), sum(counts)
    assert (bands.lower <= counts).all() and (counts <= bands.upper).all()
    for cell, count in enumerate(counts):
        if 0 < count < 5:
            least = max(bands.lower[cell], total - np.delete(bands.upper, cell).sum())
            assert least < min(bands.upper[cell], total - np.delete(bands.lower, cell).sum())


@pytest.mark.parametrize("expected", [4, 40])
@pytest.mark.parametrize("parts", [[1] * 4, [1] * 9, [1, 1, 1, 1, 5], [4] * 5, [4, 9, 9, 9, 9]])
def test_an_undeclared_whole_leaves_room_on_both_sides_of_its_parts(parts, expected):
    tables = {named(f"Site {k}"): table([count, 2, 0, 7]) for k, count in enumerate(parts)}
    tables[named("Digestive")] = table(sum(one.lower for one in tables.values()), expected=expected)
    *own, whole = (release(tables, 4, 5)[name].by_area(4)[:2, 0] for name in tables)
    least, most = np.sum(own, axis=0)
    assert whole[0] < most and least < whole[1]
    assert whole[0] <= sum(parts) <= whole[1]


def test_persons_and_unrelated_cancers_keep_their_own_bands():
    rng = np.random.default_rng(1)
    male, female, rare, rarer = rng.poisson([[20], [15], [1], [0.5]], (4, 60))
    counts = {named("Lung", "male"): male, named("Lung", "female"): female, named("Lung"): male + female}
    counts |= {named("Eye"): rare, named("Bone"): rarer}
    tables = {name: table(count, expected=count.mean()) for name, count in counts.items()}
    for name, bands in release(tables, 60, 5).items():
        assert ranges(bands) == ranges(banded(tables[name], 5))


def test_persons_do_not_show_where_the_lone_cases_of_one_sex_are():
    female = np.array([0, 0, 0, 3, 2, 7, 0, 0])
    shown = []
    for male in ([1, 1, 0, 0, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0, 0, 1]):
        counts = {named("Breast", "male"): male, named("Breast", "female"): female}
        counts[named("Breast")] = female + male
        shown.append(ranges(release({k: table(v) for k, v in counts.items()}, 8, 5)[named("Breast")]))
    assert shown[0] == shown[1]


def test_a_total_keeps_its_own_count_where_the_source_hides_its_parts():
    tables = {named(f"Site {k}"): table([37, 52, 0], [37, 52, 19]) for k in range(5)}
    tables[named("All cancers")] = table([301, 422, 73], expected=300)
    assert ranges(release(tables, 3, 5)[named("All cancers")])[2] == (70, 74)


@pytest.mark.parametrize("mean", [5, 10, 30])
def test_twenty_cancers_three_sexes_and_two_editions_settle_no_small_count(mean):
    rng = np.random.default_rng(mean)
    small, settled = audit.audit(*audit.registry(mean * rng.gamma(3, 1 / 3, 150), rng))
    assert small > 2000
    assert settled == 0


def test_the_audit_finds_what_plain_bands_settle():
    def plain(series, areas, below):
        return [replace(one, data=banded(one.data, below)) for one in series]

    counts, expected = audit.registry(np.ones(1), np.random.default_rng(1))
    counts[:] = 0
    counts[0, [0, 4, 8, 12]] = 1  # four cancers, in one male each
    assert audit.audit(counts, expected, plain) == (20, 20)


@pytest.mark.parametrize("kind", ["An added year", "EHRs over different periods"])
def test_subtraction_works_on_exact_fits_but_not_on_published_ones(kind):
    geography, rng = irregular_map(600), np.random.default_rng(1)
    shares = attacks.attack(dict(attacks.overlaps(geography, rng))[kind], geography, rng)
    assert shares["Exact fits"] > 0.8
    assert max(shares["Published fits"], shares["The bands"]) < shares["Guessing"] + 0.1


def test_an_ehr_sees_neither_exact_deaths_nor_exact_time_at_risk():
    rng = np.random.default_rng(2)
    follow_up = as_follow_up(attacks.patients(rng.poisson(6, 50), attacks.LUNG, np.ones(50), rng))
    deaths = np.bincount(follow_up.area, follow_up.deaths)
    giver, taker = (
        np.flatnonzero((deaths == count)[follow_up.area] & (follow_up.deaths > 0)) for count in (4, 2)
    )
    alike = [np.all([t.codes[a] == t.codes[b] for t in follow_up.terms]) for a, b in product(giver, taker)]
    pair = list(list(product(giver, taker))[np.argmax(alike)])
    moved = replace(follow_up, deaths=follow_up.deaths.copy(), person_years=follow_up.person_years.copy())
    moved.deaths[pair] += [-1, 1]
    moved.person_years[pair] += [1e-3, -1e-3]
    first, second = (
        protect_series((Series(SeriesName("ehr", "Lung", "persons", ""), data),), 50, 5)[0].data
        for data in (follow_up, moved)
    )
    for column in ("deaths", "most_deaths", "expected_deaths", "person_years"):
        np.testing.assert_array_equal(getattr(first, column), getattr(second, column))


def test_expected_counts_and_figures_do_not_carry_a_rare_cancers_exact_total():
    published = []
    for more in (0, 2):
        counts = [0] * 80 + [1] * 22 + [2, 2 + more]
        national = National(sum(counts), rate=sum(counts) / 50)
        series = Series(named("Eye"), table(counts, expected=np.mean(counts)), 5, national=national)
        (one,) = protect_series((series,), len(counts), 5)
        published.append((one.data.expected.tolist(), one.national))
    assert published[0] == published[1]


def test_national_figures_are_rounded_and_withheld_when_small():
    rounded = round_national(National(1234, 246.8, 51.234, "World", "15+"), 5, 5)
    assert rounded == National(1230, 246, 51.1, "World", "15+")
    assert round_national(National(19, 3.8, 0.7, "World"), 5, 5) == National()
