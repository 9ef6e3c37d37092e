"""The map, the V-plot and the wave, in a real browser without WebGL."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from atlas_dash import colours
from tests.atlas_dash.bundles import EMPTY, HIGH, LINK, LOW, MARKUP, UNSURE
from tests.atlas_dash.dashboard.reader import eventually, on_both_hosts

WHITE = "#FFFFFF"
AREAS = range(EMPTY)


@pytest.fixture(scope="module")
def lung(bundle):
    return bundle.estimates(bundle.ready[0]).areas


def hover_wave(reader):
    reader.page.wait_for_selector("#wave .point", state="attached")
    box = reader.page.locator("#wave .trace").last.locator(".point").nth(2).bounding_box()
    reader.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)


@on_both_hosts
def test_shading_changes_only_uncertain_areas_and_makes_no_request(reader, lung):
    reader.open().wait_for_charts()
    opening = len(reader.requests)
    shaded = reader.colours(*AREAS)
    assert shaded == colours.as_hex(colours.rgb(lung["p50"], lung["confidence"]))[:EMPTY]
    reader.press("Confidence shading", "switch")
    plain = reader.colours(*AREAS)
    assert plain == colours.as_hex(colours.rgb(lung["p50"]))[:EMPTY]
    assert plain[LOW] == shaded[LOW] == "#2C7BB6" and plain[UNSURE] != shaded[UNSURE]
    assert reader.colours(EMPTY)[0] not in plain
    reader.hover(HIGH)
    reader.sees(
        "#area", "Simulated: The diagnosis rate here is estimated to be 23% above the national average"
    )
    reader.hover(EMPTY)
    reader.sees("#area", "no estimate")
    assert [url for url in reader.requests[opening:] if not url.endswith("icon.svg")] == []


@on_both_hosts
def test_the_waves_values_are_the_exports(reader):
    download = reader.open().download("areas' estimates (CSV)")
    text = download.path().read_text(encoding="utf-8-sig")
    assert download.suggested_filename == "simulated-sir-lung-persons-2012-2016.csv"
    assert "simulated" in text.lower() and ",=1+1" not in text
    row = pd.read_csv(download.path(), comment="#").set_index("area_id").loc["A23"]
    reader.click(UNSURE)
    reader.sees("#area", f"60% interval {row.p20:.2f}–{row.p80:.2f}80% interval {row.p10:.2f}–{row.p90:.2f}")
    hover_wave(reader)
    reader.sees("#wave .hovertext", f"SIR {row.p50:.2f}")
    reader.sees("#wave .hovertext", f"60% interval {row.p20:.2f}–{row.p80:.2f}")
    reader.sees("#wave .hovertext", f"80% interval {row.p10:.2f}–{row.p90:.2f}")
    curve = reader.page.evaluate(
        "document.querySelector('#wave .js-plotly-plot').data.find((t) => t.line?.shape)"
    )
    assert np.average(curve["x"], weights=curve["y"]) == pytest.approx(np.log(row.p50), abs=0.02)


def test_the_v_plot_is_linked_to_the_map(reader, lung):
    reader.open().wait_for_charts()
    reader.page.mouse.move(*reader.dot(np.log(0.6), 99))
    reader.sees("#first-map .hover-label", "Tromsø")
    reader.page.mouse.click(*reader.dot(np.log(0.6), 99))
    reader.sees("#pins", "Tromsø")

    reader.page.mouse.move(*reader.dot(0.001, 59.6))
    reader.page.mouse.down()
    reader.page.mouse.move(*reader.dot(1.3, 103), steps=3)
    reader.page.mouse.up()
    above = (lung["prob_above"] >= 0.8).tolist()
    reader.sees(".highlighted", f"{sum(above)} areas")
    assert [colour != WHITE for colour in reader.colours(*range(10, EMPTY))] == above[10:EMPTY]
    below = (lung["prob_above"] <= 0.2).sum()
    reader.press(f"{below} likely below")
    reader.sees(".highlighted", f"Likely below: {below} areas")
    reader.page.click(".highlighted")
    assert WHITE not in reader.colours(*AREAS)


def test_five_pins_and_the_zoom_survive_a_change_of_series(reader):
    reader.open().wait_for_charts()
    for area in range(42, 47):
        reader.click(area)
    eventually(lambda: reader.query("pin"), ["A42", "A43", "A44", "A45", "A46"])
    reader.press("Port")
    eventually(lambda: bool(reader.query("box")), True)
    box = reader.query("box")
    _, south, _, north = map(float, box[0].split(","))
    assert (south, north) == pytest.approx((0, 2), abs=0.1)
    reader.press("Excess deaths")
    reader.sees("#legend", "Worse survival")
    reader.sees("#national", "18%five-year relative survival")
    reader.sees("#national", "Weak")
    reader.press("Unpin Area 44")
    eventually(lambda: reader.query("pin"), ["A42", "A43", "A45", "A46"])
    assert reader.query("box") == box
    eventually(
        lambda: reader.page.evaluate(
            "document.querySelector('#wave .js-plotly-plot').data.filter((t) => t.marker).length"
        ),
        4,
    )
    reader.press("Whole map")
    eventually(lambda: reader.query("box"), None)


def test_search_zooms_to_the_area(reader):
    reader.open().search("WHINGING")
    reader.page.get_by_role("option", name="in Highbury").click()
    reader.sees("#area-name", "Highbury")
    eventually(lambda: bool(reader.query("box")), True)
    west, south, east, north = map(float, reader.query("box")[0].split(","))
    assert ((west + east) / 2, (south + north) / 2) == pytest.approx((15.5, 3.5), abs=0.05)
    reader.search("nothing like it")
    reader.sees("#matches", "No area matches")


@on_both_hosts
def test_two_maps_share_hover_and_zoom(reader, bundle):
    reader.open().press("Compare maps")
    reader.choose("second", "Lung: diagnoses in males, 2012–2016")
    males = bundle.estimates(bundle.ready[1]).areas
    wanted = colours.as_hex(colours.rgb(males["p50"], males["confidence"]))
    eventually(lambda: reader.colours(HIGH, LOW, which="second"), [wanted[HIGH], wanted[LOW]])
    reader.hover(HIGH, "second")
    reader.sees("#first-map .hover-label", "SIR 1.23, likely above")
    reader.sees("#second-map .hover-label", "SIR 0.81, likely below")
    reader.page.locator("#second-map .leaflet-control-zoom-in").click()
    eventually(lambda: bool(reader.query("box")), True)
    outlines = "[...document.querySelectorAll('.fills + canvas')].map((canvas) => canvas.toDataURL())"
    assert len(set(reader.page.evaluate(outlines))) == 1
    reader.press("Stop comparing")
    expect(reader.page.locator("#second-map")).to_be_hidden()


def test_names_stay_text_everywhere(reader):
    reader.open("pin=A00&pin=A01&pin=A02").wait_for_charts()
    hover_wave(reader)
    reader.sees("#wave .hovertext", LINK)
    reader.hover(0)
    reader.sees("#first-map .hover-label", MARKUP)
    reader.sees("#area-name", MARKUP)
    reader.sees("h1", "Test <i>Atlas</i>")
    reader.search("img")
    reader.sees("#matches", MARKUP)
    reader.page.keyboard.press("Enter")
    for tab, sign in (("All cancers here", "../x"), ("About", "First note."), ("Table", "Verdict")):
        reader.press(tab, "tab")
        reader.sees("#panel", sign)
        assert reader.page.locator("#atlas img, #wave a").count() == 0


def test_saved_images_carry_legend_source_and_notice(reader):
    reader.record_writing().open("pin=A35").wait_for_charts()
    for label, has_legend in (("This map as", True), ("V-plot as", True), ("wave plot as", False)):
        reader.page.evaluate("window.written = []")
        download = reader.download(label)
        written = " ".join(map(str, reader.page.evaluate("written")))
        for words in ("Simulated data", "Lung: diagnoses in persons", "Source: A test registry", "Highbury"):
            assert words in written
        assert ("No estimate" in written) == has_legend
        assert download.suggested_filename.startswith("simulated-")
        with Image.open(download.path()) as image:
            counts = {colour: count for count, colour in image.convert("RGB").getcolors(2**24)}
        assert counts[(0x5B, 0x2C, 0x9F)] > 900  # the pin's colour, beyond its key
        assert ((0x2C, 0x7B, 0xB6) in counts) == has_legend


def test_the_keyboard_reaches_areas(reader):
    page = reader.open().page
    page.focus("#vplot .surface")
    page.keyboard.press("Home")
    reader.sees("#announcer", "likely below. 60% interval 0.")
    page.keyboard.press("Enter")
    expect(page.locator(".pin")).to_have_count(1)
    page.focus("#first-map .leaflet-container")
    page.keyboard.press("ArrowRight")
    eventually(lambda: bool(reader.query("box")), True)
    page.keyboard.press("Enter")
    expect(page.locator(".pin")).to_have_count(2)
    reader.search("tromso")
    page.keyboard.press("Enter")
    reader.sees("#area-name", "Tromsø")
    page.focus("#tab-charts")
    page.keyboard.press("End")
    reader.sees("#panel", "Using the keyboard")
