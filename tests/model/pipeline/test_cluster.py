import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from model import Atlas
from tests.atlases import ROOT, contents, counts_table, write_atlas
from tests.yearly import SCREENING, write_yearly

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address and its two workers, all separate processes on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *local]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL)

    scheduler = start("scheduler", "--port", str(port))
    workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield address, workers, client
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_numbers_when_a_worker_is_killed(tmp_path, cluster):
    address, workers, client = cluster
    counts = counts_table([f"Cancer {letter}" for letter in "ABCDEF"])
    local = Atlas(write_atlas(tmp_path / "local", counts)).fit(jobs=1)

    def kill_a_busy_worker():
        pids, deadline = client.run(os.getpid), time.monotonic() + 120
        while time.monotonic() < deadline:
            if busy := [worker for worker, tasks in client.processing().items() if tasks]:
                next(worker for worker in workers if worker.pid == pids[busy[0]]).kill()
                return True
            time.sleep(0.01)
        return False

    with ThreadPoolExecutor(1) as pool:
        killed = pool.submit(kill_a_busy_worker)
        remote = Atlas(write_atlas(tmp_path / "remote", counts)).fit(scheduler=address)
    assert killed.result()
    assert contents(remote.folder) == contents(local.folder)


def test_trends_and_indicators_give_the_local_numbers(tmp_path, cluster):
    local, remote = (Atlas(write_yearly(tmp_path / x, extra="[trends]\n" + SCREENING)) for x in "ab")
    bundle = remote.fit(scheduler=cluster[0])
    assert {entry.name.measure for entry in bundle.ready} == {"sir", "sir_change", "proportion"}
    assert contents(bundle.folder) == contents(local.fit(jobs=1).folder)
