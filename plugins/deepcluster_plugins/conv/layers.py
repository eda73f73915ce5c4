"""The Keras side of the convolutional autoencoder."""

from typing import TYPE_CHECKING, Any

import keras
from keras import ops

from deepcluster_core import Context, Tensor
from deepcluster_core.toolkit import as_image
from deepcluster_core.toolkit.layers import DenseStack

if TYPE_CHECKING:
    from .parts import Conv


def _convolution(kind: Any, depth: int, stride: int, shape: tuple[int, ...], filters: int, context: Context) -> Any:
    start = keras.initializers.GlorotUniform(context.seed())
    layer = kind(filters, 3 if depth else 5, stride, "same", data_format="channels_last", kernel_initializer=start)
    layer.build((None, *shape))
    return layer


def _convolved(layer: Any, x: Tensor) -> Tensor:
    """On an image smaller than its kernel, oneDNN's gradient is a hundred times slower. Padding first avoids that."""
    size, stride = layer.kernel_size[0], layer.strides[0]
    if min(x.shape[1:3]) >= size:
        return layer(x)
    margins = [max(0, (side - 1) // stride * stride + size - side) for side in x.shape[1:3]]
    padded = ops.pad(x, [(0, 0), *((margin // 2, margin - margin // 2) for margin in margins), (0, 0)])
    return ops.conv(padded, layer.kernel, stride, "valid", "channels_last") + layer.bias


def _deconvolved(layer: Any, x: Tensor) -> Tensor:
    """The same for a transposed convolution. The result may be larger below and to the right."""
    size, stride = layer.kernel_size[0], layer.strides[0]
    if min(x.shape[1:3]) * stride >= size:
        return layer(x)
    margin = (size - stride) // 2
    whole = ops.conv_transpose(x, layer.kernel, stride, "valid", data_format="channels_last")
    return whole[:, margin:, margin:] + layer.bias


class Convolutions(keras.Layer):
    """`shapes` has the image's shape, and then each convolution's output."""

    def __init__(self, spec: "Conv", context: Context) -> None:
        super().__init__()
        shapes, self.convolutions = [as_image(context.row_shape)], []
        self.strides = tuple(2 if depth < spec.halvings else 1 for depth in range(len(spec.filters)))
        for depth, filters in enumerate(spec.filters):
            self.convolutions.append(
                _convolution(keras.layers.Conv2D, depth, self.strides[depth], shapes[-1], filters, context)
            )
            shapes.append(self.convolutions[-1].compute_output_shape((None, *shapes[-1]))[1:])
        self.norms = [keras.layers.BatchNormalization(momentum=0.9) for _ in spec.filters if spec.batch_norm]
        for norm, shape in zip(self.norms, shapes[1:], strict=False):
            norm.build((None, *shape))
        self.shapes, self.hidden = tuple(shapes), tuple(spec.hidden)
        activations = ["relu"] * len(spec.hidden) + ["linear"]
        self.dense = DenseStack(shapes[-1], spec.hidden, (spec.latent,), activations, context)
        self.built = True

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        """Return the codes."""
        x = ops.reshape(x, (-1, *self.shapes[0]))
        for depth, convolution in enumerate(self.convolutions):
            x = _convolved(convolution, x)
            x = ops.relu(self.norms[depth](x, training=training) if self.norms else x)
        return self.dense(x)

    def as_keras(self, x: Tensor) -> Tensor:
        """Do the same to a symbolic tensor, with Keras's own layers."""
        x = keras.layers.Reshape(self.shapes[0])(x)
        for depth, convolution in enumerate(self.convolutions):
            x = keras.layers.ReLU()(self.norms[depth](convolution(x)) if self.norms else convolution(x))
        return self.dense.as_keras(x)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        """Spare Keras a trial call."""
        return self.dense.compute_output_shape(input_shape)


class Deconvolutions(keras.Layer):
    """After each transposed convolution, the image is cut to the size that the encoder saw there."""

    def __init__(self, encoder: Convolutions, output: str, context: Context) -> None:
        super().__init__()
        shapes, hidden = tuple(map(tuple, encoder.shapes)), encoder.hidden[::-1]
        self.row_shape, self.activation, self.shapes = context.row_shape, output, shapes
        self.dense = DenseStack((context.code_size,), hidden, shapes[-1], ["relu"] * len(hidden) + ["linear"], context)
        self.convolutions = [
            _convolution(
                keras.layers.Conv2DTranspose,
                depth,
                encoder.strides[depth],
                shapes[depth + 1],
                shapes[depth][2],
                context,
            )
            for depth in range(len(shapes) - 1)
        ]
        self.built = True

    def logits(self, z: Tensor, training: bool = False) -> Tensor:
        """Return the output before its activation."""
        x = self.dense(z)
        for convolution, (height, width, _) in reversed(list(zip(self.convolutions, self.shapes, strict=False))):
            x = _deconvolved(convolution, ops.relu(x))[:, :height, :width]
        return ops.reshape(x, (-1, *self.row_shape))

    def call(self, z: Tensor, training: bool = False) -> Tensor:
        """Return the rows."""
        return keras.activations.get(self.activation)(self.logits(z))
