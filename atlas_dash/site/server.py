"""Serve a bundle's site without writing it. No address is ever turned into a path: each is looked up."""

import threading
from pathlib import Path, PurePosixPath

from flask import Flask, Response, abort, g, request
from pydantic_core import to_json

from atlas_dash.dashboard.edition import Edition, code_folder, libraries_folder
from atlas_dash.site import guards
from atlas_dash.site.delivery import ALWAYS_CHECK, FOREVER, Compressed
from atlas_dash.site.files import site_files
from model.bundle.format import INDEX, MANIFEST, SiteFiles
from model.bundle.read import Bundle
from model.core.errors import AtlasError

SCRIPT_BYTES = 32 * 2**20
DATA_BYTES = 96 * 2**20
TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".json": "application/json",
    ".csv": "text/csv",
}


class Editions:
    """Follows a bundle's folder, at the cost of one `stat` a request."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._seen = self._signature()
        self._site = self._open()

    def current(self) -> tuple[Edition, SiteFiles]:
        with self._lock:
            if (signature := self._signature()) != self._seen:
                try:
                    self._site = self._open()
                except AtlasError:  # the folder is being replaced, so stay with the last whole edition
                    return self._site
                self._seen = signature
            return self._site

    def _open(self) -> tuple[Edition, SiteFiles]:
        edition = Edition(Bundle.open(self._folder))
        return edition, site_files(edition)

    def _signature(self) -> tuple[int, int, int] | None:
        try:
            status = (self._folder / MANIFEST).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size


def create_server(bundle: Path | str, *, allow_private: bool = True) -> Flask:
    """A WSGI application for a bundle's folder. It follows the folder as its manifest is replaced.

    A private bundle is shown only to this computer, and to nobody without `allow_private`.
    """
    editions = Editions(Path(bundle).absolute())
    server = Flask(__name__, static_folder=None)
    scripts, data = Compressed(SCRIPT_BYTES, thorough=True), Compressed(DATA_BYTES)

    @server.before_request
    def choose_edition() -> Response | None:
        g.edition, g.files = editions.current()
        return guards.refusal(g.edition.manifest, request, allow_private=allow_private)

    server.after_request(guards.add_headers)

    @server.get("/", defaults={"path": INDEX})
    @server.get("/<path:path>")
    def file(path: str) -> Response:
        make, kind = g.files.get(path) or abort(404), TYPES[PurePosixPath(path).suffix]
        if path.startswith((code_folder(), libraries_folder())):
            return scripts.respond(path, make, kind, FOREVER)
        key, caching = (g.edition.folder, ALWAYS_CHECK) if path == INDEX else (path, FOREVER)
        return data.respond(key, make, kind, "no-store" if g.edition.manifest.private else caching)

    server.url_map.redirect_defaults = False  # a redirect would lose a proxy's sub-path

    @server.get("/health")
    def health() -> Response:
        now: Bundle = g.edition.bundle
        whole = all((now.folder / name).is_file() for name in now.manifest.files)
        status = {"status": "ok" if whole else "files are missing", "maps": len(now.ready)}
        return Response(to_json(status), 200 if whole else 503, mimetype="application/json")

    @server.errorhandler(AtlasError)
    def damaged(error: AtlasError) -> Response:
        server.logger.error("%s", error)  # the message has a path, so the reader does not get it
        return Response("This atlas's files could not be read.", 503, mimetype="text/plain")

    return server
