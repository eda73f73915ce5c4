# --set stages.pretrain={use: my_component, min_steps: 300, learning_rate: 5e-3}
from deepcluster_core import Descent, Pretrainer, Stage
from deepcluster_plugins.autoencoder import Mask, Reconstruction


class MyComponent(Descent, Pretrainer):
    """Train an autoencoder several times, with less noise each time."""

    name = "my_component"

    noises: list[float] = [0.3, 0.1]
    """The share of masked values in each stage."""

    def needs(self):
        return Reconstruction().needs()

    def stages(self, context, x):
        update = self.minimise(Reconstruction(), train=[context.model.name_of(kind) for kind in ("encoder", "decoder")])
        for number, noise in enumerate(self.noises, 1):
            yield Stage(self, {"autoencoder": update}, name=f"round{number}", augment=[Mask(rate=noise)])
