"""Comparing models fairly: cross-validation on shared folds, classical baselines, and the papers' experiments."""

BASELINES = ("svm", "knn", "naive-bayes")
PAPERS = ("deepcna", "charcnn")
