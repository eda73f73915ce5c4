"""The kinds of part. A part's spec builds a layer, and all trainable weights live in those layers."""

from abc import abstractmethod
from typing import Any, ClassVar

from deepcluster_core.interfaces.model import Context
from deepcluster_core.interfaces.spec import Spec


class Part(Spec):
    """Describes one layer of the model. `provides` names what it can do beyond what its kind requires."""

    kind = "part"

    provides: ClassVar[frozenset[str]] = frozenset()
    """The layer's abilities, such as "fit", which lets it stand in a stage's `init`."""

    starts_empty: ClassVar[bool] = False
    """The layer is meaningless until a stage's `init` has fitted it."""

    trainable: ClassVar[bool] = True
    """The layer has weights for a gradient to change."""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """A class that builds another layer than its parent's does not inherit the promise to do without Keras."""
        if "build" in vars(cls) and "needs_keras" not in vars(cls):
            cls.needs_keras = Part.needs_keras  # type: ignore[method-assign]

    def abilities(self) -> frozenset[str]:
        """Return the share of `provides` that holds with these options."""
        return self.provides

    def as_pretrained(self) -> Part:
        """Return the simplest part that pretrains to the same weights. A sweep's runs share theirs if these agree."""
        return self

    def needs_keras(self) -> bool:
        """Return False if the layer is a `PortableLayer`. A run of such parts without updates imports no Keras."""
        return True

    @abstractmethod
    def build(self, context: Context) -> Any:
        """Return a layer whose weights exist. Import Keras here, and not at the top of the file."""


class Encoder(Part):
    """Its layer maps rows to codes: `layer(x, training=False)` has the shape (rows, code size).

    May provide `posterior(x, training)`: the mean, which is the code, and the logarithm of the variance.
    To be exported, a layer that is no `keras.Model` has `as_keras(x)`, which applies Keras's own layers to a tensor.
    """

    kind = "encoder"


class Decoder(Part):
    """Its layer maps codes back to rows: `layer(z, training=False)`. May provide `logits(z, training)`."""

    kind = "decoder"


class Prior(Part):
    """Its layer has `probabilities(z)` over the clusters.

    May provide `log_density(z)`, `sample(count, seed)`, `centres()` and `distances(z)`.
    """

    kind = "prior"


class Adversary(Part):
    """Its layer gives one logit per code, `layer(z, training=False)`: high for data, low for the prior."""

    kind = "adversary"


class Head(Part):
    """Its layer has `probabilities(z)` over the classes or clusters. May provide `error(layer(z), labels)`."""

    kind = "head"
