"""DeepCNA's classical baselines, from scikit-learn with its default settings. Each yields all its variants."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.metrics.pairwise import euclidean_distances, pairwise_kernels
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from tfcancer.backend import tf

Array = NDArray[Any]
# From training features, their labels and test features: each variant's name and its probabilities.
Baseline = Callable[[Array, Array, Array], Iterator[tuple[str, Array]]]

NEIGHBOURS, POWERS = range(3, 8), (1, 2, 3)


def svm(train: Array, labels: Array, test: Array) -> Iterator[tuple[str, Array]]:
    """A `Baseline`: support vector machines, with each of the paper's three kernels.

    The kernels are SVC's own, computed beforehand, because a matrix product is far quicker than libsvm's loop.
    """
    options = {"filter_params": True, "gamma": 1 / (train.shape[1] * float(train.var())), "coef0": 0, "degree": 3}
    for kernel in ("linear", "poly", "rbf"):
        model = SVC(kernel="precomputed").fit(pairwise_kernels(train, metric=kernel, **options), labels)
        scores = model.decision_function(pairwise_kernels(test, train, kernel, **options))
        yield kernel, softmax(scores if scores.ndim == 2 else np.stack([-scores, scores], 1), axis=1)


def knn(train: Array, labels: Array, test: Array) -> Iterator[tuple[str, Array]]:
    """A `Baseline`: nearest neighbours, for each of the paper's numbers of neighbours and Minkowski powers."""
    # Fitting needs only the labels, once the distances to the test tumours are given.
    placeholder = np.zeros((len(train), len(train)), np.float32)
    for power in POWERS:
        distances = euclidean_distances(test, train) if power == 2 else _minkowski(test, train, power)
        for neighbours in NEIGHBOURS:
            model = KNeighborsClassifier(min(neighbours, len(train)), metric="precomputed").fit(placeholder, labels)
            yield f"k{neighbours}-p{power}", model.predict_proba(distances)


def _minkowski(test: Array, train: Array, power: int) -> Array:
    """Without the root, which keeps the order. scikit-learn calls `pow` for each element, and takes hours."""

    @tf.function(jit_compile=True, autograph=False)
    def to_all(one: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
        gaps = tf.abs(others - one)
        return tf.reduce_sum(gaps if power == 1 else gaps * gaps * gaps, 1)

    others = tf.constant(train)
    return np.stack([to_all(one, others) for one in test])


def naive_bayes(train: Array, labels: Array, test: Array) -> Iterator[tuple[str, Array]]:
    """A `Baseline`: naive Bayes, with each of the paper's three likelihoods."""
    for name, model in (("bernoulli", BernoulliNB()), ("multinomial", MultinomialNB()), ("gaussian", GaussianNB())):
        yield name, model.fit(train, labels).predict_proba(test)


BY_NAME: dict[str, Baseline] = {"svm": svm, "knn": knn, "naive-bayes": naive_bayes}
