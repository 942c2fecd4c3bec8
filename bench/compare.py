"""Print covey's time beside its peers', as a Markdown table.

    python bench/compare.py                     every row
    python bench/compare.py pdist linkage-2d    the rows whose names start with these words
    python bench/compare.py --write             and put the figures into docs/benchmarks.md

Each side runs in a process of its own, with default settings, every core and its input checks, and
the best of three runs counts. The results are compared. The exit status is 1 if a floor or a
comparison fails.
"""

import argparse
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from importlib import import_module
from pathlib import Path

from datasets import CACHE

from page import HEADER, write_row
from workloads import ROWS
from workloads.row import named

# Calls shorter than this are repeated until it has passed, and the best of them all counts.
MIN_SECONDS = 1.5
WARMING_ROWS = 20_000
# A row with any of these notes does not hold.
FAULTS = DIFFERS, TOO_SLOW, TOO_LARGE = (
    "**results differ**",
    "**under the floor**",
    "**over the limit**",
)


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def measure_here(row, side):
    warnings.simplefilter("ignore")
    if row.runs == 1:  # which then must not count the import
        import_module("covey")
    call, data = row.sides[side], row.data()
    if side in row.compiled:
        call(data[:WARMING_ROWS])
    before, times, spent, result = peak_bytes(), [], 0, None
    # The first call also imports its library.
    while len(times) < row.runs or (row.runs > 1 and spent < MIN_SECONDS):
        del result
        start = time.perf_counter()
        result = call(data)
        times.append(time.perf_counter() - start)
        spent += times[-1] if len(times) > 1 else 0
    peak = peak_bytes()
    memory = (peak - before) / data.nbytes if row.max_extra else peak / 1e9
    return min(times), memory, row.summary(result, data)


def measure(row, side):
    # These variables can hold BLAS to a slower kernel than its best.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "result"
        # A direct child would start from this process's peak memory, so a shell comes between.
        shell = ["sh", "-c", '"$@"; exit', "sh"]
        command = [*shell, sys.executable, __file__, "--child", row.name, side, path]
        subprocess.run(command, env=environment | row.environment, check=True)
        return pickle.loads(path.read_bytes())


def measure_peer(row, side):
    if side not in row.kept:
        return measure(row, side)
    if not (path := CACHE / f"{row.name}, {side}.pickle").exists():
        path.write_bytes(pickle.dumps(measure(row, side)))
    return pickle.loads(path.read_bytes())


def report(row, measured):
    """One row's line, and whether it holds. A peer that rows share is `measured` once."""
    seconds, memory, summary = measure(row, "covey")
    cells, notes = [row.name, f"{seconds:.3g}", "", "", "", ""], []
    peers = {}
    for side in (side for side in row.sides if side != "covey"):
        work = row.data, row.sides[side], row.summary, *row.environment.items()
        peers[side] = measured[work] = measured.get(work) or measure_peer(row, side)
    if peers:
        fastest = min(peers, key=lambda side: peers[side][0])
        ratio = peers[fastest][0] / seconds
        targets = f"{round(row.floor, 3):g}" + (f" / {row.aim:g}" if row.aim else "")
        cells[2:] = fastest, f"{peers[fastest][0]:.3g}", f"{ratio:.3g}", targets
        agree = row.agree is None or all(row.agree(summary, peer[2]) for peer in peers.values())
        notes += [row.remark(summary, peers[fastest][2])] if row.remark else []
        notes += [DIFFERS] * (not agree) + [TOO_SLOW] * (ratio < row.floor)
    if limit := round(peers[fastest][1], 2) if row.is_leaner else row.max_extra or row.max_gb:
        notes.append(f"{memory:.2f} of {limit:g} " + ("x input" if row.max_extra else "GB"))
        notes += [TOO_LARGE] * (memory > limit)
    return f"| {' | '.join([*cells, ', '.join(notes)])} |", set(notes).isdisjoint(FAULTS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*")
    parser.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        name, side, path = options.child
        Path(path).write_bytes(pickle.dumps(measure_here(named(ROWS, name), side)))
        return
    starts = tuple(f"{prefix}-" for prefix in options.prefixes) or ""
    rows = [row for row in ROWS if f"{row.name}-".startswith(starts)]
    if not rows:
        parser.error("no row starts with that")
    print(HEADER)
    measured, all_hold = {}, True
    for row in rows:
        line, holds = report(row, measured)
        print(line, flush=True)
        if options.write:
            write_row(row.name, line)
        all_hold &= holds
    sys.exit(not all_hold)


if __name__ == "__main__":
    main()
