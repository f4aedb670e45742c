"""Seeded simulations of the intervals, the baseline gate and the corrected mean.

python benchmarks/simulations.py [--trials 2000] [--only intervals|differences|gate|correction]
"""

import argparse
from datetime import UTC, datetime

import numpy as np

from ragauge.core.results import DatasetInfo, MetricInfo, Outcome, RunInfo
from ragauge.runs.gate import verdict_of
from ragauge.runs.gate.baseline import check_baseline
from ragauge.runs.pairing import Pairing
from ragauge.runs.run import Run
from ragauge.runs.table import Column, Table
from ragauge.stats.correction import corrected_mean, labels_interval
from ragauge.stats.intervals import estimate
from ragauge.stats.paired import Paired

SIZES = (30, 100, 300, 1000)
RATES = (0.5, 0.8, 0.95, 0.98, 0.995)


def independent(rng, rows, rate):
    return (rng.random(rows) < rate).astype(float), None


def in_groups(rng, rows, rate, sizes=(5,), likeness=0.5, groups=None):
    """Each group has its own rate, so that two of its rows correlate by `likeness`."""
    if groups is None:
        groups = np.repeat(np.arange(rows), rng.choice(sizes, rows))[:rows]
    strength = 1 / likeness - 1
    rates = rng.beta(rate * strength, (1 - rate) * strength, rows)
    return (rng.random(rows) < rates[groups]).astype(float), groups


def uneven_groups(rng, rows, rate, groups=None):
    return in_groups(rng, rows, rate, sizes=(1, 1, 2, 3, 5, 20), likeness=0.9, groups=groups)


def shares(rng, rows, rate):
    """Like faithfulness: 1 but for a few rows, which are anywhere below."""
    return np.where(rng.random(rows) < 2 * (1 - rate), rng.random(rows), 1.0), None


def near_the_top(rng, rows, rate):
    """Like a similarity: a hair under 1, but for a few rows at 0."""
    gap = (1 - rate) / 5
    kept = rng.random(rows) < rate / (1 - gap)
    return kept * (1 - rng.uniform(0, 2 * gap, rows)), None


SCORES = {
    "yes/no": independent,
    "yes/no, groups of 5": in_groups,
    "yes/no, groups of 1 to 20": uneven_groups,
    "shares, mostly 1": shares,
    "near 1, rarely 0": near_the_top,
}


def interval_coverage(draw, rows, rate, trials):
    rng = np.random.default_rng(rows)
    found = (estimate(*draw(rng, rows, rate)) for _ in range(trials))
    return np.mean([low <= rate <= high for _, low, high in found])


def difference_coverage(draw, rows, rate, drop, trials):
    """Some rows or groups lose everything, and a fifth are drawn afresh in the second run."""
    rng, covered = np.random.default_rng(rows), 0
    for _ in range(trials):
        before, groups = draw(rng, rows, rate)
        afresh, _ = (
            draw(rng, rows, rate) if groups is None else draw(rng, rows, rate, groups=groups)
        )
        noisy, lost = rng.random((2, rows))[:, np.arange(rows) if groups is None else groups]
        after = np.where(noisy < 0.2, afresh, before) * (lost >= drop / rate)
        low, high = Paired.of(after - before, groups).interval()
        covered += low <= -drop <= high
    return covered / trials


def table(values, groups=None):
    """A run with a metric for each line of `values`."""
    rows, info = values.shape[1], MetricInfo("1")
    metrics = {f"m{number}": info for number in range(len(values))}
    head = {"id": "run", "name": "run", "created": datetime.now(UTC), "ragauge": ""}
    about = RunInfo(**head, dataset=DatasetInfo("rows", ""), judge=None, metrics=metrics)
    no, nothing, same = np.zeros(rows, bool), np.full(rows, np.nan), np.zeros(rows, int)
    columns = {
        name: Column(info, line, nothing, no, no)
        for name, line in zip(metrics, values, strict=True)
    }
    run = Run(about, Outcome(rows=rows), lambda: iter(()), lambda positions: {})
    return Table(run, [*map(str, range(rows))], same, same, groups, ~no, nothing, no, columns)


def gate_failures(rows, metrics, trials, drop=0.0, group_size=1, graded=False, max_drop=None):
    """The share of gates with each verdict. A fifth of the rows differ between the two runs."""
    rng, verdicts = np.random.default_rng(rows + metrics), []
    groups = np.arange(rows) // group_size
    for _ in range(trials):
        chance = rng.random((metrics, groups[-1] + 1))[:, groups]
        falling = np.full((metrics, 1), 0.1)
        falling[0] += drop / 2
        falls, rises = chance < falling, (falling <= chance) & (chance < 0.2)
        steady = chance > 0.35
        before, after = (steady | falls) * 1.0, (steady | rises) * 1.0
        if graded:
            before, after = rng.beta(4, 1, (2, metrics, rows))
        tables = [table(each, groups if group_size > 1 else None) for each in (before, after)]
        verdicts.append(verdict_of(check_baseline(Pairing.of(*tables), max_drop)).verdict)
    return {verdict: verdicts.count(verdict) / trials for verdict in ("pass", "fail", "undecided")}


def resampled(predictions, truth, labels, groups, rng):
    """The corrected interval and that of the labels alone, from one random draw of labels."""
    drawn = rng.choice(len(truth), labels, replace=False)
    sample = predictions, drawn, truth[drawn], groups
    return corrected_mean(*sample)[1:3], labels_interval(*sample)


def summed_up(intervals, rate):
    """Coverage, and mean width as a share of that of the labels alone."""
    corrected, alone = np.array(intervals).transpose(1, 2, 0)
    covered = (corrected[0] <= rate) & (rate <= corrected[1])
    return covered.mean(), np.diff(corrected, axis=0).mean() / np.diff(alone, axis=0).mean()


def correction_coverage(rate, labels, errors, trials, draw=independent, rows=1000):
    """A yes/no judge that is wrong on `errors` of the yeses, and twice that of the noes."""
    rng, intervals = np.random.default_rng(labels), []
    for _ in range(trials):
        truth, groups = draw(rng, rows, rate)
        wrong = rng.random(rows) < errors * (2 - truth)
        intervals.append(resampled(np.abs(truth - wrong), truth, labels, groups, rng))
    return summed_up(intervals, rate)


def print_intervals(trials):
    print(f"Coverage of a mean: the least over true means of {RATES}")
    for name, draw in SCORES.items():
        least = [min(interval_coverage(draw, n, rate, trials) for rate in RATES) for n in SIZES]
        print(f"  {name:28}", *(f"{n} rows {x:.3f} " for n, x in zip(SIZES, least, strict=True)))


def print_differences(trials):
    print("Coverage of a difference: the least over two baselines and three drops")
    cases = [(rate, drop) for rate in (0.8, 0.98) for drop in (0, 0.02, 0.1)]
    for name, draw in SCORES.items():
        least = [min(difference_coverage(draw, n, *c, trials) for c in cases) for n in SIZES]
        print(f"  {name:28}", *(f"{n} rows {x:.3f} " for n, x in zip(SIZES, least, strict=True)))


def print_gate(trials):
    print("Two runs of one system fail the baseline gate")
    kinds = {"yes/no": {}, "graded": {"graded": True}, "groups of 3": {"group_size": 3}}
    for name, options in kinds.items():
        for metrics in (1, 2, 12):
            failed = [gate_failures(n, metrics, trials, **options)["fail"] for n in SIZES]
            cells = (f"{n} rows {x:.3f} " for n, x in zip(SIZES, failed, strict=True))
            print(f"  {name:12} {metrics:2} metrics", *cells)
    caught = gate_failures(300, 12, trials, drop=0.1)["fail"]
    print(f"A drop of 0.10, with 12 metrics and 300 rows, is caught {caught:.3f}")
    slipped = gate_failures(300, 1, trials, drop=0.1, max_drop=0.1)["pass"]
    print(f"A drop of 0.10 passes --max-drop 0.10, with 300 rows, {slipped:.3f}")


def print_correction(trials):
    print("The corrected mean, of 1,000 rows: least coverage, and widths against the labels alone")
    errors = (0, 0.01, 0.05, 0.2)
    for name, draw in (("independent", independent), ("groups of 5", in_groups)):
        for rate in (0.5, 0.8, 0.9, 0.95, 0.995):
            for labels in (30, 100, 300):
                found = [correction_coverage(rate, labels, each, trials, draw) for each in errors]
                widths = " ".join(f"{width:.2f}" for _, width in found)
                print(f"  {name} rate {rate:<5} {labels:3} labels {min(found)[0]:.3f}  {widths}")


PARTS = {
    "intervals": print_intervals,
    "differences": print_differences,
    "gate": print_gate,
    "correction": print_correction,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--only", choices=PARTS)
    arguments = parser.parse_args()
    for part in [arguments.only] if arguments.only else PARTS:
        PARTS[part](arguments.trials)
