"""Contrastive divergence, written out: automatic differentiation would repeat two of its five products."""

import keras
from keras import ops

from deepcluster_core import Batch, Context, Tensor, Update, Updater

EARLY_SHARE, EARLY_MOMENTUM = 0.2, 0.5
WATCHED_ROWS = 8  # persistent CD needs no reconstruction, so it makes only a few, for the history


class ContrastiveDivergence(Update):
    """The update of the stage's temporary part "rbm". Its options are those of 'rbm_stack'."""

    name = "contrastive_divergence"

    gibbs_steps: int = 1
    chains: int = 0
    """The number of persistent chains, one per row of a batch. With 0, chains start at the data."""
    rate: float
    momentum: float = 0.0
    weight_decay: float = 0.0

    def build(self, context: Context) -> Updater:
        """Create the velocities and the chains."""
        return _Learner(self, context)


class _Learner(Updater):
    def __init__(self, spec: ContrastiveDivergence, context: Context) -> None:
        rbm = context.model["rbm"]
        self.spec, self.rbm, self.early_steps = spec, rbm, int(EARLY_SHARE * context.steps)
        self.velocities = [keras.Variable("zeros", weight.shape, trainable=False) for weight in rbm.weights]
        self.steps = keras.Variable(0, dtype="int", trainable=False)
        self.chains = keras.Variable("zeros", (spec.chains, rbm.kernel.shape[1]), trainable=False)
        self.variables = [*self.velocities, self.steps, self.chains]
        self._move = context.fuse(self._apply_changes)

    def step(self, batch: Batch) -> dict[str, Tensor]:
        rbm, spec, data = self.rbm, self.spec, _flat(batch.view)
        data_input = rbm.up(data)
        if spec.chains:
            # A chain is kept as its hidden input, which the step before had to compute anyway.
            fantasy_input = ops.where(self.steps == 0, data_input, self.chains.value)
            reconstruction = rbm.gibbs(data_input[:WATCHED_ROWS], batch.seed, sample_visible=False)
        else:
            fantasy_input, reconstruction = data_input, None
        for _ in range(spec.gibbs_steps):
            # Visible means reduce CD's noise, but a persistent chain has to be a true one.
            fantasy = rbm.gibbs(fantasy_input, batch.seed, sample_visible=bool(spec.chains))
            fantasy_input = rbm.up(fantasy)
            reconstruction = fantasy if reconstruction is None else reconstruction
        if spec.chains:
            self.chains.assign(fantasy_input)

        # Both phases in one product: [v; v']^T [h; -h'] = v^T h - v'^T h'.
        rate = spec.rate / data.shape[0]
        visible = ops.concatenate([data, fantasy])
        hidden = ops.concatenate([rbm.hidden.mean(data_input) * rate, rbm.hidden.mean(fantasy_input) * -rate])
        kernel_change = ops.einsum("nv,nh->vh", visible, hidden)
        self._move(kernel_change, ops.sum(data - fantasy, axis=0) * rate, ops.sum(hidden, axis=0))
        watched = reconstruction.shape[0]
        return {"reconstruction": ops.sum(ops.square(data[:watched] - reconstruction)) / watched}

    def _apply_changes(self, kernel_change: Tensor, *bias_changes: Tensor) -> None:
        spec = self.spec
        momentum = ops.where(self.steps < self.early_steps, min(spec.momentum, EARLY_MOMENTUM), spec.momentum)
        changes = [kernel_change - self.rbm.kernel * (spec.rate * spec.weight_decay), *bias_changes]
        for weight, velocity, change in zip(self.rbm.weights, self.velocities, changes, strict=True):
            moved = momentum * velocity + change
            velocity.assign(moved)
            weight.assign_add(moved)
        self.steps.assign_add(1)

    def measure(self, training: Tensor, validation: Tensor) -> dict[str, Tensor]:
        """The gap grows as the machine overfits."""
        energies = [ops.mean(self.rbm.free_energy(_flat(rows))) for rows in (training, validation)]
        return {"free_energy_gap": energies[1] - energies[0]}


def _flat(rows: Tensor) -> Tensor:
    return ops.reshape(rows, (rows.shape[0], -1))
