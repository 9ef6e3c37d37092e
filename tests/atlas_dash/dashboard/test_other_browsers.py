"""A short visit in Firefox and WebKit. They need no driver: a page beside the atlas acts, and reports."""

import os
import shutil
import signal
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.atlas_dash.bundles import publish
from tests.atlas_dash.dashboard import servers
from tests.atlas_dash.dashboard.reader import eventually

VISIT = """<!DOCTYPE html><meta charset="utf-8">
<iframe src="atlas/" width="1300" height="700"></iframe>
<script type="module">
const find = (selector) => frames[0].document.querySelector(selector);
const text = (selector) => find(selector)?.textContent ?? "";
async function until(test) {
  for (let turn = 0; !test(); turn++) {
    if (turn > 600) throw new Error(test);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}
function painted() {
  const canvas = find(".fills");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Set(new Uint32Array(data.buffer)).size;
}
async function visit() {
  await until(() => find("body.ready") && painted() > 30);
  find("#search input").value = "st etienne";
  find("#search input").dispatchEvent(new Event("input", { bubbles: true }));
  await until(() => text("#matches").includes("Saint"));
  find("#match-0").click();
  await until(() => find("#wave .point") && find("#vplot .main-svg"));
  find("#sex-picker [value=male]").click();
  await until(() => text("#heading").includes("in males"));
  find("#tab-table").click();
  await until(() => find("#panel tbody tr"));
  return `${text("#area-name")}, ${text("#area .figures b")}, ${text(".pager span")}`;
}
fetch(`report?${encodeURIComponent(await visit().catch(String))}`);
</script>
"""


def firefox(address, home):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    # Its own background requests go to a proxy that is the test's server. Loopback is never proxied.
    port = int(address.split(":")[2].split("/")[0])
    settings = {"type": 1, "http": '"127.0.0.1"', "http_port": port, "ssl": '"127.0.0.1"', "ssl_port": port}
    (home / "user.js").write_text(
        "".join(f'user_pref("network.proxy.{k}", {v});\n' for k, v in settings.items())
    )
    return program and [program, "--headless", "--no-remote", "--profile", home, address]


def webkit(address, home):
    program = next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"), None)
    return program and shutil.which("xvfb-run") and ["xvfb-run", "--auto-servernum", program, address]


@pytest.mark.parametrize("engine", [firefox, webkit])
def test_a_reader_finds_an_area_changes_the_map_and_opens_the_table(tmp_path, engine):
    publish(tmp_path / "atlas")
    (tmp_path / "visit.html").write_text(VISIT, encoding="utf-8")
    (home := tmp_path / "home").mkdir()
    log = tmp_path / "log"
    with log.open("w") as file, servers.static(tmp_path / "atlas", log=file) as address:
        if not (command := engine(address.replace("atlas/", "visit.html"), home)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{engine.__name__} is not installed.")
        with subprocess.Popen(
            command, env=os.environ | {"HOME": str(home)}, start_new_session=True
        ) as browser:
            try:
                eventually(lambda: "report?" in log.read_text(), True, seconds=120)
            finally:
                os.killpg(browser.pid, signal.SIGTERM)
    report = log.read_text().partition("report?")[2].split()[0]
    assert unquote(report) == "Saint-Étienne, 0.77, 1–25 of 60"
