from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model.core.errors import AtlasError
from model.expected.national import STANDARDS, standard_weights
from model.geography.ids import UNKNOWN, match_ids
from model.sources.ages import ALL_AGES, age_bands, band_of, common_edges
from model.sources.cancers import in_ranges
from model.sources.sexes import FEMALE, MALE, PERSONS, sexes
from model.tables.dates import dates, years_of
from model.tables.values import count_ranges, flags, numbers
from tests.model.registry import column, problems

INF = np.inf
quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)


@pytest.mark.parametrize(
    ("values", "separator", "right"),
    [
        (["1,204", "3"], ",", [1204, 3]),
        (["1,204", "0,5"], ";", [1.204, 0.5]),
        (["1,204", "2.5"], ";", [1204, 2.5]),
        (["1.204", "1.000.000"], ";", [1204, 1e6]),
        (["1 204,5", "1,5E+2"], ";", [1204.5, 150]),
        (["1'204.5", "1e-3"], ";", [1204.5, 0.001]),
    ],
)
def test_the_decimal_mark_is_settled_once_for_the_column(values, separator, right):
    rows = column(values, separator)
    assert numbers(rows, "x").tolist() == right
    assert not problems(rows)


@pytest.mark.parametrize("text", ["1,204", "1.204"])
def test_an_open_decimal_mark_is_asked_for(text):
    rows = column([text, "7"], ";")
    numbers(rows, "x")
    assert "decimal =" in problems(rows)
    assert numbers(column([text], ";", decimal=text[1]), "x").tolist() == [1.204]


@pytest.mark.parametrize(
    "values", [["1,5", "2.5"], ["inf"], ["1e999"], ["-1"], [""], ["about 3"], ["#DIV/0!"]]
)
def test_bad_numbers_are_refused(values):
    rows = column(values)
    numbers(rows, "x")
    assert "column `x`" in problems(rows)


def test_zero_suppressed_and_missing_stay_distinct():
    rows = column(["0", "<5", "1-9", "1,204", "Suppressed", "n.p.", "", ">10"])
    lower, upper = count_ranges(rows, "x", (1, 5))
    np.testing.assert_array_equal(lower, [0, 1, 1, 1204, 1, 1, np.nan, 11])
    np.testing.assert_array_equal(upper, [0, 4, 9, 1204, 5, 5, np.nan, INF])
    assert not problems(rows)
    count_ranges(rows, "x", None)
    assert "suppressed = [1, 4]" in problems(rows)


def test_a_table_that_shows_no_zeros_may_hide_them():
    assert count_ranges(column(["<5", "7"]), "x", None)[0].tolist() == [0, 7]


def test_sexes():
    rows = column(["M", "Male", "males", "1", "f", "2.0", "Women", "Persons", "Both sexes"])
    assert sexes(rows, "x").tolist() == [MALE] * 4 + [FEMALE] * 3 + [PERSONS] * 2
    assert "1 is male" in rows.findings.notes[0]
    rows = column(["0", "1"])
    sexes(rows, "x")
    assert "sex_codes" in problems(rows)
    assert sexes(column(["0", "1"], sex_codes={"0": "male", "1": "female"}), "x").tolist() == [MALE, FEMALE]


def test_a_status_of_2_is_not_guessed():
    rows = column(["1", "Alive", "2"])
    assert flags(rows, "x")[:2].tolist() == [1, 0]
    assert "row 4" in problems(rows)


@pytest.mark.parametrize(
    ("band", "texts"),
    [
        ((5, 10), "5 - 9|5–9|05-09|5-Sep|9-May|2024-09-05|2024-05-09|5-9 years|age_5_9"),
        ((10, 15), "10 to 14|Oct-14|14-Oct|2014-10-01|2023-10-14|Aged 10-14"),
        ((15, 20), "Y15-19|15-19y"),
        ((85, INF), "85+|85 and over|85 years and older|Y_GE85|>=85|85-999|85plus"),
        ((0, 5), "<5|under 5|Y_LT5|0-4"),
        (ALL_AGES, "Total|All ages"),
        (None, "young|9-5 or so|20-15|"),
    ],
)
def test_age_groups(band, texts):
    assert {band_of(text) for text in texts.split("|")} == {band}


@pytest.mark.parametrize("codes", [range(1, 19), range(4, 19), range(5, 95, 5), [*range(1, 19), 99]])
def test_coded_age_groups_are_never_guessed(codes):
    rows = column(list(map(str, codes)))
    age_bands(rows, "x")
    assert "age_codes" in problems(rows)


def test_age_groups_named_by_their_first_age():
    rows = column(list(map(str, [0, 1, *range(5, 90, 5)])))
    lower, upper = age_bands(rows, "x")
    assert lower.tolist() == [0, 1, *range(5, 90, 5)]
    assert upper.tolist() == [1, *range(5, 90, 5), np.inf]
    assert not problems(rows)


def test_coded_groups_and_single_years():
    lower, upper = age_bands(column(["2", "01"], age_codes={"1": "0-49", "2": "50+"}), "x")
    assert (lower.tolist(), upper.tolist()) == ([50, 0], [INF, 50])
    assert age_bands(column(list(map(str, range(101)))), "x")[1].tolist() == [*range(1, 101), INF]


def bands(*edges):
    return set(pairwise(edges))


def test_common_age_groups():
    fives = bands(*range(0, 105, 5), INF)
    assert common_edges([fives, bands(*range(101), INF)], None).tolist() == [*range(15, 90, 5), INF]
    assert common_edges([fives, bands(0, 40, 60, INF)], None).tolist() == [0, 40, 60, INF]
    assert common_edges([bands(0, 5, 10, 15)], None).tolist() == [0, 5, 10, 15]
    with pytest.raises(AtlasError, match="straddle"):
        common_edges([bands(0, 10, 20, INF), bands(0, 15, 25, INF)], None)
    with pytest.raises(AtlasError, match="straddles"):
        common_edges([fives], ("0-17", "18+"))


@quick
@given(st.lists(st.dates(np.datetime64("1900-01-01").item(), np.datetime64("2030-01-01").item()), max_size=4))
def test_every_way_to_write_a_date_gives_that_date(days):
    days = [*days, np.datetime64("2012-03-31").item()]
    forms = "%Y-%m-%d|%d/%m/%Y|%m/%d/%Y 00:00|%d.%m.%Y|%Y%m%d|%d %B %Y|%d%b%Y|%b %d, %Y|%Y-%m-%dT13:00:00Z"
    for form in forms.split("|"):
        assert dates(column([day.strftime(form) for day in days]), "x").tolist() == days


def test_dates_without_a_day_are_mid_month():
    rows = column(["2010-04", "04/2010", "Apr 2010", "201004", "2010-04-99"])
    assert set(dates(rows, "x").astype(str)) == {"2010-04-15"}
    assert "mid-month" in rows.findings.notes[0]


@pytest.mark.parametrize(
    ("values", "message", "setting", "right"),
    [
        (["03/04/2010"], '"dmy"', "dmy", "2010-04-03"),
        (["03/04/2010"], '"mdy"', "mdy", "2010-03-04"),
        (["40271"], '"excel"', "excel", "2010-04-03"),
        (["18355"], '"stata"', "stata", "2010-04-03"),
    ],
)
def test_ambiguous_dates_are_asked_about(values, message, setting, right):
    rows = column(values)
    dates(rows, "x")
    assert message in problems(rows)
    assert str(dates(column(values, date_format=setting), "x")[0]) == right


@pytest.mark.parametrize("values", [["13/04/2010", "04/13/2010"], ["2010-02-30"], ["3/14/51"]])
def test_bad_dates_are_refused_without_being_quoted(values):
    rows = column(values)
    dates(rows, "x")
    assert "row" in problems(rows)
    assert values[0] not in problems(rows)


def test_periods():
    assert {years_of(text) for text in ("1998-2002", "1998–02", "1998 to 2002")} == {(1998, 2002)}
    assert years_of("2016-2012") is None


def test_ids_are_padded_only_where_that_is_unique():
    ids = ["01001", "NA", "07", "007", "Köln"]
    assert match_ids(["1001.0", "NA", "7", "007", "KÖLN"], ids).tolist() == [0, 1, UNKNOWN, 3, 4]


def test_ranges_of_codes():
    assert in_ranges(["C17", "C18", "C209", "C21", "C2X5Z"], ["c18-20"]).tolist() == [0, 1, 1, 0, 0]
    assert in_ranges(["C26", "C260", "C261"], ["C26.0"]).tolist() == [0, 1, 0]
    with pytest.raises(AtlasError, match="not a range"):
        in_ranges(["C18"], ["C20-C18"])


def test_the_standard_populations_have_their_published_totals():
    totals = {name: standard_weights(name, np.array([0, INF])).item() for name in STANDARDS}
    assert totals == {"world": 100_035, "segi": 1e5, "europe": 1e5, "australia": 19_413_240, "usa": 1e6}


@pytest.mark.parametrize("day", ["2912-03-04", "1012-03-04"])
def test_typed_dates_have_the_range_of_written_ones(day):
    rows = column([""] * 4)
    rows.frame["x"] = np.array(["2012-03-04", day, "2999-12-31", "1753-01-01"], "datetime64[s]")
    assert dates(rows, "x", missing_ok=True).astype(str).tolist() == ["2012-03-04", "NaT", "NaT", "NaT"]
    assert "row 3: `x` does not hold a date" in problems(rows)


@pytest.mark.parametrize("number", ["99999", "-99999"])
def test_day_numbers_have_the_range_of_written_dates(number):
    rows = column(["18355", number], date_format="stata")
    assert dates(rows, "x", missing_ok=True).astype(str).tolist() == ["2010-04-03", "NaT"]
    assert "`missing`" in problems(rows)
    assert "date_format" not in problems(rows)
