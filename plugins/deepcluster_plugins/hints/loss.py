"""The loss that teaches hints to a network."""

import numpy as np

from deepcluster_core import Batch, Columns, Hints, InputError, Loss, Model, Need, Survey, Tensor

DRAWN_PER_LABEL = 20
TINY = 1e-6


class FollowHints(Loss):
    """The cross-entropy of the chance that two hinted rows fall into one cluster.

    Each row of a batch stands for a pair that is drawn for the round: a hinted one, or two rows that have labels.
    """

    name = "hints"

    def needs(self) -> list[Need]:
        """Assignments to correct."""
        return [Need("prior", why="corrects the assignments of the prior")]

    def side_columns(self) -> list[str]:
        """The hints."""
        return list(Hints.columns)

    def refresh(self, survey: Survey) -> Columns:
        """Draw a pair for each row."""
        hints = Hints.from_side(survey.side)
        pairs = np.vstack([np.array(hints.pairs, int).reshape(-1, 3), _labelled_pairs(hints, survey.rng)])
        if not len(pairs):
            raise InputError("'hints' needs a hint among the training rows.")
        first, second, same = survey.rng.choice(pairs, len(survey.x)).T
        return {"hints.first": first, "hints.second": second, "hints.same": same.astype(np.float32)}

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return -log p for a pair that belongs together, and -log(1 - p) for one that does not."""
        from keras import ops

        first, second = (
            model.prior.probabilities(model.encoder(batch.augment(batch.rows(batch.columns[name]))))
            for name in ("hints.first", "hints.second")
        )
        together, same = ops.sum(first * second, axis=1), batch.columns["hints.same"]
        return -ops.log(same * together + (1 - same) * ops.relu(1 - together) + TINY)


def _labelled_pairs(hints: Hints, rng: np.random.Generator) -> np.ndarray:
    """Pair each labelled row with others of its class, and as often with any."""
    rows, classes = np.array(sorted(hints.labelled, key=lambda one: one[1]), int).reshape(-1, 2).T
    first = np.repeat(np.arange(len(rows)), DRAWN_PER_LABEL)
    alike = rng.integers(classes.searchsorted(classes[first]), classes.searchsorted(classes[first], "right"))
    first, second = np.tile(first, 2), np.concatenate([alike, rng.permutation(first)])
    return np.column_stack([rows[first], rows[second], classes[first] == classes[second]])
