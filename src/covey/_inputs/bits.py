"""Bits: the public table of packed booleans."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from covey._core.arguments import as_count
from covey._core.arrays import Table
from covey._core.compact import BitRows, Numbers
from covey._core.saving import Saved
from covey._inputs.names import checked_names


class Bits(Saved):
    """A table of booleans, such as fingerprints, at eight to a byte. It serves wherever X does.

    It takes row indexing, which always gives a table, and ``np.asarray`` unpacks it.

    Parameters
    ----------
    packed
        Bytes with a row for each point, as from ``np.packbits(table, axis=1)``. They are not
        copied.
    n_bits
        The table's columns; by default eight for each byte. Later bits are ignored.
    names
        A name for each row.

    Examples
    --------
    >>> bits = covey.Bits(np.packbits([[1, 1, 0], [0, 1, 1]], axis=1), n_bits=3)
    >>> bits
    Bits(2 rows of 3 bits)
    >>> covey.pdist(bits, "tanimoto").round(3)
    array([0.667])
    """

    def __init__(self, packed: Table, n_bits: int | None = None, *, names: Any = None) -> None:
        packed = np.asarray(packed)
        if packed.dtype != np.uint8:
            raise TypeError(
                f"packed must be the uint8 of np.packbits(table, axis=1), not {packed.dtype}; "
                "a boolean table needs no Bits"
            )
        if packed.ndim != 2 or not packed.shape[1]:
            raise ValueError(
                f"packed must be 2-D, with bytes for each point, not of shape {packed.shape}"
            )
        most = 8 * packed.shape[1]
        self.packed: NDArray[np.uint8] = packed
        self.n_bits = most if n_bits is None else as_count(n_bits, "n_bits", most=most)
        self.names = checked_names(None if names is None else list(names), len(packed))

    @property
    def shape(self) -> tuple[int, int]:
        """Its rows and its bits."""
        return len(self.packed), self.n_bits

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, rows: Any) -> "Bits":
        if isinstance(rows, tuple):
            if len(rows) != 2 or not (rows[1] is ... or np.all(rows[1] == slice(None))):
                raise IndexError("Bits takes an index of rows alone; np.asarray unpacks it")
            rows = rows[0]
        rows = rows if isinstance(rows, slice) or np.ndim(rows) else [rows]
        names = checked_names(self.names, len(self))
        return Bits(self.packed[rows], self.n_bits, names=None if names is None else names[rows])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("Bits cannot be unpacked without a copy")
        return np.asarray(np.unpackbits(self.packed, axis=1, count=self.n_bits).view(bool), dtype)

    def __repr__(self) -> str:
        return f"Bits({len(self)} rows of {self.n_bits} bits)"


def checked_bits(bits: Bits) -> BitRows:
    """A copy. The attributes are public, and so are checked again."""
    bits = Bits(bits.packed, bits.n_bits)
    rows, (whole, rest) = BitRows.empty(*bits.shape), divmod(bits.n_bits, 8)
    rows.packed[:, :whole] = bits.packed[:, :whole]
    if rest:
        rows.packed[:, whole] = bits.packed[:, whole] & (0xFF00 >> rest & 0xFF)
    return rows


def looks_packed(table: Numbers) -> bool:
    """Whether, in a sample of its rows, the eight bits of a byte are set about equally often.

    Counts and codes set their low bits far more than their high ones, and a mask has two values.
    """
    if not isinstance(table, np.ndarray) or table.dtype != np.uint8 or table.shape[1] < 16:
        return False
    sample = table[:: len(table) // 256 + 1].reshape(-1, 1)
    counts = np.unpackbits(sample, axis=1).sum(axis=0)
    return bool(counts.max() < 8 * counts.min()) and len(np.unique(sample)) > 2
