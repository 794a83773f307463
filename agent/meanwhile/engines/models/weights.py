"""A safetensors file, read a slice at a time. Its own package cannot give numpy bfloat16."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from meanwhile.engines.models.progress import Progress

Floats = NDArray[np.float32]

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
# Small enough that no step holds the GIL, or puts off a cancel, for more than milliseconds.
_VALUES_PER_SLICE = 1 << 18


class Weights:
    def __init__(self, path: Path, progress: Progress) -> None:
        self._path = path
        self._progress = progress
        with path.open("rb") as file:
            self._header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self._start = file.tell()
        self._header.pop("__metadata__", None)
        self.shapes = {name: tuple(entry["shape"]) for name, entry in self._header.items()}
        progress.begin("converting", path.stat().st_size - self._start)

    def read(self, name: str) -> Floats:
        return np.concatenate(list(self.slices(name)))

    def slices(self, name: str, rows: int | None = None) -> Iterator[Floats]:
        """The tensor, cut along its first axis."""
        entry = self._header[name]
        length, *row_shape = self.shapes[name]
        row_size = math.prod(row_shape)
        rows = rows or max(1, _VALUES_PER_SLICE // row_size)
        stored_as = np.dtype(_STORED_AS[entry["dtype"]])
        with self._path.open("rb") as file:
            file.seek(self._start + entry["data_offsets"][0])
            for first in range(0, length, rows):
                data = file.read(min(rows, length - first) * row_size * stored_as.itemsize)
                values = np.frombuffer(data, stored_as)
                if entry["dtype"] == "BF16":  # the upper half of a float32
                    values = (values.astype("<u4") << 16).view("<f4")
                yield values.astype(np.float32, copy=False).reshape(-1, *row_shape)
                self._progress.advance(len(data))
