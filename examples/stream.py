"""Cluster a file that is read in batches, with a progress bar and a checkpoint.

    python examples/stream.py [points.npy]

Stop it with Ctrl-C and run it again: it goes on where it was. With no argument it makes a file.
"""

import sys
from pathlib import Path

import numpy as np
from tqdm import tqdm

import covey

BATCH = 250_000

path = Path(sys.argv[1] if len(sys.argv) > 1 else "points.npy")
if len(sys.argv) == 1 and not path.exists():
    rng = np.random.default_rng(0)
    centres = rng.uniform(-20, 20, (12, 4))
    np.save(path, rng.normal(centres[rng.integers(12, size=3_000_000)]).astype(np.float32))

rows, checkpoint = np.load(path, mmap_mode="r"), path.with_suffix(".checkpoint.npz")
tree = covey.CFTree.load(checkpoint) if checkpoint.exists() else covey.CFTree()
with tqdm(total=len(rows), initial=tree.n_seen, unit="row", unit_scale=True) as bar:
    for start in range(tree.n_seen, len(rows), BATCH):
        tree.insert(rows[start : start + BATCH])
        tree.save(checkpoint)
        bar.update(tree.n_seen - start)

print(tree)
print(tree.cluster(12).refine(rows))
checkpoint.unlink()
