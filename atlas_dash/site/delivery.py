"""Responses that are compressed once and then served to every reader."""

import gzip
import threading
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import brotli
from cachetools import LRUCache, cached
from flask import Response, request

FOREVER = "public, max-age=31536000, immutable"
ALWAYS_CHECK = "no-cache"
LARGE = 1_000_000  # bytes, beyond which a reader waits longer for better compression than it saves


def _brotli(content: bytes, thorough: bool) -> bytes:
    quality = 9 if thorough else 4 if len(content) < LARGE else 2
    return brotli.compress(content, quality=quality, lgwin=24 if thorough else 22)


def kept(capacity: int, size: Callable[[Any], int]) -> Callable[[Hashable, Callable[[], Any]], Any]:
    """`get(key, make)` for a cache with a limit in bytes. Readers who ask at once wait for one making."""
    cache = cached(LRUCache(capacity, size), key=lambda key, _: key, condition=threading.Condition())
    return cache(lambda _, make: make())


class Compressed:
    def __init__(self, capacity: int, *, thorough: bool = False) -> None:
        """`thorough` is for content that every reader downloads and that never changes."""
        self._get = kept(capacity, len)
        self._packers: dict[str, Callable[[bytes], bytes]] = {
            "br": partial(_brotli, thorough=thorough),
            "gzip": partial(gzip.compress, compresslevel=9 if thorough else 4, mtime=0),
            "identity": bytes,
        }

    def respond(self, key: Hashable, make: Callable[[], bytes], mimetype: str, caching: str) -> Response:
        """`key` must change whenever the content does."""
        encoding = request.accept_encodings.best_match(["br", "gzip"], "identity")
        content = self._get((key, encoding), lambda: self._packers[encoding](make()))
        response = Response(content, mimetype=mimetype)
        response.headers["Cache-Control"] = caching
        response.vary.add("Accept-Encoding")
        if encoding != "identity":
            response.content_encoding = encoding
        return response
