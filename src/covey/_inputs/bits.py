"""Bits: the public table of packed booleans."""

import copy
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from covey._inputs.labelled import labelled
from covey._inputs.names import checked_names, listed_names, shown
from covey._utils.arguments import as_choice, as_count
from covey._utils.arrays import Table
from covey._utils.compact import BitRows
from covey._utils.saving import Saved

# Each byte with its bits in the other order.
_REVERSED = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


def _unsigned(packed: NDArray[Any]) -> NDArray[np.uint8]:
    return packed if packed.dtype == np.uint8 else packed.view(np.uint8) ^ np.uint8(128)


class Bits(Saved):
    """A table of booleans, such as fingerprints, at eight to a byte. It serves wherever X does.

    It takes row indexing, which always gives a table, and ``np.asarray`` unpacks it.

    Parameters
    ----------
    packed
        Bytes with a row for each point: the uint8 of ``np.packbits(table, axis=1)``, or those less
        128 as int8, which sentence-transformers calls "binary". They are not copied.
    n_bits
        The table's columns; by default eight for each byte. Later bits are ignored, unless they
        show that the bytes have the other ``bitorder``, which is an error.
    bitorder
        "big" if a byte's first column is its highest bit, as NumPy packs them by default; "little"
        if it is the lowest, as in RDKit's binary text and FPS files.
    names
        A name for each row; by default a frame's or a series' index.

    Examples
    --------
    >>> bits = covey.Bits(np.packbits([[1, 1, 0], [0, 1, 1]], axis=1), n_bits=3)
    >>> bits
    Bits(2 rows of 3 bits)
    >>> covey.pdist(bits, "tanimoto").round(3)
    array([0.667])
    """

    bitorder: Literal["big", "little"] = "big"

    def __init__(
        self,
        packed: Table,
        n_bits: int | None = None,
        *,
        bitorder: Literal["big", "little"] = "big",
        names: Any = None,
    ) -> None:
        given = labelled(packed)
        self.packed: NDArray[Any] = np.asarray(given.native)
        self.bitorder = bitorder
        self.n_bits = self._checked_count(n_bits)
        names = listed_names(names)
        self.names = checked_names(shown(given.names) if names is None else names, len(self.packed))
        self._refuse_other_order()

    def _checked_count(self, n_bits: int | None) -> int:
        packed = self.packed
        as_choice(self.bitorder, "bitorder", ("big", "little"))
        if packed.dtype not in (np.uint8, np.int8):
            raise TypeError(
                f"packed must be the uint8 of np.packbits(table, axis=1), or int8, not "
                f"{packed.dtype}; a boolean table needs no Bits"
            )
        if packed.ndim != 2 or not packed.shape[1]:
            raise ValueError(
                f"packed must be 2-D, with bytes for each point, not of shape {packed.shape}"
            )
        most = 8 * packed.shape[1]
        return most if n_bits is None else as_count(n_bits, "n_bits", most=most)

    def _refuse_other_order(self) -> None:
        """Packing leaves 0 in the spare bits of the last byte."""
        if not 0 < (spare := 8 * self.packed.shape[1] - self.n_bits) < 8:
            return
        used = np.unpackbits(
            np.bitwise_or.reduce(_unsigned(self.packed[:, -1])), bitorder=self.bitorder
        )
        if used[-spare:].any() and not used[:spare].any():
            other = "little" if self.bitorder == "big" else "big"
            raise ValueError(
                f"packed has bits set past n_bits={self.n_bits}, and would have none in the other "
                f"order; pass bitorder={other!r}"
            )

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
        names, part = checked_names(self.names, len(self)), copy.copy(self)
        part.packed, part.names = self.packed[rows], None if names is None else names[rows]
        part._checked_count(part.n_bits)
        return part

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("Bits cannot be unpacked without a copy")
        bits = np.unpackbits(_unsigned(self.packed), 1, self.n_bits, self.bitorder)
        return np.asarray(bits.view(bool), dtype)

    def __repr__(self) -> str:
        return f"Bits({len(self)} rows of {self.n_bits} bits)"


def checked_bits(bits: Bits) -> BitRows:
    """A copy. The attributes are public, and so are checked again."""
    bits = copy.copy(bits)
    bits.packed = np.asarray(bits.packed)
    n_bits = bits._checked_count(bits.n_bits)
    packed = _unsigned(bits.packed)
    packed = packed if bits.bitorder == "big" else _REVERSED[packed]
    rows, (whole, rest) = BitRows.empty(len(packed), n_bits), divmod(n_bits, 8)
    rows.packed[:, :whole] = packed[:, :whole]
    if rest:
        rows.packed[:, whole] = packed[:, whole] & (0xFF00 >> rest & 0xFF)
    return rows
