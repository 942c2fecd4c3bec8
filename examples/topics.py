"""From embeddings to topics: build the exact tree once, and cut it coarsely and finely.

    python examples/topics.py embeddings.npy texts.txt

Line i of the texts belongs to row i. With no files, the texts are the paragraphs of Python's
language reference, and latent semantic analysis stands in for a model. Needs scikit-learn.
"""

import sys
from pathlib import Path
from pydoc_data.topics import topics as language_reference

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

import covey

vectorizer = TfidfVectorizer(stop_words="english", token_pattern=r"[^\W\d_]{3,}", min_df=2)
if len(sys.argv) > 1:
    embeddings = np.load(sys.argv[1], mmap_mode="r")  # read where it lies, in its own type
    texts = Path(sys.argv[2]).read_text("utf-8-sig").removesuffix("\n").split("\n")
    if len(texts) != len(embeddings):
        sys.exit(f"there are {len(embeddings)} embeddings, but {len(texts)} lines of text")
    words = vectorizer.fit_transform(texts)
else:
    paragraphs = set("\n\n".join(language_reference.values()).split("\n\n"))
    texts = sorted(text for text in paragraphs if sum(map(str.isalpha, text.split())) > 20)
    words = vectorizer.fit_transform(texts)
    embeddings = TruncatedSVD(64, random_state=0).fit_transform(words)

# Ward's method needs a Euclidean distance, and "chord" is the one that ranks pairs as cosine does.
tree = covey.agglomerate(embeddings, "ward", metric="chord", progress=True)
themes, topics = tree.cut(n_clusters=6), tree.cut(n_clusters=24)
vocabulary, usual = vectorizer.get_feature_names_out(), words.mean(axis=0).A1


def title(rows):
    """The words that these texts use most beyond the usual."""
    excess = words[rows].mean(axis=0).A1 - usual
    return f"{', '.join(vocabulary[excess.argsort()[:-5:-1]])} ({len(rows):,} texts)"


# Cuts of one tree nest, so each topic lies in one theme.
for theme in range(themes.n_clusters):
    print(title(themes.members(theme)))
    for topic in np.unique(topics.labels[themes.members(theme)]):
        print("   ", title(topics.members(topic)))
