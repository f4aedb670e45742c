"""A run as JUnit XML. Its cases fail or err exactly when the run's exit status is not 0."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ragauge.report.display import figure, interval, one_line
from ragauge.report.overview import MetricLine, Overview, overview_of
from ragauge.runs.run import Run

OUTCOME_TAGS = {"fail": "failure", "undecided": "error"}


def run_junit(run: Run) -> str:
    """A test case for each check of the gate, and one for each metric."""
    overview = overview_of(run)
    suite = Element("testsuite", name=one_line(run.name), timestamp=run.info.created.isoformat())
    properties = SubElement(suite, "properties")
    for name, value in _properties(run).items():
        SubElement(properties, "property", name=one_line(name), value=one_line(value))

    if run.status != "finished":
        _case(suite, "run", "finished", "The run stopped before its last row.", "error")
    for check in run.gate.checks if run.gate else ():
        tag = OUTCOME_TAGS.get(check.verdict)
        _case(suite, "gate", check.name, check.detail, tag, _diagnosis(overview))
    for line in overview.metrics:
        # With a gate, its checks say whether failed scores matter.
        erred = line.summary.failed and not run.gate
        tag = "error" if erred else None if line.summary.scored else "skipped"
        why = one_line(overview.failure or "") if erred else ""
        _case(suite, "metrics", line.name, _figures(line), tag, why)

    totals = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    counts = {name: str(len(suite.findall(path))) for name, path in totals.items()}
    suite.attrib.update(counts, skipped=str(len(suite.findall("*/skipped"))))
    root = Element("testsuites", counts, name="ragauge")
    root.append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(
    suite: Element, kind: str, name: str, message: str, tag: str | None, detail: str = ""
) -> None:
    case = SubElement(suite, "testcase", classname=f"ragauge.{kind}", name=one_line(name))
    message = one_line(message)
    if tag:
        SubElement(case, tag, message=message).text = f"{message}\n\n{detail}".strip()
    else:
        SubElement(case, "system-out").text = message


def _properties(run: Run) -> dict[str, str]:
    info = run.info
    known = {
        "run": info.id,
        "dataset": info.dataset.name,
        "judge": info.judge and info.judge.name,
        "target": info.target,
        "git_commit": info.git_commit,
    }
    given = {f"param.{name}": value for name, value in info.params.items()}
    return {name: value for name, value in known.items() if value} | given


def _figures(line: MetricLine) -> str:
    summary = line.summary
    return (
        f"mean {figure(summary.mean)}, 95% interval {interval(summary.low, summary.high)}; "
        f"{summary.scored} scored, {summary.skipped} skipped, {summary.failed} failed"
    )


def _diagnosis(overview: Overview) -> str:
    causes = [f"{cause.rows} × {cause.title}. {cause.remedy}" for cause in overview.causes]
    faults = [
        f"{row.label}, {claim.verdict}: {row.sentence(claim)}"
        for row in overview.worst
        for claim in row.faults
    ]
    return "\n".join(one_line(line, 400) for line in (*causes, *faults))
