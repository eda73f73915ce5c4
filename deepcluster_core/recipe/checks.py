"""Whether a recipe's components fit together. Each check yields pairs of a place and a problem."""

from collections.abc import Iterator

from deepcluster_core.errors import suggest
from deepcluster_core.interfaces.evaluator import Combiner, Counter
from deepcluster_core.interfaces.model import candidates
from deepcluster_core.interfaces.options import Location
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.spec import Need, Spec
from deepcluster_core.interfaces.stage import Pretrainer
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.training.specs import Gradient, PlainStage

Problems = Iterator[tuple[Location, str]]


def assigners(recipe: Recipe) -> list[str]:
    """Return the parts that could give the result."""
    kinds = ("head",) if recipe.split else ("prior", "head")
    return [name for name, kind in recipe.kinds.items() if kind in kinds]


def problems(recipe: Recipe, registry: Registry) -> list[tuple[Location, str]]:
    """Return every misfit. The order of training is judged only once the parts are known to exist."""
    found = list(_outline(recipe))
    for location, spec in recipe.components():
        found += _names(recipe, location, spec)
        found += [(location, text) for need in spec.needs() if (text := _unmet(recipe, spec, need, registry))]
        if spec.supervised and not recipe.split:
            found.append((location, f"'{spec.name}' learns from labels, so the recipe needs a 'split'."))
        if isinstance(spec, PlainStage):
            found += _stage(recipe, location, spec)
    return found or list(_order(recipe)) or list(_left_behind(recipe))


def _outline(recipe: Recipe) -> Problems:
    if (count := len(candidates(recipe.kinds, "encoder"))) != 1:
        yield ("model",), f"a model has exactly one encoder, not {count}."
    if not recipe.split and recipe.clusters in {None, 1}:
        yield ("clusters",), "a clustering needs a number of clusters, 2 or more. Give it here or with -k."
    if recipe.split and recipe.clusters and not candidates(recipe.kinds, "prior"):
        yield ("clusters",), "this classifier has no clusters: its labels decide the number of classes."
    if recipe.split and recipe.split.validation + recipe.split.test >= 1:
        yield ("split",), "validation and test leave no rows for training."
    if recipe.repeats > 1 and (count := len(recipe.evaluators(Combiner))) != 1:
        yield ("evaluate",), f"repeats need exactly one evaluator that combines them, not {count}."
    if recipe.clusters == "auto" and (count := len(recipe.evaluators(Counter))) != 1:
        yield ("evaluate",), f"'clusters: auto' needs exactly one evaluator that counts them, not {count}."
    if not (choices := assigners(recipe)):
        yield ("model",), f"no part can give the result. Add a {'head' if recipe.split else 'prior or a head'}."
    elif recipe.assign not in choices:
        yield ("assign",), f"name the part that gives the result, one of: {', '.join(choices)}."


def _names(recipe: Recipe, location: Location, spec: Spec) -> Problems:
    named = {"using": getattr(spec, "using", [])}
    if isinstance(spec, PlainStage):
        named["init"] = spec.init
    if isinstance(spec, Gradient):
        named["train"] = spec.train
        if not any(name not in recipe.model or recipe.model[name].trainable for name in spec.train):
            yield (*location, "train"), f"'{recipe.model[spec.train[0]].name}' has no weights to train."
    if isinstance(spec, Pretrainer) and spec.start_from:
        named["start_from"] = spec.start_from.parts
    for key, names in named.items():
        for name in names:
            if name not in recipe.model:
                yield (*location, key), f"the model has no part '{name}'. {suggest(name, recipe.model)}"


def _meant(recipe: Recipe, spec: Spec, need: Need) -> list[str]:
    return candidates(recipe.kinds, need.kind, getattr(spec, "using", ()))


def _unmet(recipe: Recipe, spec: Spec, need: Need, registry: Registry) -> str | None:
    names = _meant(recipe, spec, need)
    claim = f"'{spec.name}' {need.why or f'uses the {need.kind}'}"
    parts = [part for part in registry.of_kind(Part) if part.kind == need.kind]
    able = ", ".join(part.name for part in parts if need.ability in {None, *part.provides}) or "none installed"
    advice = f"{need.kind.capitalize()}s that can: {able}.".replace("ys that", "ies that")
    if not names:
        return None if need.optional else f"{claim}, and the model has no {need.kind}. {advice}"
    if len(names) > 1:
        return f"{claim}, and the model has several: {', '.join(names)}. Choose one with 'using'."
    part = recipe.model[names[0]]
    if need.trains and not part.trainable and need.ability is None:
        return f"'{spec.name}' trains the {need.kind}, and '{part.name}' has no weights to train."
    if need.ability is None or need.ability in part.abilities():
        return None
    return f"{claim}, and '{part.name}' cannot. {need.hint if need.hint and need.ability in part.provides else advice}"


def _stage(recipe: Recipe, location: Location, stage: PlainStage) -> Problems:
    if not (stage.init or stage.updates or stage.start_from):
        yield location, "this stage does nothing. Give it 'init' or 'updates', or name a pretrainer with 'use'."
    if stage.patience and not recipe.split:
        yield (*location, "patience"), "early stopping reads validation labels, so the recipe needs a 'split'."
    if stage.starts > 1 and not (stage.judge and recipe.assign in stage.init):
        yield (
            (*location, "starts"),
            f"to choose among starts, give the stage a 'judge', and '{recipe.assign}' in 'init'.",
        )
    for name in stage.init:
        if name in recipe.model and "fit" not in recipe.model[name].abilities():
            yield (
                (*location, "init"),
                f"'{recipe.model[name].name}' has nothing to fit. Remove '{name}' from 'init', "
                f"or the stage with --set stages.{location[1]}=null",
            )


def _order(recipe: Recipe) -> Problems:
    fitted: set[str] = set()
    trained: set[str] = set()

    def unfitted(location: Location, spec: Spec) -> Problems:
        for name in _used(recipe, spec):
            if recipe.model[name].starts_empty and name not in fitted:
                yield location, f"'{spec.name}' uses '{name}' before it is fitted. Put '{name}' first in 'init'."

    for location, spec in recipe.components():
        if location[0] != "stages":
            continue
        if isinstance(spec, Pretrainer) and spec.start_from:
            fitted.update(spec.start_from.parts)
        for name in spec.init if isinstance(spec, PlainStage) else ():
            yield from unfitted(location, recipe.model[name])
            fitted.add(name)
        yield from unfitted(location, spec)
        if isinstance(spec, PlainStage) and spec.judge and recipe.assign not in fitted | trained:
            yield (*location, "judge"), f"there is nothing to judge before '{recipe.assign}' is fitted or trained."
        trained.update(_trained(recipe, spec))
        if isinstance(spec, Gradient):
            reached = {name for loss in spec.losses.values() for name in _used(recipe, loss)}
            for name in spec.train:
                if name not in reached and recipe.kinds[name] != "encoder":
                    yield (*location, "train"), f"none of the losses ({', '.join(spec.losses)}) depends on '{name}'."
    if recipe.assign not in fitted | trained:
        yield ("stages",), f"'{recipe.assign}' gives the result, but no stage fits it ('init') or trains it."


def _left_behind(recipe: Recipe) -> Problems:
    """Find a stage that changes the codes freely, and after which the part that assigns them never catches up."""
    [encoder] = candidates(recipe.kinds, "encoder")
    followers = {name for name, kind in recipe.kinds.items() if kind not in {"encoder", "decoder"}}
    culprit, has_learned, needs_init = None, False, False
    for name, stage in recipe.stages.items():
        used, changed = _parts_of(recipe, stage)
        if has_learned and encoder in changed and used.isdisjoint(followers):
            culprit = name
            # Small steps can follow a plain stage, but a pretrainer makes the codes anew.
            needs_init = recipe.model[str(recipe.assign)].starts_empty and not isinstance(stage, PlainStage)
        elif recipe.assign in _set_anew(stage) or (recipe.assign in used and not needs_init):
            culprit, has_learned, needs_init = None, True, False
    if culprit:
        yield (
            ("stages", culprit),
            f"this changes '{encoder}' after the last stage that fits '{recipe.assign}', which would then assign "
            f"codes that it has never seen. Stages run in the order written: move '{culprit}' up, or fit "
            f"'{recipe.assign}' again after it.",
        )


def _set_anew(stage: Pretrainer) -> list[str]:
    fitted = stage.init if isinstance(stage, PlainStage) else []
    return [*fitted, *(stage.start_from.parts if stage.start_from else ())]


def _parts_of(recipe: Recipe, stage: Pretrainer) -> tuple[set[str], set[str]]:
    """Return the parts that a stage uses in any way, and those of them whose weights it changes."""
    changed = set(stage.start_from.chosen(recipe.kinds) if stage.start_from else ())
    used = set()
    for spec in stage.components():
        used.update(_used(recipe, spec))
        changed.update(_trained(recipe, spec))
    return used | changed | set(_set_anew(stage)), changed


def _trained(recipe: Recipe, spec: Spec) -> list[str]:
    needed = [name for need in spec.needs() if need.trains for name in _meant(recipe, spec, need)]
    return [*needed, *spec.train] if isinstance(spec, Gradient) else needed


def _used(recipe: Recipe, spec: Spec) -> list[str]:
    return [name for need in spec.needs() for name in _meant(recipe, spec, need)]
