"""A source for each data set."""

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


class Mnist(Source):
    """70,000 handwritten digits of 28 x 28 pixels, 0 to 255: the 60,000 for training, then the 10,000 for testing."""

    name = "mnist"

    mirrors: ClassVar[tuple[str, ...]] = (
        "https://storage.googleapis.com/cvdf-datasets/mnist/",
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
    )
    checksums: ClassVar[dict[str, str]] = {
        "train-images-idx3-ubyte": "6bbc9ace898e44ae57da46a324031adb",
        "t10k-images-idx3-ubyte": "2646ac647ad5339dbf082846283269ea",
        "train-labels-idx1-ubyte": "a25bea736e30d166cdddb491f175f624",
        "t10k-labels-idx1-ubyte": "27ae3e4e09519cfbb04c329615203637",
    }

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return the images, after downloading the files that are not in the cache."""
        from .idx import read_files

        train, test, train_labels, test_labels = read_files(self.name, self.checksums, self.mirrors)
        is_test = np.arange(len(train) + len(test)) >= len(train)
        return Dataset(np.concatenate([train, test]), np.concatenate([train_labels, test_labels]), test=is_test)


class FashionMnist(Mnist):
    """70,000 pictures of clothes in 10 classes, in the layout of MNIST."""

    name = "fashion_mnist"

    mirrors = (
        "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
    )
    checksums: ClassVar[dict[str, str]] = {
        "train-images-idx3-ubyte": "f4a8712d7a061bf5bd6d2ca38dc4d50a",
        "t10k-images-idx3-ubyte": "8181f5470baa50b63fa0f6fddb340f0a",
        "train-labels-idx1-ubyte": "9018921c3c673c538a1fc5bad174d6f9",
        "t10k-labels-idx1-ubyte": "15d484375f8d13e6eb1aabb0c3f46965",
    }
