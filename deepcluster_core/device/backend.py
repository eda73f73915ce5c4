"""All that differs between TensorFlow and JAX: taking a gradient, and compiling."""

import contextlib
import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from deepcluster_core.data.rows import Rows, dense
from deepcluster_core.device.variables import assign
from deepcluster_core.errors import InputError, RunError
from deepcluster_core.interfaces.spec import Tensor

Variables = Sequence[Any]
Objective = Callable[[], tuple[Tensor, Any]]
"""Returns the value to differentiate, and other tensors to hand back."""
Step = Callable[[dict[str, Tensor], Tensor], Tensor]
"""Takes whole columns and the indices of a batch. Trains on it, and returns a vector of values."""
Steps = Callable[[dict[str, Tensor], np.ndarray, int], Tensor]
"""Takes whole columns, a row of indices per step and how many of those to run. Returns the values' sums."""

BLACKWELL = 10  # the compute capability of the first cards for which TensorFlow's wheels have no kernels


class OperationError(RunError):
    """An operation refused its values, as TensorFlow's do with some that are not finite. JAX passes those on."""


class TensorFlow:
    """Real variables and a tape, in graph mode: on a CPU, XLA's matrix products are slower than oneDNN's."""

    def __init__(self) -> None:
        import tensorflow

        self.tf = tensorflow
        self.tf.get_logger().setLevel(logging.ERROR)
        self.gpu: dict[str, Any] | None = None
        if cards := self.tf.config.list_physical_devices("GPU"):
            self.gpu = self.tf.config.experimental.get_device_details(cards[0])
            with contextlib.suppress(RuntimeError):  # a program that has used its cards already keeps them
                self.tf.config.set_visible_devices(cards[0], "GPU")
            # Unlike jit_compile, this leaves alone the operations that XLA lacks: `fetch`, and the warping of images.
            self.tf.config.optimizer.set_jit("autoclustering")

    def device(self) -> str:
        """Name the device in use."""
        return "CPU" if self.gpu is None else f"GPU ({self.gpu.get('device_name', 'unnamed')})"

    def caveat(self) -> str | None:
        """Say what is known to be wrong with this backend on the device."""
        if self._capability() < BLACKWELL:
            return None
        return (
            "TensorFlow may have no kernels for a card this new, and then fails or compiles for a long time. "
            'Use JAX: pip install ".[jax-cuda]", and set KERAS_BACKEND=jax.'
        )

    def has_bfloat16(self) -> bool:
        """Tell whether the device multiplies in bfloat16 itself. Emulation is slower than float32."""
        if self.gpu is not None:
            return self._capability() >= 8
        flags = Path("/proc/cpuinfo")
        return os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1" and flags.exists() and "avx512_bf16" in flags.read_text()

    def gradients(self, objective: Objective, trained: Variables, state: Variables) -> tuple[list[Tensor], Any]:
        """Differentiate by `trained`. The objective may assign to `state`."""
        watched = [variable.value for variable in trained]
        with self.tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(watched)
            value, extras = objective()
        return tape.gradient(value, watched, unconnected_gradients="zero"), extras

    def fetch(self, x: Rows, indices: Tensor) -> Tensor:
        """Inside a compiled step, read rows that are not on the device."""
        rows = self.tf.numpy_function(lambda chosen: _rows_at(x, chosen), [indices], "float32", stateful=False)
        return self.tf.ensure_shape(rows, (*indices.shape, *x.shape[1:]))

    def fuse(self, function: Callable[..., None]) -> Callable[..., None]:
        """Merge a function's element-wise operations into one pass over memory."""
        return self.tf.function(function, jit_compile=True, autograph=False)

    def compile(self, function: Callable[..., Any], variables: Variables) -> Callable[..., Any]:
        """Compile a function that only reads the variables."""
        compiled = self.tf.function(function, autograph=False)

        def call(*inputs: Tensor) -> Any:
            with self._exact_products(), self._plain_errors():
                return compiled(*inputs)

        return call

    def compile_steps(self, step: Step, variables: Variables) -> Steps:
        """Compile a loop of training steps."""
        tf = self.tf

        @tf.function(autograph=False)
        def run(columns: dict[str, Tensor], indices: Tensor, count: Tensor) -> Tensor:
            def body(index: Tensor, values: Any) -> tuple[Tensor, Any]:
                return index + 1, values.write(index, step(columns, indices[index]))

            start = (0, tf.TensorArray("float32", size=count))
            _, values = tf.while_loop(lambda index, _: index < count, body, start, parallel_iterations=1)
            return tf.reduce_sum(values.stack(), axis=0)

        def call(columns: dict[str, Tensor], indices: np.ndarray, count: int) -> Tensor:
            with self._plain_errors():
                return run(columns, tf.constant(indices), tf.constant(count))

        return call

    def _capability(self) -> int:
        return (self.gpu or {}).get("compute_capability", (0,))[0]

    @contextlib.contextmanager
    def _exact_products(self) -> Iterator[None]:
        """By default a GPU multiplies with 10 bits of precision, and would assign some rows unlike a CPU."""
        settings = self.tf.config.experimental
        before = settings.tensor_float_32_execution_enabled()
        settings.enable_tensor_float_32_execution(False)
        try:
            yield
        finally:
            settings.enable_tensor_float_32_execution(before)

    @contextlib.contextmanager
    def _plain_errors(self) -> Iterator[None]:
        """TensorFlow's message is a long traceback, and its last line has the cause."""
        try:
            yield
        except self.tf.errors.InvalidArgumentError as error:
            without_nodes = re.sub(r"\[\[.*|\[Op:.*", "", error.message).strip()
            cause = without_nodes.rpartition("\n")[2].strip(" .")
            raise OperationError(f"TensorFlow refused an operation ({cause}).") from error


class Jax:
    """Pure functions: every variable's value goes in through a `StatelessScope`, and comes back out."""

    def __init__(self) -> None:
        import jax

        self.jax = jax
        if jax.config.values["jax_cuda_visible_devices"] == "all":
            jax.config.update("jax_cuda_visible_devices", "0")  # or it would open every card
        if (platforms := jax.config.values["jax_platforms"]) and "cpu" not in platforms.split(","):
            jax.config.update("jax_platforms", f"{platforms},cpu")  # `fetch` runs there

    def device(self) -> str:
        """Name the device in use."""
        device = self.jax.devices()[0]
        return "CPU" if device.platform == "cpu" else f"{device.platform.upper()} ({device.device_kind})"

    def caveat(self) -> str | None:
        """Say what is known to be wrong with this backend on the device."""
        return None

    def has_bfloat16(self) -> bool:
        """Tell whether the device multiplies in bfloat16 itself. On a CPU, XLA does not."""
        return float(getattr(self.jax.devices()[0], "compute_capability", 0)) >= 8

    def gradients(self, objective: Objective, trained: Variables, state: Variables) -> tuple[list[Tensor], Any]:
        """Differentiate by `trained`. The objective may assign to `state`."""
        # A nested scope does not see the outer one, so the current values are copied in.
        current = list(zip(state, _values(state), strict=True))

        def pure(weights: list[Tensor]) -> tuple[Tensor, Any]:
            with keras.StatelessScope([*current, *zip(trained, weights, strict=True)]) as scope:
                value, extras = objective()
            return value, (extras, [scope.get_current_value(variable) for variable in state])

        gradients, (extras, changed) = self.jax.grad(pure, has_aux=True)(_values(trained))
        assign(state, changed)
        return gradients, extras

    def fetch(self, x: Rows, indices: Tensor) -> Tensor:
        """Inside a compiled step, read rows that are not on the device."""
        rows = self.jax.ShapeDtypeStruct((*indices.shape, *x.shape[1:]), "float32")
        return self.jax.pure_callback(lambda chosen: _rows_at(x, chosen), rows, indices)

    def fuse(self, function: Callable[..., None]) -> Callable[..., None]:
        """Return the function as it is: XLA already fuses the whole step."""
        return function

    def compile(self, function: Callable[..., Any], variables: Variables) -> Callable[..., Any]:
        """Compile a function that only reads the variables."""

        @self.jax.jit
        def pure(values: list[Tensor], *inputs: Tensor) -> Any:
            with (
                keras.StatelessScope(zip(variables, values, strict=True)),
                self.jax.default_matmul_precision("highest"),  # as in `TensorFlow._exact_products`
            ):
                return function(*inputs)

        return lambda *inputs: pure(_values(variables), *inputs)

    def compile_steps(self, step: Step, variables: Variables) -> Steps:
        """Compile a loop of training steps. The count is a tensor, so a short last call compiles nothing."""
        jax = self.jax

        def pure(values: list[Tensor], columns: dict[str, Tensor], indices: Tensor, count: Tensor) -> Any:
            def advance(index: Tensor, values: list[Tensor]) -> tuple[list[Tensor], Tensor]:
                with keras.StatelessScope(zip(variables, values, strict=True)):
                    reported = step(columns, indices[index])
                    return _values(variables), reported

            def body(index: Tensor, carried: Any) -> Any:
                values, reported = advance(index, carried[0])
                return values, carried[1] + reported

            zeros = jax.numpy.zeros_like(jax.eval_shape(advance, 0, values)[1])
            return jax.lax.fori_loop(0, count, body, (values, zeros))

        compiled = jax.jit(pure)

        def run(columns: dict[str, Tensor], indices: np.ndarray, count: int) -> Tensor:
            values, sums = compiled(_values(variables), columns, indices, count)
            assign(variables, values)
            return sums

        return run


def _values(variables: Variables) -> list[Tensor]:
    return [variable.value for variable in variables]


def _rows_at(x: Rows, indices: Any) -> np.ndarray:
    return np.asarray(dense(x[np.asarray(indices)]), np.float32)


def _select() -> TensorFlow | Jax:
    match keras.backend.backend():
        case "tensorflow":
            return TensorFlow()
        case "jax":
            return Jax()
        case other:
            raise InputError(f"Keras was imported on '{other}', but dcluster runs on 'tensorflow' or 'jax'.")


backend = _select()
