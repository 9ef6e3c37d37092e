"""Trends, indicators and numbers of people, on a site that was published from files."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from model import Atlas
from model.bundle.table import estimates_table
from tests.atlas_dash.dashboard import servers
from tests.atlas_dash.dashboard.reader import eventually
from tests.yearly import IDS, SCREENING, WEST, write_yearly

AREA = IDS[WEST][0]
PAINT = "document.querySelector('#first-map .fills').toDataURL()"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planning")
    bundle = (
        Atlas(write_yearly(folder / "files", extra="[trends]\n" + SCREENING))
        .publish(folder / "atlas", jobs=1)
        .bundle
    )
    with servers.static(bundle.folder) as at:
        yield at, estimates_table(bundle).set_index(["measure", "period", "area_id"]).sort_index()


@pytest.fixture
def address(published):
    return published[0]


def test_the_slider_shows_each_year_without_a_request(reader, published):
    page = reader.open(f"measure=sir_change&pin={AREA}").wait_for_charts().page
    page.wait_for_selector("#time .scatterlayer .trace")
    reader.sees("#area", "Relative to the national average, this area has risen")
    assert reader.violations() == []
    asked, before = len(reader.requests), page.evaluate(PAINT)
    for at, year in ((1, "2009"), (11, "2019")):
        page.locator("#slider input").fill(str(at))
        row = published[1].loc["sir_trend", year, AREA]
        reader.sees("#heading", f"diagnoses in persons, {year}")
        reader.sees("#area", f"SIR {row['p50']:.2f}")
    assert page.evaluate(PAINT) != before
    assert [url for url in reader.requests[asked:] if not url.endswith("icon.svg")] == []
    eventually(lambda: reader.query("year"), ["2019"])
    texts = page.evaluate("document.querySelector('#time .js-plotly-plot').data.at(-1).hovertext")
    assert f"80% interval {row['p10']:.2f}–{row['p90']:.2f}" in texts[-1]
    reader.press("Table", "tab")
    reader.sees("#panel", f"{published[1].loc['sir_trend', '2019']['p50'].max():.2f}")
    reader.press("Change over ten years")
    reader.sees("#panel", "trend in diagnoses")


def test_play_steps_through_the_years_and_downloads_hold_them_all(reader):
    reader.open("measure=sir_change&year=2017&highlight=verdict:2").press("Play")
    reader.sees("#heading", "2019")
    expect(reader.page.locator("#play")).to_have_text("Play")
    table = pd.read_csv(reader.download("highlighted areas").path(), dtype=str)
    assert table.groupby("period")["area_id"].apply(tuple).nunique() == 1 and table["period"].nunique() == 13
    assert set(table.query("period == '2019'")["verdict"]) == {"Likely above"}
    assert reader.download("over time").suggested_filename.endswith("-time.png")


def test_a_group_can_be_followed_over_time(reader):
    page = reader.open("measure=sir_change").page
    page.select_option("#pick-highlight", index=1)
    dashes = "document.querySelector('#time .js-plotly-plot')?.data.filter(one => one.line.dash).length"
    eventually(lambda: page.evaluate(dashes), 1)


def test_high_cancer_and_low_screening_are_listed_and_downloaded_by_keyboard(reader, published):
    page = reader.open("cancer=Lung").page
    page.press("#compare", "Enter")
    reader.choose("second", "Screening: proportion of persons, not age-standardised")
    expect(page.locator("#legend .scale")).to_have_count(2)  # their colours run opposite ways
    reader.choose("show", "Both in one map")
    reader.sees("#key", "does not show that one thing causes")
    page.press("[data-key='pair:2,0']", "Enter")
    cancer, screening = (published[1].loc[name].droplevel("period") for name in ("sir", "proportion"))
    wanted = set(cancer.index[(cancer["prob_above"] >= 0.8) & (screening["prob_above"] <= 0.2)])
    reader.sees("#panel", f"likely below: {len(wanted)} areas")
    assert reader.violations() == [] and len(wanted) > 10
    table = pd.read_csv(reader.download("highlighted areas").path(), dtype=str)
    assert set(table["area_id"]) == wanted and len(table) == 2 * len(wanted)
    for label, ending in (("Both maps as", "-map.png"), ("scatter plot", "-vplot.png")):
        assert reader.download(label).suggested_filename.endswith(ending)


def test_numbers_of_people_are_in_the_card_the_table_and_the_map(reader, published):
    page = reader.record_writing().open(f"cancer=Lung&pin={AREA}&tab=table").page
    row = published[1].loc["sir", "2008-2019", AREA]
    reader.sees(
        "#area",
        f"About {row['number_p50']:g} diagnoses a year ({row['number_p10']:g} to {row['number_p90']:g})",
    )
    reader.press("Show numbers of people")
    reader.sees("#panel thead", "Diagnoses a year")
    assert "= 50" in page.evaluate("written")
    assert reader.download("This map as an image").suggested_filename.endswith("-map.png")


def test_circles_are_named_for_each_map_and_go_when_the_first_has_none(reader):
    page = reader.record_writing().open("cancer=Lung&measure=sir&show=number&cancer2=Screening").page
    reader.sees("#shading-note", "Second map. Circles are modelled")
    reader.press("Trend in diagnoses")
    reader.sees("#heading", "trend")
    page.evaluate("written.length = 0")
    page.locator("#second-map .leaflet-control-zoom-in").click()
    eventually(lambda: reader.query("box") is not None, True)
    assert not [text for text in page.evaluate("written") if str(text).startswith("= ")]


def test_the_chart_over_time_comes_back_after_another_map(reader):
    page = reader.open(f"cancer=Lung&measure=sir_change&pin={AREA}").page
    lines = page.locator("#time .scatterlayer .trace")
    expect(lines).to_have_count(4)
    reader.press("Table", "tab")
    for measure, heading in (("Diagnoses", "Lung: diagnoses"), ("Trend in diagnoses", "Lung: trend")):
        reader.press(measure)
        reader.sees("#heading", heading)
    reader.press("Charts", "tab")
    expect(lines).to_have_count(4)


def test_back_and_forward_pass_through_two_maps_in_one(reader):
    page = reader.open(f"cancer=Lung&measure=sir&show=pair&cancer2=Screening&pin={AREA}").page
    reader.press("Stop comparing")
    for move, pairs in ((page.go_back, 1), (page.go_forward, 0)):
        move()
        expect(page.locator("#legend .pairs")).to_have_count(pairs)


def test_waves_that_fail_to_load_say_so_and_can_be_tried_again(reader):
    reader.page.route("**/waves.json", lambda route: route.abort())
    reader.open(f"cancer=Lung&measure=sir&pin={AREA}").sees("#wave-note", "could not be loaded")
    reader.page.unroute("**/waves.json")
    reader.press("Try again")
    expect(reader.page.locator("#wave .scatterlayer .trace").first).to_be_attached()
    reader.forgive("ERR_FAILED")


def test_the_slider_goes_from_the_change_to_the_first_year_and_back_by_keyboard(reader):
    page = reader.open("cancer=Lung&measure=sir_change").page
    for key, heading in (("ArrowRight", "persons, 2008"), ("ArrowLeft", "trend in")):
        page.press("#slider input", key)
        reader.sees("#heading", heading)


def test_the_profiles_bars_can_be_seen_on_a_narrow_screen(reader):
    reader.page.set_viewport_size({"width": 320, "height": 700})
    bar = reader.open(f"pin={AREA}&tab=profile").page.locator("#panel .interval").first
    assert bar.bounding_box()["width"] >= 40
