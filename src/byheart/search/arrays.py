"""The array tools that the index is made of."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
Packed = dict[str, bytes | memoryview]

_STRIDE = 13


class Table:
    """Named columns of equal length, with spare room so that appending is cheap."""

    def __init__(self, types: Mapping[str, DTypeLike]) -> None:
        self._buffers = {name: np.zeros(0, dtype) for name, dtype in types.items()}
        self._columns = dict(self._buffers)
        self._size = self._room = 0

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    @property
    def nbytes(self) -> int:
        return sum(buffer.nbytes for buffer in self._buffers.values())

    def append(self, count: int, **values: ArrayLike) -> None:
        """Add rows. A column that is not given holds zeros."""
        start, self._size = self._size, self._size + count
        if self._size > self._room:
            self._room = self._size + self._size // 4 + 8
            for name, column in self._columns.items():
                self._buffers[name] = np.zeros((self._room, *column.shape[1:]), column.dtype)
                self._buffers[name][:start] = column
        self._columns = {name: buffer[: self._size] for name, buffer in self._buffers.items()}
        for name, value in values.items():
            self._columns[name][start:] = value

    def pack(self, prefix: str) -> Packed:
        return {prefix + name: raw(column) for name, column in self._columns.items()}

    def load(self, prefix: str, packed: Packed) -> None:
        """Fill an empty table from what `pack` gave."""
        columns = {
            name: np.frombuffer(packed[prefix + name], column.dtype).reshape(-1, *column.shape[1:])
            for name, column in self._columns.items()
        }
        self.append(max(map(len, columns.values())), **columns)


def raw(array: Array) -> memoryview:
    """Its bytes, not copied."""
    return array.reshape(-1).view(np.uint8).data


def top(values: Array, count: int) -> Array:
    """The places of the highest positive values, in rising order of place. Later places win ties."""
    # A sample gives a bound that few values pass. Partitioning them all is several times slower, given many ties.
    sample = np.sort(values[::_STRIDE]) if len(values) > _STRIDE * count else values[:0]
    rank = 3 * count // (2 * _STRIDE) + 6
    bound = sample[-rank] if len(sample) > rank else 0
    places = (values >= bound if bound > 0 else values > 0).nonzero()[0]
    if len(places) < count and bound > 0:
        places = (values > 0).nonzero()[0]
    if len(places) > count:
        places = np.sort(places[values[places].argsort(kind="stable")[-count:]])
    return places


def ranges(starts: Array, counts: Array) -> tuple[Array, Array]:
    """The ranges joined end to end, and where each begins in the result."""
    offsets = counts.cumsum() - counts
    return (starts - offsets).repeat(counts) + np.arange(counts.sum()), offsets
