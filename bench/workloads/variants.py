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
        "pdist-64d-euclidean",
        "pdist-768d-euclidean",
        "linkage-matrix-median",
        "linkage-16d-average",
        "linkage-2d-ward",
        "linkage-million-single",
        "linkage-64d-single",
        "affinity-naffprop",
        "cf-tree-16d",
        "birch-2d",
    )
    variants = {
        "avx2": {"COVEY_SIMD": "avx2", "OPENBLAS_CORETYPE": "Haswell"},
        "one-thread": {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "RAYON")}
        | {"LOKY_MAX_CPU_COUNT": "1"},
    }
    for variant, environment in variants.items():
        for row in (row for row in rows if row.name in chosen):
            yield replace(
                row, name=f"{variant}-{row.name}", floor=1, aim=0, environment=environment
            )


def _on(rows, name, template, data, **changes):
    return replace(named(rows, template), name=name, data=data, floor=1, aim=0, **changes)


def small_rows(rows):
    """The same calls on small inputs."""
    on = partial(_on, rows)
    for n in (50, 500):
        data = partial(blobs, n, 8, centres=5)
        yield on(f"small-{n}-pdist", "pdist-8d-euclidean", data)
        yield on(f"small-{n}-average", "linkage-16d-average", data)
        yield on(f"small-{n}-affinity", "affinity-naffprop", data)
        yield on(f"small-{n}-birch", "birch-2d", data, sides=birch_sides(5), agree=None)


def public_rows(rows):
    """The same calls on public data, if COVEY_REFERENCE_DIR holds it."""
    if not (folder := os.environ.get("COVEY_REFERENCE_DIR")):
        return

    def public(name):
        return lambda: np.load(f"{folder}/data/{name}.npz")["X"]

    on = partial(_on, rows)
    # These have tied distances, so equally right trees and exemplars differ.
    yield on("public-a3-ward", "linkage-2d-ward", public("sipu_a3"), agree=None)
    yield on("public-birch1-ward", "linkage-2d-ward", public("sipu_birch1"), agree=None)
    yield on("public-letter-average", "linkage-16d-average", public("uci_letter"), agree=None)
    yield on("public-letter-single", "linkage-64d-single", public("uci_letter"))
    yield on("public-statlog-affinity", "affinity-naffprop", public("uci_statlog"), agree=None)
    yield on("public-birch1-birch", "birch-2d", public("sipu_birch1"), sides=birch_sides(100))
