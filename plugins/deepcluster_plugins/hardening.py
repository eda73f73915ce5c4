"""Assignment hardening, the loss of DEC and IDEC."""

import numpy as np

from deepcluster_core import Batch, Columns, Loss, Model, Need, Share, Survey, Tensor

TINY = 1e-12


class Hardening(Loss):
    """The KL divergence to the prior's assignments q from sharpened ones, p ~ q^2 / the cluster's total q.

    The targets p come from the clean rows, and are constants until the next round.
    """

    name = "hardening"

    tolerance: Share = 0.001
    """End the stage once fewer than this share of the rows change their cluster in a round."""

    def needs(self) -> list[Need]:
        """Assignments to sharpen."""
        return [Need("prior", why="sharpens the assignments of the prior")]

    def refresh(self, survey: Survey) -> Columns:
        """Compute the targets."""
        q = survey.per_code(survey.model.prior.probabilities).astype(np.float64)
        p = q**2 / (q.sum(axis=0) + TINY)
        return {"hardened": p / p.sum(axis=1, keepdims=True), "unhardened_cluster": q.argmax(axis=1)}

    def done(self, before: Columns, after: Columns) -> str | None:
        """Stop when the clusters have settled."""
        changed = np.mean(before["unhardened_cluster"] != after["unhardened_cluster"])
        return f"only {changed:.3%} of the rows changed cluster" if changed < self.tolerance else None

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return the sum of p log(p / q)."""
        from keras import ops

        p, q = batch.columns["hardened"], model.prior.probabilities(batch.codes(model))
        return ops.sum(p * (ops.log(p + TINY) - ops.log(q + TINY)), axis=1)
