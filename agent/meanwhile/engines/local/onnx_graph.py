"""Writes an ONNX graph. The `onnx` package would do the same, but is a large install."""

import struct
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int64": 7}
_OPSETS = {"": 17, "com.microsoft": 1}
_IR_VERSION = 8

Attribute = int | float | list[int]


class Graph:
    """Operators, joined by the names of their values. The numbers below are onnx.proto's fields."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._names = (f"v{number}" for number in count())

    def input(self, name: str, dtype: DTypeLike = np.float32) -> str:
        tensor_type = _field(1, _field(1, _TYPES[np.dtype(dtype).name]))
        self._parts.append(_field(11, _field(1, name) + _field(2, tensor_type)))
        return name

    def constant(self, values: NDArray[Any] | np.generic) -> str:
        return self._tensor(values.dtype, values.shape, _field(9, values.tobytes()))

    def in_file(self, dtype: DTypeLike, shape: Sequence[int], file: str, offset: int) -> str:
        """A constant that the runtime reads for itself."""
        entries = {"location": file, "offset": str(offset)}
        place = b"".join(_field(13, _field(1, k) + _field(2, v)) for k, v in entries.items())
        return self._tensor(dtype, shape, place + _field(14, 1))

    def op(self, kind: str, *inputs: str, **attributes: Attribute) -> str:
        return self.op_with_outputs(1, kind, *inputs, **attributes)[0]

    def op_with_outputs(
        self, n: int, kind: str, *inputs: str, **attributes: Attribute
    ) -> list[str]:
        """`kind` may begin with its domain and a dot. An empty input is one that is left out."""
        outputs = [next(self._names) for _ in range(n)]
        domain, _, name = kind.rpartition(".")
        node = _fields(1, inputs) + _fields(2, outputs) + _field(4, name) + _field(7, domain)
        node += _fields(5, [_attribute(*each) for each in attributes.items()])
        self._parts.append(_field(1, node))
        return outputs

    def model(self, outputs: Sequence[str]) -> bytes:
        graph = b"".join(self._parts) + _fields(12, [_field(1, name) for name in outputs])
        opsets = [_field(1, domain) + _field(2, version) for domain, version in _OPSETS.items()]
        return _field(1, _IR_VERSION) + _field(7, graph) + _fields(8, opsets)

    def _tensor(self, dtype: DTypeLike, shape: Sequence[int], data: bytes) -> str:
        name = next(self._names)
        tensor = _fields(1, shape) + _field(2, _TYPES[np.dtype(dtype).name]) + _field(8, name)
        self._parts.append(_field(5, tensor + data))
        return name


def _attribute(name: str, value: Attribute) -> bytes:
    match value:
        case float():
            return _field(1, name) + _field(20, 1) + _varint(2 << 3 | 5) + struct.pack("<f", value)
        case int():
            return _field(1, name) + _field(20, 2) + _field(3, value)
        case _:
            return _field(1, name) + _field(20, 7) + _fields(8, value)


def _fields(number: int, values: Sequence[int | str | bytes]) -> bytes:
    return b"".join(_field(number, value) for value in values)


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    rest, low = divmod(value % 2**64, 128)
    return bytes([low | 128]) + _varint(rest) if rest else bytes([low])
