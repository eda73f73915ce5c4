# --set preprocess=[my_component]
from deepcluster_core import Transform


class MyComponent(Transform):
    """Take the root of each value, as a share of the largest."""

    name = "my_component"

    def fit(self, x, labels):
        return {"largest": abs(x).max()}

    def apply(self, x, state):
        return (abs(x) / state["largest"]) ** 0.5
