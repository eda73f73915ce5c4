"""Where repeats and the runs of a sweep are trained: here, in local processes, or on a Dask cluster."""

import contextlib
import functools
import logging
import os
import platform
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from deepcluster_core.device.cards import cards, take_a_card
from deepcluster_core.errors import InputError, RunError, describe

log = logging.getLogger("deepcluster")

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

        jobs = self.jobs or max(min(cpu_count(), default), len(cards()))
        return min(effective_n_jobs(jobs), tasks)

    def run[T](self, tasks: Sequence[Callable[[], T]], folder: Path | None, default: int) -> Generator[tuple[int, T]]:
        """Yield each task's index and result, as they finish. The tasks write into `folder`."""
        calls = [functools.partial(_do, folder, index, task) for index, task in enumerate(tasks)]
        if self.client:
            log.info(f"{len(tasks)} to train, on the cluster")
            return _on_a_cluster(calls, self.client)
        jobs = self.count(len(tasks), default)
        log.info(f"{len(tasks)} to train, {jobs} at a time")
        return (call() for call in calls) if jobs == 1 else _in_processes(calls, jobs)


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


def _on_a_cluster[T](calls: Sequence[Callable[[], T]], client: Any) -> Generator[T]:
    from distributed import CancelledError, KilledWorker, as_completed

    futures = [client.submit(call, pure=False) for call in calls]
    try:
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
    except (CancelledError, KilledWorker) as error:
        raise ChildProcessError(LOST_ON_A_CLUSTER) from error
    finally:
        for future in futures:  # those that have not begun never will
            future.release()


def _in_processes[T](calls: Sequence[Callable[[], T]], jobs: int) -> Generator[T]:
    from joblib import Parallel, delayed

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # joblib keeps its workers for the next call only if these are the same.
        seating = (cards(), Path(folder)) if len(cards()) > 1 else None
        parallel = Parallel(
            jobs,
            initializer=_settle,
            initargs=(os.getpid(), seating),
            temp_folder=tempfile.gettempdir(),  # for large arguments, which joblib would keep in memory
            batch_size=1,
            pre_dispatch="all",
            return_as="generator_unordered",
        )
        try:
            yield from parallel(delayed(call)() for call in calls)
        except BrokenExecutor as error:
            raise ChildProcessError(LOST_HERE) from error


def _do[T](folder: Path | None, index: int, task: Callable[[], T]) -> tuple[int, T]:
    if folder and not folder.is_dir():
        raise RunError(f"The worker on {platform.node()} cannot see {folder}. Put --out on a disk that all share.")
    return index, task()


def _settle(command: int, seating: tuple[Sequence[str], Path] | None) -> None:
    """Start a local worker: give it a card, leave Ctrl-C to the command, and end it with the command."""
    if seating:
        take_a_card(*seating)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(command,), daemon=True).start()


def _end_with(command: int) -> None:
    """Watch the process itself: on Windows an orphan keeps its parent's id."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(command)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)
