"""Whether a recipe's components fit together. Each check yields pairs of a place and a problem."""

from deepcluster_core.errors import suggest
from deepcluster_core.interfaces.evaluator import Chooser, Combiner, Counter
from deepcluster_core.interfaces.gradient import Gradient
from deepcluster_core.interfaces.model import parts_of_kind
from deepcluster_core.interfaces.options import Location
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.spec import Need, Spec
from deepcluster_core.interfaces.stage import PlainStage, Pretrainer
from deepcluster_core.recipe.order import Problems, order_problems
from deepcluster_core.recipe.placement import Placed
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.registry.catalogue import Registry

CANDIDATE_KEYS = ("preprocess", "model", "assign", "stages", "clusters", "precision")


def assigners(recipe: Recipe) -> list[str]:
    """Return the parts that could give the result."""
    kinds = ("head",) if recipe.split else ("prior", "head")
    return [name for name, kind in recipe.kinds.items() if kind in kinds]


def problems(recipe: Recipe, registry: Registry) -> list[tuple[Location, str]]:
    """Return every misfit. The order of training is judged only once the parts are known to exist."""
    found = [*_outline(recipe), *_result(recipe)]
    for placed in recipe.placed():
        location, spec = placed.location, placed.spec
        found += _names(recipe, location, spec)
        for need in spec.needs():
            if text := _unmet(recipe, placed, need, registry):
                found.append((location, text))
        if spec.supervised and not recipe.split:
            found.append((location, f"'{spec.name}' learns from labels, so the recipe needs a 'split'."))
        if isinstance(spec, PlainStage):
            found += _stage(recipe, location, spec)
    return found or order_problems(recipe)


def candidate_problems(recipe: Recipe) -> Problems:
    """Check what a recipe with candidates needs as a whole. Each of them is then checked as a recipe."""
    if recipe.split:
        yield ("candidates",), "these are compared without labels. Compare classifiers with 'dcluster sweep'."
    choosers = len(recipe.evaluators(Chooser))
    if choosers != 1:
        yield ("evaluate",), f"candidates need exactly one evaluator that chooses among them, not {choosers}."
    for name, settings in recipe.candidates.items():
        for key in settings:
            if key.partition(".")[0] not in CANDIDATE_KEYS:
                yield ("candidates", name, key), f"a candidate cannot change this. {suggest(key, CANDIDATE_KEYS)}"


def _outline(recipe: Recipe) -> Problems:
    encoders = len(parts_of_kind(recipe.kinds, "encoder"))
    if encoders != 1:
        yield ("model",), f"a model has exactly one encoder, not {encoders}."
    if not recipe.split and recipe.clusters in {None, 1}:
        yield ("clusters",), "a clustering needs a number of clusters, 2 or more. Give it here or with -k."
    if recipe.split and recipe.clusters and not parts_of_kind(recipe.kinds, "prior"):
        yield ("clusters",), "this classifier has no clusters: its labels decide the number of classes."
    if recipe.split and recipe.hints:
        yield ("hints",), "a classifier learns from its labels. Hints are for a clustering."
    if recipe.split and recipe.distinct:
        yield ("distinct",), "a classifier trains on all its training rows, since copies may differ in their labels."
    if recipe.split and recipe.split.validation + recipe.split.test >= 1:
        yield ("split",), "validation and test leave no rows for training."
    combiners, counters = len(recipe.evaluators(Combiner)), len(recipe.evaluators(Counter))
    if recipe.repeats > 1 and combiners != 1:
        yield ("evaluate",), f"repeats need exactly one evaluator that combines them, not {combiners}."
    if recipe.bounds and counters != 1:
        yield ("evaluate",), f"'clusters: auto' needs exactly one evaluator that counts them, not {counters}."


def _result(recipe: Recipe) -> Problems:
    choices = assigners(recipe)
    if not choices:
        yield ("model",), f"no part can give the result. Add a {'head' if recipe.split else 'prior or a head'}."
    elif recipe.assign not in choices:
        yield ("assign",), f"name the part that gives the result, one of: {', '.join(choices)}."


def _names(recipe: Recipe, location: Location, spec: Spec) -> Problems:
    named = {"using": getattr(spec, "using", [])}
    if isinstance(spec, PlainStage):
        named["init"] = spec.init
    if isinstance(spec, Gradient):
        named["train"] = spec.train
        if all(name in recipe.model and not recipe.model[name].trainable for name in spec.train):
            yield (*location, "train"), f"'{recipe.model[spec.train[0]].name}' has no weights to train."
    if isinstance(spec, Pretrainer) and spec.start_from:
        named["start_from"] = spec.start_from.parts
    for key, names in named.items():
        for name in names:
            if name not in recipe.model:
                yield (*location, key), f"the model has no part '{name}'. {suggest(name, recipe.model)}"


def _unmet(recipe: Recipe, placed: Placed, need: Need, registry: Registry) -> str | None:
    names, who = placed.meant(need), f"'{placed.spec.name}'"
    claim = f"{who} {need.why or f'uses the {need.kind}'}"
    if not names:
        return None if need.optional else f"{claim}, and the model has no {need.kind}. {_able(need, registry)}"
    if len(names) > 1:
        return f"{claim}, and the model has several: {', '.join(names)}. Choose one with 'using'."
    part = recipe.model[names[0]]
    if need.trains and not part.trainable and need.ability is None:
        return f"{who} trains the {need.kind}, and '{part.name}' has no weights to train."
    if need.ability is None or need.ability in part.abilities():
        return None
    could_with_other_options = need.hint and need.ability in part.provides
    advice = need.hint if could_with_other_options else _able(need, registry)
    return f"{claim}, and '{part.name}' cannot. {advice}"


def _able(need: Need, registry: Registry) -> str:
    parts = [part for part in registry.of_kind(Part) if part.kind == need.kind]
    able = [part.name for part in parts if need.ability is None or need.ability in part.provides]
    plural = "Adversaries" if need.kind == "adversary" else f"{need.kind.capitalize()}s"
    return f"{plural} that can: {', '.join(able) or 'none installed'}."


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
