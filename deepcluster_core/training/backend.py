"""All that differs between TensorFlow and JAX: taking a gradient, and compiling."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.spec import Tensor
from deepcluster_core.training.snapshots import assign

Variables = Sequence[Any]
Objective = Callable[[], tuple[Tensor, Any]]
"""Returns the value to differentiate, and other tensors to hand back."""
Step = Callable[[dict[str, Tensor], Tensor], Tensor]
"""Takes whole columns and the indices of a batch. Trains on it, and returns a vector of values."""
Steps = Callable[[dict[str, Tensor], np.ndarray, int], Tensor]
"""Takes whole columns, a row of indices per step and how many of those to run. Returns the values' sums."""


class TensorFlow:
    """Real variables and a tape, in graph mode: on a CPU, XLA's matrix products are slower than oneDNN's."""

    def __init__(self) -> None:
        import tensorflow

        self.tf = tensorflow
        self.tf.get_logger().setLevel(logging.ERROR)

    def device(self) -> str:
        """Name the device in use."""
        if gpus := self.tf.config.list_physical_devices("GPU"):
            return f"GPU ({self.tf.config.experimental.get_device_details(gpus[0]).get('device_name', 'unnamed')})"
        return "CPU"

    def has_bfloat16(self) -> bool:
        """Tell whether the device multiplies in bfloat16 itself. Emulation is slower than float32."""
        if gpus := self.tf.config.list_physical_devices("GPU"):
            return self.tf.config.experimental.get_device_details(gpus[0]).get("compute_capability", (0,))[0] >= 8
        flags = Path("/proc/cpuinfo")
        return os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1" and flags.exists() and "avx512_bf16" in flags.read_text()

    def gradients(self, objective: Objective, trained: Variables, state: Variables) -> tuple[list[Tensor], Any]:
        """Differentiate by `trained`. The objective may assign to `state`."""
        watched = [variable.value for variable in trained]
        with self.tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(watched)
            value, extras = objective()
        return tape.gradient(value, watched, unconnected_gradients="zero"), extras

    def fetch(self, x: np.ndarray, indices: Tensor) -> Tensor:
        """Inside a compiled step, read rows that are not on the device."""
        rows = self.tf.numpy_function(lambda chosen: x[chosen], [indices], "float32", stateful=False)
        return self.tf.ensure_shape(rows, (*indices.shape, *x.shape[1:]))

    def fuse(self, function: Callable[..., None]) -> Callable[..., None]:
        """Merge a function's element-wise operations into one pass over memory."""
        return self.tf.function(function, jit_compile=True, autograph=False)

    def compile(self, function: Callable[..., Any], variables: Variables) -> Callable[..., Any]:
        """Compile a function that only reads the variables."""
        return self.tf.function(function, autograph=False)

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

        return lambda columns, indices, count: run(columns, tf.constant(indices), tf.constant(count))


class Jax:
    """Pure functions: every variable's value goes in through a `StatelessScope`, and comes back out."""

    def __init__(self) -> None:
        import jax

        self.jax = jax

    def device(self) -> str:
        """Name the device in use."""
        device = self.jax.devices()[0]
        return "CPU" if device.platform == "cpu" else f"{device.platform.upper()} ({device.device_kind})"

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

    def fetch(self, x: np.ndarray, indices: Tensor) -> Tensor:
        """Inside a compiled step, read rows that are not on the device."""
        rows = self.jax.ShapeDtypeStruct((*indices.shape, *x.shape[1:]), "float32")
        return self.jax.pure_callback(lambda chosen: x[np.asarray(chosen)], rows, indices)

    def fuse(self, function: Callable[..., None]) -> Callable[..., None]:
        """Return the function as it is: XLA already fuses the whole step."""
        return function

    def compile(self, function: Callable[..., Any], variables: Variables) -> Callable[..., Any]:
        """Compile a function that only reads the variables."""

        @self.jax.jit
        def pure(values: list[Tensor], *inputs: Tensor) -> Any:
            # By default a GPU multiplies with 10 bits of precision, and would assign some rows unlike a CPU.
            with (
                keras.StatelessScope(zip(variables, values, strict=True)),
                self.jax.default_matmul_precision("highest"),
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


def _select() -> TensorFlow | Jax:
    match keras.backend.backend():
        case "tensorflow":
            return TensorFlow()
        case "jax":
            return Jax()
        case other:
            raise InputError(f"Keras was imported on '{other}', but dcluster runs on 'tensorflow' or 'jax'.")


backend = _select()
