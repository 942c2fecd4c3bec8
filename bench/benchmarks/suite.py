import warnings

import numpy as np

import covey

from .data import METHODS, blobs, embeddings, gaussian, mixed_table, ratings, words


class Distances:
    param_names = ("metric", "dims")
    params = (["euclidean", "cityblock", "chebyshev", "cosine"], [8, 64, 768])

    def setup(self, metric, dims):
        self.X = blobs(3000, dims)

    def time_pdist(self, metric, dims):
        covey.pdist(self.X, metric)


class LinkageOfMatrix:
    param_names = ("method",)
    params = METHODS

    def setup(self, method):
        self.distances = covey.pdist(blobs(6000, 16))

    def time_linkage(self, method):
        covey.linkage(self.distances, method)

    def peakmem_linkage(self, method):
        covey.linkage(self.distances, method)


class LinkageOfPoints:
    param_names = ("method", "dims")
    params = (METHODS, [2, 32])

    def setup(self, method, dims):
        self.X = blobs(10_000, dims)

    def time_agglomerate(self, method, dims):
        covey.agglomerate(self.X, method)

    def peakmem_agglomerate(self, method, dims):
        covey.agglomerate(self.X, method)


class LinkageWithScipysTies:
    param_names = ("method", "tied")
    params = (["single", "complete", "average", "weighted", "ward"], [False, True])

    def setup(self, method, tied):
        self.X = (ratings if tied else blobs)(6000, 16)

    def time_agglomerate(self, method, tied):
        covey.agglomerate(self.X, method, ties="scipy")

    def peakmem_agglomerate(self, method, tied):
        covey.agglomerate(self.X, method, ties="scipy")


class LinkageOfEmbeddings:
    param_names = ("method",)
    params = METHODS

    def setup(self, method):
        self.X = embeddings(10_000, 384)

    def time_agglomerate(self, method):
        covey.agglomerate(self.X, method)

    def peakmem_agglomerate(self, method):
        covey.agglomerate(self.X, method)


class StatedRecall:
    def setup(self):
        self.X = embeddings(100_000, 128)

    def time_graph(self):
        covey.proximity_graph(self.X, k=15, recall=0.9)

    def time_ward(self):
        covey.agglomerate(self.X, recall=0.9)

    def peakmem_ward(self):
        covey.agglomerate(self.X, recall=0.9)


KINDS = {
    "sparse": (lambda: words(10_000, 20_000, 12), "cosine"),
    "bits": (lambda: words(10_000, 2048, 50).astype(bool).toarray(), "tanimoto"),
    "places": (lambda: 5 * blobs(10_000, 2), "great_circle"),
    "mixed": (lambda: mixed_table(10_000), "gower"),
}


class KindsOfPoints:
    param_names = ("kind",)
    params = tuple(KINDS)

    def setup(self, kind):
        self.X, self.metric = KINDS[kind][0](), KINDS[kind][1]

    def time_graph(self, kind):
        covey.proximity_graph(self.X, metric=self.metric, k=16)

    def time_agglomerate(self, kind):
        covey.agglomerate(self.X, "average", metric=self.metric)

    def peakmem_agglomerate(self, kind):
        covey.agglomerate(self.X, "average", metric=self.metric)


class Threshold:
    param_names = ("method",)
    params = ("single", "complete", "average", "ward")

    def setup(self, method):
        self.X = gaussian(20_000, 64)

    def time_agglomerate(self, method):
        covey.agglomerate(self.X, method, max_height=7.5)


class LinkageOfGraph:
    param_names = ("method", "absent")
    params = (["complete", "average"], ["skip", 100])

    def setup(self, method, absent):
        self.graph = covey.proximity_graph(blobs(30_000, 8), k=15)

    def time_agglomerate(self, method, absent):
        covey.agglomerate(distances=self.graph, method=method, absent=absent)

    def peakmem_agglomerate(self, method, absent):
        covey.agglomerate(distances=self.graph, method=method, absent=absent)


class Trees:
    def setup(self):
        self.tree, self.small = (
            covey.agglomerate(blobs(50_000, 8)),
            covey.agglomerate(blobs(2000, 8)),
        )

    def time_cut(self):
        self.tree.cut(n_clusters=50)

    def time_cut_dynamic(self):
        self.tree.cut_dynamic()

    def time_leaf_order(self):
        self.small.optimally_ordered()


class Explaining:
    def setup(self):
        self.tree = covey.agglomerate(X := embeddings(10_000, 384))
        self.cut, self.other = self.tree.cut(n_clusters=50), covey.agglomerate(X, "single")
        self.small = covey.agglomerate(gaussian(200, 1000), "average", metric="correlation")

    def time_medoids(self):
        self.cut.medoids()

    def time_silhouettes(self):
        self.cut.silhouettes()

    def peakmem_silhouettes(self):
        self.cut.silhouettes()

    def time_stability(self):
        self.small.cut(n_clusters=8).stability()

    def time_support(self):
        self.small.support(100)

    def time_compare(self):
        self.tree.compare(self.other)


class Birch:
    param_names = ("dims",)
    params = ([2, 16, 384],)

    def setup(self, dims):
        self.X = blobs(min(300_000, 10_000_000 // dims), dims)

    def time_insert(self, dims):
        covey.CFTree().insert(self.X)

    def time_all_phases(self, dims):
        covey.birch(self.X, 50)


class AffinityPropagation:
    param_names = ("algorithm",)
    params = (["matrix", "low_memory"],)

    def setup(self, algorithm):
        warnings.simplefilter("ignore")
        self.X = blobs(2000, 8)

    def time_100_iterations(self, algorithm):
        covey.affinity_propagation(self.X, algorithm=algorithm, max_iter=100)

    def peakmem_100_iterations(self, algorithm):
        covey.affinity_propagation(self.X, algorithm=algorithm, max_iter=100)


class Taxonomies:
    def setup(self):
        self.X = embeddings(60_000, 128)
        self.topics = covey.taxonomy(self.X[:50_000], metric="cosine")

    def time_taxonomy(self):
        covey.taxonomy(self.X, metric="cosine")

    def peakmem_taxonomy(self):
        covey.taxonomy(self.X, metric="cosine")

    def time_update(self):
        self.topics.update(self.X[50_000:])

    def time_predict_one(self):
        self.topics.predict(self.X[:1])


class Density:
    param_names = ("dims",)
    params = ([2, 128],)

    def setup(self, dims):
        self.X = blobs(300_000, 2) if dims == 2 else embeddings(30_000, dims)
        self.radius = float(np.median(covey.hdbscan(self.X).tree.core_distances))

    def time_hdbscan(self, dims):
        covey.hdbscan(self.X, 15)

    def peakmem_hdbscan(self, dims):
        covey.hdbscan(self.X, 15)

    def time_dbscan(self, dims):
        covey.dbscan(self.X, self.radius)


class Refining:
    param_names = ("metric",)
    params = (["euclidean", "cityblock"],)

    def setup(self, metric):
        self.cut = covey.agglomerate(gaussian(8000, 16), "complete", metric=metric).cut(
            n_clusters=50
        )

    def time_refine(self, metric):
        self.cut.refine()
