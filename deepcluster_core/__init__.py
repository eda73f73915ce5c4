"""Composable deep clustering. These and `toolkit` are the public names: all that a plugin needs."""

from typing import TYPE_CHECKING, Any

from deepcluster_core.data.dataset import Dataset, Layout
from deepcluster_core.data.hints import Hints
from deepcluster_core.data.kinds import LARGEST_SMALL_IMAGE, in_one_unit, kind_of_rows
from deepcluster_core.data.labels import Labels, as_text
from deepcluster_core.data.preprocessing import Preprocessing
from deepcluster_core.data.rows import (
    Rows,
    check_size,
    chunks,
    count_distinct,
    dense,
    form_of,
    require_unit_range,
    sample,
)
from deepcluster_core.data.spilling import collected
from deepcluster_core.data.text import decode
from deepcluster_core.device.startup import choose_backend, load_keras
from deepcluster_core.errors import InputError, RunError, suggest
from deepcluster_core.interfaces.evaluator import (
    Bounds,
    Calibrator,
    Chooser,
    Combiner,
    Counter,
    Evaluator,
    Headline,
    Namer,
    Outcome,
)
from deepcluster_core.interfaces.gradient import Descent, Gradient
from deepcluster_core.interfaces.graph import Graph
from deepcluster_core.interfaces.judge import Judge
from deepcluster_core.interfaces.keras_file import KerasFile
from deepcluster_core.interfaces.loss import Columns, Loss, Survey
from deepcluster_core.interfaces.model import Batch, Context, Model
from deepcluster_core.interfaces.options import Options, Share, Units, Widths
from deepcluster_core.interfaces.parts import Adversary, Decoder, Encoder, Head, Prior
from deepcluster_core.interfaces.result import Result
from deepcluster_core.interfaces.section import Card, Section, Trait, colour
from deepcluster_core.interfaces.source import FileSource, Source
from deepcluster_core.interfaces.spec import Need, Spec, Tensor
from deepcluster_core.interfaces.stage import Pretrainer, Stage
from deepcluster_core.interfaces.transform import Augmentation, State, Transform
from deepcluster_core.interfaces.update import Update, Updater
from deepcluster_core.registry.catalogue import register
from deepcluster_core.registry.hooks import hookimpl
from deepcluster_core.training.progress import Position
from deepcluster_core.training.tensorboard import TensorBoard

if TYPE_CHECKING:
    from deepcluster_core.estimators import DeepClassifier, DeepClusterer, load_run


def __getattr__(name: str) -> Any:
    """The estimators import scikit-learn, which the quick commands should not wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'deepcluster_core' has no attribute '{name}'")
    from deepcluster_core import estimators

    return getattr(estimators, name)


__all__ = [
    "LARGEST_SMALL_IMAGE", "Adversary", "Augmentation", "Batch", "Bounds", "Calibrator", "Card", "Chooser", "Columns",
    "Combiner", "Context", "Counter", "Dataset", "Decoder", "DeepClassifier", "DeepClusterer", "Descent", "Encoder",
    "Evaluator", "FileSource", "Gradient", "Graph", "Head", "Headline", "Hints", "InputError", "Judge", "KerasFile",
    "Labels", "Layout", "Loss", "Model", "Namer", "Need", "Options", "Outcome", "Position", "Preprocessing",
    "Pretrainer", "Prior", "Result", "Rows", "RunError", "Section", "Share", "Source", "Spec", "Stage", "State",
    "Survey", "Tensor", "TensorBoard", "Trait", "Transform", "Units", "Update", "Updater", "Widths", "as_text",
    "check_size", "choose_backend", "chunks", "collected", "colour", "count_distinct", "decode", "dense", "form_of",
    "hookimpl", "in_one_unit", "kind_of_rows", "load_keras", "load_run", "register", "require_unit_range", "sample",
    "suggest",
]  # fmt: skip
