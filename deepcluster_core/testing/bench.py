"""The data and the model on which a component is tried."""

import contextlib
from collections.abc import Iterator, Mapping

import numpy as np

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.rows import Rows
from deepcluster_core.errors import describe
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.spec import Need, Spec
from deepcluster_core.model.building import build_model
from deepcluster_core.model.network import Network
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.training.engine import Engine
from deepcluster_core.training.examples import Examples
from deepcluster_core.training.inputs import side_columns_for

CLUSTERS, ROWS, BATCH = 3, 60, 20


def expect(condition: object, advice: str) -> None:
    """Fail with advice, also where Python runs without assertions."""
    if not condition:
        raise AssertionError(advice)


@contextlib.contextmanager
def advising(advice: str) -> Iterator[None]:
    """Add advice to whatever goes wrong inside."""
    try:
        yield
    except AssertionError:
        raise
    except Exception as error:
        raise AssertionError(f"{advice} The error was {describe(error)}") from error


class Bench:
    """Three clear clusters, and the parts that a component needs."""

    def __init__(self, spec: Spec, x: Rows, given: Mapping[str, Part], side: Mapping[str, Rows]) -> None:
        rng = np.random.default_rng(0)
        self.labels = np.arange(ROWS if x is None else x.shape[0]) % CLUSTERS
        usual = 0.8 * rng.random((CLUSTERS, 8, 8))[self.labels] + 0.2 * rng.random((len(self.labels), 8, 8))
        self.x = usual.astype(np.float32) if x is None else x
        self.spec, self.given = spec, given
        for name in spec.side_columns():
            expect(name in side, f"It reads the side column '{name}'. Pass one for the rows: side={{'{name}': ...}}")
        self.dataset = Dataset(self.x, side=side)

    def parts(self, *needs: Need) -> dict[str, Part]:
        """Return, by their kind, parts that meet the component's needs and their own."""
        chosen = {self.spec.kind: self.spec} if isinstance(self.spec, Part) else {}
        waiting = [need for need in (Need("encoder"), *needs, *self.spec.needs()) if not need.optional]
        for need in waiting:  # the list grows as parts are chosen
            if need.kind not in chosen:
                abilities = {other.ability for other in waiting if other.kind == need.kind and other.ability}
                chosen[need.kind] = self.given.get(need.kind) or _built_in(need.kind, abilities)
                waiting += chosen[need.kind].needs()
        return chosen

    def engine(self, parts: Mapping[str, Part], seed: int = 0, fitted: bool = True) -> Engine:
        """Build the parts, and fit those that can be."""
        network = Network(build_model(parts, self.x.shape[1:], CLUSTERS, CLUSTERS, seed), "prior")
        side = side_columns_for([self.spec, *parts.values()], self.dataset.side)
        rows = Examples(np.asarray(self.x, np.float32), self.labels, side)
        engine = Engine(network, rows, None, seed, lambda _: None)
        for name in network.model.parts:
            if fitted and "fit" in parts[name].abilities():
                engine.fit_part(name, parts[name])
        return engine


def _built_in(kind: str, abilities: set[str]) -> Part:
    own = [
        spec()
        for spec in installed().of_kind(Part)
        if spec.kind == kind and installed().components[spec.name][0].package == "deepcluster-core"
        if not any(field.is_required() for field in spec.model_fields.values())
    ]
    able = [part for part in own if abilities <= part.abilities() and part.trainable]
    expect(able, f"No built-in {kind} has the abilities {sorted(abilities)}. Pass one: parts={{'{kind}': ...}}")
    return min(able, key=lambda part: (part.supervised, -len(part.abilities())))
