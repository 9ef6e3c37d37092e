"""Independent pieces of one series' work, on the cores that it has been given. No number depends on them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Result = TypeVar("Result")

_map: ContextVar[Callable[..., Iterator[Any]]] = ContextVar("map", default=map)


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    with ThreadPoolExecutor(count) as pool:
        before = _map.set(pool.map if count > 1 else map)
        try:
            yield
        finally:
            _map.reset(before)


def side_by_side(function: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
    """Like `map`, for a function that spends its time outside the interpreter."""
    return list(_map.get()(function, *arguments))
