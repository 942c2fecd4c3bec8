"""The HTML file: the scripts and styles of static/, and the data as compressed blocks."""

import hashlib
import html
import json
import re
import zlib
from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files
from string import Template
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# What goes into the page's JSON. static/types.js has its fields.
Content: TypeAlias = dict[str, Any]

_IMPORT = re.compile(r'^import [^;]* from "\./(\w+\.js)";\n', re.MULTILINE)


def _static(name: str) -> str:
    return files("covey._page").joinpath("static").joinpath(name).read_text("utf-8")


@cache
def _script() -> str:
    """The modules as one, each after those that it imports. So they share one scope."""
    sources, waiting = {}, ["main.js"]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name] = _static(name)
            waiting += _IMPORT.findall(sources[name])
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in sources.items()})
    return "".join(_IMPORT.sub("", sources[name]) for name in order.static_order())


def _allowing(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def packed_texts(texts: Iterable[str]) -> bytes:
    """Each ends in a NUL, which none may hold."""
    joined = "".join([text.replace("\0", "\ufffd") + "\0" for text in texts])
    return zlib.compress(joined.encode(errors="replace"))


class Document:
    """Users' text is only ever in its blocks, where no browser reads it as markup."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        # What the reader is told of means and samples.
        self.notes: list[str] = []

    @property
    def n_bytes(self) -> int:
        return sum(map(len, self._blocks))

    def block(self, compressed: bytes, kind: str) -> Content:
        self._blocks.append(compressed)
        return {"block": len(self._blocks) - 1, "type": kind}

    def array(self, values: NDArray[Any], kind: str = "int32") -> Content:
        """All the first bytes come first, and so on, which compresses better."""
        cells = np.ascontiguousarray(values, np.dtype(kind).newbyteorder("<")).reshape(-1, 1)
        return self.block(zlib.compress(cells.view(np.uint8).T.tobytes()), kind)

    def texts(self, texts: Iterable[str]) -> Content:
        return self.block(packed_texts(texts), "text")

    def json(self, value: Any) -> Content:
        """For a large part of the content, so that `n_bytes` counts it."""
        return self.block(zlib.compress(json.dumps(value, allow_nan=False).encode()), "json")

    def as_html(self, title: str, content: Content) -> str:
        """The content is the last block, and refers to the others."""
        self.json(content | {"title": title, "notes": self.notes})
        script, style = _script(), _static("page.css")
        return Template(_static("page.html")).substitute(
            policy=f"default-src 'none'; script-src {_allowing(script)}; "
            f"style-src {_allowing(style)}; img-src data:; base-uri 'none'; form-action 'none'",
            title=html.escape(title.encode(errors="replace").decode()),
            style=f"<style>{style}</style>",
            script=f'<script type="module">{script}</script>',
            blocks="\n".join(
                f'<script type="application/octet-stream">{b64encode(block).decode()}</script>'
                for block in self._blocks
            ),
        )
