"""stubtest cannot see the parameters of a compiled constructor, so these are read from source."""

import ast
import re
from pathlib import Path

import covey


def constructors_in_stub(text):
    for kind in ast.parse(text).body:
        for method in getattr(kind, "body", ()):
            if getattr(method, "name", None) == "__init__":
                yield kind.name, [a.arg for a in (*method.args.args, *method.args.kwonlyargs)]


def source_of(kernel):
    text = kernel.read_text("utf-8")
    parts = re.findall(r'^include "(.*)"', text, re.M)
    return text + "".join(kernel.with_name(part).read_text("utf-8") for part in parts)


def parameters_in_kernel(text, kind):
    listed = re.search(rf"class {kind}\b.*?def __init__\((.*?)\):", text, re.DOTALL)[1]
    return re.findall(r"(\w+)(?:=[^,]*)?(?:,|\s*$)", re.sub(r"\[.*?\]", "", listed))


def test_each_constructor_has_its_stubs_parameters():
    count = 0
    for stub in Path(covey.__file__).parent.rglob("*.pyi"):
        for kind, names in constructors_in_stub(stub.read_text("utf-8")):
            assert parameters_in_kernel(source_of(stub.with_suffix(".pyx")), kind) == names, kind
            count += 1
    assert count > 20
