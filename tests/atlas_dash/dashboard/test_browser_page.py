"""The controls, the tabs, the address and the layouts, in a real browser."""

import shutil

import numpy as np
import pandas as pd
import pytest
from dash import dcc, html
from PIL import Image
from playwright.sync_api import expect

from atlas_dash.dashboard import callbacks, layout, panels
from atlas_dash.dashboard.templates import when
from model.bundle.read import Bundle
from model.config.page import Page
from tests.atlas_dash.bundles import HIGH, LOW, publish
from tests.atlas_dash.dashboard import servers
from tests.atlas_dash.dashboard.reader import Reader, eventually, on_both_hosts

HEADING = "#first-map h2"


@on_both_hosts
def test_pickers_offer_only_real_choices_and_explain_each_series(reader):
    page = reader.open("pin=A35").page
    reader.sees(HEADING, "Lung: diagnoses in persons, 2012–2016")
    reader.sees("#national", "1,200diagnoses a year43.2per 100,000, age-standardisedStrong")
    reader.choose("period", "2007–2011")
    reader.sees(HEADING, "2007–2011")
    reader.choose("cancer", "../x")
    reader.sees(HEADING, "../x: deaths in males, not age-standardised")
    reader.sees("#area", "These figures are not age-standardised")
    reader.sees("#area", "SMR")
    for part in ("measure", "sex", "period"):
        expect(page.locator(f"#{part}-picker")).to_be_hidden()
    reader.choose("cancer", "Breast")
    reader.sees("#wave-section", "approximate")
    reader.press("Excess deaths")
    reader.sees(".message", "no map for this choice. Too few deaths.")
    assert reader.colours(0, 9) == ["#FFFFFF"] * 2
    reader.choose("cancer", "Brain")
    reader.sees(".message", "It did not converge.")
    expect(page.locator("#download")).to_be_hidden()
    reader.choose("cancer", "Lung")
    reader.sees(HEADING, "Lung: excess deaths in persons")


@on_both_hosts
def test_the_profile_leads_to_each_map(reader):
    page = reader.open("tab=profile").page
    reader.sees("#panel", "Click an area")
    reader.click(HIGH)
    reader.sees("#panel", "period by period")
    reader.sees("#panel", "Held back")
    expect(page.locator(".result[aria-current]").first).to_have_text("+23%")
    page.locator(".result[title^='Lung: excess deaths']").first.click()
    reader.sees(
        "#area", "19% below the national average. This is likely a real difference: survival is better"
    )
    reader.press("About", "tab")
    reader.sees("#panel", "p = 0.070")
    reader.press("Diagnoses")
    reader.sees("#panel", "smoking, per 11.0451.020–1.0701.010–1.080")


def test_groups_show_their_own_figures_and_highlight_their_areas(reader, bundle):
    west = bundle.estimates(bundle.ready[0]).groups.set_index("group").loc["West"]
    page = reader.open("tab=groups").page
    row = page.locator("#panel tr", has_text="West")
    expect(row).to_contain_text(f"{west.p50:.2f}{west.p10:.2f}–{west.p90:.2f}")
    assert float(row.locator("td b").last.inner_text().replace("−", "-")) == pytest.approx(
        west.excess_p50, abs=0.5
    )
    row.get_by_role("button").click()
    reader.sees(".highlighted", "West: 24 areas")
    reader.press("Income class")
    expect(page.locator(".colour-bar")).to_have_count(3)
    reader.press("Table", "tab")
    expect(page.locator("#panel .areas tbody tr")).to_have_count(24)


@on_both_hosts
def test_the_table_sorts_filters_and_pages(reader, bundle):
    ratios = bundle.estimates(bundle.ready[0]).areas["p50"]
    page = reader.open("tab=table").page
    column = page.locator("#panel tbody td b")
    expect(column).to_have_text([f"{ratio:.2f}" for ratio in ratios.nlargest(25)])
    reader.press("SIR")
    expect(column).to_have_text([f"{ratio:.2f}" for ratio in ratios.nsmallest(25)])
    expect(page.get_by_role("button", name="SIR", exact=True)).to_be_focused()
    for shown in ("26–50", "51–60"):
        reader.press("Next")
        reader.sees(".pager", f"{shown} of 60")
    expect(page.locator("#panel tbody tr").last).to_have_text("NowhereNo estimate")
    page.get_by_label("Filter the table").fill("etienne")
    expect(page.locator("#panel tbody tr")).to_have_text(
        [f"{(ratios > 1.3).sum() + 1}Saint-Étienne1.300.68–2.4740%Uncertain"]
    )
    reader.press("Saint-Étienne")
    reader.sees("#area-name", "Saint-Étienne")


def test_groups_sort_and_download(reader, bundle):
    groups = bundle.estimates(bundle.ready[0]).groups.query("grouping == 'income_class'")
    page = reader.open("tab=groups&grouping=income_class").page
    for ascending in (False, True):
        reader.press("SIR")
        names = groups.sort_values("p50", ascending=ascending)["group"]
        expect(page.locator("#panel tbody th")).to_have_text(names.tolist())
    table = pd.read_csv(reader.download("groups' estimates").path()).query("grouping == 'income_class'")
    assert table["p50"].tolist() == groups["p50"].tolist() and table["verdict"].notna().all()


def test_the_table_filters_by_group_and_verdict_and_shows_its_rows_on_the_map(reader, bundle):
    above = bundle.estimates(bundle.ready[0]).areas["prob_above"] >= 0.8
    page = reader.open("tab=table").page
    page.get_by_label("Filter the table").fill("east")
    reader.sees("#panel .summary", "36 areas")
    reader.choose("verdict", "Likely above")
    reader.choose("group", "Income class: Class 2")
    wanted = above & (bundle.groups == ["East", "Class 2"]).all(axis=1)
    expect(page.locator("#panel tbody tr")).to_have_count(int(wanted.sum()))
    reader.press("Show on the map")
    reader.sees(".highlighted", f"Likely above, Class 2, “east”: {wanted.sum()} area")
    reader.press("Whole map")
    assert [colour != "#FFFFFF" for colour in reader.colours(*range(10, 60))] == wanted.tolist()[10:]


def test_a_tab_and_a_control_can_be_added_in_python(reader, site, monkeypatch):
    def extremes(edition, entry):
        ratios = edition.bundle.estimates(entry).areas["p50"]
        return html.P(when("end", {"lowest": f"{ratios.min():.2f}", "highest": f"{ratios.max():.2f}"}))

    def with_a_menu(edition, page=layout.page):
        frame = page(edition)
        frame["pickers"].children.append(dcc.Dropdown(["lowest", "highest"], id="pick-end"))
        return frame

    monkeypatch.setitem(panels.TABS, "extremes", panels.Tab("Extremes", panels.with_a_map(extremes)))
    monkeypatch.setitem(callbacks.SETTINGS, "end", "highest")
    monkeypatch.setattr(callbacks, "CONTROLS", [*callbacks.CONTROLS, "end"])
    monkeypatch.setattr(layout, "page", with_a_menu)
    publish(site)
    ratios = Bundle.open(site).estimates(Bundle.open(site).ready[0]).areas["p50"]
    reader.open().press("Extremes", "tab")
    reader.sees("#panel", f"{ratios.max():.2f}")
    reader.page.click("#pick-end")
    reader.page.get_by_role("option", name="lowest").click()
    reader.sees("#panel", f"{ratios.min():.2f}")
    eventually(lambda: reader.query("end"), ["lowest"])


@pytest.mark.skipif(not servers.NGINX, reason="It needs nginx.")
def test_the_documented_proxy_serves_a_bundle_of_the_first_release(reader, tmp_path):
    shutil.copytree(servers.ROOT / "tests/released/0.1.0/bundle", tmp_path / "bundle")
    area = Bundle.open(tmp_path / "bundle").names.index[0]
    with servers.behind_nginx(tmp_path / "bundle", tmp_path) as reader.address:
        reader.open(f"pin={area}").wait_for_charts().sees("#area", "60% interval")
        for tab, sign in (("All cancers here", "%"), ("Groups", "West"), ("About", "weighted")):
            reader.press(tab, "tab")
            reader.sees("#panel", sign)


def test_the_address_restores_the_whole_view(reader):
    page = reader.open().page
    reader.click(HIGH)
    reader.click(LOW)
    page.click(".zone.verdict-2")
    for name in ("Males", "Port", "Compare maps"):
        reader.press(name)
    reader.press("Confidence shading", "switch")
    reader.press("Table", "tab")
    reader.press("Area")
    page.get_by_label("Filter the table").fill("area")
    eventually(lambda: reader.query("filter"), ["area"])
    expect(page.locator("#panel tbody")).not_to_contain_text("Tromsø")
    text, address = page.inner_text("#atlas"), page.evaluate("location.search")
    box = np.array(reader.query("box")[0].split(","), float)
    reader.open(address[1:])
    eventually(lambda: page.inner_text("#atlas"), text)
    page.wait_for_timeout(200)
    assert np.array(reader.query("box")[0].split(","), float) == pytest.approx(box, abs=0.03)


@pytest.mark.parametrize(
    "query",
    [
        "cancer=%E0%A4%A&sex=x&pin=__proto__&tab=nope&box=a,b&highlight=box:1&shading=2",
        "measure=&box=100,50,101,51&highlight=group:state:Nope&tab=constructor",
    ],
)
def test_a_bad_address_falls_back(reader, query):
    reader.open(query)
    clean = "?cancer=Lung&measure=sir&sex=persons&period=2012-2016"
    eventually(lambda: reader.page.evaluate("location.search"), clean)
    assert reader.colours(LOW) == ["#2C7BB6"]


def test_the_tour_visits_each_display_and_tidies_up(reader):
    page = reader.open("tab=about").page
    reader.press("How to read this")
    for target in ("legend", "shading", "vplot-section", "wave-section"):
        expect(page.locator(".toured")).to_have_id(target)
        expect(page.locator("#tour")).to_be_in_viewport(ratio=1)
        expect(page.locator(".pin")).to_have_count(int(target == "wave-section"))
        page.keyboard.press("Enter")
    expect(page.locator("#tour")).to_be_hidden()
    expect(page.locator("#start-tour")).to_be_focused()
    expect(page.locator(".pin")).to_have_count(0)


def test_every_view_is_accessible(reader):
    reader.open("pin=A35&pin=A23&cancer2=Breast&highlight=verdict:2").wait_for_charts()
    reader.press("How to read this")
    reader.page.click("#download summary")
    assert reader.violations() == []
    reader.page.keyboard.press("Escape")
    for tab, sign in (
        ("All cancers here", "Held"),
        ("Groups", "West"),
        ("Table", "Confidence"),
        ("About", "model"),
    ):
        reader.press(tab, "tab")
        reader.sees("#panel", sign)
        assert reader.violations() == []
    reader.search("area")
    reader.sees("#matches", "Area 3")
    assert reader.violations() == []


@pytest.mark.parametrize(("height", "charts"), [(768, ("#vplot", "#wave")), (625, ("#vplot",))])
def test_a_laptop_needs_no_scrolling(reader, height, charts):
    reader.page.set_viewport_size({"width": 1366, "height": height})
    page = reader.open("pin=A35&pin=A23&pin=A24&pin=A00&pin=A01").wait_for_charts().page
    for part in ("#maps", "#legend", "#area", "#pins", *charts):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollHeight") == height


def test_a_phone_stacks_the_page_and_pins_by_touch(browser, address):
    page = browser.new_page(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)
    reader = Reader(page, address).open().wait_for_charts()
    page.touchscreen.tap(*reader.point(HIGH))
    reader.sees("#pins", "Highbury")
    expect(page.locator("#area .figures")).to_be_in_viewport(ratio=1)
    reader.search("tromso")
    page.get_by_role("option", name="Tromsø").tap()
    reader.sees("#area-name", "Tromsø")
    for part in ("#area .figures", "#maps"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert reader.violations() == []
    for tab, sign in (("All cancers here", "Held"), ("Groups", "West"), ("Table", "Area 1")):
        reader.press(tab, "tab")
        reader.sees("#panel", sign)
        assert page.evaluate("Math.max(document.body.scrollWidth, depth.scrollWidth)") == 390
    page.close()
    assert reader.faults + reader.outside_requests() == []


def test_a_background_is_fetched_only_when_named(reader, site, tmp_path):
    publish(site)
    assert reader.open().page.locator(".leaflet-tile").count() == 0
    Image.new("RGB", (256, 256)).save(tmp_path / "tile.png")
    reader.page.route("**/tiles/**", lambda route: route.fulfill(path=tmp_path / "tile.png"))
    publish(site, page=Page(tiles="/tiles/{z}/{x}/{y}.png", tiles_credit="<b>Maps</b>"))
    reader.open().sees("#first-map .tile-credit", "<b>Maps</b>")
    expect(reader.page.locator(".leaflet-tile-loaded").first).to_be_visible()


def test_an_atlas_with_no_series_says_so(reader, site):
    publish(site, series=())
    reader.open("pin=A35").sees("#first-map .message", "no maps")
    reader.hover(LOW)
    reader.press("Table", "tab")
    reader.sees("#panel", "no maps")
