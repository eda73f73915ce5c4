"""Where repeats and the runs of a sweep are trained: here, in local processes, or on a Dask cluster."""

import contextlib
import functools
import logging
import multiprocessing
import os
import platform
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from deepcluster_core.errors import InputError, RunError, describe

log = logging.getLogger("deepcluster")

T = TypeVar("T")
CONNECT_SECONDS = 10
LOST_HERE = "A worker process died. The system may have run out of memory: try fewer --jobs."
LOST_ON_A_CLUSTER = "The cluster lost the work: its scheduler has stopped, or every worker that tried a task died."


@dataclass(frozen=True)
class Workers:
    """`jobs` local processes, or the workers of a Dask client."""

    jobs: int | None = None
    client: Any = None

    def count(self, tasks: int, default: int) -> int:
        """Return how many tasks run at a time here. By default every GPU gets one."""
        from joblib import cpu_count, effective_n_jobs

        return min(effective_n_jobs(self.jobs or max(min(cpu_count(), default), len(_cards()))), tasks)

    def run(
        self, tasks: Sequence[Callable[[], T]], folder: Path | None, default: int
    ) -> Generator[tuple[int, T], None, None]:
        """Yield each task's index and result, as they finish. The tasks write into `folder`."""
        from joblib import Parallel, delayed

        jobs = self.count(len(tasks), default)
        log.info(f"{len(tasks)} to train, " + ("on the cluster" if self.client else f"{jobs} at a time"))
        where: dict[str, Any]
        if self.client:
            where = {"backend": _dask_backend(self.client)}
        elif jobs == 1:
            where = {"backend": "sequential"}
        else:
            where = {"n_jobs": jobs, "initializer": _settle, "initargs": (os.getpid(), _cards())}
            where["temp_folder"] = tempfile.gettempdir()  # for large arguments, which joblib would keep in memory
        parallel = Parallel(**where, batch_size=1, pre_dispatch="all", return_as="generator_unordered")
        try:
            # As arguments, tasks would be sent ahead to one worker, and be lost with it.
            yield from parallel(delayed(functools.partial(_do, folder, *task))() for task in enumerate(tasks))
        except _lost_work(self.client) as error:
            raise ChildProcessError(LOST_ON_A_CLUSTER if self.client else LOST_HERE) from error


@contextlib.contextmanager
def connected(jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    """Give local workers, or those of the Dask scheduler at this address."""
    if scheduler is None:
        yield Workers(jobs)
        return
    if jobs is not None:
        raise InputError("With --scheduler, each of the cluster's workers takes a job. Leave out --jobs.")
    if not find_spec("distributed"):
        raise InputError('--scheduler needs Dask. In a clone: pip install ".[dask]"')
    from distributed import Client

    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler} ({describe(error)}).") from None
    with client:
        if not client.nthreads():
            log.warning(f"The scheduler at {scheduler} has no worker yet. Start one with: dask worker {scheduler}")
        yield Workers(client=client)


def _dask_backend(client: Any) -> Any:
    from joblib._dask import DaskDistributedBackend

    class Remote(DaskDistributedBackend):
        def effective_n_jobs(self, n_jobs: int) -> int:
            """With fewer than two, joblib would train here. The scheduler queues what its workers cannot take."""
            return 2

    return Remote(client=client)


def _lost_work(client: Any) -> tuple[type[BaseException], ...]:
    if client is None:
        return (BrokenExecutor,)
    from distributed import CancelledError, KilledWorker

    return CancelledError, KilledWorker


def _do(folder: Path | None, index: int, task: Callable[[], T]) -> tuple[int, T]:
    if folder and not folder.is_dir():
        raise RunError(f"The worker on {platform.node()} cannot see {folder}. Put --out on a disk that all share.")
    return index, task()


def _cards() -> tuple[str, ...]:
    """Name the NVIDIA cards that may be used, without starting a backend."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return tuple(filter(None, chosen.split(",")))
    if not shutil.which("nvidia-smi"):
        return ()
    listed = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    return () if listed.returncode else tuple(listed.stdout.split())


def _settle(parent: int, cards: Sequence[str]) -> None:
    """Start a local worker: give it the next card, leave Ctrl-C to the command, and end it with the command."""
    if len(cards) > 1:
        number = int(multiprocessing.current_process().name.rpartition("-")[2])
        os.environ["CUDA_VISIBLE_DEVICES"] = cards[number % len(cards)]
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
