"""A comparison of runs, for the terminal and for Markdown."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from ragauge.report.blocks import Block, Grid, Heading, Line
from ragauge.report.display import (
    MISSING,
    counted,
    duration,
    figure,
    interval,
    money,
    one_line,
    percent,
    short_id,
    signed,
)
from ragauge.runs.compare.records import (
    ChangedRow,
    ComparedRun,
    Comparison,
    Contrast,
    Difference,
    Preference,
    Slice,
)

CHANGED_ROWS = 5
STYLES = {"better": "green", "worse": "red", "unclear": "", "same": "dim"}


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    runs = comparison.runs
    repeated = len({run.info.name for run in runs}) < len(runs)
    labels = [run.info.name + f" ({run.info.id})" * repeated for run in runs]
    for label, contrast in zip(labels[1:], comparison.comparisons, strict=True):
        yield Heading(f"{label} against {labels[0]}: {counted(contrast.pairs, 'paired row')}")
        yield from _contrast(contrast)
    if len(runs) > 2 or any(run.target for run in runs):
        yield Heading("Each run over all its rows")
        yield _overview(runs, labels)


def _contrast(contrast: Contrast) -> Iterator[Block]:
    yield from (Line(note, "yellow") for note in contrast.notes)
    if contrast.metrics:
        yield _differences(contrast.metrics, contrast.incomparable)
        yield Line("Verdicts are corrected for the number of metrics; intervals are not.", "dim")
    needed = {name: each.rows_to_settle for name, each in contrast.metrics.items()}
    if unclear := [f"{name} {rows:,}" for name, rows in needed.items() if rows]:
        yield Line(f"Rows it would take to settle, at these differences: {', '.join(unclear)}.")
    if (declined := contrast.declined) and declined.verdict != "same":
        yield Line(
            f"Answerable rows declined: {percent(declined.baseline)} → {percent(declined.mean)} "
            f"({declined.verdict}). The grounding metrics skip those rows.",
            STYLES[declined.verdict],
        )
    for column, slices in groupby(contrast.slices, key=lambda each: each.column):
        yield Heading(f"By {column}")
        yield _slices(column, list(slices), contrast.incomparable)
    if contrast.pairwise:
        yield Heading(f"Which answer {contrast.pairwise.judge} prefers")
        yield from _preference(contrast.pairwise)
    if contrast.changed:
        yield Heading("Rows that changed most")
        yield _changed(contrast.changed[:CHANGED_ROWS])


def _differences(metrics: Mapping[str, Difference], incomparable: Mapping[str, str]) -> Grid:
    rows = [
        (name, f"{figure(each.baseline)} → {figure(each.mean)}", *_cells(name, each, incomparable))
        for name, each in metrics.items()
    ]
    return Grid(("metric", "means", "change", "95% interval", "won:lost", ""), "<>>>><", rows)


def _slices(column: str, slices: Sequence[Slice], incomparable: Mapping[str, str]) -> Grid:
    rows = [
        (
            "" if number else f"{one_line(part.value, 40)} ({part.pairs:,})",
            name,
            *_cells(name, each, incomparable),
        )
        for part in slices
        for number, (name, each) in enumerate(part.metrics.items())
    ]
    return Grid((column, "metric", "change", "95% interval", "won:lost", ""), "<<>>><", rows)


def _cells(name: str, each: Difference, incomparable: Mapping[str, str]) -> tuple[str | Line, ...]:
    verdict = Line(each.verdict, STYLES[each.verdict])
    return (
        signed(each.difference),
        f"{signed(each.low)} to {signed(each.high)}",
        f"{each.wins:,}:{each.losses:,}",
        Line("not alike", "yellow") if name in incomparable else verdict,
    )


def _preference(found: Preference) -> Iterator[Block]:
    if found.flip_rate is not None:
        yield Line(
            f"Won {found.wins:,}, lost {found.losses:,}, tied {found.ties:,}: a win rate of "
            f"{figure(found.win_rate)} ({interval(found.low, found.high)}), {found.verdict}.",
            STYLES[found.verdict],
        )
        yield Line(
            f"Flip rate: {percent(found.flip_rate)} ({counted(found.flips, 'verdict')} changed "
            "with the order, and counted as ties)."
        )
    if found.longer_preferred is not None:
        yield Line(f"The longer answer took {percent(found.longer_preferred)} of the decisions.")
    if found.failed:
        cause = next(choice.reason for choice in found.choices if choice.outcome == "failed")
        yield Line(f"{counted(found.failed, 'pair')} failed: {one_line(cause, 300)}", "red")
    yield Line(f"{counted(found.usage.requests, 'request')}, cost {money(found.usage.cost)}", "dim")


def _changed(rows: Sequence[ChangedRow]) -> Grid:
    def changes(row: ChangedRow) -> Line:
        moved = [f"{name} {old:.2g}→{new:.2g}" for name, (old, new) in row.changes.items()]
        more = f" and {len(moved) - 3} more" * (len(moved) > 3)
        return Line(", ".join(moved[:3]) + more, "red" if row.gain < 0 else "green")

    cells = [
        (Line(short_id(row.id, 48), "dim"), one_line(row.question or "", 70), changes(row))
        for row in rows
    ]
    return Grid(("id", "question", "changes"), "<<<", cells)


def _overview(runs: Sequence[ComparedRun], labels: Sequence[str]) -> Grid:
    names = dict.fromkeys(name for run in runs for name in run.metrics)
    rows = [
        [
            name,
            *(figure(run.metrics[name].mean) if name in run.metrics else MISSING for run in runs),
        ]
        for name in names
    ]
    targets = [run.target for run in runs]
    if any(targets):
        rows += [
            [f"latency {p}", *(duration(t.latency.get(p) if t else None) for t in targets)]
            for p in ("p50", "p95")
        ]
        rows.append(["cost", *(money(t.cost) if t else MISSING for t in targets)])
        rows.append(["target errors", *(f"{t.errors:,}" if t else MISSING for t in targets)])
    rows.append(["rows", *(f"{run.rows:,}" for run in runs)])
    return Grid(("", *labels), "<" + ">" * len(runs), rows)
