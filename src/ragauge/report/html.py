"""Reports as one HTML file each, which loads nothing and runs no script but its own."""

import base64
import hashlib
import math
from array import array
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from markupsafe import Markup

from ragauge.core.files import replacing
from ragauge.report.charts import Bin, histogram
from ragauge.report.overview import Overview, ShownRow, overview_of
from ragauge.report.templating import make_environment
from ragauge.report.tradeoffs import leading_metric, tradeoffs
from ragauge.runs.compare import Comparison
from ragauge.runs.run import Run

STYLES = ("base.css", "figures.css", "row.css")
SCRIPTS = ("evidence.js", "report.js")
MOST_ROWS = 10_000
"""Beyond this a browser is slow to open the file, and failing rows take the places first."""


def write_run_report(run: Run, path: Path) -> None:
    overview = overview_of(run)
    histograms, chosen = _survey(run, overview)
    rows: Iterator[ShownRow] = (ShownRow(at, row) for at, row in enumerate(run) if at in chosen)
    context = {"overview": overview, "histograms": histograms, "rows": rows, "held": len(chosen)}
    _write(path, "run_report.html", run=run, **context)


def write_comparison_report(
    comparison: Comparison, path: Path, metric: str | None = None, conclusions: Sequence[str] = ()
) -> None:
    metric = metric or leading_metric(comparison)
    shown = {"metric": metric, "tradeoffs": tradeoffs(comparison, metric), "lead": conclusions}
    _write(path, "comparison_report.html", comparison=comparison, **shown)


def _survey(run: Run, overview: Overview) -> tuple[dict[str, list[Bin]], set[int]]:
    """Each metric's distribution, and the positions of the rows that the report holds."""
    values = {name: array("d") for name in run.summary}
    failing: list[int] = []
    passing: list[int] = []
    for position, result in enumerate(run):
        (failing if result.cause else passing).append(position)
        for name, column in values.items():
            column.append(math.nan if (value := result.value(name)) is None else value)
    examples = (row for cause in overview.causes for row in cause.examples)
    named = [row.position for row in (*overview.worst, *examples)]
    chosen = [*dict.fromkeys([*named, *failing, *passing])][:MOST_ROWS]
    histograms = {name: histogram(values[name], run.info.metrics[name]) for name in values}
    return histograms, set(chosen)


def _write(path: Path, template: str, **context: Any) -> None:
    style, script = _joined(STYLES), _joined(SCRIPTS)
    policy = f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}"
    page = make_environment().get_template(template)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(page.generate(style=style, script=script, policy=policy, **context))


def _joined(names: tuple[str, ...]) -> Markup:
    folder = files("ragauge.report") / "static"
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
