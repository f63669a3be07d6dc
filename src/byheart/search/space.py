"""The vectors of all parts: sign bits for a quick scan, and bytes for exact cosines."""

from collections.abc import Mapping

import numpy as np

from byheart.search.arrays import Array, Table, top

_BLOCK = 4096  # rows turned into floats at a time


class Space:
    def __init__(self, width: int) -> None:
        self.width = width
        # One column for each 64 sign bits: scanning columns is several times faster than summing along rows.
        self._bit_columns = [f"bits{i}" for i in range(-(-width // 64))]
        self._parts = Table(
            {"row": np.int32, "scale": np.float32, "vector": (np.int8, (width,))}
            | dict.fromkeys(self._bit_columns, np.uint64)
        )
        self._sum = np.zeros(width)

    def __len__(self) -> int:
        return len(self._parts)

    @property
    def nbytes(self) -> int:
        return self._parts.nbytes

    @property
    def rows(self) -> Array:
        """The row that each part belongs to."""
        return self._parts["row"]

    @property
    def mean(self) -> Array:
        return (self._sum / len(self)).astype(np.float32)

    def add(self, rows: Array, vectors: Array) -> None:
        scales = 1 / np.sqrt(np.einsum("pd,pd->p", vectors, vectors, dtype=np.float32).clip(1))
        self._sum += np.einsum("p,pd->d", scales, vectors, dtype=np.float64)
        bits = dict(zip(self._bit_columns, self._bits(vectors > 0).T, strict=True))
        self._parts.append(len(rows), row=rows, scale=scales, vector=vectors, **bits)

    def shortlist(self, vector: Array, visible: Array, count: int) -> Array:
        """The visible parts whose signs best agree with the vector's."""
        shown = visible.take(self.rows)
        if np.count_nonzero(shown) <= count:
            return shown.nonzero()[0]
        # The signs of the smallest components are mostly noise.
        sizes = np.abs(vector)
        signs, telling = self._bits(np.array([vector <= 0, sizes > 0.6 * sizes.mean()]))
        agreement = np.ones(len(self), np.int16)
        for name, sign, mask in zip(self._bit_columns, signs, telling, strict=True):
            same = self._parts[name] ^ sign
            same &= mask
            agreement += np.bitwise_count(same)
        agreement *= shown
        return top(agreement.astype(np.int32), count)

    def cosines(self, parts: Array, vector: Array) -> Array:
        # vecdot stays on this thread. A matrix product would wake BLAS's threads, which spin on a busy machine.
        blocks = (parts[start : start + _BLOCK] for start in range(0, len(parts) or 1, _BLOCK))
        dots = [np.vecdot(self._parts["vector"].take(block, axis=0).astype(np.float32), vector) for block in blocks]
        cosines: Array = np.concatenate(dots) * self._parts["scale"][parts]
        return cosines

    def vectors(self, parts: Array) -> Array:
        vectors: Array = self._parts["vector"].take(parts, axis=0) * self._parts["scale"][parts, None]
        return vectors

    def pack(self, prefix: str) -> dict[str, bytes]:
        return self._parts.pack(prefix) | {prefix + "sum": self._sum.tobytes()}

    def load(self, prefix: str, packed: Mapping[str, bytes]) -> None:
        self._parts.load(prefix, packed)
        self._sum += np.frombuffer(packed[prefix + "sum"])

    def _bits(self, flags: Array) -> Array:
        packed = np.zeros((len(flags), 8 * len(self._bit_columns)), np.uint8)
        packed[:, : -(-self.width // 8)] = np.packbits(flags, axis=1)
        return packed.view(np.uint64)
