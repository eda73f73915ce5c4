"""The other side of the comparisons: `python peers.py NAME ROWS` prints seconds as JSON."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

EPOCHS = 3


def per_epoch(train: Callable[[int], Any]) -> tuple[float, float]:
    """Return the seconds per epoch and the fixed cost, from a run of one epoch and a longer one."""
    seconds = []
    for epochs in 1, 1, 1 + EPOCHS:  # the first only warms up
        started = time.perf_counter()
        train(epochs)
        seconds.append(time.perf_counter() - started)
    epoch = (seconds[2] - seconds[1]) / EPOCHS
    return epoch, max(0.0, seconds[1] - epoch)


def autoencoder(x: np.ndarray) -> dict[str, float]:
    """Time an epoch of ClustPy's autoencoder, on a GPU if there is one."""
    from clustpy.deep import detect_device
    from clustpy.deep.neural_networks import FeedforwardAutoencoder

    network = FeedforwardAutoencoder([784, 500, 500, 2000, 10]).to(detect_device())
    return {"epoch": per_epoch(lambda n: network.fit(n_epochs=n, data=x, batch_size=256))[0]}


def scikit_learn(x: np.ndarray) -> dict[str, float]:
    """Time `BernoulliRBM`, which is persistent CD with no momentum or decay."""
    from sklearn.neural_network import BernoulliRBM

    return {"epoch": per_epoch(lambda n: BernoulliRBM(500, learning_rate=0.05, batch_size=100, n_iter=n).fit(x))[0]}


def learnergy(x: np.ndarray) -> dict[str, float]:
    """Time its CD-1, with momentum and decay like ours."""
    import torch
    from learnergy.models.bernoulli import RBM

    rows = torch.utils.data.TensorDataset(torch.from_numpy(x), torch.zeros(len(x)))
    machine = RBM(784, 500, steps=1, learning_rate=0.05, momentum=0.9, decay=2e-4)
    return {"epoch": per_epoch(lambda n: machine.fit(rows, batch_size=100, epochs=n))[0]}


if __name__ == "__main__":
    functions = autoencoder, scikit_learn, learnergy
    chosen = {function.__name__: function for function in functions}[sys.argv[1]]
    print(json.dumps(chosen(np.load(sys.argv[2]))))
