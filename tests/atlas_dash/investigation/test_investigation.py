import html
import os
import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy import stats
from typer.testing import CliRunner

from atlas_dash.cli import app
from atlas_dash.investigation.request import Request
from atlas_dash.investigation.write import write_investigation
from atlas_dash.report import write_report
from model import Atlas, AtlasError
from model.bundle.format import FORMAT, MANIFEST
from model.inquiry.answer import Finding
from model.inquiry.excess import Detectable, Excess
from model.inquiry.place import around
from tests.atlases import AREAS, write_atlas
from tests.maps import irregular_map
from tests.model import registry

MARKUP = "<script>x</script>"
IDS = irregular_map(AREAS).areas.index
HIGH, RAISED, HIDDEN, ABSENT, LOW, USUAL = IDS[:6]


def words(page):
    text = re.sub(r"<(style|svg).*?</\1>|</?(b|i|a)( [^>]*)?>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", text)).split())


def ask(atlas, **options):
    out = atlas.path.parent / "answer.html"
    answer = write_investigation(atlas, Request(**options), out)
    page = out.read_text(encoding="utf-8")
    assert not re.search(r"\b(nan|inf|None)\b|<script|https?:|url\(|src=", page)
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall('id="(.*?)"', page))
    assert os.name == "nt" or out.stat().st_mode & 0o077 == 0
    return answer, words(page)


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    """Deaths in four years, with no [trends]."""
    table = pd.MultiIndex.from_product([IDS.drop(ABSENT), range(2011, 2015)], names=["area_id", "year"])
    table = table.to_frame(index=False).assign(cancer=MARKUP, expected=10.0)
    table["observed"] = np.random.default_rng(1).poisson(10, len(table)).astype(object)
    for area, count in ((RAISED, 14), (HIDDEN, "5-25"), (LOW, 8), (USUAL, 11), (HIGH, 10)):
        table.loc[table["area_id"] == area, "observed"] = count
    table.loc[(table["area_id"] == HIGH) & (table["year"] > 2012), "observed"] = 30
    extra = 'event = "deaths"\n[standardisation]\nscale_expected = true'
    config = write_atlas(tmp_path_factory.mktemp("inquiry"), table, extra)
    settings = config.read_text().replace("[areas]", '[areas]\nname = "name"')
    config.write_text(f"simulated = true\ntitle = '{MARKUP}'\n{settings}")
    return Atlas(config)


@pytest.mark.parametrize(
    ("area", "finding", "said"),
    [
        (HIGH, Finding.BEYOND_CHANCE, "The place had 80 deaths in 2011–2014"),
        (RAISED, Finding.COMMON_SOMEWHERE, "If it was named before anyone knew of them"),
        (HIDDEN, Finding.OPEN, "The place had 20 to 100 deaths"),
        (LOW, Finding.NO_EXCESS, "no excess for chance to explain"),
        (f"{USUAL}, area {ABSENT}", Finding.WITHIN_CHANCE, "no data for 1 of its 2 areas"),
    ],
)
def test_each_finding(atlas, area, finding, said):
    answer, text = ask(atlas, areas=(area,), name=MARKUP)
    assert answer.finding == finding
    assert said in text
    assert f"Simulated. Cluster inquiry: {MARKUP}" in text


def test_years_that_the_atlas_does_not_map(atlas):
    answer, text = ask(atlas, areas=(HIGH,), years="2013-14")
    steps = [excess for step, excess in answer.by_step if step.name.span.first > 2012]
    assert (answer.whole.least, answer.whole.expected) == pytest.approx((60, sum(s.expected for s in steps)))
    assert "2013 30" in text
    assert "2012 10" not in text
    assert f"1. Area {HIGH} ({HIGH}) (takes in all of the place) 2013–2014 60" in text


def test_a_case_list_and_a_point(tmp_path):
    cases, population = registry.simulate(1, ids=list("ABCD"))
    settings = 'cancer = [{ name = "Lung" }]'
    config = registry.write(tmp_path, settings, "ABCD", cases=cases, population=population)
    answer, text = ask(Atlas(config), point="0.9,0.5", distance=70, years="2011-2012", sex="female")
    wanted = "area_id in ('A', 'B') and icd10 == 'C34.9' and sex == 'female' and age >= 15"
    assert answer.whole.least == cases.query(wanted)["diagnosis_date"].between("2011", "2013").sum()
    assert "within 70 km of longitude 0.9, latitude 0.5" in text


def test_distances_cross_the_date_line_and_work_on_a_plane():
    boxes = [shapely.box(x, -17, x + 1, -16) for x in range(177, 183)]
    areas = gpd.GeoDataFrame({"name": list("abcdef")}, geometry=boxes)
    assert around(areas, (180.1, -16.5), 0.7).areas.tolist() == [2, 3]
    for longitude in (-179.9, 180.1):
        assert around(areas.set_crs(4326), (longitude, -16.5), 70).areas.tolist() == [2, 3]
        assert around(areas.set_crs(4326), (longitude, -16.5), 1).areas.tolist() == [3]


def test_the_interval_and_the_power_are_exact():
    low, high = Excess(7, 7, 2.5).interval
    assert (stats.poisson.sf(6, 2.5 * low), stats.poisson.cdf(7, 2.5 * high)) == pytest.approx((0.025, 0.025))
    assert Excess(0, np.inf, 2.5).interval == (0, np.inf)
    assert stats.poisson.sf(6, 2.5 * Detectable.of(7, 2.5).ratio) == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("", "Say where"),
        (f"--area {HIGH} --distance 3", "Say where"),
        ("--area Aera", "No area has"),
        (f"--area {ABSENT}", "None of these areas has data"),
        (f"--area {HIGH} --cancer Lung", "no counts for `Lung`"),
        (f"--area {HIGH} --event diagnoses", "It has: deaths"),
        (f"--area {HIGH} --years 2009-2012", "They cover 2011-2014"),
        (f"--area {HIGH} --years lately", "not a run of years"),
        ("--point north --distance 3", "not a point"),
        ("--point -30,140 --distance 3", "longitude first"),
        ("--point -30,40 --distance 3", "No area lies within"),
        ("--point 0,0 --distance 0", "above 0"),
        ("--point 0,0 --distance 100", "every area"),
    ],
)
def test_bad_requests(atlas, tmp_path, options, said):
    arguments = ["investigate", str(atlas.path), "--out", str(tmp_path / "a.html"), *options.split()]
    with pytest.raises(AtlasError, match=said):
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert not list(tmp_path.iterdir())


def test_it_is_never_written_in_a_bundle(atlas, tmp_path):
    (tmp_path / MANIFEST).write_text(FORMAT)
    with pytest.raises(AtlasError, match="inside the bundle"):
        write_investigation(atlas, Request(areas=(HIGH,)), tmp_path / "more" / "a.html")


def test_the_report_maps_clusters(atlas, tmp_path):
    write_report(atlas, tmp_path / "report.html", jobs=1)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"1. Area {HIGH} ({HIGH}) 80" in words(page)
    assert 'class="cluster"' in page


def test_an_excess_in_other_years_is_in_the_opening_answer(atlas):
    answer, text = ask(atlas, areas=(HIGH,), years="2011-2012")
    assert answer.finding != Finding.BEYOND_CHANCE
    assert "In 2013–2014, a patch that takes in the place had raised rates beyond chance" in text
