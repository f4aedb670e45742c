"""The corrected mean on a labelled set: draw 100 labels many times, and count the coverage.

ragauge eval DATA/faithfulness/test/ragtruth.jsonl -m grounded --out ragtruth.results.jsonl
python -m benchmarks.corrected_mean ragtruth.results.jsonl
"""

import argparse

import numpy as np

from benchmarks.simulations import resampled, summed_up
from ragauge.runs.calibration.labels import Labels, predictions_of, sample_of
from ragauge.runs.loading import load_run
from ragauge.runs.table import Table
from ragauge.stats.agreement import auroc


def measure(predictions, truth, groups, labels, trials):
    rng, rate = np.random.default_rng(0), truth.mean()
    intervals = [resampled(predictions, truth, labels, groups, rng) for _ in range(trials)]
    coverage, share = summed_up(intervals, rate)
    corrected, alone = np.diff(np.array(intervals), axis=2)[..., 0].T
    normal = 2 * 1.96 * np.sqrt(rate * (1 - rate) / labels)
    print(
        f"{len(truth):,} rows, people's rate {rate:.3f}, AUROC {auroc(predictions, truth > 0):.3f}"
    )
    print(f"coverage {coverage:.3f} over {trials:,} draws of {labels} labels")
    print(f"width {corrected.mean():.3f}: {share:.2f} of the labels' exact {alone.mean():.3f}")
    print(
        f"narrower in {np.mean(corrected < alone):.1%} of draws; their normal one is {normal:.3f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="a run in which every row has a `label`")
    parser.add_argument("--metric", default="grounded")
    parser.add_argument("--labels", type=int, default=100)
    parser.add_argument("--trials", type=int, default=4000)
    arguments = parser.parse_args()
    table = Table.of(load_run(arguments.run))
    column = table.columns[arguments.metric]
    every = Labels.from_column(table.run, column.info, "label", random=True)
    scores = predictions_of(column.values, column.probabilities)
    scores, _, truth, groups = sample_of(scores, every, table.groups)
    measure(scores, truth, groups, arguments.labels, arguments.trials)
