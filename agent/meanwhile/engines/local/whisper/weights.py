"""Reads a CTranslate2 model file, which is how a converted Whisper is kept."""

import math
import struct
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

_FORMAT_VERSION = 6
_TYPES = ("float32", "int8", "int16", "int32", "float16")


class Place(NamedTuple):
    """Where a tensor is in the file."""

    dtype: str
    shape: tuple[int, ...]
    offset: int


class Weights:
    """The tensors of a model.bin, by name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.places: dict[str, Place] = {}
        with path.open("rb") as file:
            if (version := _number(file, "I")) != _FORMAT_VERSION:
                raise ValueError(f"its format is version {version}, not {_FORMAT_VERSION}")
            _kind, _revision = _text(file), _number(file, "I")
            for _ in range(_number(file, "I")):
                name = _text(file)
                shape = tuple(_number(file, "I") for _ in range(_number(file, "B")))
                dtype, size = _TYPES[_number(file, "B")], _number(file, "I")
                self.places[name] = Place(dtype, shape, file.tell())
                file.seek(size, 1)
            for _ in range(_number(file, "I")):
                alias, name = _text(file), _text(file)
                self.places[alias] = self.places[name]

    def read(self, name: str) -> NDArray[Any]:
        dtype, shape, offset = self.places[name]
        return np.fromfile(self.path, dtype, math.prod(shape), offset=offset).reshape(shape)

    def layers(self, stack: str) -> list[str]:
        """The prefixes of the encoder's or the decoder's layers, in order."""
        found = {name.split("/")[1] for name in self.places if name.startswith(f"{stack}/layer_")}
        return [f"{stack}/layer_{number}" for number in range(len(found - {"layer_norm"}))]


def _number(file: BinaryIO, kind: str) -> int:
    return int(struct.unpack(kind, file.read(struct.calcsize(kind)))[0])


def _text(file: BinaryIO) -> str:
    return file.read(_number(file, "H"))[:-1].decode()
