"""The Dash app for one edition."""

from dash import Dash

from atlas_dash.dashboard import callbacks, layout
from atlas_dash.dashboard.edition import Edition


def create_app(edition: Edition) -> Dash:
    app = Dash(
        __name__,
        update_title=None,
        include_assets_files=False,  # they are modules, which `site.static` links to
        include_pages_meta=False,
        enable_mcp=False,
        shared_storage=None,
    )
    app.layout = layout.page(edition)
    app.layout.children += callbacks.connect(app, edition)
    return app
