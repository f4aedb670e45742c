"""The manual's Python runs, its links lead somewhere, and its flags exist."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from ragauge.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(name, language):
    text = PAGES[name].read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "python")])
def test_the_python_of_a_page_runs(name):
    assert CliRunner().invoke(main, ["example", "here"]).exit_code == 0
    Path("here/page.py").write_text("\n".join(blocks(name, "python")), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd="here", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_a_file_and_a_heading(name):
    page = PAGES[name]
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "sh")])
def test_commands_take_the_flags_shown(name):
    script = "\n".join(blocks(name, "sh")).replace("\\\n", " ")
    for command, rest in re.findall(r"ragauge ([a-z]+)([^\n&|#]*)", script):
        assert command in COMMANDS
        action = rest.split()[:1] if command == "dataset" else []
        usage = CliRunner().invoke(main, [command, *action, "--help"]).output
        assert [flag for flag in re.findall(r" (--[a-z-]+)", rest) if flag not in usage] == []
