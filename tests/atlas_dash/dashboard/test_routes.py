import gzip
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import brotli
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from pydantic import ValidationError

from atlas_dash.dashboard.edition import Edition
from atlas_dash.site.delivery import kept
from atlas_dash.site.files import site_files
from atlas_dash.site.server import create_server
from model.bundle.format import Manifest
from model.bundle.read import Bundle
from model.bundle.write import write_manifest, write_map
from model.config.page import Page
from model.core.errors import AtlasError
from tests.atlas_dash.bundles import publish, write_small
from tests.atlases import ROOT, contents


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "bundle"
    write_small(folder)
    for place in (folder, folder.parent):
        (place / "secret.json").write_text("[]")
    return client_for(folder)


def client_for(folder):
    return create_server(folder).test_client()


def catalogue(client):
    edition = re.search('name="edition" content="(.*?)"', client.get("/").text)[1]
    return client.get(f"/{edition}/en/catalogue.json").json


def map_of(client):
    return client.get(f"/{catalogue(client)['frame']}/map.json").json


def first_series(client):
    return f"/{catalogue(client)['series'][0]['folder']}/series.json"


def policy(client):
    rules = re.search('Content-Security-Policy" content="(.*?)"', client.get("/").text)[1]
    return dict(rule.split(" ", 1) for rule in rules.split("; "))


@pytest.mark.parametrize(
    "path",
    [
        "/secret.json",
        "/manifest.json",
        "/site/../secret.json",
        "/site/..%2F..%2Fsecret.json",
        "/_dash-component-suites/dash/dash.py",
        "/_dash-layout",
        "/_mcp",
    ],
)
def test_nothing_else_is_served(client, path):
    assert client.get(path).status_code == 404


def test_data_is_compressed_and_cacheable(client):
    assert client.get("/").headers["Cache-Control"] == "no-cache"
    script = re.search(r'type="module" src="(.*?)"', client.get("/").text)[1]
    for path in (first_series(client)[1:], script):
        plain = client.get(f"/{path}")
        assert "immutable" in plain.headers["Cache-Control"] and "Accept-Encoding" in plain.vary
        for encoding, unpack in (("br", brotli.decompress), ("gzip", gzip.decompress)):
            assert unpack(client.get(f"/{path}", headers={"Accept-Encoding": encoding}).data) == plain.data


def test_the_page_has_a_strict_policy_and_an_escaped_title(client):
    page = client.get("/")
    rules = policy(client)
    assert rules["default-src"] == "'self'" and "unsafe" not in rules["script-src"]
    assert "<title>Test &lt;i&gt;Atlas&lt;/i&gt;</title>" in page.text
    assert "Set-Cookie" not in page.headers


def test_only_a_named_tile_host_is_allowed(tmp_path):
    write_small(tmp_path, page=Page(tiles="https://{s}.tiles.example.org/{z}/{x}/{y}.png"))
    assert policy(client_for(tmp_path))["img-src"] == "'self' data: blob: https://*.tiles.example.org"
    for address in ("https://example.org; script-src */{z}/{x}/{y}", "https://example.org/{z}/{x}/{y}/{key}"):
        with pytest.raises(ValidationError, match="tile address"):
            Page(tiles=address)


def test_a_private_bundle_answers_only_this_computer(tmp_path):
    write_small(tmp_path, private=True)
    client = client_for(tmp_path)
    for host in ("localhost:8050", "127.0.0.1", "[::1]:8050"):
        response = client.get(first_series(client), headers={"Host": host})
        assert (response.status_code, response.headers["Cache-Control"]) == (200, "no-store")
    for headers in (
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"X-Forwarded-For": "192.0.2.1"},
    ):
        assert client.get(first_series(client), headers=headers).status_code == 403
    assert client.get("/", environ_base={"REMOTE_ADDR": "192.0.2.1"}).status_code == 403


def test_missing_files_are_reported_without_their_path(tmp_path):
    folder = tmp_path / "bundle"
    write_small(folder)
    client = client_for(folder)
    assert client.get("/health").json == {"status": "ok", "maps": 6}
    shutil.rmtree(folder)
    response = client.get(first_series(client))
    assert response.status_code == 503 and "bundle" not in response.text
    assert client.get("/health").status_code == 503


def test_a_series_address_changes_with_its_wording(tmp_path):
    write_small(tmp_path)
    client = client_for(tmp_path)
    before = first_series(client)
    write_small(tmp_path, average="state average")
    after = first_series(client)
    assert after != before and "state average" in client.get(after.replace("/series", "/en/series")).text
    assert client.get(before).status_code == 404


def test_a_published_site_is_what_the_server_gives_in_any_process(tmp_path):
    script = "import pathlib, sys, tests.atlas_dash.bundles as b; b.publish(pathlib.Path(sys.argv[1]))"
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True, cwd=ROOT)
    client = client_for(tmp_path)
    written = {
        name: content for name, content in contents(tmp_path).items() if name.startswith(("site/", "index"))
    }
    assert set(written) == set(site_files(Edition(Bundle.open(tmp_path))))
    assert [name for name, content in written.items() if client.get(f"/{name}").data != content] == []
    assert [name for name in written if re.search(r"(^|/)[_.]", name)] == []


def test_a_private_bundle_is_never_written_as_a_site(tmp_path):
    with pytest.raises(AtlasError, match="private"):
        publish(tmp_path, private=True)
    assert not (tmp_path / "site").exists() and not (tmp_path / "index.html").exists()


def test_the_profile_says_when_a_result_is_for_another_period(tmp_path):
    whole = write_small(tmp_path)
    write_manifest(tmp_path, whole.model_copy(update={"series": whole.series[2:4]}))
    client = client_for(tmp_path)
    text = client.get(f"/{catalogue(client)['folder']}/en/tab-profile.json").text
    assert '"children":"2012–2016","disable_n_clicks":true},"type":"Small"' in text


def test_a_zoom_box_follows_the_map_across_the_date_line(tmp_path):
    write_small(tmp_path, page=Page(zoom={"Here": (10, 0, 12, 2), "A turn away": (-350, 0, -348, 2)}))
    client = client_for(tmp_path)
    here, away = map_of(client)["presets"]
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
    sent = map_of(client)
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
