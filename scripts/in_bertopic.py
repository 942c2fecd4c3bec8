"""Run covey's estimator inside BERTopic, in place of both UMAP and HDBSCAN, and check the result.

    pip install bertopic
    python scripts/in_bertopic.py

The texts are the paragraphs of Python's language reference, and latent semantic analysis stands in
for a model, so nothing is downloaded.
"""

from pydoc_data.topics import topics as language_reference

import numpy as np
from bertopic import BERTopic
from bertopic.dimensionality import BaseDimensionalityReduction
from bertopic.vectorizers import OnlineCountVectorizer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from covey.estimators import Taxonomy

paragraphs = set("\n\n".join(language_reference.values()).split("\n\n"))
texts = sorted(text for text in paragraphs if sum(map(str.isalpha, text.split())) > 20)
words = TfidfVectorizer(stop_words="english", min_df=2).fit_transform(texts)
embeddings = TruncatedSVD(64, random_state=0).fit_transform(words)


def bertopic(vectorizer: CountVectorizer, outliers: float) -> BERTopic:
    return BERTopic(
        umap_model=BaseDimensionalityReduction(),
        hdbscan_model=Taxonomy((5, 20), metric="cosine", outliers=outliers),
        vectorizer_model=vectorizer,
    )


for outliers in (0, 0.2):
    model = bertopic(CountVectorizer(stop_words="english"), outliers)
    topics, probabilities = model.fit_transform(texts, embeddings)
    assert len(set(topics) - {-1}) == 20
    assert abs(np.mean(np.array(topics) < 0) - outliers) < 0.01
    assert np.array_equal(probabilities > 0, np.array(topics) >= 0)
    assert np.array_equal(model.transform(texts, embeddings)[0], topics)
print(model.get_topic_info()[["Count", "Name"]].head(9).to_string(index=False))

# The paragraphs about exceptions come last, and are to get topics of their own.
is_late = np.array(["exception" in text for text in texts])
batches = [*np.array_split(np.random.default_rng(0).permutation(np.flatnonzero(~is_late)), 2)]
model, first = bertopic(OnlineCountVectorizer(stop_words="english"), 0), None
for rows in (*batches, np.flatnonzero(is_late)):
    model.partial_fit([texts[row] for row in rows], embeddings[rows])
    first = np.array(model.topics_) if first is None else first
again = model.transform([texts[row] for row in batches[0]], embeddings[batches[0]])[0]
new = sorted(set(model.topics_) - set(first))
print(f"\n{np.mean(again == first):.0%} of the first batch keep their topic. The new topics:")
for topic in new:
    print(topic, *(word for word, _ in model.get_topic(topic)[:4]))
assert new
assert np.mean(again == first) > 0.8
