"""The tables of docs/benchmarks.md. Each stands under a comment that names it."""

import re
from pathlib import Path

from workloads import TABLES

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
HEADER = "| row | covey, s | peer | peer, s | ratio | floor / aim | notes |\n" + "| --- " * 7 + "|"


def write_row(name: str, line: str) -> None:
    """The table's other rows keep their figures, so a run may stop and go on."""
    (table,) = (table for table, rows in TABLES.items() for row in rows if row.name == name)
    before, mark, rest = PAGE.read_text("utf-8").partition(f"<!-- table: {table} -->\n")
    if not mark:
        raise ValueError(f"{PAGE.name} has no place for the table {table!r}")
    old = re.match(r"\n?(\|.*\n)*", rest)[0]
    lines = {kept.split()[1]: kept for kept in old.strip().splitlines()} | {name: line}
    new = "\n".join([HEADER, *(lines[row.name] for row in TABLES[table] if row.name in lines)])
    PAGE.write_text(f"{before}{mark}\n{new}\n{rest[len(old) :]}", "utf-8")
