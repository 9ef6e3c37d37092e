"""Time the dashboard in Chromium beside a plain `px.choropleth_map` app, on the same shapes and estimates.

    python -m benchmarks.dashboard [BOUNDARY_FILE ...]

Without files it makes maps of 2,150, 7,907 and 60,000 areas. Each app is timed from the click until the new
colours and words are on screen. A switch is to a series that the browser has not seen, and a cold one is to a
series that the server has not yet read from disk either; the baseline holds every table in memory.
"""

import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import geopandas as gpd
import numpy as np
import pandas as pd
from playwright.sync_api import Browser, Page, Playwright, sync_playwright

from model.bundle.format import Entry, Manifest
from model.bundle.read import Bundle
from model.bundle.write import write_manifest, write_map, write_series
from model.core.series import SeriesName
from model.geography.display import simplify
from tests.atlas_dash.bundles import estimates
from tests.maps import irregular_map

SIZES = (2150, 7907, 60_000)
LARGEST_BASELINE = 20_000
REPEATS = 7

ATLAS = ("atlas_dash.cli", "serve", "--port", "0", "--no-browser")
BASELINE = ("benchmarks.dashboard", "--serve-baseline")

# Runs `act`, waits until `done`, and gives the milliseconds until the next frame has been drawn.
TIMER = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  %s;
  do await frame(); while (!(%s));
  await frame();
  return %s performance.now() - start;
}"""
BASELINE_MAP = "document.querySelector('.js-plotly-plot')?._fullLayout?.map?._subplot?.map"
BASELINE_DRAWN = (
    f"document.querySelector('.js-plotly-plot')?.layout?.meta === '%s' && {BASELINE_MAP}?.loaded() && "
    f"{BASELINE_MAP}.getStyle().layers.some((layer) => layer.type === 'fill')"
)


def made_up_map(size: int) -> gpd.GeoDataFrame:
    areas = irregular_map(size, seed=1).areas
    west, south, east, _ = areas.total_bounds
    degrees = areas.geometry.translate(-west, -south).scale(*[20 / (east - west)] * 2, origin=(0, 0))
    return areas.set_geometry(degrees).set_crs(4326)


def real_map(path: str) -> gpd.GeoDataFrame:
    shapes = gpd.read_file(path).geometry.dropna().to_crs(4326)
    ids = pd.Index([f"{area:05}" for area in range(len(shapes))], name="area_id")
    return gpd.GeoDataFrame({"name": "Area " + ids}, ids, geometry=shapes.to_numpy(), crs=4326)


def write_bundle(folder: Path, areas: gpd.GeoDataFrame, count: int) -> None:
    rng, groups, entries = np.random.default_rng(1), pd.DataFrame(index=areas.index), []
    for number in range(count):
        entry = Entry(name=SeriesName("sir", f"Cancer {number}", "persons", ""))
        mean, sd = rng.normal(0, 0.18, len(areas)), rng.uniform(0.06, 0.2, len(areas))
        entries.append(write_series(folder, estimates(entry, mean, sd, groups)))
    fields = write_map(folder, simplify(areas), groups, None) | {"series": tuple(entries)}
    write_manifest(
        folder, Manifest(title="Timing", average="average", private=False, simulated=True, **fields)
    )


def serve_baseline(folder: Path) -> None:
    """The usual first attempt: a callback that returns the whole figure."""
    import plotly.express as px
    import waitress
    from dash import Dash, Input, Output, dcc, html

    bundle = Bundle.open(folder)
    shapes = json.loads(bundle.shapes().to_json())
    west, south, east, north = bundle.shapes().total_bounds
    tables = [bundle.estimates(entry).areas.reset_index() for entry in bundle.ready]
    app = Dash(__name__, enable_mcp=False)
    graph = dcc.Graph(id="map", style={"height": 520, "width": 760})
    app.layout = [html.Button(id="switch", n_clicks=0), html.Button(id="toggle", n_clicks=0), graph]

    @app.callback(Output("map", "figure"), Input("switch", "n_clicks"), Input("toggle", "n_clicks"))
    def draw(switches: int, toggles: int) -> object:
        table = tables[switches]
        share = 1 if toggles % 2 else table["confidence"].where(table["confidence"] < 0.6, 1)
        figure = px.choropleth_map(
            table.assign(shown=share * np.log(table["p50"])),
            geojson=shapes,
            locations="area_id",
            color="shown",
            map_style="white-bg",
            center={"lon": (west + east) / 2, "lat": (south + north) / 2},
            zoom=np.log2(250 / max(east - west, north - south)),
        )
        return figure.update_layout(meta=f"{switches},{toggles}")

    server = waitress.create_server(app.server, host="127.0.0.1", port=0)
    print(f"http://127.0.0.1:{server.effective_port}/", file=sys.stderr, flush=True)
    server.run()


@contextmanager
def running(module: tuple[str, ...], folder: Path) -> Iterator[tuple[str, int]]:
    """A server in a process of its own: its address and process id."""
    command = [sys.executable, "-m", *module, str(folder)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            words = process.stderr.readline().split()
            yield next(word for word in words if word.startswith("http://")), process.pid
        finally:
            process.terminate()


def launch(playwright: Playwright) -> Browser:
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    return playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])


def timed(page: Page, act: str, done: str = "true", since_opening: bool = False) -> float:
    time.sleep(0 if since_opening else 0.3)  # as a reader would, so that the last action's work is over
    return page.evaluate(TIMER % (act, done, "start +" * since_opening))


def megabytes(page: Page) -> float:
    return page.evaluate("performance.getEntries().reduce((sum, e) => sum + (e.transferSize ?? 0), 0)") / 1e6


def open_page(browser: Browser, address: str, drawn: str) -> tuple[Page, float]:
    """First visits, each with an empty cache, to a server that has had one visitor. The last stays open."""
    times = []
    for visit in range(REPEATS + 1):
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(address, wait_until="commit")
        times.append(timed(page, "", drawn, since_opening=True))
        page.wait_for_selector(".main-svg", state="attached")
        if visit < REPEATS:
            page.close()
    time.sleep(1)
    return page, statistics.median(times[1:])


def median(measure: Callable[[int], float], repeats: int = REPEATS) -> float:
    return statistics.median(measure(turn) for turn in range(1, repeats + 1))


def catalogue(address: str) -> dict:
    with urlopen(address) as page:
        edition = re.findall('name="edition" content="(.*?)"', page.read().decode())[0]
    with urlopen(f"{address}{edition}/en/catalogue.json") as listing:
        return json.load(listing)


def time_atlas(browser: Browser, address: str) -> dict[str, float]:
    page, first = open_page(browser, address, "document.querySelector('.fills')?.width > 300")
    opened = megabytes(page)
    switched = "document.getElementById('shading').ariaChecked === '%s'"
    click = "document.getElementById('shading').click()"
    toggle = median(lambda turn: timed(page, click, switched % str(turn % 2 == 0).lower()))

    def switch(turn: int) -> float:
        choose = f"const menu = document.getElementById('pick-cancer'); menu.selectedIndex = {turn};"
        choose += "menu.dispatchEvent(new Event('change', {bubbles: true}))"
        return timed(page, choose, f"document.getElementById('heading').textContent.includes(' {turn}:')")

    cold = median(switch)
    time.sleep(0.3)  # for the last one's waves
    visit = opened + (megabytes(page) - opened) / REPEATS
    for series in catalogue(address)["series"]:
        for name in ("series.json", "en/series.json", "waves.json"):
            page.request.get(f"{address}{series['folder']}/{name}", headers={"Accept-Encoding": "br"})
    warm = median(lambda turn: switch(REPEATS + turn))

    def hover(turn: int) -> float:
        move = (
            "const map = document.querySelector('.leaflet-container'), box = map.getBoundingClientRect();"
            "map.dispatchEvent(new MouseEvent('mousemove',"
            f"{{clientX: box.x + box.width / 2 + {9 * turn - 50},"
            "clientY: box.y + box.height / 2}))"
        )
        named = "document.querySelector('.hover-label b')?.textContent"
        return timed(page, move, f"document.getElementById('area-name').textContent === {named}")

    time.sleep(0.3)
    before = megabytes(page)
    hovering = median(hover, 11)
    assert megabytes(page) == before and page.locator("#wave .scatterlayer .trace").count()
    page.close()
    return {
        "first paint": first,
        "toggle": toggle,
        "switch": warm,
        "cold switch": cold,
        "opening MB": opened,
        "visit MB": visit,
        "hover": hovering,
    }


def time_baseline(browser: Browser, address: str) -> dict[str, float]:
    page, first = open_page(browser, address, BASELINE_DRAWN % "0,0")
    opened = megabytes(page)
    click = "document.getElementById('%s').click()"
    toggle = median(lambda turn: timed(page, click % "toggle", BASELINE_DRAWN % f"0,{turn}"))
    switch = median(lambda turn: timed(page, click % "switch", BASELINE_DRAWN % f"{turn},{REPEATS}"))
    visit = opened + (megabytes(page) - opened) / REPEATS
    page.close()
    return {
        "first paint": first,
        "toggle": toggle,
        "switch": switch,
        "cold switch": switch,
        "opening MB": opened,
        "visit MB": visit,
    }


def main() -> None:
    maps = map(real_map, sys.argv[1:]) if sys.argv[1:] else map(made_up_map, SIZES)
    print("Times are in milliseconds. A visit is the opening, one toggle and one switch.")
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for areas in maps:
            with tempfile.TemporaryDirectory() as name:
                write_bundle(Path(name), areas, 2 * REPEATS + 1)
                with running(ATLAS, Path(name)) as (address, _):
                    ours = time_atlas(browser, address)
                plain = {}
                if len(areas) <= LARGEST_BASELINE:
                    with running(BASELINE, Path(name)) as (address, _):
                        plain = time_baseline(browser, address)
            print(f"\n{f'{len(areas):,} areas':<14}{'atlas':>9}{'baseline':>10}{'ratio':>8}")
            for what, value in ours.items():
                digits = 2 if "MB" in what else 0
                beside = f"{plain[what]:>10.{digits}f}{plain[what] / value:>7.1f}x" if what in plain else ""
                print(f"{what:<14}{value:>9.{digits}f}{beside}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve-baseline"]:
        serve_baseline(Path(sys.argv[2]))
    else:
        main()
