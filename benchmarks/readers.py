"""One hundred readers at once, switching cancers as fast as they can on a server of our own on loopback.

    python -m benchmarks.readers [BUNDLE]

Each round, every reader opens the page, switches cancer twenty times, searches, and opens one tab. The
server's memory should stop growing once its caches are full. Without a bundle it makes one of 50 series.
"""

import http.client
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil

from benchmarks.dashboard import ATLAS, catalogue, made_up_map, running, write_bundle

READERS = 100
ROUNDS = 6
SWITCHES = 20


def read(address: str, catalogue: dict, seed: int) -> tuple[list[float], int]:
    """One reader's visit: the seconds that each switch took, and the number of errors."""
    rng, ready = (
        random.Random(seed),
        [one["folder"] for one in catalogue["series"] if one["status"] == "ready"],
    )
    paths = ["", f"{catalogue['folder']}/en/catalogue.json"]
    paths += [f"{catalogue['frame']}/{name}.json" for name in ("en/layout", "map", "en/map", "search")]
    paths += [
        f"{one}/{name}.json"
        for one in rng.choices(ready, k=SWITCHES)
        for name in ("series", "en/series", "waves")
    ]
    paths.append(f"{rng.choice(ready)}/en/tab-table.json")
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
    seconds, errors = [], 0
    for path in paths:
        start = time.perf_counter()
        try:
            connection.request("GET", f"/{path}", headers={"Accept-Encoding": "br"})
            response = connection.getresponse()
            errors += not response.read() or response.status != 200
        except (OSError, http.client.HTTPException):
            errors += 1
            connection.close()
        if path.endswith("series.json"):
            seconds.append(time.perf_counter() - start)
    connection.close()
    return seconds, errors


def load(folder: Path) -> int:
    failures = 0
    with running(ATLAS, folder) as (address, process), ThreadPoolExecutor(READERS) as pool:
        visit = partial(read, address, catalogue(address))
        print("round  errors  seconds  median switch ms  95th percentile ms  server MB")
        for turn in range(ROUNDS):
            start = time.perf_counter()
            seconds, errors = zip(*pool.map(visit, range(turn * READERS, (turn + 1) * READERS)), strict=True)
            middle, slow = 1000 * np.quantile(seconds, [0.5, 0.95])
            memory = psutil.Process(process).memory_info().rss / 1e6
            elapsed = time.perf_counter() - start
            print(
                f"{turn + 1:>5}{sum(errors):>8}{elapsed:>9.1f}{middle:>18.0f}{slow:>20.0f}{memory:>11.0f}",
                flush=True,
            )
            failures += sum(errors)
    return failures


def main() -> int:
    if sys.argv[1:]:
        return load(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as name:
        write_bundle(Path(name), made_up_map(2150), 50)
        return load(Path(name))


if __name__ == "__main__":
    sys.exit(main() > 0)
