import bz2
import functools
import gzip
import hashlib
import os
import tarfile
import threading
import time
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest

from deepcluster_core import InputError
from deepcluster_plugins.datasets import Cifar10, FashionMnist, Mnist, Usps
from deepcluster_plugins.datasets.download import read_files
from deepcluster_plugins.datasets.sources import idx_array
from helpers import cli

CONTENT = bytes([0, 0, 8, 2, 0, 0, 0, 2, 0, 0, 0, 3, 1, 2, 3, 4, 5, 6])
CHECKSUMS = {"rows.gz": hashlib.md5(CONTENT).hexdigest()}
ROWS = [[1, 2, 3], [4, 5, 6]]


class Unreliable(SimpleHTTPRequestHandler):
    """Asked for `?cut` it ends the transfer halfway, and for `?slow` it pauses there."""

    def copyfile(self, source, output):
        output.write(source.read(10))
        time.sleep(0.5 * ("slow" in self.path))
        if "cut" not in self.path:
            output.write(source.read())


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the right file under good/ and another under bad/, on loopback."""
    for name, content in ("good", CONTENT), ("bad", CONTENT[:-1]):
        Path(name).mkdir()
        Path(name, "rows.gz").write_bytes(gzip.compress(content))
    monkeypatch.setenv("DCLUSTER_DATA", str(tmp_path / "cache"))
    monkeypatch.delenv("DCLUSTER_MIRROR")
    with HTTPServer(("127.0.0.1", 0), functools.partial(Unreliable, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_the_first_good_mirror_is_downloaded_once(server):
    mirrors = [f"{server}/{name}/" for name in ("gone", "bad", "good")]
    assert idx_array(read_files("set", CHECKSUMS, mirrors)[0]).tolist() == ROWS
    assert idx_array(read_files("set", CHECKSUMS, mirrors[:1])[0]).tolist() == ROWS


def test_a_wrong_download_is_not_kept(server):
    with pytest.raises(InputError, match="wrong checksum"):
        read_files("set", CHECKSUMS, [f"{server}/bad/"])
    assert not list(Path().glob("cache/set/*"))


def test_a_cut_transfer_is_called_so(server):
    with pytest.raises(InputError, match="cut short"):
        read_files("set", CHECKSUMS, [f"{server}/good/rows.gz?cut="])


def test_a_mirror_may_stall_for_longer_than_it_may_take_to_connect(server, monkeypatch):
    monkeypatch.setattr("deepcluster_plugins.datasets.download.CONNECT_SECONDS", 0.2)
    assert idx_array(read_files("set", CHECKSUMS, [f"{server}/good/rows.gz?slow="])[0]).tolist() == ROWS


def test_a_cached_file_is_checked_by_its_content(server):
    Path("cache/set").mkdir(parents=True)
    Path("cache/set/rows").write_bytes(CONTENT)
    assert idx_array(read_files("set", CHECKSUMS, [])[0]).tolist() == ROWS
    Path("cache/set/rows").write_bytes(gzip.compress(CONTENT)[:-9])
    with pytest.raises(InputError, match="rows is damaged"):
        read_files("set", CHECKSUMS, [])


def test_without_a_network_the_error_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("DCLUSTER_DATA", str(tmp_path))
    result = cli("run", "dac_mnist")
    assert result.exit_code == 2
    assert all(text in result.stderr for text in [str(tmp_path / "mnist"), *Mnist.checksums, "dcluster run dac_digits"])


@pytest.mark.parametrize(("source", "firsts"), [(Mnist(), [5, 7]), (FashionMnist(), [9, 9])], ids=["mnist", "fashion"])
def test_the_real_rows_are_training_then_test(source, firsts):
    if not Path(os.environ.get("DCLUSTER_DATA", "nowhere"), source.name).is_dir():
        pytest.skip(f"DCLUSTER_DATA has no {source.name}")
    dataset = source.load()
    assert dataset.x.shape == (70_000, 28, 28) and np.flatnonzero(dataset.test).tolist() == list(range(60_000, 70_000))
    assert dataset.labels[[0, 60_000]].tolist() == firsts


def test_the_formats_of_usps_and_cifar_are_read(monkeypatch):
    def place(source, files):
        Path(source.name).mkdir()
        for name, content in files.items():
            Path(source.name, name).write_bytes(content)
        monkeypatch.setattr(source, "checksums", {name: hashlib.md5(files[name]).hexdigest() for name in files})
        return source().load()

    monkeypatch.setenv("DCLUSTER_DATA", ".")
    lines = {"usps.bz2": b"10 1:-1 18:1 256:-1\n", "usps.t.bz2": b"1 1:1\n"}
    usps = place(Usps, {name: bz2.compress(line) for name, line in lines.items()})
    assert usps.labels.tolist() == [9, 0] and usps.x[0, :2, :2].tolist() == [[0, 0.5], [0.5, 1]]

    with tarfile.open("cifar.tar.gz", "w:gz") as archive:
        for label, name in (7, "test_batch.bin"), (2, "data_batch_1.bin"), (0, "readme.html"):
            Path(name).write_bytes(bytes([label, *[10] * 1024, *[20] * 1024, *[30] * 1024]))
            archive.add(name, f"batches/{name}")
    cifar = place(Cifar10, {"cifar-10-binary.tar.gz": Path("cifar.tar.gz").read_bytes()})
    assert cifar.labels.tolist() == [2, 7] and cifar.test.tolist() == [False, True]
    assert cifar.x.shape == (2, 32, 32, 3) and (cifar.x == [10, 20, 30]).all()
