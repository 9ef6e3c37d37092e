"""A reader of the small test atlas, who sees the page only as it is drawn."""

import io
import time
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from tests.atlas_dash.bundles import COLUMNS, ROWS

WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]}
expect.set_options(timeout=15_000)


on_both_hosts = pytest.mark.parametrize("address", ["static", "served"], indirect=True)


def eventually(look, wanted, seconds=15):
    deadline = time.monotonic() + seconds
    while (seen := look()) != wanted and time.monotonic() < deadline:
        time.sleep(0.05)
    assert seen == wanted


class Reader:
    def __init__(self, page, address):
        self.page, self.address = page, address
        self.faults, self.requests = [], []
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, query=""):
        self.page.goto("about:blank")
        self.page.goto(f"{self.address}?{query}")
        self.page.wait_for_selector("body.ready")
        return self

    def wait_for_charts(self):
        self.page.wait_for_selector("#wave .main-svg", state="attached")
        self.page.wait_for_selector("#vplot .main-svg", state="attached")
        return self

    def record_writing(self):
        """Keep whatever is written on a canvas in `window.written`."""
        self.page.add_init_script("""
          window.written = [];
          const write = CanvasRenderingContext2D.prototype.fillText;
          CanvasRenderingContext2D.prototype.fillText = function (...parts) {
            written.push(parts[0]);
            write.apply(this, parts);
          };
        """)
        return self

    def forgive(self, text):
        """For a test that makes requests fail."""
        self.page.close()
        self.faults[:] = [fault for fault in self.faults if text not in fault]

    def choose(self, menu, label):
        self.page.select_option(f"#pick-{menu}", label=label)

    def outside_requests(self):
        own = (self.address, urljoin(self.address, "/tiles/"), "data:", "blob:")
        return [url for url in self.requests if not url.startswith(own)]

    def query(self, key):
        return parse_qs(urlsplit(self.page.evaluate("location.href")).query).get(key)

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def point(self, area, which="first"):
        """A place in an area's lower left, clear of its labels, when the whole map is shown."""
        box = self.page.locator(f"#{which}-map .leaflet-container").bounding_box()
        side = min((box["width"] - 24) / COLUMNS, (box["height"] - 24) / ROWS)
        x, y = area % COLUMNS + 0.25 - COLUMNS / 2, ROWS / 2 - area // COLUMNS - 0.22
        return box["x"] + box["width"] / 2 + side * x, box["y"] + box["height"] / 2 + side * y

    def hover(self, area, which="first"):
        self.page.mouse.move(*self.point(area, which))

    def click(self, area):
        self.page.mouse.click(*self.point(area))

    def colours(self, *areas, which="first"):
        screen = Image.open(io.BytesIO(self.page.screenshot())).convert("RGB")
        return ["#" + bytes(screen.getpixel(self.point(area, which))).hex().upper() for area in areas]

    def dot(self, log_ratio, confidence):
        """A place on the V-plot, by the axes that plotly drew."""
        return self.page.locator("#vplot .js-plotly-plot").evaluate(
            """(plot, [x, y]) => {
              const [{ xaxis, yaxis }, box] = [plot._fullLayout, plot.getBoundingClientRect()];
              return [box.x + xaxis._offset + xaxis.l2p(x), box.y + yaxis._offset + yaxis.l2p(y)];
            }""",
            [log_ratio, confidence],
        )

    def search(self, text):
        self.page.get_by_role("combobox", name="Find an area").fill(text)

    def download(self, label):
        self.page.click("#download summary")
        with self.page.expect_download() as started:
            self.page.locator("#saves").get_by_text(label).click()
        return started.value

    def violations(self):
        found = Axe().run(self.page, options=WCAG).response["violations"]
        return [(rule["id"], rule["impact"], [node["target"] for node in rule["nodes"]]) for rule in found]
