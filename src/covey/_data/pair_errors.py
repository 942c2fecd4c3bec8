"""Errors about two rows, which whoever measures a part of a table can renumber."""

from typing import Any, Self

PAIR, OF_TWO_TABLES = "rows {row} and {column}", "row {row} and a row of the other table"


class PairError(Exception):
    """Its arguments are a row, a column, and a message that names them as {row} and {column}."""

    def __str__(self) -> str:
        row, column, message = self.args
        return str(message).replace("{row}", str(row)).replace("{column}", str(column))

    def among(self, rows: Any, columns: Any) -> Self:
        row, column, message = self.args
        message = message.replace(OF_TWO_TABLES, PAIR)
        return type(self)(int(rows[row]), int(columns[column]), message)


class NoDistance(PairError, ValueError):
    pass


class NoNumber(PairError, TypeError):
    pass
