"""A component at its place in a recipe, where it is clear which parts it means."""

from collections.abc import Mapping
from dataclasses import dataclass

from deepcluster_core.interfaces.gradient import Gradient
from deepcluster_core.interfaces.model import inherited_using, parts_of_kind
from deepcluster_core.interfaces.options import Location
from deepcluster_core.interfaces.spec import Need, Spec


@dataclass(frozen=True)
class Placed:
    """A loss follows the `using` of its update, and an update that of its stage, unless it has its own."""

    location: Location
    spec: Spec
    kinds: Mapping[str, str]
    """Of the model's parts."""
    outer_using: tuple[str, ...] = ()

    @property
    def using(self) -> tuple[str, ...]:
        """The parts that it prefers."""
        return inherited_using(self.kinds, getattr(self.spec, "using", ()), self.outer_using)

    @property
    def used(self) -> list[str]:
        """The parts that it needs."""
        return [name for need in self.spec.needs() for name in self.meant(need)]

    @property
    def trained(self) -> list[str]:
        """The parts whose weights it changes."""
        by_needs = [name for need in self.spec.needs() if need.trains for name in self.meant(need)]
        return [*by_needs, *self.spec.train] if isinstance(self.spec, Gradient) else by_needs

    def meant(self, need: Need) -> list[str]:
        """Return the parts that could meet a need. In a valid recipe there is at most one."""
        return parts_of_kind(self.kinds, need.kind, self.using)

    def inner(self, spec: Spec, *keys: str) -> Placed:
        """Place a component that this one holds."""
        return Placed((*self.location, *keys), spec, self.kinds, self.using)
