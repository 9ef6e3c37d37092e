import re
import textwrap

import numpy as np
import pandas as pd
import pytest

from atlas_dash.dashboard.columns import series_payload, series_words
from model import Atlas, AtlasError
from model.bundle.table import estimates_table
from tests.atlases import counts_table, write_atlas


def miscoded():
    """Nearly all of A05's lung cases are missing."""
    table = counts_table(mean=200)
    table["observed"] = np.random.default_rng(1).poisson(table["expected"])
    table.loc[4, ["observed", "expected"]] = [21, 400]
    totals = table.groupby("cancer")[["observed", "expected"]].transform("sum")
    return table.assign(expected=table["expected"] * totals["observed"] / totals["expected"])


def sentence(bundle, cancer, area):
    entry = next(entry for entry in bundle.ready if entry.name.cancer == cancer)
    estimates = bundle.estimates(entry)
    kind = series_payload(estimates)["sentence"]["codes"][area]
    return series_words(bundle.manifest, estimates)["sentence"]["values"][kind]


def test_publishing_stops_on_an_area_far_apart_and_its_remedy_withholds_it(tmp_path):
    with pytest.raises(AtlasError, match=r"A05, with 21 observed and 3\d\d expected: Lung SIR") as error:
        Atlas(write_atlas(tmp_path, miscoded())).publish(tmp_path / "out", jobs=1)
    assert not (tmp_path / "out").exists()
    remedy = textwrap.dedent(re.search(r"(?s)  \[\[outlier.*", str(error.value))[0])
    bundle = Atlas(write_atlas(tmp_path, miscoded(), remedy)).publish(tmp_path / "out", jobs=1).bundle
    table = estimates_table(bundle).set_index(["cancer", "area_id"])
    assert table.index[table["p50"].isna()].tolist() == [("Lung", "A05")]
    assert table.loc["Lung", "p50"].mean() == pytest.approx(1, abs=0.01)  # its deficit had raised the rest
    assert sentence(bundle, "Lung", 4).endswith("The registry has withheld this area's figures.")
    assert 'measures = ["sir"]' in remedy


def test_a_confirmed_area_is_published_with_its_note_and_named_to_the_analyst(tmp_path):
    decision = '[[outlier]]\narea = "A05"\naction = "confirm"\nnote = "Under review."'
    publication = Atlas(write_atlas(tmp_path, miscoded(), decision)).publish(tmp_path / "out", jobs=1)
    assert re.search(r"Needs attention: Lung.*\n- Set apart.*A05, with 21 observed", str(publication))
    assert sentence(publication.bundle, "Lung", 4).endswith("from its own count alone. Under review.")
    notes = estimates_table(publication.bundle).dropna(subset="note")
    assert notes["area_id"].tolist() == ["A05", "A05"]
    assert notes["note"].str.contains("stands apart").tolist() == [False, True]


def test_smoothing_an_extreme_count_does_not_get_it_past_the_review(tmp_path):
    table = counts_table(["Lung"], areas=300).assign(expected=30.0)
    table["observed"] = pd.Series(np.random.default_rng(1).poisson(30, 300)).mask(table.index == 9, 90)
    atlas = Atlas(write_atlas(tmp_path, table, '[model]\noutliers = "smooth"', areas=300))
    with pytest.raises(AtlasError, match=r"A010, with 90 observed and 30\.0 expected"):
        atlas.publish(tmp_path / "out")


@pytest.mark.parametrize(
    ("keys", "message"),
    [('area = "A5"', "No area has the id `A5`"), ('area = "A05"\ncancers = ["Lungs"]', "no cancer")],
)
def test_a_decision_that_would_do_nothing_is_refused(tmp_path, keys, message):
    with pytest.raises(AtlasError, match=message):
        Atlas(write_atlas(tmp_path, extra=f'[[outlier]]\naction = "withhold"\n{keys}')).check()
