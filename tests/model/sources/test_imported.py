import base64

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from model.bundle.format import PERCENTILES, SUMMARY_COLUMNS
from model.config.file import Config
from model.core.errors import AtlasError, Findings
from model.core.series import SeriesName
from model.core.wave import WAVE_POINTS
from model.sources.imported import read_imported
from tests.maps import irregular_map
from tests.model.registry import refusal

GEOGRAPHY = irregular_map(4)
POSTERIORS = {
    area: stats.gamma(shape, scale=mean / shape)
    for area, shape, mean in [("A1", 8, 1.5), ("A2", 40, 0.8), ("A3", 400, 1)]
}
TRUTH = pd.DataFrame(
    {
        area: [*ratio.ppf(list(PERCENTILES.values())), ratio.sf(1), abs(2 * ratio.sf(1) - 1)]
        for area, ratio in POSTERIORS.items()
    },
    SUMMARY_COLUMNS,
).T
OURS = (
    TRUTH.rename_axis("area_id")
    .reset_index()
    .assign(measure="ehr", cancer="Lung", sex="male", period="2012-2016")
)
THEIRS = TRUTH[["p025", "p10", "p50", "p90", "p975"]].assign(
    Year="2005-2014", Cancer_name="Liver", Sex_name="Persons", SA2_code=TRUTH.index, Prob=TRUTH["confidence"]
)


def read(folder, table, name="estimates.csv", **settings):
    table.to_csv(folder / name, index=False)
    findings = Findings()
    config = Config(areas={"file": "unused"}, estimates={"file": folder / name}, **settings)
    estimates = read_imported(config, GEOGRAPHY, findings)
    findings.raise_problems()
    return estimates


def test_our_layout_comes_back_unchanged(tmp_path):
    blank = OURS[:1].assign(area_id="A4", **dict.fromkeys(SUMMARY_COLUMNS))
    table = pd.concat([OURS, blank, OURS.assign(measure="sir", period="")])[::-1].assign(
        notice="Simulated data"
    )
    ehr, sir = read(tmp_path, table, simulated=True)
    assert (ehr.entry.name, ehr.entry.years) == (SeriesName("ehr", "Lung", "male", "2012-2016"), 5)
    assert (sir.entry.name.period, sir.entry.years, sir.entry.approximate) == ("", None, True)
    assert ehr.areas[list(SUMMARY_COLUMNS)][:3].to_numpy() == pytest.approx(TRUTH.to_numpy())
    assert ehr.areas.loc["A4"].isna().all()


@pytest.mark.parametrize("dropped", [[], ["Prob"], ["p025", "p975"]])
def test_what_the_australian_layout_lacks_is_rebuilt(tmp_path, dropped):
    (estimates,) = read(tmp_path, THEIRS.drop(columns=dropped))
    assert estimates.entry.name == SeriesName("sir", "Liver", "persons", "2005-2014")
    assert estimates.areas[list(SUMMARY_COLUMNS)][:3].to_numpy() == pytest.approx(
        TRUTH.to_numpy(), rel=0.03, abs=0.03
    )
    for area, ratio in POSTERIORS.items():
        row = estimates.areas.loc[area]
        grid = np.exp(np.linspace(row["wave_from"], row["wave_to"], WAVE_POINTS))
        density = ratio.pdf(grid) * grid
        assert np.frombuffer(base64.b64decode(row["wave"]), np.uint8) / 255 == pytest.approx(
            density / density.max(), abs=0.06
        )


def test_percentiles_that_were_rounded_together_still_make_a_wave(tmp_path):
    (estimates,) = read(
        tmp_path, pd.DataFrame({"area_id": ["A1", "A2"], "p10": [1, 0], "p50": [1, 0.01], "p90": [1, 0.5]})
    )
    areas = estimates.areas[:2]
    assert (areas["wave_from"] < areas["wave_to"]).all()
    assert areas["confidence"].round(1).tolist() == [0, 0.9]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (OURS.assign(notice="Simulated data"), "simulated = true"),
        (OURS.assign(p10=OURS["p90"]), "do not rise"),
        (OURS.assign(p50=None), "needs `p10`, `p50` and `p90`"),
        (OURS.assign(measure="rate"), "not measures"),
        (OURS.assign(**{name: OURS[name] * 100 for name in PERCENTILES}), "percentages"),
        (pd.concat([OURS, OURS]), "repeat"),
        (THEIRS.assign(Prob=TRUTH["prob_above"]), "prob_above"),
        (THEIRS.drop(columns="SA2_code"), "no column `area_id`"),
    ],
)
def test_unusable_tables_are_refused(tmp_path, table, message):
    with pytest.raises(AtlasError, match=message):
        read(tmp_path, table)


def test_a_file_named_for_survival_is_not_taken_as_diagnoses(tmp_path):
    with pytest.raises(AtlasError, match='measure = "ehr"'):
        read(tmp_path, THEIRS, "excess_deaths.csv")


def test_an_imported_series_may_not_replace_a_fitted_one(tmp_path):
    counts = "area_id,cancer,observed,expected\nA,Lung,5,6\nB,Lung,7,6"
    estimates = "area_id,cancer,p10,p50,p90\nA,Lung,0.8,0.9,1.1\nB,Lung,1.1,1.2,1.4"
    assert "Two sources give the same maps: [Lung SIR, persons]" in refusal(
        tmp_path, counts=counts, estimates=estimates
    )
