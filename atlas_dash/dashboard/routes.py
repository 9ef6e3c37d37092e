"""What the server hands out. No address is ever turned into a path: each is looked up in a list."""

import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dash import Dash
from dash.fingerprint import check_fingerprint
from flask import Flask, Response, abort, g, request
from pydantic_core import to_json

from atlas_dash.dashboard import payloads
from atlas_dash.dashboard.delivery import ALWAYS_CHECK, FOREVER, Compressed
from atlas_dash.dashboard.edition import Edition
from atlas_dash.dashboard.shapes import map_payload
from model.core.errors import AtlasError

SCRIPT_BYTES = 32 * 2**20
DATA_BYTES = 64 * 2**20
TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
PLOTLY = "plotly.min.js"


def add_script_routes(app: Dash, assets: dict[str, Path], code: str) -> None:
    """Serve our assets, plotly and Dash's own scripts, in place of Dash's uncompressed routes."""
    server, scripts = app.server, Compressed(SCRIPT_BYTES, thorough=True)
    plotly = Compressed(SCRIPT_BYTES, thorough=True)  # apart, so that the map never waits for its compression

    def asset(filename: str) -> Response:
        version, _, name = filename.partition("/")
        caching = FOREVER if version == code else ALWAYS_CHECK
        if name == PLOTLY:
            return plotly.respond(name, _reader("plotly", f"package_data/{PLOTLY}"), TYPES[".js"], caching)
        path = assets.get(name) or abort(404)
        return scripts.respond(name, path.read_bytes, TYPES[path.suffix], caching)

    def component(package_name: str, fingerprinted_path: str) -> Response:
        name, fingerprinted = check_fingerprint(fingerprinted_path)
        if name not in app.registered_paths.get(package_name, ()) or not name.endswith(".js"):
            abort(404)
        caching = FOREVER if fingerprinted else ALWAYS_CHECK
        return scripts.respond((package_name, name), _reader(package_name, name), TYPES[".js"], caching)

    for rule in server.url_map.iter_rules():
        if rule.rule.startswith("/assets/"):
            server.view_functions[rule.endpoint] = asset
        elif rule.rule.startswith("/_dash-component-suites/"):
            server.view_functions[rule.endpoint] = component
        elif rule.rule == "/<path:path>":  # Dash would answer every unknown address with the page
            server.view_functions[rule.endpoint] = lambda path: abort(404)


def _reader(package: str, name: str) -> Callable[[], bytes]:
    def read() -> bytes:
        try:
            return pkgutil.get_data(package, name) or abort(404)
        except OSError:
            abort(404)

    return read


def add_data_routes(server: Flask) -> None:
    """Each route answers from `g.edition`."""
    packed, downloads = Compressed(DATA_BYTES), Compressed(DATA_BYTES // 4)

    def send(key: str, make: Callable[[Edition], Any], caching: str) -> Response:
        return packed.respond(key, lambda: to_json(make(g.edition)), "application/json", caching)

    @server.get("/data/catalogue")
    def catalogue() -> Any:
        response = send(g.edition.token, payloads.catalogue, ALWAYS_CHECK)
        response.set_etag(g.edition.token, weak=True)
        return response.make_conditional(request)

    @server.get("/data/map/<token>")
    def shapes(token: str) -> Response:
        return send(token, map_payload, FOREVER) if token == g.edition.map_token else abort(404)

    @server.get("/data/series/<token>")
    def series(token: str) -> Response:
        entry = g.edition.by_token.get(token) or abort(404)
        return send(
            token, lambda now: payloads.series_payload(now.manifest, now.bundle.estimates(entry)), FOREVER
        )

    @server.get("/data/search")
    def search() -> Response:
        return Response(
            to_json(g.edition.finder.best(request.args.get("q", ""))), mimetype="application/json"
        )

    @server.get("/data/csv/<slug>")
    def csv(slug: str) -> Response:
        from atlas_dash.export.write import csv_bytes, estimates_table

        edition: Edition = g.edition
        entry = edition.entries.get(slug)
        if entry is None or entry.status != "ready":
            abort(404)
        response = downloads.respond(
            (edition.token, slug),
            lambda: csv_bytes(estimates_table(edition.bundle, [entry])),
            "text/csv",
            ALWAYS_CHECK,
        )
        response.headers.set(
            "Content-Disposition", "attachment", filename=f"{edition.manifest.file_stem(entry)}.csv"
        )
        return response

    @server.get("/health")
    def health() -> Response:
        edition: Edition = g.edition
        whole = all((edition.bundle.folder / name).is_file() for name in edition.manifest.files)
        status = {"status": "ok" if whole else "files are missing", "maps": len(edition.by_token)}
        return Response(to_json(status), 200 if whole else 503, mimetype="application/json")

    @server.errorhandler(AtlasError)
    def damaged(error: AtlasError) -> Response:
        server.logger.error("%s", error)  # the message has a path, so the reader does not get it
        return Response("This atlas's files could not be read.", 503, mimetype="text/plain")
