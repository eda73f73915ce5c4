import gc
import os

import pytest
from hypothesis import settings

from deepcluster_core.device.startup import choose_backend
from deepcluster_core.registry.catalogue import installed
from helpers import CLUSTERING, DEVICE, blobs, run

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each new process would compile the project again


def pytest_collection_finish():
    """As in the command: searching the libraries' millions of lasting objects for garbage takes a tenth of the time."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(autouse=True)
def scratch(tmp_path, tmp_path_factory, monkeypatch):
    """Every test has an empty folder and an empty cache. A download can only try a closed port of this machine."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DCLUSTER_MIRROR", "http://127.0.0.1:1")
    monkeypatch.setenv("DCLUSTER_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A finished clustering of `blobs()`. Tests only read it."""
    return run(tmp_path_factory.mktemp("finished"), CLUSTERING, *blobs())


@pytest.fixture
def exact_products():
    """Comparisons with float64 references need full float32 products, which are not a GPU's default."""
    if DEVICE == "CPU" or choose_backend() != "jax":
        yield
        return
    import jax

    with jax.default_matmul_precision("highest"):
        yield


@pytest.fixture
def own_registry():
    """What the test registers is forgotten after it."""
    yield
    installed.cache_clear()


@pytest.fixture(scope="session")
def backbones():
    """The English sentence model's folder. It and DINOv2 are fetched once, and without them the test is skipped."""
    from deepcluster_plugins.backbones import hub, transforms

    try:
        hub.locate(hub.DINO, transforms.PHOTO_FILES)
        return hub.download(hub.ENGLISH, hub.REVISIONS[hub.ENGLISH], transforms.TEXT_FILES)
    except hub.Unreachable:
        pytest.skip("needs models from the Hugging Face hub")
