"""What happens around a GPU, with made-up cards."""

import subprocess
import sys

import pytest

from deepcluster_core.device.backend import TensorFlow, backend
from deepcluster_core.device.cards import cards
from helpers import CLUSTERING, blobs, on_a_cpu, process, tensor, write

on_tensorflow = pytest.mark.skipif(not isinstance(backend, TensorFlow), reason="is about TensorFlow")
QUICK = "--set=report=false", "--set=stages={cluster: {init: [prior]}}"


@pytest.mark.parametrize(("chosen", "names"), [("2,0", ("2", "0")), ("", ()), ("-1", ()), ("1,-1,2", ("1",))])
def test_the_visible_cards_are_read_as_cuda_reads_them(monkeypatch, chosen, names):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", chosen)
    assert cards() == names


def test_a_new_worker_takes_the_card_of_one_that_died(tmp_path):
    program = (
        "import os, pathlib, deepcluster_core.device.cards as cards;"
        "cards.take_a_card('abc', pathlib.Path()); print(os.environ['CUDA_VISIBLE_DEVICES'], flush=True); input()"
    )
    workers = []

    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        workers.append(subprocess.Popen([sys.executable, "-c", program], **pipes, text=True))
        return workers[-1].stdout.readline().strip()

    try:
        assert [start(), start(), start()] == ["a", "b", "c"]
        workers[1].kill()
        workers[1].wait()
        assert [start(), start()] == ["b", "a"]
    finally:
        for worker in workers:
            worker.kill()
            worker.communicate()


@on_a_cpu
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the CUDA extras")
def test_a_card_that_the_backend_cannot_use_gets_a_warning(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU-1\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for name in "CUDA_VISIBLE_DEVICES", "JAX_PLATFORMS":
        monkeypatch.delenv(name, raising=False)
    done = process("run", write(tmp_path, CLUSTERING, *blobs()), *QUICK)
    assert done.returncode == 0 and "Warning: There is an NVIDIA card" in done.stderr


@on_tensorflow
def test_tensorflow_infers_without_tf32_and_then_restores_it():
    enabled, seen = backend.tf.config.experimental.tensor_float_32_execution_enabled, []
    backend.compile(lambda x: seen.append(enabled()) or x, [])(tensor([1]))
    assert (seen, enabled()) == ([False], True)


@on_tensorflow
@pytest.mark.parametrize(("capability", "advised"), [((9, 0), False), ((12, 0), True)])
def test_tensorflow_opens_one_card_compiles_for_it_and_doubts_a_very_new_one(monkeypatch, capability, advised):
    config, calls = backend.tf.config, []
    monkeypatch.setattr(config, "list_physical_devices", lambda _: ["first", "second"])
    monkeypatch.setattr(config.experimental, "get_device_details", lambda _: {"compute_capability": capability})
    monkeypatch.setattr(config, "set_visible_devices", lambda card, _: calls.append(card))
    monkeypatch.setattr(config.optimizer, "set_jit", calls.append)
    assert ("KERAS_BACKEND=jax" in (TensorFlow().caveat() or "")) == advised
    assert calls == ["first", "autoclustering"]


def test_jax_opens_one_card_and_keeps_the_cpu_for_streamed_rows(monkeypatch):
    monkeypatch.setenv("JAX_PLATFORMS", "cuda")
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    program = (
        "import jax, deepcluster_core.device.backend;"
        "print(*map(jax.config.values.get, ['jax_platforms', 'jax_cuda_visible_devices']))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["cuda,cpu", "0"]
