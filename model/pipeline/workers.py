"""Run independent pieces of work side by side, so that one that fails or crashes stops no other."""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import loky
import psutil

from model.core.errors import AtlasError

Item = TypeVar("Item")
Result = TypeVar("Result")

MEMORY_BYTES = 8 * 2**30  # by default, no more series run at once than fit in this
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def slots_for(jobs: int | None, sizes: Iterable[float], cores: int | None = None) -> int:
    """`jobs`, or else one for each core as far as memory allows. `sizes` are in bytes."""
    return jobs or max(1, min(cores or loky.cpu_count(), int(MEMORY_BYTES / max(sizes, default=1))))


def run_all(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    jobs: int | None = None,
    *,
    threads: bool = False,
) -> Generator[tuple[Item, Result | Exception], None, None]:
    """Yield each item with its result or its error, as it finishes. At most `jobs` are in hand at once."""
    slots = min(jobs or loky.cpu_count(), len(items))
    if slots <= 1:
        for item in items:
            yield item, _attempt(function, item)
        return

    # A pool of one for each slot: a process that is killed, for want of memory say, takes one item with it.
    def new_pool() -> Executor:
        if threads:
            return ThreadPoolExecutor(1)
        return loky.ProcessPoolExecutor(
            1, initializer=_follow_parent, initargs=(os.getpid(),), env=ONE_THREAD
        )

    waiting, idle = list(reversed(items)), [new_pool() for _ in range(slots)]
    running: dict[Future[Result | Exception], tuple[Item, Executor]] = {}

    def fill() -> None:
        while waiting and idle:
            item, pool = waiting.pop(), idle.pop()
            running[pool.submit(_attempt, function, item)] = item, pool

    try:
        fill()
        while running:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            item, pool = running.pop(future)
            try:
                outcome = future.result()
            except BrokenProcessPool:
                outcome = ChildProcessError(
                    "its process was killed, perhaps for want of memory; try fewer --jobs"
                )
                pool = new_pool()
            idle.append(pool)
            fill()
            yield item, outcome
    finally:
        for pool in idle:
            pool.shutdown()
        for _, pool in running.values():
            pool.shutdown(**({"wait": False} if threads else {"kill_workers": True}))


def _follow_parent(parent: int) -> None:
    """A worker leaves Ctrl+C to its parent, and ends itself if the parent is killed.

    It also gives way to the dashboard and its browser.
    """

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    with suppress(psutil.AccessDenied):  # it gives way already
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _attempt(function: Callable[[Item], Result], item: Item) -> Result | Exception:
    try:
        return function(item)
    except Exception as error:
        return error.with_traceback(None)  # its frames would keep the draws alive


@contextmanager
def cluster(address: str) -> Iterator[Any]:
    """A client of a dask.distributed scheduler that is already running."""
    try:
        from distributed import Client
    except ImportError as error:
        raise AtlasError.of(
            "--scheduler needs Dask.", 'In the checkout, run: pip install ".[cluster]"'
        ) from error
    try:
        client = Client(address, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        what = f"No Dask scheduler answers at {address}."
        raise AtlasError.of(
            what, "Start one with `dask scheduler`, and give the address it prints."
        ) from error
    with client:
        yield client
