"""Rows again, under other conditions and on other inputs."""

import os
from dataclasses import replace
from functools import partial

import numpy as np
from benchmarks.data import blobs

from .birch import birch_sides
from .row import named


def variant_rows(rows):
    """Some of the rows again, with both sides held to AVX2 or to one thread."""
    chosen = (
        "D2 euclidean",
        "D3 euclidean",
        "H1 median",
        "H2 average",
        "H3 ward",
        "H6 single",
        "H7 single",
        "A2 naffprop",
        "B1 16-D",
        "B2 2-D",
    )
    variants = {
        "AVX2": {"COVEY_SIMD": "avx2", "OPENBLAS_CORETYPE": "Haswell"},
        "one thread": {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "RAYON")}
        | {"LOKY_MAX_CPU_COUNT": "1"},
    }
    for variant, environment in variants.items():
        for row in (row for row in rows if row.name in chosen):
            yield replace(
                row, name=f"V {variant}: {row.name}", floor=1, aim=0, environment=environment
            )


def other_input_rows(rows):
    """The same calls on small inputs, and on public data if COVEY_REFERENCE_DIR holds it."""

    def on(name, template, data, **changes):
        return replace(named(rows, template), name=name, data=data, floor=1, aim=0, **changes)

    for n in (50, 500):
        data = partial(blobs, n, 8, centres=5)
        yield on(f"M n={n} pdist", "D1 euclidean", data)
        yield on(f"M n={n} average", "H2 average", data)
        yield on(f"M n={n} affinity", "A2 naffprop", data)
        yield on(f"M n={n} birch", "B2 2-D", data, sides=birch_sides(5), agree=None)

    if folder := os.environ.get("COVEY_REFERENCE_DIR"):

        def public(name):
            return lambda: np.load(f"{folder}/data/{name}.npz")["X"]

        # These have tied distances, so equally right trees and exemplars differ.
        yield on("R ward, a3", "H3 ward", public("sipu_a3"), agree=None)
        yield on("R ward, birch1", "H3 ward", public("sipu_birch1"), agree=None)
        yield on("R average, letter", "H2 average", public("uci_letter"), agree=None)
        yield on("R single, letter", "H7 single", public("uci_letter"))
        yield on("R affinity, statlog", "A2 naffprop", public("uci_statlog"), agree=None)
        yield on("R birch, birch1", "B2 2-D", public("sipu_birch1"), sides=birch_sides(100))
