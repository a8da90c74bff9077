"""Helpers that the tests of `BooleanFactorization` share."""

from swarmlab.factor import BooleanFactorization


def fit(X, k=None, effort=None, seed=0):
    return BooleanFactorization(k, effort=effort or (0.05 if k else 1), random_state=seed).fit(X)


def reconstruct(model, X):
    return model.inverse_transform(model.transform(X))
