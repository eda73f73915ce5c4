"""The machine's NVIDIA cards, found without starting a backend, and shared out among worker processes."""

import itertools
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

_held: list[object] = []  # a lock is released when it is collected


def cards() -> tuple[str, ...]:
    """Name the cards that may be used."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return tuple(itertools.takewhile(lambda card: card not in {"", "-1"}, chosen.split(",")))  # as CUDA reads it
    if not shutil.which("nvidia-smi"):
        return ()
    listed = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    return () if listed.returncode else tuple(listed.stdout.split())


def take_a_card(among: Sequence[str], seats: Path) -> None:
    """Limit this process to one card. Its seat is a file lock, which passes to its successor however it ends."""
    from filelock import FileLock, Timeout

    for seat in itertools.count():
        lock = FileLock(seats / f"{seat}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        _held.append(lock)
        os.environ["CUDA_VISIBLE_DEVICES"] = among[seat % len(among)]
        return
