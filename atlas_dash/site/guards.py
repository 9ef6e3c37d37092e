"""Who may see a bundle, and the headers that only a server can set."""

import ipaddress
from urllib.parse import urlsplit

from flask import Request, Response

from model.bundle.format import Manifest

PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")
REFUSAL = (
    "This atlas is private, and opens only on the computer that made it. `atlas publish` makes a public one."
)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def refusal(manifest: Manifest, request: Request, *, allow_private: bool) -> Response | None:
    if manifest.private and not (allow_private and _from_this_computer(request)):
        return Response(REFUSAL, 403, mimetype="text/plain")
    return None


def add_headers(response: Response) -> Response:
    headers = response.headers
    headers["Content-Security-Policy"] = "frame-ancestors 'self'"  # the page has the rest of the policy
    headers["X-Content-Type-Options"] = "nosniff"
    headers["Referrer-Policy"] = "strict-origin"  # the query string says which areas a reader pinned
    headers["Cross-Origin-Resource-Policy"] = "same-origin"
    headers.setdefault("Cache-Control", "no-store")
    return response


def _from_this_computer(request: Request) -> bool:
    """The Host header is checked as well, because a web page can point its own name at this computer."""
    try:
        host = urlsplit(f"//{request.host}").hostname or ""
    except ValueError:
        return False
    proxied = any(header in request.headers for header in PROXY_HEADERS)
    return is_loopback(host) and is_loopback(request.remote_addr or "") and not proxied
