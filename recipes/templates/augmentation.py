# --set stages.cluster.augment=[my_component]
from deepcluster_core import Augmentation


class MyComponent(Augmentation):
    """Make each row fainter or stronger."""

    name = "my_component"

    most: float = 0.2
    """The largest change, as a share."""

    def apply(self, x, seed):
        import keras

        shape = (x.shape[0], *[1] * (len(x.shape) - 1))
        return x * keras.random.uniform(shape, 1 - self.most, 1 + self.most, seed=seed)
