"""A run's summary on one screen. All text goes through `plain`, so none of it acts as markup."""

from collections.abc import Iterable, Iterator

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from ragauge.core.results import GateResult
from ragauge.report.display import counted, figure, interval, one_line, short_id
from ragauge.report.overview import (
    GATE_WORDS,
    CauseLine,
    MetricLine,
    ShownRow,
    Target,
    overview_of,
    setting,
)
from ragauge.runs.run import Run

CAUSES_WITH_REMEDY = 2
WORST_ROWS = 3
FAULTS_A_ROW = 2
VERDICT_STYLES = {"pass": "green", "fail": "red", "undecided": "yellow"}
VERDICT_SIGNS = {"pass": "✓", "fail": "✗", "undecided": "?"}


def plain(text: str, style: str = "", length: int | None = None) -> Text:
    """Users' text for rich: no markup, no emoji codes and no terminal escapes."""
    return Text(one_line(text, length), style)


def print_summary(run: Run, console: Console | None = None) -> None:
    print_parts(_summary(run), console)


def print_parts(parts: Iterable[RenderableType], console: Console | None = None) -> None:
    console = console or Console()
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    # Tables pad their lines, and a pipe's encoding may lack some of the characters.
    text = "".join(line.rstrip() + "\n" for line in captured.get().splitlines())
    console.file.write(text.encode(console.encoding, "replace").decode(console.encoding))
    console.file.flush()


def _summary(run: Run) -> Iterator[RenderableType]:
    overview = overview_of(run)
    yield plain(run.name, "bold") + Text("  ") + plain(" · ".join(setting(run)), "dim")
    if run.status != "finished":
        yield Text("This run did not finish: the figures cover only the rows so far.", "yellow")
    if overview.metrics:
        yield _metrics_table(overview.metrics)
    for line in overview.metrics:
        if line.target and line.target.scaled:
            yield plain(f"* {line.name}: {line.target.explanation}", "dim")
    if overview.failure:
        yield plain(overview.failure, "red", 400)
    if overview.causes:
        yield Text("\nWhy rows fail", "bold")
        yield _causes_table(overview.causes)
    if overview.worst:
        yield Text("\nWorst rows", "bold")
        yield _worst_rows(overview.worst[:WORST_ROWS])
    if overview.facts or run.outcome.notes:
        yield Text()
    for label, fact in overview.facts:
        yield Text(f"{label}: ", "bold") + plain(fact, "not bold")
    for note in run.outcome.notes:
        yield plain(note, "dim")
    if run.gate:
        yield from gate_parts(run.gate)


def _metrics_table(lines: list[MetricLine]) -> Table:
    has_targets = any(line.target for line in lines)
    headers = ["mean", "95% interval", "scored", "skipped", "failed", *["target"] * has_targets]
    table = Table(
        Column("metric", overflow="fold"),
        *(Column(header, justify="right", no_wrap=True) for header in headers),
        box=None,
        pad_edge=False,
        header_style="dim",
        collapse_padding=True,
        padding=(0, 2) if max(len(line.name) for line in lines) < 20 else (0, 1),
    )
    for name, info, summary, target in lines:
        table.add_row(
            plain(name) + Text("" if info.higher_is_better else " ↓"),
            Text(figure(summary.mean), "bold"),
            interval(summary.low, summary.high),
            f"{summary.scored:,}",
            Text(f"{summary.skipped:,}", "" if summary.skipped else "dim"),
            Text(f"{summary.failed:,}", "red" if summary.failed else "dim"),
            *[_target_cell(target)] * has_targets,
        )
    return table


def _target_cell(target: Target | None) -> Text:
    if target is None:
        return Text()
    sign, style = ("✓", "green") if target.met else ("✗", "yellow")
    return Text(f"{'*' * target.scaled}{target.level:.2f} {sign}", style)


def _causes_table(causes: list[CauseLine]) -> Table:
    table = Table.grid(Column(justify="right", no_wrap=True), Column(), padding=(0, 1))
    for rank, cause in enumerate(causes):
        examples = ", ".join(short_id(row.label, 16) for row in cause.examples[:3])
        heading = plain(cause.title) + Text(f" ({examples})" if examples else "", "dim")
        table.add_row(f"{cause.rows:>3,}", heading)
        if rank < CAUSES_WITH_REMEDY:
            table.add_row("", plain(cause.remedy, "cyan"))
    return table


def _worst_rows(rows: list[ShownRow]) -> RenderableType:
    table = Table.grid(Column(no_wrap=True, overflow="ellipsis", ratio=1), expand=True)
    for row in rows:
        sample, faults = row.result.sample, row.faults
        table.add_row(
            plain(row.label, "dim", 24) + Text(" ") + plain(sample.question or "", "", 200)
        )
        sentences = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
        for claim in faults[:FAULTS_A_ROW]:
            sentences.add_row(
                Text(f"  {claim.verdict}:", "red"), plain(row.sentence(claim), length=120)
            )
        if len(faults) > FAULTS_A_ROW:
            sentences.add_row("", Text(f"and {len(faults) - FAULTS_A_ROW} more", "dim"))
        if not faults:
            sentences.add_row(Text("  answered:", "dim"), plain(sample.answer or "", length=60))
        table.add_row(sentences)
    return Padding(table, (0, 0, 0, 2))


def gate_parts(gate: GateResult) -> Iterator[RenderableType]:
    heading = f"\nGate {GATE_WORDS[gate.verdict]}"
    yield Text(heading, f"bold {VERDICT_STYLES[gate.verdict]}") + Text(
        f" ({counted(len(gate.checks), 'check')})", "not bold dim"
    )
    table = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    for check in gate.checks:
        sign = Text(f"  {VERDICT_SIGNS[check.verdict]}", VERDICT_STYLES[check.verdict])
        table.add_row(sign, plain(check.name, "bold") + Text(" ") + plain(check.detail, "not bold"))
    yield table
