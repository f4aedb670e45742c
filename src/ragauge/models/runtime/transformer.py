"""The forward pass of BERT, RoBERTa and DeBERTa, written out as ONNX nodes.

The graph reads one sequence at a time. It needs no padding and no mask, and a text's result
cannot depend on what it was batched with. Word vectors are looked up outside it, so that the
largest table is never loaded.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ragauge.core.errors import ModelError
from ragauge.models.runtime.architecture import Architecture
from ragauge.models.runtime.arrays import Floats
from ragauge.models.runtime.checkpoint import Checkpoint
from ragauge.models.runtime.graph import Graph

Dense = Callable[[Graph, str, Floats, Floats], str]
"""Adds `x @ weight + bias` to a graph, given x, the weight and the bias."""

_ACTIVATIONS = {
    "gelu": "com.microsoft.Gelu",
    "gelu_new": "com.microsoft.FastGelu",
    "relu": "Relu",
    "tanh": "Tanh",
}
_END = 1 << 62


def exact_dense(graph: Graph, x: str, weight: Floats, bias: Floats) -> str:
    return graph.op("Add", graph.op("MatMul", x, weight), bias)


class Transformer:
    """Outputs the last hidden `states` of the tokens in `kept`, and a classifier's `logits`."""

    def __init__(
        self, graph: Graph, shape: Architecture, weights: Checkpoint, dense: Dense = exact_dense
    ) -> None:
        self.graph, self.shape, self.weights, self.dense = graph, shape, weights, dense
        self.op = graph.op
        self.heads = shape.num_attention_heads
        self.head_size = shape.hidden_size // self.heads
        self.scale = (self.head_size * (1 + len(shape.relative_terms))) ** -0.5

    def write(self, classifies: bool) -> None:
        x = embedded = self._norm("embeddings.LayerNorm", self.graph.input("vectors", "float32"))
        for number in range(self.shape.num_hidden_layers):
            layer = f"encoder.layer.{number}"
            attended = self._attention(f"{layer}.attention.self", x)
            if number == self.shape.num_hidden_layers - 1:
                kept = self.graph.input("kept", "int64")  # the rest need not be finished
                x, attended = (self.op("Gather", value, kept) for value in (x, attended))
            x = self._residual(f"{layer}.attention.output", attended, x)
            inner = self._linear(f"{layer}.intermediate.dense", x)
            x = self._residual(f"{layer}.output", self._activate(self.shape.hidden_act, inner), x)
            if number == 0 and self.shape.conv_kernel_size:
                x = self._convolution(embedded, x)
        self.graph.output("states", x)
        if classifies:
            self.graph.output("logits", self._classify(self.op("Slice", x, [0], [1], [0])))

    def _attention(self, name: str, x: str) -> str:
        suffix = "_proj" if self.shape.model_type == "deberta-v2" else ""
        parts = [self._parameters(f"{name}.{part}{suffix}") for part in ("query", "key", "value")]
        parts[0] = (parts[0][0] * self.scale, parts[0][1] * self.scale)
        weight, bias = (np.concatenate(items, axis=-1) for items in zip(*parts, strict=True))
        joined = self.dense(self.graph, x, weight, bias)
        split = self.op("Reshape", joined, [0, 3 * self.heads, self.head_size])
        by_head = self.op("Transpose", split, perm=[1, 0, 2])
        query, key, value = (
            self.op("Slice", by_head, [part * self.heads], [(part + 1) * self.heads], [0])
            for part in range(3)
        )
        scores = self._products(query, key)
        if "c2p" in self.shape.relative_terms:
            table = self._position_table(name, "key", 1.0)
            scores = self.op("Add", scores, self._by_distance(query, table, self._backward))
        if "p2c" in self.shape.relative_terms:
            table = self._position_table(name, "query", self.scale)
            term = self._by_distance(key, table, self._forward)
            scores = self.op("Add", scores, self.op("Transpose", term, perm=[0, 2, 1]))
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), value)
        return self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), [0, -1])

    def _position_table(self, name: str, part: str, scale: float) -> Floats:
        """The projected relative positions, by head. They depend on no input."""
        table = self.weights["encoder.rel_embeddings.weight"]
        if "encoder.LayerNorm.weight" in self.weights:
            table -= table.mean(axis=1, keepdims=True)
            table /= np.sqrt(table.var(axis=1, keepdims=True) + self.shape.layer_norm_eps)
            table *= self.weights["encoder.LayerNorm.weight"]
            table += self.weights["encoder.LayerNorm.bias"]
        own = f"{name}.pos_{part}_proj"
        weight, bias = self._parameters(
            own if f"{own}.weight" in self.weights else f"{name}.{part}_proj"
        )
        projected = (table @ weight + bias) * np.float32(scale)
        return projected.reshape(len(table), self.heads, -1).transpose(1, 0, 2)

    def _by_distance(self, tokens: str, table: Floats, rows: str) -> str:
        """Each token times the position vector for its distance to each other token.

        Token i's products with all 2n distances are computed, and column j - i + n is wanted
        for token j. Reading the rows again one column shorter shifts each by its own index.
        """
        products = self._products(tokens, self.op("Gather", table, rows, axis=1))
        flat = self.op("Slice", self.op("Reshape", products, [0, -1]), self._length, [_END], [1])
        skewed = self.op("Reshape", flat, self.op("Concat", [0], self._length, [-1], axis=0))
        return self.op("Slice", skewed, [0], self._length, [2])

    @cached_property
    def _length(self) -> str:
        return self.op("Shape", "vectors", end=1)

    @cached_property
    def _forward(self) -> str:
        return self.graph.input("forward_rows", "int64")

    @cached_property
    def _backward(self) -> str:
        return self.graph.input("backward_rows", "int64")

    def _convolution(self, embedded: str, x: str) -> str:
        channels = self.op("Unsqueeze", self.op("Transpose", embedded), [0])
        mixed = self.op(
            "Conv",
            channels,
            self.weights["encoder.conv.conv.weight"],
            self.weights["encoder.conv.conv.bias"],
            pads=[self.shape.conv_kernel_size // 2] * 2,
            group=self.shape.conv_groups,
        )
        tokens = self.op("Transpose", self.op("Squeeze", mixed, [0]))
        summed = self.op("Add", x, self._activate(self.shape.conv_act, tokens))
        return self._norm("encoder.conv.LayerNorm", summed)

    def _classify(self, first: str) -> str:
        hidden, last = "pooler.dense", "classifier"
        if "classifier.out_proj.weight" in self.weights:
            hidden, last = "classifier.dense", "classifier.out_proj"
        activation = "gelu" if self.shape.model_type in ("deberta-v2", "electra") else "tanh"
        pooled = exact_dense(self.graph, first, *self._parameters(hidden))
        activated = self._activate(activation, pooled)
        return exact_dense(self.graph, activated, *self._parameters(last))

    def _products(self, left: str, right: str) -> str:
        return self.op("MatMul", left, self.op("Transpose", right, perm=[0, 2, 1]))

    def _residual(self, name: str, x: str, skipped: str) -> str:
        summed = self.op("Add", self._linear(f"{name}.dense", x), skipped)
        return self._norm(f"{name}.LayerNorm", summed)

    def _linear(self, name: str, x: str) -> str:
        return self.dense(self.graph, x, *self._parameters(name))

    def _parameters(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[f"{name}.weight"].T, self.weights[f"{name}.bias"]

    def _norm(self, name: str, x: str) -> str:
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, gain, bias, epsilon=self.shape.layer_norm_eps)

    def _activate(self, name: str, x: str) -> str:
        if name not in _ACTIVATIONS:
            raise ModelError(f'The activation "{name}" is not supported: export the model to ONNX.')
        return self.op(_ACTIVATIONS[name], x)
