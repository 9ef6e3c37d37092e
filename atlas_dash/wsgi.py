"""The dashboard for any WSGI server: `gunicorn 'atlas_dash.wsgi:create("/srv/atlas")'`."""

from pathlib import Path

from flask import Flask

from atlas_dash.site.server import create_server
from model.bundle.read import Bundle
from model.core.errors import AtlasError


def create(bundle: Path | str) -> Flask:
    """A WSGI application for a published bundle. It never shows a private one, even if one replaces it."""
    if Bundle.open(bundle).verify().manifest.private:
        raise AtlasError.of(
            "This bundle is private: it was fitted from exact counts.",
            "Host the folder that `atlas publish` writes.",
            file=bundle,
        )
    return create_server(bundle, allow_private=False)
