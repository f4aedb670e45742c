import io
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from ragauge.core.errors import InputError
from ragauge.core.findings import Usage
from ragauge.core.results import Check, GateResult, Result, TargetSummary
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.report import display
from ragauge.report.export import check_output, export_run
from ragauge.report.junit import run_junit
from ragauge.report.markdown import run_markdown
from ragauge.report.terminal import print_summary
from tests.report.made_runs import HOSTILE, faithful, hostile, inventing, make_run

GATE = GateResult(
    "fail",
    (
        Check("faithfulness>=0.9", "fail", "the mean is 0.667"),
        Check("grounded>=0.1", "pass", "the mean is 0.500"),
        Check("cost<=1", "undecided", "the cost is unknown"),
    ),
)


def printed(run, **console):
    file = io.StringIO()
    print_summary(run, Console(file=file, width=80, **console))
    return file.getvalue()


def scored(**scores):
    return Result(Sample(id="r"), {name.replace("_at_", "@"): s for name, s in scores.items()})


def test_the_summary_gives_figures_causes_and_the_unsupported_sentences(store):
    text = printed(make_run(store, [faithful("q1"), inventing("q2")], gate=GATE))
    rows = [line.split() for line in text.splitlines()]

    assert ["grounded", "0.500", "0.013", "to", "0.987", "2", "0", "0"] in rows
    assert "1 It had the context, and invented (q2)" in text
    assert "allow only what the context says" in text
    assert ["unsupported:", "Fuel", "is", "free."] in rows
    assert "Gate failed" in text
    assert "✗ faithfulness>=0.9 the mean is 0.667" in text


def test_a_large_run_fits_one_screen(store):
    rows = [inventing(f"q{number}" * 30) for number in range(300)]
    lines = printed(make_run(store, rows)).splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80


def test_the_summary_tells_what_the_run_used(store):
    run = make_run(
        store,
        [faithful("q1"), faithful("q2")],
        usage=Usage(3, 1200, 40, None),
        target=TargetSummary(2, 1, {"p50": 0.25, "p95": 1.5}, 0.004),
        reviewed=1,
        escalated=2,
        notes=('"response" was read as answer',),
    )
    assert printed(run).splitlines()[-5:] == [
        "Target: 2 calls, 1 error, p50 250 ms, p95 1.50 s, cost $0.0040",
        "Judge: 3 requests, 1,200 tokens in, 40 out, cost unknown",
        "Escalated: 2 of 2 rows (100%) went to the second judge",
        "Reviewed: 1 of 2 rows (50%) approved",
        '"response" was read as answer',
    ]


def test_a_customary_target_allows_for_the_ceiling(store):
    rows = [scored(precision_at_3=Score.of(1 / 3), mrr=Score.of(0.5))]
    text = printed(make_run(store, rows, ceilings={"precision@3": 1 / 3}))
    precision, mrr = text.splitlines()[2:4]
    assert precision.endswith("*0.20 ✓")
    assert mrr.endswith(" 0.70 ✗")
    assert "at most 0.33, so the customary 0.60 becomes 0.20" in text


def test_the_commonest_reason_for_failed_scores_is_named(store):
    rows = [scored(mrr=Score.failed(reason)) for reason in ("bad reply", "timeout", "timeout")]
    assert "3 scores failed, most often: timeout" in printed(make_run(store, rows))


def test_users_text_is_neither_markup_nor_an_escape_in_the_terminal(store):
    run = make_run(store, [hostile("[bold]:smile:")], name="[/x]\x1b]0;title\x07", notes=(HOSTILE,))
    text = printed(run)
    assert "[bold]:smile:" in text
    assert "[red]x[/bad]" in text
    assert not {"\x1b", "\x07"} & set(text)


def test_a_pipe_that_lacks_our_signs_still_gets_the_summary(store):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    print_summary(make_run(store, [inventing("q1")], gate=GATE), Console(file=pipe, width=80))
    assert b"? faithfulness>=0.9" in pipe.buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "<b>x</b> &amp; <!-- y",
        "a | b \\| c",
        "[x](http://example.com) ![y](z)",
        "**a** _b_ `c` ~~d~~ hit_rate@5",
        "# heading",
        "1. item",
        "- item",
        "> quote",
        "---",
    ],
)
def test_markdown_shows_text_as_it_is(text):
    [_, line, _] = MarkdownIt().enable("strikethrough").parse(display.markdown_text(text))
    assert {part.type for part in line.children} == {"text"}
    assert "".join(part.content for part in line.children).replace("\u2060", "") == text


def test_markdown_mentions_nobody():
    assert display.markdown_text("@team #12 ndcg@5") == "@\u2060team #\u206012 ndcg@5"


def test_markdown_for_a_pull_request(store):
    text = run_markdown(make_run(store, [faithful("q1"), inventing("q2"), hostile()], gate=GATE))
    assert text.startswith("## trial: ❌ gate failed\n")
    assert "| grounded | **0.333** | 0.008 to 0.906 | 3 | 0 | 0 |" in text
    assert "  - Contradicted: The office shuts at nine." in text
    assert "<script>" not in MarkdownIt().render(text)


def test_junit_has_a_case_for_each_check_and_metric(store):
    run = make_run(store, [inventing("q1"), hostile()], gate=GATE, name=HOSTILE)
    suite = ElementTree.fromstring(run_junit(run)).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["5", "1", "1"]
    failure = suite.find("testcase[@name='faithfulness>=0.9']/failure")
    assert failure.get("message") == "the mean is 0.667"
    assert "q1, unsupported: Fuel is free." in failure.text


@pytest.mark.parametrize(
    ("score", "more", "errors"),
    [
        (Score.of(0), {}, 0),
        (Score.failed("timeout"), {}, 1),
        (Score.failed("timeout"), {"gate": GateResult("pass", GATE.checks[1:2])}, 0),
        (Score.of(1), {"status": "stopped"}, 1),
    ],
)
def test_junit_agrees_with_the_exit_status(store, score, more, errors):
    run = make_run(store, [scored(mrr=score)], **more)
    assert ElementTree.fromstring(run_junit(run)).get("errors") == str(errors)
    assert run.exit_status == 3 * errors


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.HTML", "<!doctype"), ("new/a.md", "## trial"), ("a.xml", "<?xml"), ("a.jsonl", '{"id"')],
)
def test_the_extension_picks_the_format(store, name, start):
    export_run(make_run(store, [faithful("q1")]), Path(name))
    assert Path(name).read_text(encoding="utf-8").startswith(start)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.pdf", "extension"), ("folder.md", "is a folder"), ("file/a.md", "cannot be written")],
)
def test_a_file_that_cannot_be_written_is_refused_beforehand(name, cause):
    Path("folder.md").mkdir()
    Path("file").touch()
    with pytest.raises(InputError, match=cause):
        check_output(Path(name))


def test_figures_never_round_to_a_falsehood():
    assert [display.percent(n, 1000) for n in (0, 1, 999, 1000)] == ["0%", "<1%", ">99%", "100%"]
    assert [display.money(d) for d in (None, 0, 1e-6)] == ["unknown", "$0.00", "<$0.0001"]
    assert [display.signed(d) for d in (-0.0001, 0.25, -0.25)] == ["0.000", "+0.250", "−0.250"]
