"""Whether a recipe's stages come in an order that can work."""

from collections.abc import Iterator
from dataclasses import dataclass

from deepcluster_core.interfaces.gradient import Gradient
from deepcluster_core.interfaces.model import parts_of_kind
from deepcluster_core.interfaces.options import Location
from deepcluster_core.interfaces.stage import PlainStage, Pretrainer
from deepcluster_core.recipe.placement import Placed
from deepcluster_core.recipe.schema import Recipe

Problems = Iterator[tuple[Location, str]]
PRETRAINED = {"encoder", "decoder"}


@dataclass(frozen=True)
class _Entry:
    """What one entry of `stages` does with the model's parts."""

    name: str
    components: list[Placed]
    is_plain: bool
    is_judged: bool
    fitted: list[str]
    """By its `init`."""
    borrowed: list[str]
    """Those that its `start_from` names."""
    changed: set[str]
    """By training, or by `start_from`."""

    @classmethod
    def of(cls, recipe: Recipe, name: str) -> _Entry:
        stage, components = recipe.stages[name], list(recipe.placed_in(name))
        changed = {part for placed in components for part in placed.trained}
        borrowed = []
        if stage.start_from:
            borrowed = stage.start_from.parts
            changed.update(stage.start_from.chosen(recipe.kinds))
        if isinstance(stage, PlainStage):
            return cls(name, components, True, stage.judge is not None, stage.init, borrowed, changed)
        return cls(name, components, False, False, [], borrowed, changed)

    @property
    def touched(self) -> set[str]:
        """Every part that it uses in any way."""
        used = {part for placed in self.components for part in placed.used}
        return used | self.changed | set(self.fitted)


def pretraining_of(recipe: Recipe) -> dict[str, Pretrainer]:
    """Return the first stages, as far as they use only the encoder and decoder, and so need no number of clusters."""
    early = {}
    for name, stage in recipe.stages.items():
        if any(recipe.kinds[part] not in PRETRAINED for part in _Entry.of(recipe, name).touched):
            break
        early[name] = stage
    return early


def order_problems(recipe: Recipe) -> list[tuple[Location, str]]:
    """Return what is used too early, or else what is left behind."""
    entries = [_Entry.of(recipe, name) for name in recipe.stages]
    return list(_too_early(recipe, entries)) or list(_left_behind(recipe, entries))


def _too_early(recipe: Recipe, entries: list[_Entry]) -> Problems:
    fitted: set[str] = set()
    trained: set[str] = set()
    for entry in entries:
        location = ("stages", entry.name)
        fitted.update(entry.borrowed)
        for part in entry.fitted:
            yield from _unfitted(recipe, Placed(location, recipe.model[part], recipe.kinds), fitted)
            fitted.add(part)
        if entry.is_judged and recipe.assign not in fitted | trained:
            yield (*location, "judge"), f"there is nothing to judge before '{recipe.assign}' is fitted or trained."
        for placed in entry.components:
            yield from _unfitted(recipe, placed, fitted)
            yield from _trained_in_vain(placed)
            trained.update(placed.trained)
    if recipe.assign not in fitted | trained:
        yield ("stages",), f"'{recipe.assign}' gives the result, but no stage fits it ('init') or trains it."


def _unfitted(recipe: Recipe, placed: Placed, fitted: set[str]) -> Problems:
    for part in placed.used:
        if recipe.model[part].starts_empty and part not in fitted:
            text = f"'{placed.spec.name}' uses '{part}' before it is fitted. Put '{part}' first in 'init'."
            yield placed.location, text


def _trained_in_vain(placed: Placed) -> Problems:
    update = placed.spec
    if not isinstance(update, Gradient):
        return
    reached = {part for loss in update.losses.values() for part in placed.inner(loss).used}
    for part in update.train:
        if part not in reached and placed.kinds[part] != "encoder":
            yield (*placed.location, "train"), f"none of the losses ({', '.join(update.losses)}) depends on '{part}'."


def _left_behind(recipe: Recipe, entries: list[_Entry]) -> Problems:
    """Find a stage that changes the codes freely, and after which the part that assigns them never catches up."""
    [encoder] = parts_of_kind(recipe.kinds, "encoder")
    assigner = str(recipe.assign)
    followers = {name for name, kind in recipe.kinds.items() if kind not in {"encoder", "decoder"}}
    has_learned = False
    culprit: _Entry | None = None
    for entry in entries:
        moves_freely = encoder in entry.changed and entry.touched.isdisjoint(followers)
        if has_learned and moves_freely:
            culprit = entry
            continue
        # Small steps can follow a plain stage, but a pretrainer makes the codes anew.
        steps_will_do = culprit is None or culprit.is_plain or not recipe.model[assigner].starts_empty
        is_set_anew = assigner in entry.fitted or assigner in entry.borrowed
        if is_set_anew or (assigner in entry.touched and steps_will_do):
            has_learned, culprit = True, None
    if culprit:
        yield (
            ("stages", culprit.name),
            f"this changes '{encoder}' after the last stage that fits '{assigner}', which would then assign "
            f"codes that it has never seen. Stages run in the order written: move '{culprit.name}' up, or fit "
            f"'{assigner}' again after it.",
        )
