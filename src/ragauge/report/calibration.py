"""What was found out about a judge, for the terminal and for Markdown."""

from collections.abc import Iterator, Mapping

from ragauge.report.blocks import Block, Grid, Heading, Line
from ragauge.report.display import counted, figure, interval, money, one_line, percent, short_id
from ragauge.runs.calibration.against_labels import Agreement
from ragauge.runs.calibration.examination import Examination
from ragauge.runs.calibration.noise import Noise
from ragauge.runs.calibration.self_test import SelfTest, Trial

DISAGREEMENTS = 5


def examination_blocks(found: Examination) -> Iterator[Block]:
    for name, agreement in found.metrics.items():
        yield Heading(f"{name} in {found.name}, against {counted(agreement.labels, 'label')}")
        yield from _agreement(agreement)
    if found.self_test:
        yield Heading(f"Self-test of the judge {found.self_test.judge}")
        yield from _self_test(found.self_test)
    if found.repeat:
        yield Heading(f"Noise of {found.repeat.judge}, asked {found.repeat.repeats} times")
        yield from _noise(found.repeat)
    if requests := found.usage.requests:
        yield Line(f"{counted(requests, 'request')}, cost {money(found.usage.cost)}", "dim")
    if found.gate:
        yield found.gate


def _agreement(found: Agreement) -> Iterator[Block]:
    table = found.confusion
    counts = [
        ("judge: yes", f"{table.true_positive:,}", f"{table.false_positive:,}"),
        ("judge: no", f"{table.false_negative:,}", f"{table.true_negative:,}"),
    ]
    yield Grid(("", "people: yes", "people: no"), "<>>", counts)
    yield Line(
        f"Balanced accuracy {figure(found.balanced_accuracy)}, kappa {figure(found.kappa)}, "
        f"AUROC {figure(found.auroc)}."
    )
    if found.threshold is not None:
        yield Line(
            f"Best threshold: yes from a {found.basis} of {found.threshold:g}, with a cross-"
            f"validated balanced accuracy of {figure(found.cross_validated_balanced_accuracy)}."
        )
    yield from (Line(note, "yellow") for note in found.notes)
    if found.corrected and found.labels_alone:
        yield Heading("What people would say of the whole run")
        means = {"the labels alone": found.labels_alone, "corrected": found.corrected}
        rows = [(name, figure(x.mean), interval(x.low, x.high)) for name, x in means.items()]
        by_judge = ("the judge alone", figure(found.judge_mean), "")
        yield Grid(("", "mean", "95% interval"), "<>>", [by_judge, *rows])
    if shown := found.disagreements[:DISAGREEMENTS]:
        total = table.false_positive + table.false_negative
        yield Heading(f"Disagreements: the plainest {len(shown)} of {total:,}")
        cells = [
            (
                Line(short_id(row.id, 48), "dim"),
                "yes" if row.people else "no",
                figure(row.score),
                one_line(row.answer or row.question or "", 90),
            )
            for row in shown
        ]
        yield Grid(("id", "people", "judge", "answer"), "<>><", cells)


def _self_test(found: SelfTest) -> Iterator[Block]:
    yield Line(f"It passes {found.supported:,} of {counted(found.rows, 'answer')} as they stand.")
    if found.failed:
        yield Line(f"{counted(found.failed, 'verdict')} failed, and are left out.", "red")
    if not found.supported:
        yield Line("Faults are planted only in answers that pass, so nothing was tested.", "red")
        return
    yield _trials(("planted fault", "caught"), found.planted)
    yield _trials(("harmless padding", "still passed"), found.padded)
    yield Line(
        f"Of {counted(found.padded_faults, 'fault')} that were also padded, the padding hid "
        f"{found.hidden_by_padding:,} and exposed {found.exposed_by_padding:,}."
    )
    if found.swayed_by_length:
        yield Line("Length sways this judge.", "red")
    else:
        yield Line("These rows show no real sign that length sways this judge.")


def _trials(headers: tuple[str, str], trials: Mapping[str, Trial]) -> Grid:
    rows = [
        (kind, f"{t.right:,} of {t.tried:,}", percent(t.right, t.tried), interval(t.low, t.high))
        for kind, t in trials.items()
    ]
    return Grid((*headers, "share", "95% interval"), "<>>>", rows)


def _noise(found: Noise) -> Iterator[Block]:
    rows = [
        (
            name,
            f"{each.changed:,} of {each.rows:,}",
            interval(min(each.means), max(each.means)),
            figure(each.row_deviation),
            figure(each.mean_deviation),
        )
        for name, each in found.metrics.items()
    ]
    yield Grid(("metric", "rows changed", "means", "SD of a row", "SD of the mean"), "<>>>>", rows)
    if found.failed:
        yield Line(f"{counted(found.failed, 'score')} failed, and their rows are left out.", "red")
