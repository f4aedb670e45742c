"""A run's summary as Markdown, for a pull request or a CI job's page."""

from collections.abc import Iterable, Iterator, Sequence

from ragauge.core.results import GateResult
from ragauge.report.display import counted, figure, interval, markdown_text
from ragauge.report.overview import (
    GATE_WORDS,
    CauseLine,
    MetricLine,
    ShownRow,
    overview_of,
    setting,
)
from ragauge.runs.run import Run

VERDICT_SIGNS = {"pass": "✅", "fail": "❌", "undecided": "⚠️"}
WORST_ROWS = 10
FAULTS_A_ROW = 5


def run_markdown(run: Run) -> str:
    return "\n\n".join(_blocks(run)) + "\n"


def markdown_table(headers: Sequence[str], aligns: str, rows: Iterable[Sequence[str]]) -> str:
    """`aligns` has "<" or ">" for each column. Cells are Markdown already."""
    rule = ["--:" if align == ">" else ":--" for align in aligns]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headers, rule, *rows))


def _blocks(run: Run) -> Iterator[str]:
    overview, gate = overview_of(run), run.gate
    verdict = f": {VERDICT_SIGNS[gate.verdict]} gate {GATE_WORDS[gate.verdict]}" if gate else ""
    yield f"## {markdown_text(run.name)}{verdict}"
    yield markdown_text(" · ".join(setting(run)))
    if run.status != "finished":
        yield "**This run did not finish:** the figures cover only the rows so far."
    if gate:
        yield gate_table(gate)
    yield from _metrics(overview.metrics)
    if overview.failure:
        yield f"**{markdown_text(overview.failure, 400)}**"
    if overview.causes:
        yield "### Why rows fail"
        yield _causes(overview.causes)
    if worst := overview.worst[:WORST_ROWS]:
        yield f"<details><summary>The worst {counted(len(worst), 'row')}</summary>"
        yield "\n".join(line for row in worst for line in _worst_row(row))
        yield "</details>"
    remarks = [f"**{label}:** {markdown_text(fact)}" for label, fact in overview.facts]
    if remarks := remarks + [markdown_text(note) for note in run.outcome.notes]:
        yield "\n".join(f"- {remark}" for remark in remarks)


def gate_table(gate: GateResult) -> str:
    rows = [
        (f"{VERDICT_SIGNS[c.verdict]} {c.verdict}", markdown_text(c.name), markdown_text(c.detail))
        for c in gate.checks
    ]
    return markdown_table(("Verdict", "Check", "Why"), "<<<", rows)


def _metrics(lines: list[MetricLine]) -> Iterator[str]:
    headers = ["Metric", "Mean", "95% interval", "Scored", "Skipped", "Failed"]
    if any(line.target for line in lines):
        headers.append("Customary target")
    rows = [
        [
            markdown_text(name) + ("" if info.higher_is_better else " (lower is better)"),
            f"**{figure(summary.mean)}**",
            interval(summary.low, summary.high),
            *(f"{count:,}" for count in (summary.scored, summary.skipped, summary.failed)),
            f"{target.level:.2f} {'met' if target.met else 'missed'}" if target else "",
        ][: len(headers)]
        for name, info, summary, target in lines
    ]
    yield markdown_table(headers, "<".ljust(len(headers), ">"), rows)
    for line in lines:
        if line.target and line.target.scaled:
            yield f"For {markdown_text(line.name)}, {line.target.explanation}."


def _causes(causes: list[CauseLine]) -> str:
    rows = [
        (
            f"{cause.rows:,}",
            markdown_text(cause.title),
            markdown_text(cause.remedy),
            ", ".join(markdown_text(row.label, 40) for row in cause.examples),
        )
        for cause in causes
    ]
    return markdown_table(("Rows", "Cause", "Usual remedy", "Examples"), "><<<", rows)


def _worst_row(row: ShownRow) -> Iterator[str]:
    sample = row.result.sample
    yield f"- **{markdown_text(row.label, 40)}** {markdown_text(sample.question or '', 200)}"
    for claim in row.faults[:FAULTS_A_ROW]:
        yield f"  - {claim.verdict.capitalize()}: {markdown_text(row.sentence(claim), 300)}"
    if not row.faults and sample.answer:
        yield f"  - Answered: {markdown_text(sample.answer, 300)}"
