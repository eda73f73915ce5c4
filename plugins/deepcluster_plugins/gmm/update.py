"""Online expectation-maximisation."""

from pydantic import Field

from deepcluster_core import Batch, Context, Model, Need, Tensor, Update, Updater


class OnlineEm(Update):
    """Move the prior a small step towards the EM estimate from each batch."""

    name = "online_em"

    rate: float = Field(default=0.02, gt=0, le=1)
    """The batch's share in the running statistics."""

    def needs(self) -> list[Need]:
        """A prior that knows its EM step."""
        return [Need("prior", "em_step", "takes EM steps on the prior", trains=True)]

    def build(self, context: Context) -> Updater:
        """Bind the step to the model."""
        return _EmStep(context.model, self.rate)


class _EmStep(Updater):
    def __init__(self, model: Model, rate: float) -> None:
        self.model, self.rate = model, rate

    def step(self, batch: Batch) -> dict[str, Tensor]:
        return {"likelihood": -self.model.prior.em_step(batch.codes(self.model), self.rate)}
