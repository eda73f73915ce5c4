# --set evaluate=[my_component]
from deepcluster_core import Evaluator, Section


class MyComponent(Evaluator):
    """How sure the model is of its assignments."""

    name = "my_component"

    def scores(self, outcome):
        return {"mean_confidence": float(outcome.result.confidence.mean())}

    def sections(self, outcome):
        unsure = (outcome.result.confidence < 0.6).sum()
        yield Section("Confidence", f"{unsure} rows have a confidence below 0.6.")
