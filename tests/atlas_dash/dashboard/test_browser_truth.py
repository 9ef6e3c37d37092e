"""The page never shows one area, map or edition under the name of another, and says when something fails."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from atlas_dash import wording
from model.bundle.format import Entry
from model.bundle.write import write_manifest
from model.core.series import Basis
from tests.atlas_dash.bundles import BREAST, HIGH, LOW, UNSURE, publish, write_small
from tests.atlas_dash.dashboard import servers
from tests.atlas_dash.dashboard.reader import eventually, on_both_hosts

HEADING = "#heading"


@pytest.mark.parametrize("host", [servers.static, servers.waitress])
@pytest.mark.parametrize("action", ["tab", "csv"])
def test_a_new_edition_replaces_the_whole_page_and_keeps_the_view(reader, tmp_path, host, action):
    folder = tmp_path / "atlas"
    old = publish(folder)
    with host(folder) as reader.address:
        reader.open("pin=A35&shading=off").wait_for_charts().sees("#area", "SIR 1.23")
        lung, males, *others = old.series
        publish(folder, series=(lung.model_copy(update={"file": males.file}), males, *others))
        if action == "tab":
            reader.press("Table", "tab")
        else:
            reader.page.click("#download summary")
            reader.press("All areas' estimates (CSV)")
        reader.sees("#alert", "this page now shows it")
        reader.sees("#area", "SIR 0.81")
        reader.wait_for_charts().press("Table", "tab")
        reader.page.get_by_label("Filter the table").fill("highbury")
        reader.sees("#panel tbody", "Highbury0.81")
        assert (reader.query("pin"), reader.query("shading")) == (["A35"], ["off"])
        reader.forgive("404")


def test_a_resting_mouse_does_not_hide_what_was_searched_for(reader):
    reader.open().hover(LOW)
    reader.sees("#area-name", "Tromsø")
    reader.search("whinging")
    reader.page.keyboard.press("Enter")
    reader.sees("#area", "Little Whinging is in this area")
    x, y = reader.point(LOW)
    reader.page.mouse.move(x + 2, y)
    eventually(lambda: bool(reader.query("box")), True)
    expect(reader.page.locator("#area-name")).to_have_text("Highbury")
    reader.page.mouse.move(x - 60, y)
    expect(reader.page.locator("#area-name")).not_to_have_text("Highbury")


def test_a_pins_number_stands_for_its_own_area(reader, bundle):
    page = reader.open("pin=A35&pin=A24&box=-30,-20,60,26").wait_for_charts().page
    box = page.locator("#first-map .leaflet-container").bounding_box()
    degree = min(box["width"] / 90, box["height"] / 47)  # so small that the number lies over other areas
    x, y = box["x"] + box["width"] / 2 + 0.5 * degree, box["y"] + box["height"] / 2 - 0.35 * degree - 16
    page.mouse.click(x, y)
    eventually(lambda: reader.query("area"), ["A35"])
    assert reader.query("pin") == ["A35", "A24"]

    areas = bundle.estimates(bundle.ready[0]).areas
    dots = np.array(
        [reader.dot(np.log(row.p50), int(100 * row.confidence)) for row in areas[:-1].itertuples()]
    )
    gaps = np.linalg.norm(dots[:, None] - dots, axis=2)
    pinned, covered = np.argwhere((gaps > 3) & (gaps < 7))[0]
    reader.open(f"pin=A{pinned:02}&pin=A59").wait_for_charts()
    page.mouse.move(
        *reader.dot(np.log(areas["p50"].iloc[covered]), int(100 * areas["confidence"].iloc[covered]))
    )
    expect(page.locator("#area-name")).to_have_text(bundle.names.iloc[pinned])


@on_both_hosts
def test_search_forgives_spelling_but_takes_no_part_of_a_code(reader):
    first = reader.open().page.locator("#matches li").first
    for query, found in {
        "saint etienne": "Saint-Étienne",
        "St Étienne": "Saint-Étienne",
        "mt doom": "Mount Doomin Area 7",
        "TROMSO": "Tromsø",
        "hihgbury": "Highbury",
        "higbury": "Highbury",
        "highberry": "No area matches",
        "a35": "Highbury",
        "4000": "4000in Area 12",
        "400": "No area matches",
        "area 5": "Area 5code",
        "a3": "No area matches",
        "=1+1": "=1+1",
        "(.*": "No area matches",
        "constructor": "No area matches",
    }.items():
        reader.search("")
        reader.search(query)
        expect(first).to_contain_text(found)


def test_the_csv_has_the_highlighted_areas_of_both_maps(reader, bundle):
    reader.open("cancer2=Lung&measure2=ehr&highlight=group:state:West")
    table = pd.read_csv(reader.download("highlighted areas' estimates").path())
    assert table.groupby("measure").size().to_dict() == {"ehr": 24, "sir": 24}
    assert set(table["group_state"]) == {"West"}
    row = table.set_index(["measure", "area_id"]).loc["sir", "A23"]
    assert (row["verdict"], row["p50"], row["group_income_class"]) == ("Uncertain", 1.3, "Class 2")


def test_a_saved_comparison_says_which_map_each_remark_is_about(reader):
    reader.record_writing().open("cancer2=Breast&highlight=verdict:2").download("Both maps")
    written = " ".join(map(str, reader.page.evaluate("written")))
    assert written.index("Second map. Breast") < written.index("are approximate") < written.index("≤0.67")
    assert written.count("approximate") == 1 and "≥1.5" in written
    assert "Likely above on the first map" in written


def test_a_link_to_a_missing_map_says_so(reader):
    reader.open("cancer=Liver&sex=male").sees("#alert", "no map for “Liver, Males”")
    reader.press("Dismiss")
    expect(reader.page.locator("#alert")).to_be_empty()
    reader.open("cancer=Lung")
    expect(reader.page.locator("#alert")).to_be_empty()


@on_both_hosts
def test_back_undoes_a_change_of_map(reader):
    page = reader.open().page
    reader.click(HIGH)
    eventually(lambda: reader.query("pin"), ["A35"])
    reader.press("Males")
    reader.sees(HEADING, "in males")
    reader.choose("cancer", "Breast")
    reader.sees(HEADING, "Breast")
    page.go_back()
    reader.sees(HEADING, "Lung: diagnoses in males")
    expect(page.locator("#pick-cancer")).to_have_value("Lung")
    page.go_back()
    reader.sees("#area", "23% above")
    page.go_forward()
    reader.sees(HEADING, "in males")


def test_the_profile_keeps_the_readers_sex(reader):
    page = reader.open("tab=profile&pin=A35").page
    page.locator(".result[title^='Breast: diagnoses']").click()
    reader.sees(HEADING, "Breast: diagnoses in females")
    expect(page.locator(".result[aria-current]").first).to_have_attribute("value", BREAST.slug)
    reader.sees("#panel", "Highbury, persons")


def test_about_and_the_profile_describe_each_kind_of_series(reader, site):
    whole = write_small(site)

    def based_on(basis, **fields):
        publish(site, series=tuple(e.model_copy(update={"basis": basis}) for e in whole.series), **fields)

    based_on(Basis(("C33-C34",), "15-89", "2019-12-31", fixed_rates=True))
    reader.open("tab=about&pin=A35")
    reader.sees(
        "#panel", "ICD-10 codes: C33–C34. Ages: 15–89. Years: 2012–2016. End of follow-up: 31 December 2019."
    )
    reader.sees("#panel", "classed by: State and Income class. A group is not smoothed")
    reader.press("All cancers here", "tab")
    reader.sees("#panel", "compared with fixed reference rates")
    based_on(Basis(imported=True), protection={"code": "public_counts"})
    reader.open("tab=about").sees("#panel", "made elsewhere")
    text = reader.page.inner_text("#atlas")
    assert "Leroux" not in text and "exact counts" not in text
    imported = whole.model_copy(
        update={"private": True, "series": (Entry(name=whole.series[0].name, basis=Basis(imported=True)),)}
    )
    assert "exact counts" not in " ".join(wording.notices(imported))


def test_one_map_of_deaths_in_unnamed_areas_uses_only_its_own_words(reader, site):
    lung = write_small(site, named=False).series[0]
    deaths = {"event": "deaths", "variation_p": 0.5, "national": replace(lung.national, rate=None)}
    publish(
        site,
        named=False,
        series=(lung.model_copy(update=deaths),),
        protection={"code": "banded", "arguments": [["bands", "1-4"]]},
    )
    page = reader.open("tab=about").page
    reader.sees("#national", "No evidencethat areas differ")
    reader.sees("#panel", "too few deaths")
    text = page.inner_text("#atlas")
    reader.press("How to read this")
    for step in ("1", "2", "3", "4"):
        reader.sees("#tour", f"{step} of 4")
        text += page.inner_text("#tour")
        page.click("#tour .primary")
    text += " ".join(page.eval_on_selector_all("input", "all => all.map((one) => one.placeholder)"))
    assert [word for word in ("cases", "every map", "name", "diagnos") if word in text.lower()] == []


def test_pins_can_be_returned_to_and_none_is_dropped(reader):
    page = reader.open("pin=A35&pin=A24").page
    page.mouse.dblclick(*reader.point(41))
    eventually(lambda: bool(reader.query("box")), True)
    assert reader.query("pin") == ["A35", "A24"]
    reader.open("pin=A35&pin=A24&pin=A41&pin=A42&pin=A43").click(UNSURE)
    reader.sees("#area", "Five areas are already pinned")
    eventually(lambda: reader.query("area"), ["A23"])
    assert len(reader.query("pin")) == 5
    reader.press("Unpin Area 42")
    eventually(lambda: reader.query("pin"), ["A35", "A24", "A41", "A43", "A23"])
    page.locator(".pin button", has_text="Highbury").click()
    reader.sees("#area", "23% above")
    assert reader.query("pin")[0] == "A35"


@pytest.mark.parametrize("failure", ["refused", "hanging"])
def test_a_request_that_fails_is_reported_and_can_be_tried_again(reader, failure):
    page = reader.page
    page.clock.install()
    reader.open("pin=A35").wait_for_charts()
    held = []
    page.route(
        "**/site/**/*.json", lambda route: route.abort() if failure == "refused" else held.append(route)
    )
    reader.press("Males")
    reader.sees(HEADING, "in males")
    expect(page.locator("#area")).not_to_contain_text("1.23")
    assert reader.colours(0, 9) == ["#FFFFFF"] * 2
    reader.press("About", "tab")
    if failure == "hanging":
        reader.sees("#panel", "Loading…")
        page.clock.fast_forward(11_000)
    reader.sees("#first-overlay", "This map could not be loaded")
    reader.sees("#panel", "This tab could not be loaded")
    for route in held:
        route.abort()
    page.unroute("**/site/**/*.json")
    page.click("#first-overlay button")
    reader.sees("#area", "19% below")
    reader.sees("#panel", "First note.")
    reader.forgive("ERR_FAILED")


def test_a_series_with_no_map_gives_its_reason_in_the_tabs(reader):
    for tab in ("groups", "table"):
        reader.open(f"cancer=Breast&measure=ehr&tab={tab}").sees("#panel", "Too few deaths.")


def test_missing_plotly_is_reported(reader):
    reader.page.route("**/plotly.min.js", lambda route: route.abort())
    reader.open("pin=A35").sees("#charts", "The charts could not be loaded")
    reader.page.unroute("**/plotly.min.js")
    reader.press("Try again")
    reader.page.wait_for_selector("#wave .point", state="attached")
    reader.forgive("ERR_FAILED")


def test_maps_arrive_while_the_page_is_open_until_the_server_stops(reader, tmp_path):
    whole = write_small(tmp_path, private=True, simulated=False)

    def fitted(count):
        waiting = [e.model_copy(update={"status": "pending", "file": None}) for e in whole.series[count:]]
        write_manifest(tmp_path, whole.model_copy(update={"series": (*whole.series[:count], *waiting)}))

    fitted(1)
    with servers.waitress(tmp_path) as reader.address:
        reader.open("pin=A35").wait_for_charts().sees("#notices", "Private")
        reader.sees("#progress", "1 of 8")
        reader.press("Males")
        reader.sees(".message", "still being fitted")
        fitted(2)
        reader.sees("#area", "19% below")
        expect(reader.page.locator("#alert")).to_be_empty()
        assert "simulated" not in reader.page.inner_text("#atlas").lower()
        assert reader.download("This map as").suggested_filename.startswith("private-")
        reader.choose("cancer", "Breast")
    for part in ("#progress", ".message"):
        reader.sees(part, "The server has stopped")
    reader.forgive("ERR_")
