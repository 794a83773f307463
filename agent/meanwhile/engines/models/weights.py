"""Safetensors files, read a slice at a time. Their own package cannot give numpy bfloat16."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meanwhile.engines.models.progress import Progress

Floats = NDArray[np.float32]

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
# Small enough that no step holds the GIL, or puts off a cancel, for more than milliseconds.
_VALUES_PER_SLICE = 1 << 18


class Weights:
    """The tensors of one model, which may be spread over several files."""

    def __init__(self, paths: Sequence[Path], progress: Progress) -> None:
        self._progress = progress
        self._header: dict[str, dict[str, Any]] = {}
        size = 0
        for path in paths:
            with path.open("rb") as file:
                header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
                place = {"path": path, "start": file.tell()}
                size += path.stat().st_size - file.tell()
            header.pop("__metadata__", None)
            self._header |= {name: entry | place for name, entry in header.items()}
        self.shapes = {name: tuple(entry["shape"]) for name, entry in self._header.items()}
        progress.begin("converting", size)

    def read(self, name: str) -> Floats:
        return np.concatenate(list(self.slices(name)))

    def slices(self, name: str, rows: int | None = None) -> Iterator[Floats]:
        """The tensor, cut along its first axis."""
        entry = self._header[name]
        length, *row_shape = self.shapes[name]
        row_size = math.prod(row_shape)
        rows = rows or max(1, _VALUES_PER_SLICE // row_size)
        stored_as = np.dtype(_STORED_AS[entry["dtype"]])
        with entry["path"].open("rb") as file:
            file.seek(entry["start"] + entry["data_offsets"][0])
            for first in range(0, length, rows):
                data = file.read(min(rows, length - first) * row_size * stored_as.itemsize)
                values = np.frombuffer(data, stored_as)
                if entry["dtype"] == "BF16":  # the upper half of a float32
                    values = (values.astype("<u4") << 16).view("<f4")
                yield values.astype(np.float32, copy=False).reshape(-1, *row_shape)
                self._progress.advance(len(data))
