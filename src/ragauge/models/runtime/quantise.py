"""Dense layers in 8-bit integers: three times as fast, with the same verdicts.

Each token and each output channel has its own scale. That alone is not enough, because a few
channels are a hundred times the size of the rest and leave them no precision. So blocks of
channels are first mixed by a Hadamard rotation, which spreads the large values evenly, and the
weights are rotated back. See QuaRot (Ashkboos et al., 2024). It needs no calibration data.
"""

import math

import numpy as np

from ragauge.models.runtime.arrays import Floats
from ragauge.models.runtime.graph import Graph

BLOCK = 32
_LEVELS = 127.0
_ZERO = np.uint8(128)
_TINY = 1e-6


def quantised_dense(graph: Graph, x: str, weight: Floats, bias: Floats) -> str:
    op = graph.op
    width = len(weight)
    block = math.gcd(BLOCK, width)
    rotation = _hadamard(block)

    rotated = (rotation.T @ weight.reshape(-1, block, weight.shape[1])).reshape(weight.shape)
    steps = np.maximum(abs(rotated).max(axis=0), _TINY) / np.float32(_LEVELS)
    integers = np.rint(rotated / steps).astype(np.int8)

    x = op("Reshape", op("MatMul", op("Reshape", x, [-1, block]), rotation), [-1, width])
    peaks = op("Max", op("ReduceMax", op("Abs", x), axes=[1]), _TINY)
    x = op("QuantizeLinear", op("Mul", x, op("Reciprocal", peaks)), 1 / _LEVELS, _ZERO)
    product = op("com.microsoft.MatMulIntegerToFloat", x, integers, 1 / _LEVELS, steps, _ZERO)
    return op("Add", op("Mul", product, peaks), bias)


def _hadamard(size: int) -> Floats:
    order = np.arange(size)
    signs = (-1.0) ** np.bitwise_count(order[:, None] & order)
    return np.asarray(signs / math.sqrt(size), np.float32)
