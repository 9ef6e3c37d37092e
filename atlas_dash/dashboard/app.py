"""The app factory."""

import html
from pathlib import Path
from typing import Any

import plotly
from dash import Dash, Input, Output
from dash.exceptions import PreventUpdate
from dash.html import Div
from flask import Flask, g
from pydantic import ValidationError

from atlas_dash.dashboard import layout, routes
from atlas_dash.dashboard.edition import Editions, digest
from atlas_dash.dashboard.guards import add_guards
from atlas_dash.dashboard.panels import Request, panel
from atlas_dash.dashboard.panels.parts import tag
from model.core.resources import shipped

LARGEST_REQUEST = 4 * 2**20  # a tab's request may list every area of a very large map

INDEX = """<!DOCTYPE html>
<html lang="en">
<head>
{%metas%}
<title>{%title%}</title>
LINKS
</head>
<body>
<noscript>This atlas needs JavaScript.</noscript>
{%app_entry%}
{%config%}
{%scripts%}
{%renderer%}
</body>
</html>
"""


def create_app(bundle: Path | str, *, allow_private: bool = True) -> Dash:
    """The dashboard for a bundle's folder. It follows the folder as its manifest is replaced.

    A private bundle is shown only to this computer, and to nobody without `allow_private`. Every address in
    the page is relative, so it works under any sub-path.
    """
    assets = {path.name: path for path in sorted(shipped("assets").iterdir()) if path.suffix in routes.TYPES}
    code = _code_version(assets)
    editions = Editions(Path(bundle).absolute(), code)

    server = Flask(__name__, static_folder=None)
    server.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app = Dash(
        __name__,
        server=False,
        title=html.escape(editions.current().manifest.title).replace("{", "&#123;"),
        update_title=None,
        index_string=INDEX.replace("LINKS", _links(assets, code)),
        include_assets_files=False,
        include_pages_meta=False,
        suppress_callback_exceptions=True,  # otherwise a copy of the layout goes into every page
        compress=True,
        enable_mcp=False,
        shared_storage=None,
    )
    # Modules run before this event, so the maps find their handler in place.
    app.renderer = 'addEventListener("DOMContentLoaded", () => new DashRenderer());'
    add_guards(server, editions, app.csp_hashes(), allow_private=allow_private)
    app.init_app(server, routes_pathname_prefix="/", requests_pathname_prefix="./")
    app.layout = lambda: layout.page(editions.current().manifest)
    routes.add_script_routes(app, assets, code)
    routes.add_data_routes(server)

    @app.callback(Output("panel", "children"), Input("panel-request", "data"), prevent_initial_call=True)
    def show_panel(fields: Any) -> Any:
        try:
            request = Request.model_validate(fields)
        except ValidationError as error:
            raise PreventUpdate from error
        return tag(Div, panel(g.edition, request), data_tab=request.tab)

    return app


def _code_version(assets: dict[str, Path]) -> str:
    """Part of every long-lived address, so that an upgrade reaches browsers that kept the old files."""
    sources = [*assets.values(), *sorted(Path(__file__).parents[1].rglob("*.py"))]
    return digest(plotly.__version__, [path.read_bytes() for path in sources])


def _links(assets: dict[str, Path], code: str) -> str:
    relations = {".css": "stylesheet", ".js": "modulepreload", ".svg": "icon"}
    links = [
        f'<link rel="{relations[path.suffix]}" href="assets/{code}/{name}">' for name, path in assets.items()
    ]
    return "\n".join([*links, f'<script type="module" src="assets/{code}/main.js"></script>'])
