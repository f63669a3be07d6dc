"""The vectors of all parts: sign bits for a quick scan, and bytes for exact cosines."""

import numpy as np

from byheart.search.arrays import Array, Packed, Table, top

_BLOCK = 256  # rows turned into floats at a time


class Space:
    def __init__(self, width: int) -> None:
        self.width = width
        # One column for each 64 sign bits: scanning columns is several times faster than summing along rows.
        self._bit_columns = [f"bits{i}" for i in range(-(-width // 64))]
        bits = dict.fromkeys(self._bit_columns, np.uint64)
        self._parts = Table({"row": np.int64, "scale": np.float32, "vector": (np.int8, (width,)), **bits})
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

    def shortlist(self, vector: Array, standing: Array, count: int) -> Array:
        """The parts whose signs best agree with the vector's. A row's standing hides or favours its parts."""
        standing = standing.take(self.rows)
        if np.count_nonzero(standing) <= count:
            return standing.nonzero()[0]
        # The signs of the smallest components are mostly noise.
        sizes = np.abs(vector)
        unlike, telling = self._bits(np.array([vector <= 0, sizes > 0.6 * sizes.sum() / self.width]))
        agreement = standing * np.int16(self.width**0.5 / 2 + 1)  # a step is worth about one standard deviation
        for name, signs, mask in zip(self._bit_columns, unlike, telling, strict=True):
            same = self._parts[name] ^ signs
            same &= mask
            agreement += np.bitwise_count(same)
        agreement *= standing > 0
        return top(agreement, count)

    def cosines(self, parts: Array, vectors: Array) -> Array:
        """A row for each of the vectors, and a column for each part."""
        cosines = np.empty((len(vectors), len(parts)), np.float32)
        for start in range(0, len(parts), _BLOCK):
            block = self._parts["vector"].take(parts[start : start + _BLOCK], axis=0).astype(np.float32)
            # vecdot stays on this thread. A matrix product would wake BLAS's threads, which spin on a busy machine.
            cosines[:, start : start + _BLOCK] = np.vecdot(block, vectors[:, None])
        cosines *= self._parts["scale"].take(parts)
        return cosines

    def vectors(self, parts: Array) -> Array:
        vectors: Array = self._parts["vector"].take(parts, axis=0) * self._parts["scale"][parts, None]
        return vectors

    def pack(self, prefix: str) -> Packed:
        return self._parts.pack(prefix) | {prefix + "sum": self._sum.tobytes()}

    def load(self, prefix: str, packed: Packed) -> None:
        self._parts.load(prefix, packed)
        self._sum += np.frombuffer(packed[prefix + "sum"])

    def _bits(self, flags: Array) -> Array:
        packed = np.zeros((len(flags), 8 * len(self._bit_columns)), np.uint8)
        packed[:, : -(-self.width // 8)] = np.packbits(flags, axis=1)
        return packed.view(np.uint64)
