"""scikit-learn's estimators, with its parameters and attributes, on covey's algorithms."""

from covey._utils.extras import needs_extra
from covey._utils.saving import publish

with needs_extra("sklearn", "covey.estimators"):
    from covey.estimators._affinity import AffinityPropagation
    from covey.estimators._agglomerative import AgglomerativeClustering
    from covey.estimators._birch import Birch
    from covey.estimators._dbscan import DBSCAN
    from covey.estimators._features import FeatureAgglomeration
    from covey.estimators._hdbscan import HDBSCAN
    from covey.estimators._taxonomy import Taxonomy

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "AffinityPropagation",
    "AgglomerativeClustering",
    "Birch",
    "FeatureAgglomeration",
    "Taxonomy",
]
publish(globals())
