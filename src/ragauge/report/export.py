"""`--out FILE`: the extension picks the format."""

import os
from pathlib import Path

from ragauge.core.errors import InputError
from ragauge.core.files import write_text
from ragauge.datasets.results import RESULT_SUFFIXES, write_results
from ragauge.report.junit import run_junit
from ragauge.report.markdown import run_markdown
from ragauge.runs.run import Run

REPORT_SUFFIXES = (".html", ".md", ".xml")


def check_output(
    path: Path, suffixes: tuple[str, ...] = (*RESULT_SUFFIXES, *REPORT_SUFFIXES)
) -> None:
    """Refuse, before any work, a file that could not be written after it."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the extension picks the format. Use {', '.join(suffixes)}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path} cannot be written: {folder} is not a folder open to writing.")


def export_run(run: Run, path: Path) -> None:
    check_output(path)
    match path.suffix.lower():
        case ".html":
            from ragauge.report.html import write_run_report  # Jinja is slow to import

            write_run_report(run, path)
        case ".md":
            write_text(path, run_markdown(run))
        case ".xml":
            write_text(path, run_junit(run))
        case _:
            write_results(path, run.info, run)
