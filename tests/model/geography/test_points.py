import numpy as np
import pandas as pd

from tests.model.registry import confirming, contents, notes, simulate, study_of


def located(cases, rng):
    across = cases["area_id"].map("ABC".index) + rng.uniform(0.01, 0.99, len(cases))
    return cases.drop(columns="area_id").assign(
        longitude=across, latitude=rng.uniform(0.01, 0.99, len(cases))
    )


def test_cases_just_over_a_land_border_are_not_counted_but_those_off_a_coast_are(tmp_path):
    (cases, population), rng = simulate(1), np.random.default_rng(1)
    clean = contents(study_of(tmp_path, "", "ABC", cases=cases, population=population))
    ours = located(cases, rng)
    theirs = located(simulate(2, cases=900)[0], rng).assign(latitude=np.linspace(-0.2, -0.0001, 900))
    wider = pd.concat([ours, theirs])
    leave_out = "cases.leave_out_unknown_areas = true\n" + confirming("left_out", "ages")
    assert contents(study_of(tmp_path, leave_out, "ABC", cases=wider, population=population)) == clean

    ours.loc[:4, "latitude"] = -0.004
    coastal = study_of(tmp_path, "", "ABC", cases=ours, population=population)
    assert contents(coastal) == clean and "go to the nearest area: 5 of them" in notes(coastal)
