"""Run the dashboard on waitress."""

import errno
import logging
import os
import socket
import sys
import threading
import webbrowser
from pathlib import Path
from typing import Any

import waitress

from atlas_dash.site.server import create_server
from model.core.errors import AtlasError

THREADS = 8
CONNECTIONS = 500 if os.name == "nt" else 1000  # Windows can watch at most 512 sockets


def announce(address: str, *, open_browser: bool) -> None:
    print(f"The atlas is at {address} (Ctrl+C stops it)", file=sys.stderr, flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def start(folder: Path, listener: socket.socket) -> tuple[Any, str]:
    """A waitress server that is not yet running, and its address."""
    app = create_server(folder)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page's burst of requests is no fault
    server = waitress.create_server(
        app,
        sockets=[listener],
        threads=THREADS,
        connection_limit=CONNECTIONS,
        asyncore_use_poll=True,
        channel_timeout=30,
        max_request_body_size=1024,  # the page sends none
        outbuf_overflow=64 * 2**20,  # larger responses would go through a temporary file
        clear_untrusted_proxy_headers=False,  # a private bundle is refused to requests that have them
        ident="atlas",
    )
    host, port = listener.getsockname()[:2]
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    return server, f"http://{shown}:{port}/"


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            remedy = "Stop the program that has it, or choose another with --port."
            raise AtlasError.of(f"Port {port} is already in use.", remedy) from error
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0].rstrip(".")
        what = f"Cannot listen on {host}, port {port}: {reason}."
        raise AtlasError.of(what, "Check --host and --port.") from error
