"""Fits a head, and reports its cross-validated figures."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from ragauge.judges.local.heads import Head
from training.examples import Example
from training.recipe import Recipe

FOLDS = 5
RIDGE, PROBE_RIDGE = 1e-3, 0.4


class Table(NamedTuple):
    """One entry for each example. A bag's weight is shared among its examples."""

    inputs: np.ndarray
    bags: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "Table":
        return Table(*(column[rows] for column in self))


def fit_head(title: str, recipe: Recipe, examples: list[Example]) -> Head:
    table = _tabulate(recipe, examples)
    held_out = np.zeros(len(examples))
    for train, test in GroupKFold(FOLDS).split(table.inputs, groups=[e.group for e in examples]):
        bias, weights = _regress(table.take(train), recipe)
        held_out[test] = log_expit(bias + table.inputs[test] @ weights)
    _report(title, examples, table, np.exp(np.bincount(table.bags, held_out)))

    bias, weights = _regress(table, recipe)
    named = zip(recipe.signs, weights.round(4).tolist(), strict=False)
    probe = weights[len(recipe.signs) :].round(5).tolist()
    return Head(round(bias, 4), {name: weight for name, weight in named if weight}, tuple(probe))


def _tabulate(recipe: Recipe, examples: list[Example]) -> Table:
    numbers: dict[object, int] = {}
    keys = (at if each.bag is None else (each.bag,) for at, each in enumerate(examples))
    bags = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    sizes = Counter(dict(zip(bags, (each.source for each in examples), strict=True)).values())
    probes = recipe.probes
    inputs = [
        np.append([each.features[name] for name in recipe.signs], each.states if probes else ())
        for each in examples
    ]
    weights = np.array([recipe.weight(e.source, e.label) / sizes[e.source] for e in examples])
    labels = np.array([each.label for each in examples], float)
    return Table(np.array(inputs), bags, labels, weights / np.bincount(bags)[bags])


def _report(title: str, examples: list[Example], table: Table, by_bag: np.ndarray) -> None:
    firsts = np.unique(table.bags, return_index=True)[1]
    sources = np.array([examples[at].source for at in firsts])
    for source in dict.fromkeys(sources):
        labels, chances = table.labels[firsts][sources == source], by_bag[sources == source]
        auroc = f"{roc_auc_score(labels, chances):.3f}" if 0 < labels.mean() < 1 else "none"
        accuracy = np.mean((chances >= 0.5) == labels)
        print(f"{title}, {source}: {len(labels)} labels, accuracy {accuracy:.3f}, AUROC {auroc}")


def _regress(table: Table, recipe: Recipe) -> tuple[float, np.ndarray]:
    """Logistic regression in which each weight keeps the sign that its meaning calls for.

    A bag holds with the product of its examples' chances.
    """
    mean, spread = table.inputs.mean(axis=0), np.maximum(table.inputs.std(axis=0), 0.3)
    inputs = np.column_stack([np.ones(len(table.labels)), (table.inputs - mean) / spread])
    shares, yes = table.weights / table.weights.sum(), table.labels
    bag_shares = np.bincount(table.bags, shares)[table.bags]
    named = len(recipe.signs)
    ridges = np.array([0, *[RIDGE] * named, *[PROBE_RIDGE] * (len(mean) - named)])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ weights
        holds = np.bincount(table.bags, log_expit(logits)).clip(-500, -1e-12)[table.bags]
        value = -shares @ (yes * holds + (1 - yes) * np.log(-np.expm1(holds)))
        slopes = bag_shares * ((1 - yes) / np.expm1(-holds) - yes) * expit(-logits)
        return value + ridges @ weights**2 / 2, inputs.T @ slopes + ridges * weights

    limits = {1: (0, None), 0: (None, None), -1: (None, 0)}
    signs = (0, *recipe.signs.values(), *[0] * (len(mean) - len(recipe.signs)))
    bounds = [limits[sign] for sign in signs]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-12).x
    return float(best[0] - best[1:] @ (mean / spread)), best[1:] / spread
