import gzip
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import brotli
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from pydantic import ValidationError

from atlas_dash.dashboard import create_app
from atlas_dash.dashboard.delivery import kept
from model.bundle.format import Manifest
from model.bundle.write import write_manifest, write_map
from model.config.page import Page
from tests.atlas_dash.bundles import HIGH, LOW, LUNG, UNSURE, write_small


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "bundle"
    write_small(folder)
    for place in (folder, folder.parent):
        (place / "secret.json").write_text("[]")
    return client_for(folder)


def client_for(folder):
    return create_app(folder).server.test_client()


def ask_panel(client, **fields):
    body = {
        "output": "panel.children",
        "outputs": {"id": "panel", "property": "children"},
        "inputs": [{"id": "panel-request", "property": "data", "value": fields}],
        "changedPropIds": ["panel-request.data"],
    }
    return client.post("/_dash-update-component", json=body)


@pytest.mark.parametrize(
    "path",
    [
        "/secret.json",
        "/manifest.json",
        "/data/series/../secret.json",
        "/data/series/..%2F..%2Fsecret.json",
        "/data/map/secret.json",
        "/data/csv/secret.json",
        "/assets/x/../../pyproject.toml",
        "/_dash-component-suites/dash/dash.py",
        "/_dash-component-suites/model/errors.py",
        "/_mcp",
    ],
)
def test_nothing_else_is_served(client, path):
    assert client.get(path).status_code == 404


def test_data_is_compressed_and_cacheable(client):
    listing = client.get("/data/catalogue")
    assert listing.headers["Cache-Control"] == "no-cache"
    assert (
        client.get("/data/catalogue", headers={"If-None-Match": listing.headers["ETag"]}).status_code == 304
    )
    script = re.search(r'type="module" src="(.*?)"', client.get("/").text)[1]
    for path in (listing.json["map"], listing.json["series"][0]["url"], script):
        plain = client.get(f"/{path}")
        assert "immutable" in plain.headers["Cache-Control"] and "Accept-Encoding" in plain.vary
        for encoding, unpack in (("br", brotli.decompress), ("gzip", gzip.decompress)):
            assert unpack(client.get(f"/{path}", headers={"Accept-Encoding": encoding}).data) == plain.data


def test_the_page_has_a_strict_policy_and_an_escaped_title(client):
    page = client.get("/")
    rules = dict(rule.split(" ", 1) for rule in page.headers["Content-Security-Policy"].split("; "))
    assert rules["default-src"] == "'self'" and "unsafe" not in rules["script-src"]
    assert "<title>Test &lt;i&gt;Atlas&lt;/i&gt;</title>" in page.text
    assert "Set-Cookie" not in page.headers


def test_only_a_named_tile_host_is_allowed(tmp_path):
    write_small(tmp_path, page=Page(tiles="https://{s}.tiles.example.org/{z}/{x}/{y}.png"))
    policy = client_for(tmp_path).get("/").headers["Content-Security-Policy"]
    assert "img-src 'self' data: blob: https://*.tiles.example.org;" in policy
    for address in ("https://example.org; script-src */{z}/{x}/{y}", "https://example.org/{z}/{x}/{y}/{key}"):
        with pytest.raises(ValidationError, match="tile address"):
            Page(tiles=address)


def test_a_private_bundle_answers_only_this_computer(tmp_path):
    write_small(tmp_path, private=True)
    client = client_for(tmp_path)
    for host in ("localhost:8050", "127.0.0.1", "[::1]:8050"):
        response = client.get("/data/catalogue", headers={"Host": host})
        assert (response.status_code, response.headers["Cache-Control"]) == (200, "no-store")
    for headers in (
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"X-Forwarded-For": "192.0.2.1"},
    ):
        assert client.get("/data/catalogue", headers=headers).status_code == 403
    assert client.get("/", environ_base={"REMOTE_ADDR": "192.0.2.1"}).status_code == 403


def test_missing_files_are_reported_without_their_path(tmp_path):
    folder = tmp_path / "bundle"
    write_small(folder)
    client = client_for(folder)
    assert client.get("/health").json == {"status": "ok", "maps": 6}
    shutil.rmtree(folder)
    response = client.get("/" + client.get("/data/catalogue").json["series"][0]["url"])
    assert response.status_code == 503 and "bundle" not in response.text
    assert client.get("/health").status_code == 503


def test_a_series_address_changes_with_its_wording(tmp_path):
    write_small(tmp_path)
    client = client_for(tmp_path)
    before = client.get("/data/catalogue").json["series"][0]["url"]
    write_small(tmp_path, average="state average")
    after = client.get("/data/catalogue").json["series"][0]["url"]
    assert after != before and "state average" in client.get(f"/{after}").text


@pytest.mark.parametrize(
    ("query", "area"),
    [
        ("saint etienne", UNSURE),
        ("ÉTIENNE", UNSURE),
        ("tromso", LOW),
        ("a35", HIGH),
        ("whinging", HIGH),
        ("4000", 12),
        ("area 5", 5),
        ("=1+1", 1),
    ],
)
def test_search(client, query, area):
    assert client.get("/data/search", query_string={"q": query}).json[0]["area"] == area


@pytest.mark.parametrize("query", ["", " ", "(.*", "zzz", "a" * 5000, "\x00"])
def test_search_without_a_match(client, query):
    assert client.get("/data/search", query_string={"q": query}).json == []


def test_odd_tab_requests_cause_no_error(client):
    for series in [entry["id"] for entry in client.get("/data/catalogue").json["series"]] + ["unknown"]:
        for tab in ("profile", "groups", "table", "about"):
            odd = {
                "area": 59,
                "page": -3,
                "sort": "--x",
                "grouping": "?",
                "highlighted": [5, 999],
                "filter": "(",
            }
            assert ask_panel(client, tab=tab, series=series, **odd).status_code == 200
    assert ask_panel(client, tab="profile", series=LUNG.slug, area=10**9).status_code == 200
    assert ask_panel(client, tab="other").status_code == 204


def test_the_profile_says_when_a_result_is_for_another_period(tmp_path):
    whole = write_small(tmp_path)
    early = whole.series[2]
    write_manifest(tmp_path, whole.model_copy(update={"series": (early, whole.series[3])}))
    text = ask_panel(client_for(tmp_path), tab="profile", series=early.name.slug, area=HIGH).json
    assert '"children": "2012–2016", "disable_n_clicks": true}, "type": "Small"' in json.dumps(
        text, ensure_ascii=False
    )


def test_a_zoom_box_follows_the_map_across_the_date_line(tmp_path):
    write_small(tmp_path, page=Page(zoom={"Here": (10, 0, 12, 2), "A turn away": (-350, 0, -348, 2)}))
    client = client_for(tmp_path)
    here, away = client.get("/" + client.get("/data/catalogue").json["map"]).json["presets"]
    assert here["box"] == away["box"] and here["box"][0] == 0


def test_a_plane_keeps_its_proportions_holes_and_north(tmp_path):
    core = shapely.box(4000, 1000, 5000, 2000)
    shapes = [
        shapely.box(0, 0, 8000, 4000) - core,
        shapely.MultiPolygon([core, shapely.box(0, 5000, 10, 6000)]),
    ]
    areas = gpd.GeoDataFrame({"name": ["a", "b"]}, pd.Index(["a", "b"]), geometry=shapes)
    fields = write_map(tmp_path, areas, pd.DataFrame(index=areas.index), None)
    write_manifest(tmp_path, Manifest(title="", average="", private=False, simulated=True, **fields))
    client = client_for(tmp_path)
    sent = json.loads(client.get("/" + client.get("/data/catalogue").json["map"]).data)
    points = np.cumsum(np.reshape(sent["steps"], (-1, 2)), axis=0)
    expected = shapely.get_coordinates(shapes) * [1, -1] + [0, 6000]
    assert sent["rings"] == [2, 2]
    np.testing.assert_allclose(points * 8000 / points[:, 0].max(), expected, atol=1)


def test_the_cache_makes_an_item_once_and_drops_the_least_recent():
    made = []
    cache = kept(30, len)

    def get(key):
        return cache(key, lambda: made.append(key) or bytes(10))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(get, "a" * 50))
    for key in "bcadab":
        get(key)
    assert made == list("abcdb")
