"""The error about two rows that cannot be measured."""


class NoDistance(ValueError):
    """Its arguments are a row, a column, whether those are of one table, and what is amiss."""

    def __str__(self) -> str:
        row, column, is_one_table, cause = self.args
        pair = (
            f"rows {row} and {column}"
            if is_one_table
            else f"row {row} and a row of the other table"
        )
        return f"{pair} {cause}, so they have no distance; fill in or drop one"
