"""Real data for the benchmarks, each built once from its public source into the user's cache.

    apt-get install wordnet-base dataset-fashion-mnist
    python bench/datasets.py

glosses  WordNet 3.0 (Princeton University; WordNet licence), embedded by all-MiniLM-L6-v2 (Reimers
         and others; Apache 2.0), in the ONNX build of Xenova
images   Fashion-MNIST (Xiao, Rasul and Vollgraf, Zalando Research; MIT licence)
"""

import gzip
from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

CACHE = user_cache_path("covey-benchmarks")
WORDNET = Path("/usr/share/wordnet")
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
MODEL = "Xenova/all-MiniLM-L6-v2"


def _cached(build: Callable[[], np.ndarray]) -> Callable[[], np.ndarray]:
    @wraps(build)
    def load() -> np.ndarray:
        path = CACHE / f"{build.__name__}.npy"
        if not path.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(".part.npy")
            np.save(unfinished, build())
            unfinished.replace(path)
        return np.load(path)

    return load


def gloss_texts() -> list[str]:
    """Each of WordNet's 117,659 meanings as "first word: gloss", shuffled."""
    texts = []
    for part in ("noun", "verb", "adj", "adv"):
        for line in (WORDNET / f"data.{part}").read_text("latin-1").splitlines():
            if not line.startswith(" "):  # as the licence's lines do
                fields, gloss = line.split("|", 1)
                texts.append(f"{fields.split()[4].replace('_', ' ')}: {gloss.strip()}")
    return [texts[at] for at in np.random.default_rng(0).permutation(len(texts))]


def embed(texts: list[str]) -> np.ndarray:
    """Mean-pooled, of length 1. Texts of equal length go together, so nothing is padded."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    model = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    tokens = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
    by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        by_length[len(ids)].append(row)
    vectors = np.empty((len(texts), 384), np.float32)
    for rows in by_length.values():
        for batch in np.array_split(rows, -(-len(rows) // 64)):
            ids = np.array([tokens[row] for row in batch], np.int64)
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            vectors[batch] = model.run(None, inputs)[0].mean(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@_cached
def glosses() -> np.ndarray:
    """117,659x384 float32."""
    return embed(gloss_texts())


@_cached
def images() -> np.ndarray:
    """70,000x784 uint8."""
    files = [FASHION_MNIST / f"{part}-images-idx3-ubyte.gz" for part in ("train", "t10k")]
    pixels = [np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8)[16:] for file in files]
    return np.concatenate(pixels).reshape(-1, 784)


def mixed_glosses(n: int) -> np.ndarray:
    """Any number of float32 rows of length 1, each a random mix of three glosses."""
    source, rng = glosses(), np.random.default_rng(0)
    rows = np.empty((n, source.shape[1]), np.float32)
    for part in np.array_split(rows, -(-n // 10_000)):
        shares = rng.dirichlet(np.ones(3), len(part)).astype(np.float32)
        np.einsum("ij,ijk->ik", shares, source[rng.choice(len(source), shares.shape)], out=part)
        part /= np.linalg.norm(part, axis=1, keepdims=True)
    return rows


if __name__ == "__main__":
    for dataset in (images, glosses):
        table = dataset()
        print(dataset.__name__, table.shape, table.dtype)
