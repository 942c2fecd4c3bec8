"""From texts to nested, named topics, which are saved and later take new texts under the same ids.

    python examples/topics.py embeddings.npy texts.txt

Line i of the texts belongs to row i, and the last tenth is the later batch. With no files, the
texts are the docstrings of some of Python's modules, the later batch brings those of the modules
for mail, and latent semantic analysis stands in for a model. That needs scikit-learn.
"""

import inspect
import sys
from importlib import import_module
from pathlib import Path

import numpy as np

import covey

EARLIER = """argparse asyncio.base_events asyncio.tasks calendar configparser _pydecimal difflib
doctest fractions ipaddress logging logging.handlers os pathlib pdb random shutil socket statistics
subprocess tarfile threading typing unittest.case unittest.mock zipfile"""
LATER = "email.message email.header email.utils imaplib mailbox smtplib"


def docstrings(modules):
    """Of their functions, and of their classes' methods."""
    found = set()
    for module in map(import_module, modules.split()):
        for item in vars(module).values():
            if getattr(item, "__module__", None) in (module.__name__, "decimal"):
                members = vars(item).values() if inspect.isclass(item) else [item]
                found |= {one.__doc__ for one in members if inspect.isfunction(one) and one.__doc__}
    return sorted(text for text in found if len(text.split()) > 7)


def sample_texts():
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    earlier, later = docstrings(EARLIER), docstrings(LATER)
    texts = [*earlier, *later]
    vectorizer = TfidfVectorizer(stop_words="english", min_df=3, sublinear_tf=True)
    embeddings = TruncatedSVD(40, random_state=0).fit_transform(vectorizer.fit_transform(texts))
    has_words = embeddings.any(axis=1)
    return (
        embeddings[has_words],
        np.array(texts, object)[has_words],
        has_words[: len(earlier)].sum(),
    )


def own_texts(embeddings_path, texts_path):
    embeddings = np.load(embeddings_path, mmap_mode="r")  # read where it lies, in its own type
    texts = Path(texts_path).read_text("utf-8-sig").removesuffix("\n").split("\n")
    if len(texts) != len(embeddings):
        sys.exit(f"there are {len(embeddings)} embeddings, but {len(texts)} lines of text")
    return embeddings, texts, len(texts) * 9 // 10


def show(level, at, words, size):
    print(f"{'    ' * level}{at}: {', '.join(words)} ({size:,} texts)")


embeddings, texts, n = own_texts(*sys.argv[1:]) if len(sys.argv) > 1 else sample_texts()
topics = covey.taxonomy(embeddings[:n], None if n > 2500 else (8, 24), metric="cosine")
print(topics)
for theme in topics.to_dict(topics.keywords(texts[:n], top=4))["children"]:
    for node in (theme, *theme["children"]):
        show(node["level"], node["id"], node["keywords"], node["size"])
covey.explore(topics, text=texts[:n], title="Topics").save("topics.html")
topics.save("topics.npz", points=False)

# Another day, with none of the earlier rows.
topics = covey.load("topics.npz").update(embeddings[n:])
topics.save("topics.npz", points=False)
print(f"\n{len(texts) - n:,} more texts. The new topics:")
for level, (clusters, born) in enumerate(zip(topics.levels, topics.born, strict=True)):
    words = clusters.keywords(texts[n:], top=4)
    for at in born:
        show(level, at, words[at], clusters.sizes[at])
