"""Composable deep clustering. These are the public names: all that a plugin needs. None imports Keras."""

from deepcluster_core.data.dataset import Dataset, check_size, require_unit_range
from deepcluster_core.data.labels import Labels, as_text
from deepcluster_core.errors import InputError, RunError
from deepcluster_core.interfaces.evaluator import Combiner, Evaluator, Outcome
from deepcluster_core.interfaces.loss import Columns, Loss, Survey
from deepcluster_core.interfaces.model import Batch, Context, Model
from deepcluster_core.interfaces.options import Options, Share, Units, Widths
from deepcluster_core.interfaces.parts import Adversary, Decoder, Encoder, Head, Prior
from deepcluster_core.interfaces.source import FileSource, Source
from deepcluster_core.interfaces.spec import Need, Spec, Tensor
from deepcluster_core.interfaces.stage import Pretrainer, Stage
from deepcluster_core.interfaces.transform import Augmentation, State, Transform
from deepcluster_core.interfaces.update import Update, Updater
from deepcluster_core.registry.hooks import hookimpl
from deepcluster_core.runs.saving import load_run
from deepcluster_core.training.specs import Descent

__all__ = [
    "Adversary", "Augmentation", "Batch", "Columns", "Combiner", "Context", "Dataset", "Decoder", "Descent", "Encoder",
    "Evaluator", "FileSource", "Head", "InputError", "Labels", "Loss", "Model", "Need", "Options", "Outcome",
    "Pretrainer", "Prior", "RunError", "Share", "Source", "Spec", "Stage", "State", "Survey", "Tensor", "Transform",
    "Units", "Update", "Updater", "Widths", "as_text", "check_size", "hookimpl", "load_run", "require_unit_range",
]  # fmt: skip
