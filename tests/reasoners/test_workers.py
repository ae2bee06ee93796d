import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from distributed import Client

from sortal import KnowledgeBase, NearestMerge, progress
from sortal.datasets import DEMO_FILE, load_demo
from sortal.errors import SortalError
from sortal.reasoners import workers


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address of a `dask scheduler`, and the processes of its two `dask worker`s."""
    port, folder = free_port(), tmp_path_factory.mktemp("dask")
    address = f"tcp://127.0.0.1:{port}"

    def start(*arguments):
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        line = [sys.executable, "-m", "dask", *arguments, *local]
        return subprocess.Popen(line, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", str(port))]
    processes += [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with Client(address, timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_what_threads_give(cluster, tmp_path):
    kb = KnowledgeBase(tmp_path / "test.kb")
    kb.ingest(DEMO_FILE)
    assert kb.cluster(scheduler=cluster[0], name="there").concepts == kb.cluster(name="here").concepts


def test_a_worker_may_die_in_mid_run(cluster):
    address, processes = cluster
    expected = NearestMerge().fit(load_demo()).hierarchy_

    with Client(address, set_as_default=False) as client:
        places = client.run(os.getpid)

        @contextmanager
        def killing(description, total):
            def advance(steps):
                # The one that holds the cases, so that they have to be sent again.
                if description == "Sorting cases" and all(process.poll() is None for process in processes):
                    pid = places[max(client.has_what().items(), key=lambda item: len(item[1]))[0]]
                    (victim,) = (process for process in processes if process.pid == pid)
                    victim.kill()
                    victim.wait()

            yield advance

        token = progress.reporter.set(killing)
        try:
            found = NearestMerge(scheduler=client).fit(load_demo()).hierarchy_
        finally:
            progress.reporter.reset(token)
    assert sum(process.poll() is None for process in processes) == 1
    assert found == expected


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with pytest.raises(SortalError, match="cannot reach a Dask scheduler at 127"):
        NearestMerge(scheduler=f"127.0.0.1:{free_port()}").fit(load_demo())


def test_threads_drop_the_waiting_batches_when_one_fails():
    done = []

    def work(number):
        if number == 0:
            raise KeyboardInterrupt
        time.sleep(0.01)
        done.append(number)

    with pytest.raises(KeyboardInterrupt):
        list(workers.Threads(2).map(work, [(number,) for number in range(2000)]))
    assert len(done) < 1000
