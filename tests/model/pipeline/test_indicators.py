"""Proportions, numbers of people and thresholds."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import model
from atlas_dash import colours, wording
from atlas_dash.report import write_report
from atlas_dash.sentences import Sentences
from model import Atlas
from model.config.fitting import ModelSettings
from model.core import binomial
from model.core.series import Proportions, Series, SeriesName
from model.core.verdict import Verdict
from model.fitting.fit import fit_series
from model.fitting.groups import summarise_groups
from model.measures.proportion import Proportion
from model.privacy.protect import protect_series
from tests.model.registry import refusal, simulate, study_of
from tests.validation import simulate as simulated
from tests.yearly import IDS, SCREENED, SCREENING, WEST, write_yearly, yearly_counts

TABLE = 'indicator = [{ name = "Screening", file = "s.csv", higher_is = "better" }]'


def series_of(events, trials):
    events, trials = np.array(events, float), np.array(trials, float)
    data = Proportions(np.arange(len(events)), events, events, trials, trials, 0 * trials)
    return Series(SeriesName("proportion", "Any", "persons", ""), data)


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    atlas = Atlas(write_yearly(tmp_path_factory.mktemp("indicator"), extra=SCREENING))
    atlas.fit(jobs=1)
    return atlas


def test_the_proportions_come_back_with_red_on_the_worse_side(atlas):
    table = atlas.estimates().query("measure == 'proportion'").set_index("area_id").loc[IDS]
    assert table["proportion_p50"].tolist() == pytest.approx(SCREENED, abs=0.05)
    bundle = atlas.fit()
    entry = bundle.ready[-1]
    assert entry.national.proportion == pytest.approx(SCREENED.mean(), abs=0.01)
    red, _, blue = colours.fills(entry, table, shading=False).T
    assert ((red > blue) == WEST).all()
    text = Sentences(bundle.manifest, entry).of(0.7, Verdict.BELOW)
    assert (
        f"be {0.7 * entry.national.proportion:.0%}, which is 30% below" in text and "lower is worse" in text
    )


def test_numbers_of_people_add_up_to_those_counted_and_are_rounded_in_public(atlas, tmp_path):
    table = atlas.estimates().query("measure == 'sir'").set_index("area_id")
    counts = yearly_counts().groupby("area_id")["observed"].mean()[table.index]
    assert table["number_p50"].tolist() == pytest.approx(counts.tolist(), rel=0.1)
    assert table["excess_p50"].tolist() == pytest.approx(
        (table["number_p50"] - counts.mean()).tolist(), abs=0.01
    )
    public = atlas.publish(tmp_path / "out", jobs=1).bundle
    numbers = public.estimates(public.ready[-1]).areas["number_p50"][IDS]
    assert (numbers % 10 == 0).all() and numbers.tolist() == pytest.approx(900 * SCREENED, abs=50)


def test_a_threshold_read_from_the_percentiles_matches_the_draws(atlas):
    table, fit = atlas.estimates(above=1.2).query("measure == 'sir'"), atlas.draws(atlas.study.series[0].name)
    share = (fit["posterior"]["ratio"] > 1.2).mean(["chain", "draw"]).to_numpy()
    assert model.summarise(fit, above=1.2)["prob_above_1_2"].tolist() == pytest.approx(share)
    assert table["prob_above_1_2"].tolist() == pytest.approx(share, abs=0.02) and share.max() > 0.3
    with pytest.raises(model.AtlasError, match="above 0"):
        atlas.estimates(above=-1)


def test_the_report_finds_nothing_amiss_in_binomial_counts(atlas, tmp_path):
    write_report(atlas, tmp_path / "report.html", jobs=1)
    assert "The counts scatter" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_old_area_is_not_called_different_for_its_age(tmp_path):
    rows = [
        (a, age, round(n * p), n)
        for a, ns in (("A", (9000, 1000)), ("B", (1000, 9000)))
        for age, n, p in zip(("50-59", "60-74"), ns, (0.2, 0.6), strict=True)
    ]
    pd.DataFrame(rows, columns=["area_id", "age_group", "events", "trials"]).to_csv(
        tmp_path / "s.csv", index=False
    )
    study_of(tmp_path, TABLE)
    table = Atlas(tmp_path).estimates()
    assert table["proportion_p50"].tolist() == pytest.approx([0.4, 0.4], abs=0.005)


def test_late_stage_comes_from_a_column_of_the_case_list(tmp_path):
    cases, population = simulate(1, 900)
    cases["Stage"] = np.resize(["I", "ii", "III", "IV", "X", ""], 900)
    block = (
        'indicator = [{ name = "Late", cancer = "Lung", column = "stage", yes = ["III", "IV"], no = '
        '["I", "II"], higher_is = "worse" }]'
    )
    study = study_of(tmp_path, block, "ABC", cases=cases, population=population)
    lung = cases.query("icd10 == 'C34.9' and diagnosis_date >= '2015'")["Stage"]
    data = study.series[-1].data
    assert (data.lower.sum(), data.trials.sum()) == (
        lung.isin(["III", "IV"]).sum(),
        (~lung.isin(["X", ""])).sum(),
    )
    assert "It has:" in refusal(
        tmp_path, block.replace('"III", "IV"', '"3", "4"'), "ABC", cases=cases, population=population
    )


@pytest.mark.parametrize(
    ("rows", "words"),
    [("A,12,10\nB,1,9", "more `events`"), ("A,n.p.,10\nB,1,9", "suppressed = "), ("A,1,9\nA,2,9", "repeat")],
)
def test_a_bad_table_is_refused(tmp_path, rows, words):
    (tmp_path / "s.csv").write_text("area_id,events,trials\n" + rows)
    assert words in refusal(tmp_path, TABLE)


def test_survey_estimates_need_to_say_which_side_is_worse(tmp_path):
    rates = "area_id,cancer,rate,lower,upper\nA,Smoking,18,15,21\nB,Smoking,12,10,14\n"
    config = 'estimates.measure = "proportion"\nestimates.reference = 15\n'
    assert "higher_is" in refusal(tmp_path, config, estimates=rates)
    [imported] = study_of(tmp_path, config + 'estimates.higher_is = "worse"', estimates=rates).imported
    assert wording.percentage(imported.entry, imported.areas["p50"]["A"]) == "18%"


@pytest.mark.parametrize("common", [False, True])
def test_with_the_trials_known_no_small_count_of_either_outcome_is_settled(common):
    trials, rarer = np.array([(n, y) for n in range(1, 36) for y in range(n + 1)] + [(5000, 50)] * 20).T
    [public] = protect_series((series_of(trials - rarer if common else rarer, trials),), len(trials), 5)
    lower, upper = public.data.lower, np.minimum(public.data.upper, trials)
    assert public.data.of_others == common and ((lower <= rarer) & (rarer <= upper)).all()
    settled = np.array([rarer, trials - rarer])[:, lower == upper]
    assert not ((settled > 0) & (settled < 5)).any()
    assert (public.data.most_trials - public.data.trials >= 3).all()


@pytest.mark.parametrize("share", [0.02, 0.5, 0.95])
def test_areas_and_groups_hold_the_truth_exact_and_as_published(share):
    rng, held = np.random.default_rng(5), []
    for _ in range(2):
        case = simulated.proportion(share, 400, 200, rng)
        exact, place = series_of(case.table["events"], case.table["trials"]), simulated.map_of(400)
        groups = pd.DataFrame({"group": rng.permutation(400) // 4})
        weighted = (
            groups.assign(a=case.truth.to_numpy() * exact.data.trials, b=exact.data.trials)
            .groupby("group")
            .sum()
        )
        for one in (exact, *protect_series((exact,), 400, 5)):
            measure = Proportion(one.data, 400)
            fit = fit_series(measure, place.ids, place.edges, ModelSettings(draws=400), rng)
            areas, events = model.summarise(fit), measure.events(fit["constant_data"]["expected"].to_numpy())
            table = summarise_groups(events, areas["p50"].to_numpy(), groups, rng, own_average=True)
            pairs = (
                (case.truth, areas),
                ((weighted["a"] / weighted["b"])[table["group"]], table.set_index("group")),
            )
            held.append([truth.between(x["p10"], x["p90"]).mean() for truth, x in pairs])
    assert np.reshape(held, (2, 2, 2)).mean(axis=0) == pytest.approx(0.8, abs=0.08)


def test_a_lone_area_stands_apart_even_near_everyone():
    rng, place = np.random.default_rng(6), simulated.map_of(100)
    p = expit(3 + place.field(rng, 0.02))
    p[9] = 0.7
    trials = pd.Series(300, place.ids)
    fit = model.fit_proportion(pd.Series(rng.binomial(300, p), place.ids), trials, place.neighbours)
    assert fit["constant_data"]["predicted"].to_series().dropna().to_dict() == {
        place.ids[9]: pytest.approx(1, abs=0.03)
    }
    assert float(fit["posterior"]["proportion"].sel(area=place.ids[9]).mean()) == pytest.approx(0.7, abs=0.06)


def test_binomial_ranges_against_scipy():
    lower, upper, trials, p = np.array([[0, 4, 30, 0.01], [1, 4, 6, 0.9], [20, 24, 25, 0.3]]).T
    for row, (a, b, n, share) in enumerate(zip(lower, upper, trials, p, strict=True)):
        k = np.arange(a, b + 1)
        mass = stats.binom.pmf(k, n, share)
        assert binomial.log_range(lower, upper, p * trials, trials)[row] == pytest.approx(np.log(mass.sum()))
        assert binomial.moments(lower, upper, p * trials, trials)[0][row] == pytest.approx(
            k @ mass / mass.sum()
        )
