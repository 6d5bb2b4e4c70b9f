"""Logistic regression on standardised columns, with scikit-learn."""

from dataclasses import dataclass

import numpy as np
import sklearn
from sklearn.linear_model import LogisticRegression

from peers.stays import Bools, Doubles, Singles


@dataclass(frozen=True)
class Linear:
    means: Singles
    weights: Singles  # of the columns as they were before scaling
    intercept: float

    def terms(self, rows: Singles) -> Singles:
        return (rows - self.means) * self.weights

    def margins(self, rows: Singles) -> Doubles:
        shift = self.intercept - self.means @ self.weights
        margins: Doubles = (rows @ self.weights + shift).astype(np.float64)
        return margins


def fit(rows: Singles, labels: Bools, weights: Singles, solver: str) -> Linear:
    """Overwrite the rows, and stay in float32, which halves the time."""
    means = (np.ones(len(rows), np.float32) @ rows / len(rows)).astype(np.float32)
    rows -= means
    scales = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
    scales[scales == 0] = 1
    rows /= scales
    with sklearn.config_context(assume_finite=True):
        model = LogisticRegression(solver=solver, max_iter=1000)
        model.fit(rows, labels, sample_weight=weights)
    return Linear(means, model.coef_[0] / scales, float(model.intercept_[0]))
