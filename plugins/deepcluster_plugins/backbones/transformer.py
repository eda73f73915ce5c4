"""The forward pass of BERT and of DINOv2, in Keras, from weights in the format of the transformers library."""

import math
from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
from keras import ops

from deepcluster_core import Tensor

APART = -1e9  # added to the attention between tokens of different texts


class _Transformer(keras.Model):
    def __init__(self, config: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__(dtype="float32")
        self.depth, self.heads = config["num_hidden_layers"], config["num_attention_heads"]
        self.epsilon = config["layer_norm_eps"]
        self.named = {
            name: keras.Variable(np.asarray(array.T if array.ndim == 2 else array, np.float32), trainable=False)
            for name, array in arrays.items()
        }
        self.built = True

    def dense(self, x: Tensor, name: str) -> Tensor:
        return ops.matmul(x, self.named[f"{name}.weight"]) + self.named[f"{name}.bias"]

    def norm(self, x: Tensor, name: str) -> Tensor:
        centred = x - ops.mean(x, axis=1, keepdims=True)
        scale = ops.rsqrt(ops.mean(ops.square(centred), axis=1, keepdims=True) + self.epsilon)
        return centred * scale * self.named[f"{name}.weight"] + self.named[f"{name}.bias"]

    def attention(self, x: Tensor, name: str, length: int, bias: Tensor = None) -> Tensor:
        """`x` has a row for each token. They attend within runs of this length."""
        size = x.shape[1] // self.heads

        def by_head(role: str) -> Tensor:
            values = ops.reshape(self.dense(x, f"{name}.{role}"), (-1, length, self.heads, size))
            return ops.transpose(values, (0, 2, 1, 3))

        scores = ops.einsum("bhqd,bhkd->bhqk", by_head("query") / math.sqrt(size), by_head("key"))
        shares = ops.softmax(scores if bias is None else scores + bias)
        mixed = ops.transpose(ops.matmul(shares, by_head("value")), (0, 2, 1, 3))
        return ops.reshape(mixed, (-1, x.shape[1]))


class Bert(_Transformer):
    """Takes lines of token embeddings. Several texts share a line, and each token has the number of its own."""

    def call(self, inputs: tuple[Tensor, Tensor]) -> Tensor:
        """Return each token's output."""
        tokens, owners = inputs
        length, width = ops.shape(tokens)[1], tokens.shape[2]  # Keras may compile it for any length
        bias = ops.where(owners[:, None, :, None] == owners[:, None, None, :], 0.0, APART)
        x = self.norm(ops.reshape(tokens, (-1, width)), "embeddings.LayerNorm")
        for layer in (f"encoder.layer.{depth}" for depth in range(self.depth)):
            attended = self.attention(x, f"{layer}.attention.self", length, bias)
            x = x + self.dense(attended, f"{layer}.attention.output.dense")
            x = self.norm(x, f"{layer}.attention.output.LayerNorm")
            hidden = ops.gelu(self.dense(x, f"{layer}.intermediate.dense"), approximate=False)
            x = self.norm(x + self.dense(hidden, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
        return ops.reshape(x, (-1, length, width))


class Dino(_Transformer):
    """Takes images as flat patches. `places` has what is added at each: the first is the class token."""

    def call(self, patches: Tensor) -> Tensor:
        """Return each image's class token."""
        _, count, values = patches.shape
        length, width = count + 1, self.named["places"].shape[2]
        tokens = ops.reshape(self.dense(ops.reshape(patches, (-1, values)), "patch"), (-1, count, width))
        x = ops.reshape(ops.pad(tokens, [(0, 0), (1, 0), (0, 0)]) + self.named["places"], (-1, width))
        for layer in (f"encoder.layer.{depth}" for depth in range(self.depth)):
            attended = self.attention(self.norm(x, f"{layer}.norm1"), f"{layer}.attention.attention", length)
            x = x + self.dense(attended, f"{layer}.attention.output.dense") * self._gate(layer, 1)
            if layer.endswith(f".{self.depth - 1}"):  # from here on, only the class tokens count
                x = x[::length]
            x = x + self._mlp(self.norm(x, f"{layer}.norm2"), f"{layer}.mlp") * self._gate(layer, 2)
        return self.norm(x, "layernorm")

    def _gate(self, layer: str, number: int) -> Tensor:
        return self.named[f"{layer}.layer_scale{number}.lambda1"]

    def _mlp(self, x: Tensor, name: str) -> Tensor:
        if f"{name}.fc1.weight" in self.named:
            return self.dense(ops.gelu(self.dense(x, f"{name}.fc1"), approximate=False), f"{name}.fc2")
        gate, values = ops.split(self.dense(x, f"{name}.weights_in"), 2, axis=1)  # the largest model's SwiGLU
        return self.dense(ops.silu(gate) * values, f"{name}.weights_out")
