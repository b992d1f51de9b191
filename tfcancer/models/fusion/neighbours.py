"""Which types the most similar training tumours were of.

An export holds no single tumour's embedding, only the means of small clusters within each class.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfcancer.backend import tf
from tfcancer.models.tensors import as_float, count_matrix
from tfcancer.storage.formats import Tables

# A cluster has about USUAL_CLUSTER tumours. One below SMALLEST_CLUSTER is dropped, as it would reveal a patient.
USUAL_CLUSTER, SMALLEST_CLUSTER, MOST_CLUSTERS = 10, 3, 60
NEAREST_CLUSTERS = 10


def cluster_tables(embeddings: NDArray[Any], labels: NDArray[Any], classes: int) -> Tables:
    """The clusters' directions from the mean embedding, and their classes.

    Args:
        embeddings: a row for each training tumour.
        labels: each one's label. OTHER and coarse labels get no clusters.
        classes: how many there are.
    """
    from sklearn.cluster import KMeans

    centre, directions, owners = embeddings.mean(0), [], []
    for label in np.unique(labels[labels < classes]):
        own = embeddings[labels == label] - centre
        own /= np.linalg.norm(own, axis=1, keepdims=True) + 1e-6
        count = min(len(np.unique(own, axis=0)) // USUAL_CLUSTER + 1, MOST_CLUSTERS)
        clusters = KMeans(count, n_init=1, max_iter=20, random_state=0).fit(own)
        means = clusters.cluster_centers_[np.bincount(clusters.labels_, minlength=count) >= SMALLEST_CLUSTER]
        directions.append(means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-6))
        owners += [label] * len(means)
    return {
        "embedding_centre": centre,
        "cluster_directions": np.concatenate(directions).astype(np.float16),
        "cluster_classes": np.array(owners, np.int32),
    }


def similar_types(embedding: Any, tables: Tables, classes: int) -> tf.Tensor:
    """Tumours by classes: each class's share of the nearest clusters."""
    count, nearest = tf.shape(embedding)[0], min(NEAREST_CLUSTERS, len(tables["cluster_classes"]))
    closeness = tf.matmul(
        embedding - tables["embedding_centre"], as_float(tables["cluster_directions"]), transpose_b=True
    )
    owners = tf.gather(tables["cluster_classes"], tf.math.top_k(closeness, nearest).indices)
    return count_matrix(tf.range(count)[:, None], owners, (count, classes)) / max(nearest, 1)
