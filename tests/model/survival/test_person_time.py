import numpy as np
import pytest

from model.survival.person_time import DeathRates, Lives, at_risk_in, decimal_years, split

FLAT = DeathRates(np.full((1, 1, 1), 0.01), 2000)


def random_lives(size, rng):
    diagnosis = rng.uniform(2003, 2012, size)
    end = diagnosis + rng.exponential(4, size)
    return Lives(
        diagnosis - rng.uniform(40, 95, size),
        diagnosis,
        end,
        rng.random(size) < 0.6,
        rng.integers(2, size=size),
    )


def test_decimal_years_follow_the_calendar():
    days = np.array(["2010-01-01", "2012-07-02", "NaT", "1899-12-31"], "datetime64[D]")
    assert decimal_years(days) == pytest.approx([2010, 2012.5, np.nan, 1900 - 1 / 365], nan_ok=True, abs=1e-9)


@pytest.mark.parametrize("window", [(-np.inf, np.inf), (2007, 2011)])
def test_sums_agree_with_small_steps_through_each_life(window):
    rng = np.random.default_rng(1)
    lives, rates = random_lives(60, rng), rng.uniform(0, 0.2, (2, 8, 90))
    sums = split(lives, DeathRates(rates, 2005), np.arange(60), 60, window)

    steps = 4000
    time = lives.diagnosis[:, None] + (np.arange(5 * steps) + 0.5) / steps
    alive = (time < lives.end[:, None]) & (time >= window[0]) & (time < window[1])
    age = np.minimum((time - lives.birth[:, None]).astype(int), 89)
    hazard = rates[lives.table[:, None], np.clip(time.astype(int) - 2005, 0, 7), age]
    assert sums.person_years == pytest.approx(alive.reshape(60, 5, steps).mean(axis=2), abs=2e-3)
    assert sums.expected_deaths == pytest.approx(
        (alive * hazard).reshape(60, 5, steps).mean(axis=2), abs=2e-4
    )
    counted = lives.died & (lives.end >= window[0]) & (lives.end < window[1])
    in_year = (lives.end - lives.diagnosis).astype(int)[:, None] == np.arange(5)
    assert np.array_equal(sums.deaths, in_year & counted[:, None])
    assert np.array_equal(at_risk_in(lives, window), alive.any(axis=1))


def test_row_order_changes_no_bit_and_periods_add_up():
    rng = np.random.default_rng(2)
    lives, cell, order = random_lives(70_000, rng), rng.integers(5, size=70_000), rng.permutation(70_000)
    rates = DeathRates(rng.uniform(0, 0.2, (2, 8, 90)), 2005)
    whole = np.array(split(lives, rates, cell, 5))
    assert np.array_equal(whole, split(lives.take(order), rates, cell[order], 5))
    halves = sum(np.array(split(lives, rates, cell, 5, window)) for window in ((0, 2009), (2009, 3000)))
    assert np.array_equal(halves[0], whole[0])
    assert halves == pytest.approx(whole, rel=1e-4)


def test_a_death_belongs_to_the_year_that_its_date_is_in():
    diagnosis, end = (decimal_years(np.array([day], "datetime64[D]")) for day in ("2014-06-01", "2015-01-01"))
    lives = Lives(np.array([1950.0]), diagnosis, end, np.array([True]), np.array([0]))
    before, after = (split(lives, FLAT, np.array([0]), 1, window) for window in ((2010, 2015), (2015, 2020)))
    assert (before.deaths.sum(), after.deaths.sum()) == (0, 1)
    assert after.person_years.sum() == pytest.approx(0.5 / 365, rel=0.01)
