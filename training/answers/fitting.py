"""Fits each head, reports its cross-validated figures, and writes them all to the package."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from ragauge.judges.local.heads import HEADS_FILE, Head
from ragauge.judges.local.kit import Kit
from training.answers import relevance
from training.answers.correctness import correctness_examples
from training.answers.examples import Example
from training.answers.memo import remembering
from training.answers.recipes import ENGLISH, MULTILINGUAL, Recipe

FOLDS = 5
RIDGE = 1e-3
MULTILINGUAL_SHARE = 0.3
"""Its heads have few weights, and so need few of the public rows."""


class Table(NamedTuple):
    features: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "Table":
        return Table(*(column[rows] for column in self))


def fit(data: Path, work: Path) -> None:
    """The multilingual heads are fitted on English too, and read no English-only feature."""
    heads = {}
    for kit, recipes, share in (
        (Kit.english(), ENGLISH, 1.0),
        (Kit.multilingual(), MULTILINGUAL, MULTILINGUAL_SHARE),
    ):
        heads[kit.name] = {
            name: fit_head(f"{kit.name} {name}", recipes[name], examples)
            for name, examples in gather(remembering(kit, work), data, share)
            if name in recipes
        }
    HEADS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(heads), indent=1) + b"\n")


def gather(kit: Kit, data: Path, share: float) -> Iterator[tuple[str, list[Example]]]:
    yield "passage", list(relevance.passage_examples(kit, data, share))
    answers = list(relevance.answer_examples(kit, data, share))
    yield "answer", [example for example in answers if not example.features["bare"]]
    yield "bare answer", [example for example in answers if example.features["bare"]]
    yield "part", [example for example in answers if example.source != "public"]
    yield "claim", list(relevance.claim_examples(kit, data, share))
    yield "self-contained", list(relevance.self_contained_examples(kit, data, share))
    yield "answerable", list(relevance.answerable_examples(kit, data, share))
    yield "correct", list(correctness_examples(kit, data, share))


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
