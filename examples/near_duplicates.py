"""Find the groups of texts that say nearly the same.

    python examples/near_duplicates.py embeddings.npy texts.txt

Line i of the texts belongs to row i. With no files, the texts are the paragraphs of Python's
language reference, and hashed runs of letters stand in for a model. Needs scikit-learn.
"""

import sys
from pathlib import Path
from pydoc_data.topics import topics as language_reference
from textwrap import shorten

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer

import covey

WITHIN = 0.1  # of cosine distance


def is_prose(text):
    return "|" not in text and sum(map(str.isalpha, text.split())) > 12


if len(sys.argv) > 1:
    embeddings = np.load(sys.argv[1], mmap_mode="r")
    texts = Path(sys.argv[2]).read_text("utf-8-sig").removesuffix("\n").split("\n")
    if len(texts) != len(embeddings):
        sys.exit(f"there are {len(embeddings)} embeddings, but {len(texts)} lines of text")
else:
    paragraphs = "\n\n".join(language_reference.values()).split("\n\n")
    texts = sorted({" ".join(text.split()) for text in paragraphs if is_prose(text)})
    hashing = HashingVectorizer(analyzer="char", ngram_range=(4, 4), n_features=512)
    embeddings = hashing.transform(texts).toarray()

# Under complete linkage every two texts of a group are within the threshold, so no chain of small
# edits joins texts that differ much. `max_height` spares all work on the pairs beyond it.
tree = covey.agglomerate(embeddings, "complete", metric="cosine", max_height=WITHIN)
groups = tree.cut(height=WITHIN, min_size=2)

spare = groups.sizes.sum() - groups.n_clusters
print(f"{groups.n_clusters:,} groups; keeping one of each drops {spare:,} of {len(texts):,} texts")
for label in np.argsort(-groups.sizes, kind="stable")[:5]:
    print()
    for row in groups.members(label)[:3]:
        print(f"{row:7}  {shorten(texts[row], 150)}")
