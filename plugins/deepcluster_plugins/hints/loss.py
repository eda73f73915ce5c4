"""The loss that teaches hints to a network."""

import numpy as np

from deepcluster_core import Batch, Columns, Hints, InputError, Loss, Model, Survey, Tensor

DRAWN_PER_LABEL = 20
STEEPNESS = 4.0  # two random rows belong together with a chance of about a fifth
TINY = 1e-6


class FollowHints(Loss):
    """Draw the embeddings of rows that belong together to each other, and push the others apart.

    Each row of a batch stands for a pair that is drawn for the round: a hinted one, or two rows that have labels.
    Distances are relative to the batch's spread, so the loss suits any encoder, and needs no prior.
    """

    name = "follow_hints"

    def side_columns(self) -> list[str]:
        """The hints."""
        return list(Hints.columns)

    def refresh(self, survey: Survey) -> Columns:
        """Draw a pair for each row."""
        hints = Hints.from_side(survey.side)
        pairs = np.vstack([np.array(hints.pairs, int).reshape(-1, 3), _labelled_pairs(hints, survey.rng)])
        if not len(pairs):
            raise InputError("'follow_hints' needs a hint among the training rows.")
        first, second, same = survey.rng.choice(pairs, len(survey.x)).T
        return {"hints.first": first, "hints.second": second, "hints.same": same.astype(np.float32)}

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return the cross-entropy of p = 1 / (1 + c d), the chance that a pair at the squared distance d is alike."""
        from keras import ops

        first, second = (
            model.encoder(batch.augment(batch.rows(batch.columns[name]))) for name in ("hints.first", "hints.second")
        )
        usual = 2 * ops.sum(ops.var(batch.codes(model), axis=0)) + TINY
        odds_apart = STEEPNESS * ops.sum(ops.square(first - second), axis=1) / usual
        return ops.log1p(odds_apart) - (1 - batch.columns["hints.same"]) * ops.log(odds_apart + TINY)


def _labelled_pairs(hints: Hints, rng: np.random.Generator) -> np.ndarray:
    """Pair each labelled row with others of its class, and as often with any."""
    rows, classes = np.array(sorted(hints.labelled, key=lambda one: one[1]), int).reshape(-1, 2).T
    first = np.repeat(np.arange(len(rows)), DRAWN_PER_LABEL)
    alike = rng.integers(classes.searchsorted(classes[first]), classes.searchsorted(classes[first], "right"))
    first, second = np.tile(first, 2), np.concatenate([alike, rng.permutation(first)])
    return np.column_stack([rows[first], rows[second], classes[first] == classes[second]])
