"""Whisper's encoder and decoder as ONNX graphs, over the 8-bit weights of a model.bin."""

import numpy as np

from meanwhile.engines.local.onnx_graph import Graph
from meanwhile.engines.local.whisper.weights import Weights

_ATTENTION = "com.microsoft.MultiHeadAttention"
_GELU = "com.microsoft.Gelu"


def encoder(weights: Weights) -> bytes:
    """From `features` to the keys and values of the sound, for each of the decoder's layers."""
    net = _Network(weights, "encoder")
    x = net.convolution(net.input("features"), "encoder/conv1", stride=1)
    x = net.op("Transpose", net.convolution(x, "encoder/conv2", stride=2), perm=[0, 2, 1])
    length = net.op("Shape", x, start=1, end=2)
    positions = net.weight("encoder/position_encodings/encodings")
    x = net.op("Add", x, net.op("Slice", positions, net.integers(0), length))
    for layer in weights.layers("encoder"):
        name = f"{layer}/self_attention"
        attended = net.op(_ATTENTION, *net.projections(x, name, 3), num_heads=net.heads)
        x = net.feed_forward(net.op("Add", x, net.linear(attended, f"{name}/linear_1")), layer)
    x = net.norm(x, "encoder")
    heard = []
    for layer in weights.layers("decoder"):
        both = net.linear(x, f"{layer}/attention/linear_1")
        for half in net.op_with_outputs(2, "Split", both, axis=-1):
            by_head = net.op("Reshape", half, net.integers(0, 0, net.heads, -1))
            heard.append(net.op("Transpose", by_head, perm=[0, 2, 1, 3]))
    return net.model(heard)


def decoder(weights: Weights) -> bytes:
    """From embedded `tokens` to the logits after those at `rows`, and the next `past`.

    `heard0`, `heard1`… are the encoder's outputs, and `past0`… those of the earlier tokens.
    """
    net = _Network(weights, "decoder")
    x, present = net.input("tokens"), []
    for number, layer in enumerate(weights.layers("decoder")):
        pair = (2 * number, 2 * number + 1)
        name, past = f"{layer}/self_attention", [net.input(f"past{each}") for each in pair]
        inputs = (*net.projections(x, name, 3), "", "", "", *past)
        attended, *kept = net.op_with_outputs(
            3, _ATTENTION, *inputs, num_heads=net.heads, unidirectional=1
        )
        present += kept
        x = net.op("Add", x, net.linear(attended, f"{name}/linear_1"))
        name, heard = f"{layer}/attention", [net.input(f"heard{each}") for each in pair]
        attended = net.op(_ATTENTION, *net.projections(x, name, 1), *heard, num_heads=net.heads)
        x = net.feed_forward(net.op("Add", x, net.linear(attended, f"{name}/linear_2")), layer)
    x = net.norm(net.op("Gather", x, net.input("rows", np.int64), axis=1), "decoder")
    return net.model([net.linear(x, "decoder/projection"), *present])


class _Network(Graph):
    def __init__(self, weights: Weights, stack: str) -> None:
        super().__init__()
        self._weights = weights
        self.heads = int(weights.read(f"{stack}/num_heads"))

    def weight(self, name: str) -> str:
        return self.constant(self._weights.read(name))

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def convolution(self, x: str, name: str, stride: int) -> str:
        scale = self._weights.read(f"{name}/weight_scale")[:, None, None]
        kernel = self.constant(self._weights.read(f"{name}/weight") / scale)
        x = self.op("Conv", x, kernel, self.weight(f"{name}/bias"), strides=[stride], pads=[1, 1])
        return self.op(_GELU, x)

    def norm(self, x: str, name: str) -> str:
        gamma, beta = (self.weight(f"{name}/layer_norm/{part}") for part in ("gamma", "beta"))
        return self.op("LayerNormalization", x, gamma, beta, epsilon=1e-5)

    def projections(self, x: str, name: str, parts: int) -> list[str]:
        x = self.linear(self.norm(x, name), f"{name}/linear_0")
        return self.op_with_outputs(parts, "Split", x, axis=-1) if parts > 1 else [x]

    def feed_forward(self, x: str, layer: str) -> str:
        wide = self.op(_GELU, self.linear(self.norm(x, f"{layer}/ffn"), f"{layer}/ffn/linear_0"))
        return self.op("Add", x, self.linear(wide, f"{layer}/ffn/linear_1"))

    def linear(self, x: str, name: str) -> str:
        """Each position is scaled to 8 bits by itself, as a few have far larger values."""
        one, zero_point = self.constant(np.float32(1)), self.constant(np.uint8(128))
        lowest = self.op("Neg", self.op("ReduceMin", x, axes=[-1]))
        peak = self.op("Max", self.op("ReduceMax", x, axes=[-1]), lowest)
        step = self.op("Div", peak, self.constant(np.float32(127)))
        x = self.op("Mul", x, self.op("Reciprocal", step))
        x = self.op("QuantizeLinear", x, one, zero_point)
        dtype, shape, offset = self._weights.places[f"{name}/weight"]
        matrix = self.op("Transpose", self.in_file(dtype, shape, self._weights.path.name, offset))
        steps = self.constant(1 / self._weights.read(f"{name}/weight_scale"))
        x = self.op("com.microsoft.MatMulIntegerToFloat", x, matrix, one, steps, zero_point)
        x, bias = self.op("Mul", x, step), f"{name}/bias"
        return self.op("Add", x, self.weight(bias)) if bias in self._weights.places else x
