import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from deepcluster_core import RunError
from deepcluster_core.training.workers import Workers, connected
from helpers import CLUSTERING, ROOT, Run, blobs, cli, on_a_cpu, table, wait_for, write

QUICK = (
    "--set=report=false",
    "--set=stages.cluster.epochs=60",
    "--set=stages.cluster.updates.discriminator=null",
    "--set=stages.cluster.updates.mixture=null",
)


@pytest.fixture
def cluster():
    """One worker process on loopback, which is started again if it dies."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as started, Client(started) as client:
        yield client


@on_a_cpu
def test_a_cluster_gives_the_local_result_though_a_worker_is_killed(tmp_path, cluster):
    recipe, remote = write(tmp_path, CLUSTERING, *blobs()), f"--scheduler={cluster.scheduler.address}"
    command = "run", recipe, *QUICK, "-k5", "--repeats=2", "--plugin", ROOT / "recipes/templates/loss.py"
    [worker] = cluster.run(os.getpid).values()

    def kill_in_the_second_stage():
        wait_for(lambda: list(tmp_path.glob("there/checkpoint/*/*/2-finished.npz")))
        os.kill(worker, signal.SIGKILL)
        [kept] = tmp_path.glob("there/checkpoint/*/*/1-finished.npz")
        written = kept.stat().st_mtime_ns
        wait_for(kept.with_name("3-finished.npz").exists)
        assert kept.stat().st_mtime_ns == written

    with ThreadPoolExecutor() as pool:
        killing = pool.submit(kill_in_the_second_stage)
        done = cli(*command, remote, "--out=there")
        killing.result()
    assert done.exit_code == 0, done.output
    assert worker not in cluster.run(os.getpid).values()
    assert cli(*command, "--jobs=1", "--out=here").exit_code == 0
    assert table("there/assignments.csv") == table("here/assignments.csv")

    assert cli("run", recipe, *QUICK, "-k5", remote, "--out=one").exit_code == 0
    assert cli("sweep", recipe, *QUICK, "--grid=clusters=5", remote, "--out=s").exit_code == 0
    assert Run(Path("s/run-001")).weights() == Run(Path("one")).weights() == Run(Path("here")).weights()
    with connected(None, cluster.scheduler.address) as workers:
        assert dict(workers.run([os.getpid], None, 1))[0] != os.getpid()
        with pytest.raises(RunError, match="cannot see"):
            list(workers.run([os.getpid], tmp_path / "absent", 1))


def test_a_scheduler_that_does_not_answer_is_named_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setattr("deepcluster_core.training.workers.CONNECT_SECONDS", 0.2)
    refused = cli("run", write(tmp_path, CLUSTERING, *blobs()), "--scheduler=tcp://127.0.0.1:1")
    assert refused.exit_code == 2 and "answers at tcp://127.0.0.1:1" in refused.stderr and not Path("runs").exists()


def test_each_card_gets_a_worker(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,7")

    def card():
        import time

        (tmp_path / str(os.getpid())).touch()
        for _ in range(600):  # so that no worker takes two tasks
            time.sleep(0.05 * (len(list(tmp_path.iterdir())) < 3))
        return os.environ["CUDA_VISIBLE_DEVICES"]

    assert sorted(found for _, found in Workers().run([card] * 3, None, 1)) == ["4", "5", "7"]


def test_a_local_worker_that_dies_is_reported():
    with pytest.raises(ChildProcessError, match="fewer --jobs"):
        list(Workers(2).run([lambda: os._exit(1)] * 2, None, 1))
