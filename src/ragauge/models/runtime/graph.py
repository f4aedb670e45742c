"""Writes an ONNX file. The few protobuf fields that it takes are not worth a 70 MB dependency.

Field numbers are those of onnx.proto.
"""

import struct
from collections.abc import Mapping
from itertools import count
from typing import Any, BinaryIO

import numpy as np

WEIGHTS_FILE = "weights.bin"
_IR_VERSION = 9
_OPSETS = {"": 17, "com.microsoft": 1}
_ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int64": 7}
_INLINE_BYTES = 1024
_PAGE = 4096


class Graph:
    """Nodes in order. Large constants go straight to `weights`, and so never pile up in memory."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._fields: list[bytes] = []
        self._names = (f"v{number}" for number in count())

    def input(self, name: str, dtype: str) -> str:
        self._fields.append(_field(11, _value_info(name, dtype)))
        return name

    def output(self, name: str, value: str) -> None:
        self._node("Identity", [value], name, {})
        self._fields.append(_field(12, _value_info(name, "float32")))

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. An input is a value's name, or else a constant. Returns its output's name."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        return self._node(kind, names, next(self._names), attributes)

    def serialise(self) -> bytes:
        opsets = (_field(8, _field(1, name) + _field(2, n)) for name, n in _OPSETS.items())
        graph = _field(2, "encoder") + b"".join(self._fields)
        return _field(1, _IR_VERSION) + b"".join(opsets) + _field(7, graph)

    def _node(self, kind: str, inputs: list[str], name: str, attributes: Mapping[str, Any]) -> str:
        domain, _, operator = kind.rpartition(".")
        node = _repeated(1, inputs) + _field(2, name) + _field(4, operator) + _field(7, domain)
        node += _repeated(5, (_attribute(*item) for item in attributes.items()))
        self._fields.append(_field(1, node))
        return name

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        name = next(self._names)
        tensor = _repeated(1, array.shape) + _field(2, _ELEMENT_TYPES[array.dtype.name])
        if array.nbytes <= _INLINE_BYTES:
            tensor += _field(9, array.tobytes())
        else:
            self._weights.write(bytes(-self._weights.tell() % _PAGE))
            place = {"location": WEIGHTS_FILE, "offset": self._weights.tell()}
            place["length"] = self._weights.write(array.tobytes())
            tensor += _repeated(13, (_field(1, k) + _field(2, str(v)) for k, v in place.items()))
            tensor += _field(14, 1)
        self._fields.append(_field(5, tensor + _field(8, name)))
        return name


def _value_info(name: str, dtype: str) -> bytes:
    return _field(1, name) + _field(2, _field(1, _field(1, _ELEMENT_TYPES[dtype])))


def _attribute(name: str, value: float | int | list[int]) -> bytes:
    if isinstance(value, float):
        return _field(1, name) + _varint(2 << 3 | 5) + struct.pack("<f", value) + _field(20, 1)
    if isinstance(value, int):
        return _field(1, name) + _field(3, value) + _field(20, 2)
    return _field(1, name) + _repeated(8, value) + _field(20, 7)


def _repeated(number: int, values: Any) -> bytes:
    return b"".join(_field(number, value) for value in values)


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    payload = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(payload)) + payload


def _varint(value: int) -> bytes:
    value %= 1 << 64
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])
