"""Checked weights of rows."""

from covey._inputs.labelled import by_row, labelled
from covey._inputs.tables import as_floats
from covey._utils.arrays import Floats, Names, Table

# Products of two weights with a squared distance must stay within float64.
WEIGHT_RANGE = (1e-30, 1e30)


def as_weights(
    weights: Table | None,
    n: int,
    names: Names | None,
    *,
    least: float = WEIGHT_RANGE[0],
    first_row: int = 0,
) -> Floats | None:
    """One positive weight for each of n rows with these names, as a copy."""
    if weights is None:
        return None
    given = labelled(weights)
    values: Floats = by_row(as_floats(given, "weights"), given, names, "weights").copy()
    if values.shape != (n,):
        raise ValueError(f"weights must have one value a row, shape ({n},), not {values.shape}")
    bad = ~((values >= least) & (values <= WEIGHT_RANGE[1]))
    if bad.any():
        row = int(bad.argmax())
        raise ValueError(
            f"weights must be positive, at least {least:g} and at most {WEIGHT_RANGE[1]:g}, "
            f"but row {row + first_row} has {values[row]}"
        )
    return values
