"""Fits a head, and reports its cross-validated figures."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from ragauge.judges.local.heads import Head
from training.examples import Example
from training.recipe import Recipe

FOLDS = 5
RIDGE = 1e-3


class Table(NamedTuple):
    features: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "Table":
        return Table(*(column[rows] for column in self))


def fit_head(title: str, recipe: Recipe, examples: list[Example]) -> Head:
    sizes = Counter(example.source for example in examples)
    table = Table(
        np.array([[e.features[name] for name in recipe.signs] for e in examples], float),
        np.array([example.label for example in examples], float),
        np.array([recipe.weight(e.source, e.label) / sizes[e.source] for e in examples]),
    )
    held_out = np.zeros(len(examples))
    for train, test in GroupKFold(FOLDS).split(table.features, groups=[e.group for e in examples]):
        bias, weights = _regress(table.take(train), recipe)
        held_out[test] = expit(bias + table.features[test] @ weights)
    for source, size in sizes.items():
        rows = np.array([example.source == source for example in examples])
        labels, chances = table.labels[rows], held_out[rows]
        auroc = f"{roc_auc_score(labels, chances):.3f}" if 0 < labels.mean() < 1 else "none"
        accuracy = np.mean((chances >= 0.5) == labels)
        print(f"{title}, {source}: {size} rows, accuracy {accuracy:.3f}, AUROC {auroc}")
    bias, weights = _regress(table, recipe)
    named = zip(recipe.signs, weights.round(4).tolist(), strict=True)
    return Head(round(bias, 4), {name: weight for name, weight in named if weight})


def _regress(table: Table, recipe: Recipe) -> tuple[float, np.ndarray]:
    """Logistic regression in which each weight keeps the sign that its meaning calls for."""
    mean, spread = table.features.mean(axis=0), np.maximum(table.features.std(axis=0), 0.3)
    inputs = np.column_stack([np.ones(len(table.labels)), (table.features - mean) / spread])
    shares = table.weights / table.weights.sum()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, shrunk = inputs @ weights, np.append(0, weights[1:])
        value = shares @ (np.logaddexp(0, logits) - table.labels * logits)
        gradient = inputs.T @ (shares * (expit(logits) - table.labels))
        return value + RIDGE * shrunk @ shrunk / 2, gradient + RIDGE * shrunk

    limits = {1: (0, None), 0: (None, None), -1: (None, 0)}
    bounds = [limits[sign] for sign in (0, *recipe.signs.values())]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-12).x
    return float(best[0] - best[1:] @ (mean / spread)), best[1:] / spread
