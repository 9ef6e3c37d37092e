"""The one adapter between Dash and a host that only serves files.

It asks each language's app for its page, layout and callbacks, as a browser would, and changes four things:

- Scripts move to a folder named for the libraries' versions, without the file times in their names.
- The layout and callbacks get names that end in `.json`, since Dash insists on that content type, and that do
  not start with an underscore, since some hosts skip those. `ADAPTER` sends Dash's two requests there.
- Keys are sorted, and two settings that no browser callback needs are dropped, so that every run agrees.
- The content security policy goes in the page, since plain hosts set no headers.
"""

import base64
import hashlib
import html
import json
import pkgutil
import re
from functools import cache, partial
from itertools import product
from typing import Any

from dash import Dash
from dash.fingerprint import check_fingerprint

from atlas_dash.dashboard.app import create_app
from atlas_dash.dashboard.edition import Edition, assets, code_folder, libraries_folder
from model.bundle.format import INDEX, Manifest, SiteFiles
from model.config.page import TILE_ADDRESS
from model.core.language import own, say, speaking, spoken

PAGE = """<!DOCTYPE html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="referrer" content="strict-origin">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="edition" content="{edition}">
<title>{title}</title>
{links}
</head>
<body>
<p id="opening">{opening}</p>
{body}
</body>
</html>
"""

# Modules run before this event, so Dash finds the callbacks' functions in place.
ADAPTER = """{
const direct = fetch;
const own = `FOLDER/${document.documentElement.lang}/$1.json`;
window.fetch = (url, options) => direct(String(url).replace(/^.*_dash-(\\w+)$/, own), options);
addEventListener("DOMContentLoaded", () => new DashRenderer());
}"""

# Chooses the language before anything is fetched.
OPENING = """{
const [all, asked] = [LANGUAGES, new URLSearchParams(location.search).get("lang")];
const root = document.documentElement, lang = root.lang = Object.hasOwn(all, asked) ? asked : root.lang;
const [{ title, opening, failure, first }, note] = [all[lang], document.getElementById("opening")];
[document.title, note.textContent, note.dataset.failure] = [title, opening, failure];
for (const href of first) document.head.append(
  Object.assign(document.createElement("link"), { rel: "preload", as: "fetch", crossOrigin: "", href }));
}"""

UNSTEADY = ("end_id", "python_version")


def dash_files(edition: Edition) -> SiteFiles:
    @cache
    def app_in(code: str) -> Dash:
        with speaking(edition.manifest.language(code)):
            app = create_app(edition)
        app.index_string = "{%app_entry%}\n{%config%}\n{%scripts%}\n{%renderer%}"
        app.renderer = ADAPTER.replace("FOLDER", edition.frame_folder)
        return app

    def asked(code: str, name: str) -> bytes:
        return _steady(app_in(code).server.test_client().get(f"/_dash-{name}").json).encode()

    usual, openings = (
        edition.languages[0].code,
        {one.code: speaking(one)(_opening)(edition) for one in edition.languages},
    )
    app = app_in(usual)
    body = re.sub(
        r"/_dash-component-suites/([^\"']+)", _script_address, app.server.test_client().get("/").text
    )
    body = re.sub(r'(?<=type="application/json">).*?(?=</script>)', _steady_config, body)
    choice = OPENING.replace("LANGUAGES", _steady(openings).replace("<", "\\u003c"))
    body = f"<script>{choice}</script>\n{body}"
    page = PAGE.format(
        language=usual,
        opening=html.escape(openings[usual]["opening"]),
        policy=html.escape(_policy(edition.manifest, body), quote=False),
        edition=edition.folder,
        title=html.escape(openings[usual]["title"]),
        links=_links(),
        body=body,
    )
    files: SiteFiles = {INDEX: page.encode}
    for code, name in product(openings, ("layout", "dependencies")):
        files[f"{edition.frame_folder}/{code}/{name}.json"] = partial(asked, code, name)
    for package, names in app.registered_paths.items():
        for name in sorted(name for name in names if name.endswith(".js")):
            files[f"{libraries_folder()}/{package}/{name}"] = partial(_script, package, name)
    return files


def _opening(edition: Edition) -> dict[str, Any]:
    code, frame = spoken().code, edition.frame_folder
    return {
        "title": own(edition.manifest.title),
        "opening": say(
            "Loading the atlas. It needs JavaScript. If this stays, check your connection and reload."
        ),
        "failure": say("The atlas could not be loaded. Please reload it."),
        "first": [f"{edition.folder}/{code}/catalogue.json", f"{frame}/map.json", f"{frame}/{code}/map.json"],
    }


def _script(package: str, name: str) -> bytes:
    return pkgutil.get_data(package, name) or b""


def _script_address(found: re.Match[str]) -> str:
    return f"{libraries_folder()}/{check_fingerprint(found[1])[0]}"


def _steady_config(found: re.Match[str]) -> str:
    config = {key: value for key, value in json.loads(found[0]).items() if key not in UNSTEADY}
    return _steady(config).replace("<", "\\u003c")


def _steady(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def _links() -> str:
    relations = {".css": "stylesheet", ".js": "modulepreload", ".svg": "icon"}
    return "\n".join(
        [
            *(f'<link rel="{relations[p.suffix]}" href="{code_folder()}/{p.name}">' for p in assets()),
            f'<script type="module" src="{code_folder()}/main.js"></script>',
        ]
    )


def _policy(manifest: Manifest, body: str) -> str:
    tiles = TILE_ADDRESS.fullmatch(manifest.page.tiles)
    tile_host = (tiles["origin"] or "").replace("{s}", "*") if tiles else ""
    inline = re.findall(r'(?s)<script(?: id="_dash-renderer"[^>]*)?>(.*?)</script>', body)
    hashes = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in inline)
    rules = {
        "default-src": "'self'",
        "script-src": " ".join(["'self'", *(f"'sha256-{one}'" for one in hashes)]),
        "style-src": "'self' 'unsafe-inline'",  # Dash, plotly and Leaflet add their own style elements
        "img-src": f"'self' data: blob: {tile_host}".strip(),
        "object-src": "'none'",
        "base-uri": "'none'",
        "form-action": "'none'",
    }
    return "; ".join(f"{name} {value}" for name, value in rules.items())
