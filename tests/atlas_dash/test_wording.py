import numpy as np
import pandas as pd
import pytest

from atlas_dash import wording
from atlas_dash.sentences import Sentences
from model.bundle.format import Entry, Manifest
from model.core.series import National, SeriesName
from model.core.verdict import Verdict, verdicts
from tests.atlas_dash.bundles import LUNG, LUNG_EHR

REAL = Manifest(
    title="",
    average="state average",
    private=False,
    simulated=False,
    plane=False,
    areas_file="a.json",
    shapes_file="s.geojson",
)


@pytest.mark.parametrize(
    ("entry", "ratio", "verdict", "phrases"),
    [
        (
            Entry(name=LUNG),
            1.23,
            Verdict.ABOVE,
            ["diagnosis rate", "23% above the state average", "likely a real"],
        ),
        (Entry(name=LUNG), 0.8, Verdict.UNCERTAIN, ["20% below", "uncertain"]),
        (Entry(name=LUNG), 1.002, Verdict.UNCERTAIN, ["within 1% of", "could be higher or lower"]),
        (Entry(name=LUNG), 2.44, Verdict.ABOVE, ["2.4 times the state average"]),
        (Entry(name=LUNG), np.nan, Verdict.NO_ESTIMATE, ["no estimate", "does not mean that it is average"]),
        (Entry(name=LUNG_EHR), 1.3, Verdict.ABOVE, ["excess death rate", "survival is worse"]),
        (Entry(name=LUNG_EHR), 0.7, Verdict.BELOW, ["30% below", "survival is better"]),
        (
            Entry(name=LUNG, event="deaths", age_standardised=False),
            1.1,
            Verdict.ABOVE,
            ["death rate here", "not age-standardised"],
        ),
    ],
)
def test_sentences(entry, ratio, verdict, phrases):
    sentence = Sentences(REAL, entry).of(ratio, verdict)
    assert [phrase for phrase in phrases if phrase not in sentence] == []
    assert "same" not in sentence and "Simulated" not in sentence
    simulated = REAL.model_copy(update={"simulated": True})
    assert Sentences(simulated, entry).of(ratio, verdict) == f"Simulated: {sentence}"


def test_the_verdict_turns_at_exactly_sixty_percent_and_follows_the_probability():
    table = pd.DataFrame(
        {
            "p50": [1.0, 1.0, 1.4, np.nan],
            "prob_above": [0.8, 0.2, 0.799, np.nan],
            "confidence": [0.6, 0.6, 0.598, np.nan],
        }
    )
    assert verdicts(table).tolist() == [
        Verdict.ABOVE,
        Verdict.BELOW,
        Verdict.UNCERTAIN,
        Verdict.NO_ESTIMATE,
    ]
    assert wording.confidence_percent(np.array([0.598, 0.6, 0.57, 1])).tolist() == [59, 60, 57, 99]


def test_rounding_agrees_with_printing_at_every_tie():
    ratios = np.arange(5, 40_000, 10) / 1000
    assert [f"{value / 100:.2f}" for value in wording.hundredths(ratios)] == [
        f"{ratio:.2f}" for ratio in ratios
    ]


def test_amounts():
    assert list(map(wording.amount, [12345.6, -3.26, -0.01, 9.97])) == ["12,346", "−3.3", "0", "10"]


def test_a_rate_says_its_ages():
    entry = Entry(name=SeriesName("sir", "Lung", "male", ""), national=National(rate=24.31, ages="15+"))
    assert wording.national_figures(entry) == [("24.3", "per 100,000 aged 15+, age-standardised")]


def test_a_number_of_people_is_rounded_once():
    assert wording.shown_amount(np.array([12.46, -12.46, 9.94, 0.26])).tolist() == [12, -12, 9.9, 0.3]
    assert [wording.amount(x) for x in (12.46, 3.0, 1234.6)] == ["12", "3", "1,235"]
