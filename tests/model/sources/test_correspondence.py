"""Tables that were made for other boundaries, and cases that are located by a point."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from model.config.file import load_config
from model.core.errors import Findings
from model.core.series import Counts
from model.geography.read import read_geography
from model.privacy.bands import banded
from model.sources.cases import read_cases
from model.sources.correspondence import read_moves
from tests.model.registry import contents, find, refusal, simulate, study_of, write

ANY = """standardisation.age_groups = "all"
cancer = [{ name = "Any", icd10 = ["C00-C97"], sexes = ["persons"] }]"""
SPLIT = "from_id,to_id,share\nX,A,0.75\nX,B,0.25\nY,B,1\n"


def test_an_area_whose_code_changed_keeps_its_cases(tmp_path):
    cases, population = simulate(1)
    early = (cases["area_id"] == "A") & (cases["diagnosis_date"] < "2014")
    tables = {"cases": cases.assign(area_id=cases["area_id"].mask(early, "old")), "population": population}
    assert "[correspondence]" in refusal(tmp_path, "cases.leave_out_unknown_areas = true", "ABC", **tables)
    carried = study_of(tmp_path, "", "ABC", correspondence="from_id,to_id\nold,A\n", **tables)
    assert contents(carried) == contents(study_of(tmp_path, "", "ABC", cases=cases, population=population))


@pytest.mark.parametrize("figure", ["expected", "population", "table"])
def test_counts_and_their_denominators_are_shared_out(tmp_path, figure):
    table = pd.DataFrame({"area_id": list("XYC"), "observed": [40, 7, 13], figure: [20, 10, 30]})
    tables = {"counts": table}
    if figure == "table":
        tables = {"counts": table, "population": table[["area_id"]].assign(population=table[figure])}
    study = study_of(tmp_path, "", "ABC", correspondence=SPLIT, **tables)
    assert find(study).data.lower.tolist() == [30, 17, 13]
    assert find(study).data.expected == pytest.approx([15, 15, 30])
    assert study.accounts[0].read == study.accounts[0].modelled == 60


@pytest.mark.parametrize("seed", range(5))
def test_any_correspondence_conserves_the_total(tmp_path, seed):
    rng = np.random.default_rng(seed)
    moves = [
        (f"old{n}", to, share)
        for n in range(9)
        for to, share in zip(
            rng.choice([*"ABCD", ""], 3, replace=False), 100 * rng.dirichlet([1, 1, 1]), strict=True
        )
    ]
    moves = pd.DataFrame(moves, columns=["from_id", "to_id", "share"]).round(3)
    counts = pd.DataFrame(
        {"area_id": moves["from_id"].unique(), "observed": rng.poisson(20, 9), "population": 900}
    )
    [account] = study_of(tmp_path, "", "ABCD", correspondence=moves, counts=counts).accounts
    gone = moves[moves["to_id"] == ""].merge(counts, left_on="from_id", right_on="area_id")
    assert account.read == pytest.approx(counts["observed"].sum())
    assert account.read - account.modelled == pytest.approx(gone["share"] @ gone["observed"] / 100, rel=1e-3)


def test_people_stay_whole_and_follow_the_shares_in_any_order(tmp_path):
    cases, _ = simulate(1, 2000, ("X", "Y", "C"))
    tables = {"correspondence": SPLIT, "population": simulate(1)[1]}
    study = study_of(tmp_path, ANY, "ABC", cases=cases, **tables)
    x, y, c = cases["area_id"].value_counts()[list("XYC")]
    assert find(study).data.lower == pytest.approx([0.75 * x, 0.25 * x + y, c], abs=2)
    assert not (find(study).data.lower % 1).any()
    assert contents(study_of(tmp_path, ANY, "ABC", cases=cases[::-1], **tables)) == contents(study)


def test_an_id_that_went_on_to_mean_a_smaller_area(tmp_path):
    moves = "from_id,to_id,share\nA,A,0.5\nA,B,0.5\n"
    counts = "area_id,year,observed,expected\nA,2010,20,20\nA,2011,7,10\nB,2011,13,10\n"
    assert "`until`" in refusal(tmp_path, correspondence=moves, counts=counts)
    study = study_of(
        tmp_path,
        'correspondence.until = 2010\ncorrespondence.tables = ["counts"]',
        correspondence=moves,
        counts=counts,
    )
    assert find(study).data.lower.tolist() == [17, 23]


def test_shares_that_lose_or_make_cases_are_refused(tmp_path):
    counts = "area_id,observed,expected\nX,9,9\nY,9,9\n"
    for moves in (SPLIT.replace("0.25", "0.1"), "from_id,to_id\nX,A\nX,B\nY,B\n"):
        assert "do not add up to 1: `X`" in refusal(tmp_path, correspondence=moves, counts=counts)


def test_the_bands_of_shared_counts_do_not_tell_small_counts_apart():
    def published(count):
        counts = np.append(count * np.array([0.5, 0.3, 0.2]), 41.5)
        bands = banded(Counts(np.arange(4), counts, counts, np.ones(4)), 5)
        return *bands.lower, *bands.upper

    assert len({published(count) for count in range(5)}) == 1


def test_points_stand_in_for_areas(tmp_path):
    cases, population = simulate(1)
    rng = np.random.default_rng(1)
    points = cases.drop(columns="area_id").assign(
        longitude=cases["area_id"].map("ABC".index) + rng.uniform(0.01, 0.99, 400),
        latitude=rng.uniform(-0.005, 1, 400),
    )
    clean = study_of(tmp_path, "", "ABC", cases=cases, population=population)
    assert contents(study_of(tmp_path, "", "ABC", cases=points, population=population)) == contents(clean)
    points.loc[7, "latitude"] = 45.678
    message = refusal(tmp_path, "", "ABC", cases=points, population=population)
    assert "row 9: These points are in no area" in message
    assert "45.678" not in message


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("behaviour", [2, 3]),
        ("age_group", ["15-49", "50+"]),
        ("race", ["a", "b"]),
        ("stage", ["I", "IV"]),
        ("death_certificate_only", [0, 1]),
        ("patient_id", range(30)),
    ],
)
def test_cases_that_differ_in_one_column_are_dealt_out_alike_in_any_order(tmp_path, column, values):
    cases = pd.DataFrame({column: np.random.default_rng(1).choice(values, 60)}).assign(
        area_id="X", sex="male", diagnosis_date="2012-03-04", end_date="2013-01-01", died=1
    )
    if column != "age_group":
        cases["age"] = 60
    (tmp_path / "life.csv").touch()
    settings = 'life_table.file = "life.csv"\n' + {
        "race": 'standardisation.strata = ["race"]',
        "stage": 'indicator = [{ name = "Late", higher_is = "worse", column = "stage", yes = ["IV"], '
        'no = ["I"], cancer = "Cancer" }]',
    }.get(column, "")

    def dealt(cases):
        cases = cases.assign(icd10="C34")
        config, findings = (
            load_config(write(tmp_path, settings, "AB", cases=cases, correspondence=SPLIT)),
            Findings(),
        )
        geography = read_geography(config.areas, findings)
        geography = replace(geography, moves=read_moves(config.correspondence, geography, findings))
        return sorted(
            zip(cases[column], read_cases(config, config.patients, geography, findings).area, strict=True)
        )

    assert dealt(cases) == dealt(cases[::-1])


def test_an_indicator_can_be_named_as_having_the_old_areas(tmp_path):
    (tmp_path / "screened.csv").write_text("area_id,events,trials\nA,40,100\n")
    config = 'indicator = [{ name = "Screened", higher_is = "better", file = "screened.csv" }]\n'
    moves = "from_id,to_id,share\nA,A,0.75\nA,B,0.25\n"
    assert 'tables = ["indicator"]' in refusal(tmp_path, config, correspondence=moves)
    study = study_of(tmp_path, f'{config}correspondence.tables = ["indicator"]', correspondence=moves)
    assert find(study).data.lower.tolist() == [30, 10]
