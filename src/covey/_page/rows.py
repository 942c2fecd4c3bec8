"""The rows that a page holds, with as many of their names and texts as fit."""

import numpy as np

from covey._display.annotations import Annotation, as_categories
from covey._inputs.mixed import CATEGORIES, DATES, Column
from covey._page.document import Content, Document, packed_texts
from covey._page.subject import Subject
from covey._utils.arrays import Indices, Names
from covey._utils.colours import as_hex

MAX_ROWS = 1 << 20
_MAX_ANNOTATIONS = 1 << 22
# Compressed bytes, of which the file takes 4/3: for the page, and at least for names and texts.
_PAGE_BYTES, _LEAST_TEXT_BYTES = 10_500_000, 3_000_000
# Text that compresses better than this would still be slow to open and to search.
_MAX_RATIO = 5
# Of a text, once they do not all fit.
_MAX_LETTERS = 1000


def format_of(column: Column) -> Content:
    """How its values are written. Dates are seconds from an origin, which is in milliseconds."""
    origin = int(column.key.astype("M8[ms]").astype(np.int64)) if column.kind == DATES else 0
    labels = list(map(str, column.key)) if isinstance(column.key, list) else []
    return {"kind": column.kind, "origin": origin, "labels": labels}


def field_of(annotation: Annotation, rows: Indices, document: Document) -> Content:
    column, colours = annotation.take(rows).column, annotation.colours
    low, high = (0, 1) if annotation.has_categories else annotation.limits
    if annotation.has_categories:  # of which it keeps those that these rows have
        used = as_categories(Column(column.values, CATEGORIES, list(range(len(colours)))))
        column, colours = used._replace(key=[column.key[k] for k in used.key]), colours[used.key]
    return format_of(column) | {
        "title": annotation.title,
        "values": document.array(column.values, "float64"),
        "colouring": {"colours": as_hex(colours), "low": low, "high": high},
    }


class HeldRows:
    """All of them if they fit; and else those that are `wanted`, and a random sample."""

    def __init__(self, subject: Subject, wanted: Indices) -> None:
        self.subject = subject
        most = min(MAX_ROWS, _MAX_ANNOTATIONS // max(len(subject.annotations), 1))
        drawn = np.append(wanted, np.random.default_rng(0).permutation(subject.n)[:most])
        firsts = np.sort(np.unique(drawn, return_index=True)[1])
        chosen = drawn[firsts[: max(most, len(wanted))]]
        self.numbers = np.sort(chosen)
        self._by_priority = self.index_of(chosen)

    @property
    def are_all(self) -> bool:
        return len(self.numbers) == self.subject.n

    def index_of(self, rows: Indices) -> Indices:
        return self.numbers.searchsorted(rows)

    def _strings(self, cells: Names, what: str, room: float, document: Document) -> Content:
        texts, total = list(map(str, cells[self.numbers[self._by_priority]])), len(self.numbers)
        is_long = what == "texts" and max(map(len, texts)) > _MAX_LETTERS
        if is_long and sum(map(len, texts)) > 2 * room:
            texts = [text[:_MAX_LETTERS] + "\u2026" * (len(text) > _MAX_LETTERS) for text in texts]
            document.notes.append(f"Long texts are cut to {_MAX_LETTERS:,} characters.")
        count = int(np.cumsum([len(text) + 1 for text in texts]).searchsorted(_MAX_RATIO * room))
        while True:
            kept = np.argsort(self._by_priority[:count])
            packed = packed_texts(texts[at] for at in kept.tolist())
            if len(packed) <= room:
                break
            count = int(0.97 * count * room / len(packed))
        if count < total:
            document.notes.append(
                f"The page holds the {what} of a sample: {count:,} of {self.subject.n:,} rows."
            )
        rows = None if count == total else document.array(self._by_priority[kept])
        return {"text": document.block(packed, "text"), "rows": rows}

    def content(self, document: Document) -> Content:
        """Names and texts take the room that is left, so this comes last."""
        subject, numbers = self.subject, self.numbers
        if not self.are_all:
            document.notes.append(
                f"Lists, strips and downloads have a sample of {len(numbers):,} of the "
                f"{subject.n:,} rows. The sizes count every row."
            )
        content: Content = {
            "total": subject.n,
            "numbers": None if self.are_all else document.array(numbers),
            "fields": [field_of(one, numbers, document) for one in subject.annotations],
            "names": None,
            "texts": None,
        }
        end = max(_PAGE_BYTES, document.n_bytes + _LEAST_TEXT_BYTES)
        if subject.rows.names is not None:
            room = (end - document.n_bytes) * (1 if subject.texts is None else 0.6)
            content["names"] = self._strings(subject.rows.names, "names", room, document)
        if subject.texts is not None:
            room = end - document.n_bytes
            content["texts"] = self._strings(subject.texts, "texts", room, document)
        return content
