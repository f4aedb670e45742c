"""The judge against people's labels."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from ragauge.core.errors import InputError
from ragauge.metrics.catalogue import resolve_metrics
from ragauge.runs.calibration import (
    Basis,
    Calibration,
    Corrected,
    MetricCalibration,
    answers_digest,
    uncalibrated,
)
from ragauge.runs.calibration.labels import Labels, correct, predictions_of, sample_of
from ragauge.runs.run import Run
from ragauge.runs.table import Column, Table
from ragauge.stats.agreement import FOLDS, Confusion, auroc, choose_threshold
from ragauge.stats.correction import FEWEST_FAULTS, labels_interval, looks_random
from ragauge.stats.intervals import Floats, Ints
from ragauge.store.database import Store
from ragauge.store.labels import LabelRecords
from ragauge.store.runs import RunRecords

MOST_DISAGREEMENTS = 200


class Disagreement(Struct, frozen=True):
    position: int
    id: str
    question: str | None
    answer: str | None
    people: bool
    score: float
    reason: str | None


class Agreement(Struct, frozen=True, kw_only=True):
    """One metric against its labels. The judge says yes from the middle of the scale up."""

    labels: int
    confusion: Confusion
    balanced_accuracy: float | None
    kappa: float | None
    auroc: float | None
    basis: Basis
    threshold: float | None
    cross_validated_balanced_accuracy: float | None
    judge_mean: float
    corrected: Corrected | None = None
    labels_alone: Corrected | None = None
    disagreements: tuple[Disagreement, ...]
    """Those in which the judge was surest come first."""
    notes: tuple[str, ...] = ()


def gather_labels(
    run: Run, columns: Mapping[str, str], store: Store, *, random: bool = False
) -> dict[str, Labels]:
    """Labels by metric, from the named columns, or else from the review queue."""
    if columns:
        named = {metric_in(run, metric): column for metric, column in columns.items()}
        return {
            name: Labels.from_column(run, run.info.metrics[name], column, random=random)
            for name, column in named.items()
        }
    stored = RunRecords(store).find(run.id)
    every = LabelRecords(store, stored.key).all() if stored else []
    return {
        name: Labels.from_queue(label for label in every if label.metric == name)
        for name in dict.fromkeys(label.metric for label in every)
    }


def metric_in(run: Run, given: str) -> str:
    named = [] if given in run.info.metrics else resolve_metrics([given])
    name = named[0].name if len(named) == 1 else given
    if (info := run.info.metrics.get(name)) is None:
        raise InputError(f"{run.name} has no {name}. It has: {', '.join(run.info.metrics)}.")
    if not math.isfinite(info.high - info.low):
        raise InputError(f"{name} has no top and bottom, so it cannot be calibrated.")
    return name


def calibrate(run: Run, labels: Mapping[str, Labels]) -> tuple[dict[str, Agreement], Calibration]:
    """What the labels show, and the part of it that goes into a calibration file."""
    table = Table.of(run)
    found = {name: _agreement(table, name, each) for name, each in labels.items()}
    saved = {
        name: MetricCalibration(
            uncalibrated(run.info.metrics[name]),
            each.labels,
            each.basis,
            each.threshold,
            each.corrected,
        )
        for name, each in found.items()
    }
    # A judge's parameters may hold the address of a private server, and the file is for git.
    judge = replace(run.info.judge, parameters={}) if run.info.judge else None
    return found, Calibration(judge=judge, answers=answers_digest(run), metrics=saved)


def _agreement(table: Table, name: str, given: Labels) -> Agreement:
    column = table.columns[name]
    labels = given.only(column.scored[given.positions])
    if not len(labels):
        raise InputError(f"{table.run.name}: no row has both a label and a score for {name}.")
    predictions = predictions_of(column.values, column.probabilities)
    scores, people = predictions[labels.positions], labels.values >= 0.5
    judge = column.values[labels.positions] >= (column.info.low + column.info.high) / 2
    confusion = Confusion.of(judge, people)
    basis: Basis = "probability" if np.isfinite(column.probabilities).any() else "value"
    adjustable = not labels.graded and (basis == "probability" or not column.info.binary)
    groups = table.groups_at(labels.positions)
    chosen = choose_threshold(scores, people, groups) if adjustable else None

    notes = []
    if left_out := len(given) - len(labels):
        notes.append(f"Labels left out, since the judge has no score for their row: {left_out:,}.")
    if adjustable and not chosen:
        notes.append(f"A threshold takes {FOLDS} labels of each kind, and scores that differ.")
    elif chosen and (chosen.balanced_accuracy or 0) < (confusion.balanced_accuracy or 0):
        notes.append("No threshold does as well on held-out labels as the judge does now.")
        chosen = None
    elif chosen and not column.info.binary:
        notes.append(f"With --calibration, {name} becomes a yes or a no at the threshold.")
    wrong = np.flatnonzero(judge != people)
    surest = wrong[np.argsort(-np.abs(scores[wrong] - np.median(scores)), kind="stable")]
    agreement = Agreement(
        labels=len(labels),
        confusion=confusion,
        balanced_accuracy=confusion.balanced_accuracy,
        kappa=confusion.kappa,
        auroc=auroc(scores, people),
        basis=basis,
        threshold=chosen.value if chosen else None,
        cross_validated_balanced_accuracy=chosen.balanced_accuracy if chosen else None,
        judge_mean=float(np.nanmean(column.values)),
        disagreements=_disagreements(table.run, name, labels, surest, predictions),
        notes=tuple(notes),
    )
    return _with_correction(agreement, column, predictions, labels, table.groups)


def _with_correction(
    agreement: Agreement, column: Column, predictions: Floats, labels: Labels, groups: Ints | None
) -> Agreement:
    def noted(note: str) -> Agreement:
        return replace(agreement, notes=(*agreement.notes, note))

    if len(labels) == column.scored.sum():  # with every row labelled, nothing was picked
        labels = Labels(labels.positions, labels.values, np.ones(len(labels), np.bool_))
    sample = sample_of(predictions, labels, groups)
    if not (corrected := correct(column.info, predictions, labels, groups)):
        return noted(
            "There is no corrected mean: it takes labels of rows drawn at random. If a column's "
            "rows were, say so with --random. The review queue of `ragauge serve` draws them."
        )
    if not looks_random(*sample[:2]):
        return noted(
            "There is no corrected mean: the judge scores the labelled rows too differently from "
            "the others for them to have been drawn at random."
        )
    if picked := len(labels) - corrected.labels:
        agreement = noted(f"Labels not drawn at random, so not in the corrected mean: {picked:,}.")
    if corrected.method == "labels":
        agreement = noted(
            f"With fewer than {FEWEST_FAULTS} labels of the rarer kind, the corrected mean is "
            "the exact interval of the labels alone."
        )
    bottom, span = column.info.low, column.info.high - column.info.low
    shares = (float(sample[2].mean()), *labels_interval(*sample))
    mean, low, high = (bottom + share * span for share in shares)
    alone = Corrected(mean, low, high, corrected.labels, "labels")
    return replace(agreement, corrected=corrected, labels_alone=alone)


def _disagreements(
    run: Run, metric: str, labels: Labels, wrong: Ints, predictions: Floats
) -> tuple[Disagreement, ...]:
    shown = wrong[:MOST_DISAGREEMENTS]
    positions: list[int] = labels.positions[shown].tolist()
    results = run.results_at(positions)
    return tuple(
        Disagreement(
            position,
            results[position].sample.id,
            results[position].sample.question,
            results[position].sample.answer,
            bool(label >= 0.5),
            float(predictions[position]),
            results[position].scores[metric].reason,
        )
        for position, label in zip(positions, labels.values[shown], strict=True)
    )
