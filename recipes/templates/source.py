# --set data=my_component
# --set clusters=3
from deepcluster_core import Dataset, Source


class MyComponent(Source):
    """The 178 wines that come with scikit-learn. To read users' files, extend FileSource instead."""

    name = "my_component"

    def load(self, expected=None):
        from sklearn.datasets import load_wine

        return Dataset(*load_wine(return_X_y=True))
