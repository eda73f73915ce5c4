"""What a part's layer has to have for each ability that its spec lists in `provides`.

A layer need not inherit from these protocols. A plugin may also agree on abilities of its own.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from deepcluster_core.interfaces.spec import Tensor


class Fit(Protocol):
    """A part that a stage's `init` can fit."""

    def fit(self, codes: np.ndarray, labels: np.ndarray | None) -> None:
        """Set the weights from all the codes, in NumPy. `labels` is None unless the spec is `supervised`.

        If the spec names `side_columns`, they come as a third argument, `side`.
        """


class Centres(Protocol):
    """A prior with a centre per cluster."""

    def centres(self) -> Tensor:
        """Return the centres, as codes."""


class Distances(Protocol):
    """A prior that measures distances."""

    def distances(self, z: Tensor) -> Tensor:
        """Return the squared distance from each code to each centre."""


class MoveCentres(Protocol):
    """A prior whose centres an update can move."""

    def move_centres(self, shares: Tensor, z: Tensor) -> None:
        """Move centre k the share `shares[k, i]` of the way to code i, for all i at once."""


class Sample(Protocol):
    """A prior to draw from."""

    def sample(self, count: int, seed: Any) -> Tensor:
        """Return this many random codes."""


class LogDensity(Protocol):
    """A prior with a density."""

    def log_density(self, z: Tensor) -> Tensor:
        """Return log p(z) for each code."""


class LogJoint(Protocol):
    """A mixture."""

    def log_joint(self, z: Tensor, variance: Tensor = None) -> Tensor:
        """Return log p(z, component), or its mean over Gaussian noise of this variance in each dimension of z."""


class EmStep(Protocol):
    """A prior that can take a step of expectation-maximisation."""

    def em_step(self, z: Tensor, rate: float) -> Tensor:
        """Blend in these codes' statistics with the weight `rate`. Return their mean log-density before the step."""


class Posterior(Protocol):
    """A variational encoder."""

    def posterior(self, x: Tensor, training: bool = False) -> tuple[Tensor, Tensor]:
        """Return the mean, which is the code, and the logarithm of the variance."""


class Logits(Protocol):
    """A decoder that ends in a sigmoid."""

    def logits(self, z: Tensor, training: bool = False) -> Tensor:
        """Return the output before the sigmoid."""


class Error(Protocol):
    """A head that a gradient can train."""

    def error(self, outputs: Tensor, labels: Tensor) -> Tensor:
        """Return each row's loss, given `layer(z)` and the class numbers."""


class DenseLayers(Protocol):
    """An encoder or a decoder that is a stack of dense layers."""

    dense_layers: Sequence[Any]
    """Keras `Dense` layers without activations, from the input on."""
    activations: Sequence[str]
    """The name of the activation that follows each."""


ABILITIES: dict[str, type] = {
    "fit": Fit,
    "centres": Centres,
    "distances": Distances,
    "move_centres": MoveCentres,
    "sample": Sample,
    "log_density": LogDensity,
    "log_joint": LogJoint,
    "em_step": EmStep,
    "posterior": Posterior,
    "logits": Logits,
    "error": Error,
    "dense_layers": DenseLayers,
}


def members_of(ability: str) -> list[str]:
    """Return the methods and attributes that an ability calls for. A plugin's own ability has none to check."""
    if ability not in ABILITIES:
        return []
    protocol = ABILITIES[ability]
    return [name for name in (*vars(protocol), *protocol.__annotations__) if not name.startswith("_")]
