"""A source for each data set."""

import bz2
import io
import tarfile
from typing import ClassVar

import numpy as np

from deepcluster_core import Dataset, Layout, Source


class Digits(Source):
    """The 1,797 handwritten digits of 8 x 8 pixels, 0 to 16, that come with scikit-learn."""

    name = "digits"

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return the digits."""
        from sklearn.datasets import load_digits

        digits = load_digits()
        return Dataset(digits.images, digits.target)


class _Downloaded(Source):
    mirrors: ClassVar[tuple[str, ...]]
    checksums: ClassVar[dict[str, str]]

    def _files(self) -> list[bytes]:
        from .download import read_files

        return read_files(self.name, self.checksums, self.mirrors)


class Mnist(_Downloaded):
    """70,000 handwritten digits of 28 x 28 pixels, 0 to 255: the 60,000 for training, then the 10,000 for testing."""

    name = "mnist"

    mirrors = (
        "https://storage.googleapis.com/cvdf-datasets/mnist/",
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
    )
    checksums: ClassVar[dict[str, str]] = {
        "train-images-idx3-ubyte.gz": "6bbc9ace898e44ae57da46a324031adb",
        "t10k-images-idx3-ubyte.gz": "2646ac647ad5339dbf082846283269ea",
        "train-labels-idx1-ubyte.gz": "a25bea736e30d166cdddb491f175f624",
        "t10k-labels-idx1-ubyte.gz": "27ae3e4e09519cfbb04c329615203637",
    }

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return the images, after downloading the files that are not in the cache."""
        train, test, train_labels, test_labels = map(idx_array, self._files())
        return _joined(train, train_labels, test, test_labels)


class FashionMnist(Mnist):
    """70,000 pictures of clothes in 10 classes, in the layout of MNIST."""

    name = "fashion_mnist"

    mirrors = (
        "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
    )
    checksums: ClassVar[dict[str, str]] = {
        "train-images-idx3-ubyte.gz": "f4a8712d7a061bf5bd6d2ca38dc4d50a",
        "t10k-images-idx3-ubyte.gz": "8181f5470baa50b63fa0f6fddb340f0a",
        "train-labels-idx1-ubyte.gz": "9018921c3c673c538a1fc5bad174d6f9",
        "t10k-labels-idx1-ubyte.gz": "15d484375f8d13e6eb1aabb0c3f46965",
    }


class Kmnist(Mnist):
    """70,000 cursive Japanese letters in 10 classes, in the layout of MNIST (Clanuwat and others, 2018)."""

    name = "kmnist"
    mirrors = ("https://codh.rois.ac.jp/kmnist/dataset/kmnist/", "http://codh.rois.ac.jp/kmnist/dataset/kmnist/")
    checksums: ClassVar[dict[str, str]] = {
        "train-images-idx3-ubyte.gz": "bdb82020997e1d708af4cf47b453dcf7",
        "t10k-images-idx3-ubyte.gz": "5c965bf0a639b31b8f53240b1b52f4d7",
        "train-labels-idx1-ubyte.gz": "e144d726b3acfaa3e44228e80efcd344",
        "t10k-labels-idx1-ubyte.gz": "7320c461ea6c1c855c0b718fb2a4b134",
    }


class Usps(_Downloaded):
    """9,298 handwritten digits of 16 x 16 pixels, 0 to 1 (Hull, 1994): the 7,291 for training, then the others."""

    name = "usps"
    mirrors = ("https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass/",)
    checksums: ClassVar[dict[str, str]] = {
        "usps.bz2": "ec16c51db3855ca6c91edd34d0e9b197",
        "usps.t.bz2": "8ea070ee2aca1ac39742fdd1ef5ed118",
    }

    def load(self, expected: Layout | None = None) -> Dataset:
        """LIBSVM's files have pixels from -1 to 1, and labels from 1."""
        from sklearn.datasets import load_svmlight_file

        parts = []
        for file in self._files():
            x, y = load_svmlight_file(io.BytesIO(bz2.decompress(file)), n_features=256, zero_based=False)
            parts += [((x.toarray() + 1) / 2).astype(np.float32).reshape(-1, 16, 16), y.astype(int) - 1]
        return _joined(*parts)


class Cifar10(_Downloaded):
    """60,000 photographs of 32 x 32 pixels in 10 classes (Krizhevsky, 2009): 50,000 for training, then the others."""

    name = "cifar10"
    mirrors = ("https://www.cs.toronto.edu/~kriz/", "https://cave.cs.toronto.edu/kriz/")
    checksums: ClassVar[dict[str, str]] = {"cifar-10-binary.tar.gz": "c32a1d4ab5d03f1284b67883e8d87530"}

    def load(self, expected: Layout | None = None) -> Dataset:
        """A record is its label, and then a plane for each colour."""
        with tarfile.open(fileobj=io.BytesIO(self._files()[0])) as archive:
            files = {member.name: archive.extractfile(member) for member in archive if member.name.endswith(".bin")}
            batches = [np.frombuffer(file.read(), np.uint8) for _, file in sorted(files.items()) if file]

        parts = []
        for some in batches[:-1], batches[-1:]:
            records = np.concatenate(some).reshape(-1, 1 + 3 * 32 * 32)
            parts += [np.moveaxis(records[:, 1:].reshape(-1, 3, 32, 32), 1, -1), records[:, 0]]
        return _joined(*parts)


def idx_array(content: bytes) -> np.ndarray:
    """Read the format of MNIST."""
    dimensions = content[3]
    shape = np.frombuffer(content, ">u4", dimensions, offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)


def _joined(train: np.ndarray, train_labels: np.ndarray, test: np.ndarray, test_labels: np.ndarray) -> Dataset:
    is_test = np.arange(len(train) + len(test)) >= len(train)
    x = np.ascontiguousarray(np.concatenate([train, test]))
    return Dataset(x, np.concatenate([train_labels, test_labels]), test=is_test)
