"""One gradient step."""

import functools
import math
from dataclasses import replace
from typing import Any

import keras
from keras import ops

from deepcluster_core.device.backend import backend
from deepcluster_core.interfaces.gradient import Descent, Gradient
from deepcluster_core.interfaces.model import Batch, Context
from deepcluster_core.interfaces.spec import Tensor
from deepcluster_core.interfaces.update import Updater
from deepcluster_core.training.loss_columns import columns_for

WARM_UP = 0.05
# Fusing takes half a second, and saves a little on each step and each weight. Both are in updates of one weight.
FUSING_COST, STEP_COST = 100_000_000, 60_000


class GradientUpdater(Updater):
    """One optimizer, bound to the weights of the parts that the update trains."""

    def __init__(self, spec: Gradient, context: Context) -> None:
        self.losses = spec.losses
        self.model = replace(context.model, training=spec.train)
        self.trains_encoder = any(self.model.kinds.get(name) == "encoder" for name in spec.train)
        self.trained = [weight for name in dict.fromkeys(spec.train) for weight in self.model[name].trainable_weights]
        trained_ids = {id(weight) for weight in self.trained}
        self.others = [variable for variable in self.model.variables if id(variable) not in trained_ids]
        optimizer = _optimizer(spec, context.steps)
        optimizer.build(self.trained)
        self.variables = optimizer.variables
        weights = sum(math.prod(weight.shape) for weight in self.trained)
        is_worth_compiling = context.steps * (weights + STEP_COST) > FUSING_COST
        self.apply = (
            backend.fuse(lambda gradients: optimizer.apply(gradients)) if is_worth_compiling else optimizer.apply
        )

    def step(self, batch: Batch) -> dict[str, Tensor]:
        """Take one step, and leave the codes in the batch for later updates."""
        objective = functools.partial(self._objective, batch)
        gradients, (means, codes) = backend.gradients(objective, self.trained, [*self.others, batch.seed.state])
        self.apply(gradients)
        batch.encoded = codes
        return dict(zip(self.losses, means, strict=True))

    def _objective(self, batch: Batch) -> tuple[Tensor, Any]:
        """Return the weighted sum of the losses, and beside it each loss's mean and the codes."""
        # Reused codes are constants, so whoever trains the encoder has to compute its own.
        own = replace(batch, encoded=None if self.trains_encoder else batch.encoded)
        means = []
        for loss in self.losses.values():
            own.columns = columns_for(loss, batch.columns)
            means.append(ops.mean(loss.values(self.model.choosing(loss.using), own)))
        total = sum(loss.weight * mean for loss, mean in zip(self.losses.values(), means, strict=True))
        return total, (means, own.encoded)


def _optimizer(spec: Descent, steps: int) -> Any:
    rate: Any = spec.learning_rate
    if spec.schedule == "cosine":
        warm = max(1, round(WARM_UP * steps))
        rate = keras.optimizers.schedules.CosineDecay(
            rate / warm, max(1, steps - warm), warmup_target=rate, warmup_steps=warm
        )
    if spec.optimizer == "sgd":
        return keras.optimizers.SGD(rate, momentum=spec.momentum, weight_decay=spec.weight_decay or None)
    return keras.optimizers.Adam(rate, beta_1=spec.momentum, weight_decay=spec.weight_decay or None)
