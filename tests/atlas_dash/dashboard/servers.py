"""Servers for the browser tests, each a process of its own on loopback."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[3]
NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
    server { listen 127.0.0.1:PORT; LOCATION location / { return 404; } }
}
"""


@contextmanager
def process(*command, **options):
    with subprocess.Popen(command, **options) as running:
        try:
            yield running
        finally:
            running.terminate()


@contextmanager
def waitress(bundle):
    command = [sys.executable, "-m", "atlas_dash.cli", "serve", bundle, "--port", "0", "--no-browser"]
    with process(*command, stderr=subprocess.PIPE, text=True, cwd=ROOT) as server:
        yield re.search(r"http://\S+", server.stderr.readline())[0]


@contextmanager
def static(folder, log=subprocess.DEVNULL):
    """The plainest of hosts, with the folder at a sub-path."""
    command = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1"]
    with process(*command, cwd=folder.parent, stdout=subprocess.PIPE, stderr=log, text=True) as server:
        yield re.search(r"http://\S+/", server.stdout.readline())[0] + f"{folder.name}/"


@contextmanager
def read_only(folder):
    """Permissions do not stop root, so this also checks that nothing changed."""

    def contents():
        return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}

    before = contents()
    for path in before:
        path.chmod(0o555)
    yield
    after = contents()
    for path in before:
        path.chmod(0o755)
    assert after == before


@contextmanager
def behind_nginx(bundle, scratch):
    """The set-up of docs/hosting.md: gunicorn on a read-only install and bundle, at /atlas/."""
    install = scratch / "install"
    for name in ("model", "atlas_dash", "assets", "data"):
        shutil.copytree(ROOT / name, install / name, ignore=shutil.ignore_patterns("__pycache__"))
    with socket.create_server(("127.0.0.1", 0)) as inner, read_only(install), read_only(bundle):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text(), re.DOTALL)[1]
        location = location.replace("8050", str(inner.getsockname()[1]))
        config = scratch / "nginx.conf"
        config.write_text(NGINX_CONFIG.replace("PORT", str(port)).replace("LOCATION", location))
        gunicorn = [
            sys.executable,
            "-B",
            "-m",
            "gunicorn",
            "--bind",
            f"fd://{inner.fileno()}",
            "--threads",
            "4",
        ]
        environment = os.environ | {"HOME": str(scratch), "XDG_RUNTIME_DIR": str(scratch)}
        with (
            process(
                *gunicorn,
                f"atlas_dash.wsgi:create({str(bundle)!r})",
                cwd=install,
                env=environment,
                pass_fds=[inner.fileno()],
            ),
            process(NGINX, "-p", scratch, "-c", config, "-e", "stderr") as nginx,
        ):
            while not (scratch / "nginx.pid").exists():  # written once it is listening
                assert nginx.poll() is None
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}/atlas/"
