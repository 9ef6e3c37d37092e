import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from model.bundle.read import Bundle
from tests.atlas_dash.bundles import publish
from tests.atlas_dash.dashboard import servers
from tests.atlas_dash.dashboard.reader import Reader

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


@pytest.fixture(scope="module")
def browser():
    """Closed after each module, because Playwright holds the thread's event loop while it runs."""
    chromium = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The browser tests need Chromium on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-3d-apis"])


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host") / "atlas"
    publish(folder)
    return Bundle.open(folder)


@pytest.fixture(scope="session")
def static(bundle):
    with servers.static(bundle.folder) as at:
        yield at


@pytest.fixture(scope="session")
def served(bundle):
    with servers.waitress(bundle.folder) as at:
        yield at


@pytest.fixture
def address(request):
    """The published folder on a plain file server, unless a test is marked `on_both_hosts`."""
    return request.getfixturevalue(getattr(request, "param", "static"))


@pytest.fixture
def site(reader, tmp_path):
    """Sends the reader to a folder for the test to publish in."""
    with servers.static(tmp_path / "atlas") as reader.address:
        yield tmp_path / "atlas"
        reader.page.close()


@pytest.fixture(scope="module")
def context(browser):
    """Shared, so that the scripts are fetched and compiled once."""
    return browser.new_context(viewport={"width": 1366, "height": 768})


@pytest.fixture
def reader(context, address):
    """Every test that uses this fails on a console error, a dialog or a request to anywhere else."""
    reader = Reader(context.new_page(), address)
    yield reader
    reader.page.close()
    assert reader.faults == []
    assert reader.outside_requests() == []
