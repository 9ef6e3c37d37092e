import socket
import subprocess
import sys

import pytest

from atlas_dash import wsgi
from atlas_dash.serve import listen
from model.bundle.format import VERSION
from model.core.errors import AtlasError
from tests.atlas_dash.bundles import write_small


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(AtlasError, match=f"Port {port} is already in use"):
            listen("127.0.0.1", port)


def test_the_factory_refuses_a_private_bundle_even_one_that_arrives_later(tmp_path):
    write_small(tmp_path)
    client = wsgi.create(tmp_path).test_client()
    assert client.get("/").status_code == 200
    write_small(tmp_path, private=True)
    assert client.get("/").status_code == 403
    with pytest.raises(AtlasError, match="private"):
        wsgi.create(tmp_path)


def test_a_newer_format_is_refused(tmp_path):
    write_small(tmp_path, version=VERSION + 1)
    with pytest.raises(AtlasError, match="Upgrade"):
        wsgi.create(tmp_path)


def test_serving_imports_no_sampler_or_gis_library(tmp_path):
    write_small(tmp_path)
    script = """
import sys, atlas_dash.serve, atlas_dash.wsgi
from atlas_dash.site.files import Bundle, Edition, site_files
client = atlas_dash.wsgi.create(sys.argv[1]).test_client()
for path in site_files(Edition(Bundle.open(sys.argv[1]))):
    assert client.get("/" + path).status_code == 200
print(sorted({"numba", "geopandas", "xarray", "matplotlib"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).strip() == "[]"
