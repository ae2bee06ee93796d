import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest
from distributed import Client

from sortal import KnowledgeBase, NearestMerge, progress
from sortal.datasets import load_demo
from sortal.errors import SortalError
from sortal.reasoners import workers
from tests.planted import planted
from tests.reasoners.nearest_merge.test_parts import lower


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.fixture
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


@pytest.mark.parametrize("stage", ["Sorting cases", "Placing cases"])
def test_a_cluster_gives_what_threads_give_though_a_worker_dies(cluster, stage, tools, tmp_path, monkeypatch):
    address, processes = cluster
    lower(monkeypatch, 400, 1500)
    planted(tools, tmp_path, 700)
    here, there = KnowledgeBase(tmp_path / "here.kb"), KnowledgeBase(tmp_path / "there.kb")
    for kb in (here, there):
        kb.ingest(tmp_path / "cases.jsonl")
    expected = here.cluster(n_jobs=1)

    with Client(address, set_as_default=False) as client:
        places = client.run(os.getpid)

        @contextmanager
        def killing(description, total):
            def advance(steps):
                # The one that holds the cases, so that they have to be sent again.
                if description == stage and all(process.poll() is None for process in processes):
                    pid = places[max(client.has_what().items(), key=lambda item: len(item[1]))[0]]
                    (victim,) = (process for process in processes if process.pid == pid)
                    victim.kill()
                    victim.wait()

            yield advance

        token = progress.reporter.set(killing)
        try:
            found = there.cluster(scheduler=client)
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


def test_a_killed_process_is_a_clear_error():
    with workers.open_workers(2) as threads, pytest.raises(SortalError, match="worker process was killed"):
        list(threads.spread(os._exit, (), [(1,)]))


def test_processes_run_no_script_again_and_do_not_outlive_a_killed_caller(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import os, time\n"
        "from sortal.reasoners.workers import Threads\n"
        "print('started', flush=True)\n"
        "threads = Threads(2)\n"
        "print(*threads.spread(pow, [2], [(3,), (4,)]), flush=True)\n"
        "time.sleep(60)\n"
    )
    (temporary := tmp_path / "temporary").mkdir()
    environment = os.environ | {"TMPDIR": str(temporary)}
    with psutil.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True, env=environment) as caller:
        assert [caller.stdout.readline() for _ in range(2)] == ["started\n", "8 16\n"]
        children = caller.children()
        assert len(children) >= 2 and list(temporary.iterdir())
        caller.kill()
    left = psutil.wait_procs(children, timeout=20)[1]
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in left)
    assert not list(temporary.iterdir())
