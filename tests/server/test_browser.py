"""The web app and the HTML report, in real Chromium."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ragauge.core.sample import Sample
from ragauge.datasets.versions import Datasets
from ragauge.report.export import export_run
from tests.report.made_runs import HOSTILE, faithful, hostile, inventing, make_run
from tests.server.receiver import Receiver
from tests.server.sending import send
from tests.tracing.spans import query

pytestmark = pytest.mark.integration
PHONE = {"viewport": {"width": 390, "height": 700}}


def expect(subject):
    from playwright.sync_api import expect

    return expect(subject)


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def give_name(page, name):
    page.get_by_label("Your name").fill(name)
    press(page, "Enter")


def interval_width(page):
    low, high = re.findall(r"\d\.\d+", page.locator("#corrected .muted").inner_text())
    return float(high) - float(low)


@pytest.fixture
def demo():
    """The real command, run by someone who has a store and alerts of their own."""
    command = [sys.executable, "-m", "ragauge", "demo", "--port", "0", "--no-open"]
    with Receiver() as hook:
        Path("ragauge.toml").write_text(f'[alerts]\nnotify = "{hook.url}"')
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                said = ""
                while "Ctrl+C" not in said:
                    line = process.stderr.readline()
                    assert line, said
                    said += line
                assert "Simulated" in said
                yield re.search(r"http://\S+", said)[0]
            finally:
                process.send_signal(signal.SIGINT)
    assert (process.returncode, hook.calls, Path(".ragauge").exists()) == (0, [], False)


def test_the_whole_loop_on_the_demo(demo, visit):
    page = visit(demo)
    follow(page, "v1")
    page.locator(".tabs").get_by_text("Rows").click()
    page.get_by_label("Search rows").fill("extra staff $16")
    press(page, "Enter")
    page.locator("a.main").click()
    page.locator(".answer .claim:not(.supported)").first.click()
    expect(page.locator("mark.chosen").first).to_contain_text("$6 a month")
    expect(visit(page.url).locator("mark.chosen").first).to_be_in_viewport()

    follow(page, "Trace")
    expect(page.locator(".waterfall li")).to_have_count(3)

    follow(page, "Compare")
    expect(page.get_by_text("40 pairs of rows")).to_be_visible()
    expect(page.get_by_role("heading", name="against median latency")).to_be_visible()
    expect(page.locator(".sides").first.locator("h4 span")).to_have_text(["v1", "v2"])

    follow(page, "Review")
    follow(page, "Start")
    give_name(page, "Ada")
    for key in "aaaaaaarrrua":
        press(page, key)
    expect(page.locator("#progress")).to_have_text("10 of 40")
    expect(page.locator("aside .badges span")).to_have_text(
        ["8 approved", "2 rejected", "30 to go"]
    )

    follow(page, "Review")
    follow(page, "Start")
    expect(page.locator(".claim, mark, #corrected")).to_have_count(0)
    widths = []
    for key in "yyyynyyyyy":
        press(page, key)
        widths.append(interval_width(page))
    assert widths[-1] < widths[0]
    expect(page.get_by_role("status")).to_have_text("Saved: 10 labels by you.")

    follow(page, "Traces")
    with page.expect_navigation():
        page.get_by_label("Metric to filter on").select_option("faithfulness")
    question = page.locator("a.main").first.inner_text()
    follow(page, question)
    expect(page.locator(".waterfall .key")).to_have_text(["quillbay:answer", "search", "write"])
    page.get_by_label("Dataset").fill("from-production")
    page.get_by_role("button", name="Add to dataset").click()
    follow(page, "review it")
    expect(page.locator(".asking")).to_have_text(question)

    follow(page, "Monitor")
    expect(page.get_by_role("alert").filter(has_text="latency_p95")).to_contain_text("gpt-4o")


@pytest.mark.parametrize("place", ["app", "report"])
def test_evidence_is_highlighted_and_scrolled_to_after_emoji_and_in_chinese(
    store, serve, visit, place, tmp_path
):
    run = make_run(store, [inventing("a")])
    export_run(run, report := tmp_path / "report.html")
    url = report.as_uri() if place == "report" else f"{serve(store).url}/runs/{run.id}/rows/1"
    page = visit(url, viewport={"width": 390, "height": 300})
    for claim, evidence in (
        ("👩‍👩‍👧 每月二十九美元。", "泊位每月收费二十九美元。"),
        ("The office shuts at nine.", "The office shuts at five."),
    ):
        page.locator(".claim").get_by_text(claim, exact=True).click()
        expect(page.locator("mark.chosen")).to_have_text(evidence)
        expect(page.locator("mark.chosen")).to_be_in_viewport()


def test_markup_is_text_on_every_page_and_each_fits_a_phone(store, serve, visit):
    client = serve(store)
    before = make_run(store, [faithful("q<b>"), faithful("b")], HOSTILE)
    run = make_run(store, [hostile(), faithful("b")], HOSTILE).id
    Datasets(store).save("set", [hostile().sample], HOSTILE)
    texts = dict.fromkeys(("question", "answer", "model", "project", "version", "error"), HOSTILE)
    send(client, spans := query(at=1e9, chunks=[HOSTILE], scores={HOSTILE: 1}, **texts))
    page = visit(f"{client.url}/review/questions/set", **PHONE)
    give_name(page, "<script>alert(1)</script>")
    for path in (
        *("/runs", f"/runs/{run}", f"/runs/{run}/rows", f"/runs/{run}/rows/1"),
        *(f"/runs/{run}/slices", f"/compare?run={before.id}&run={run}", "/review"),
        *("/review/questions/set", f"/review/answers/{run}", "/datasets/set/rows"),
        *("/datasets/set/versions", "/traces", f"/traces/{spans[0].trace_id}"),
    ):
        assert page.goto(client.url + path).status == 200
        assert "<script>alert(1)" in page.locator("main").text_content(), path
        assert page.locator("main :is(script, img)").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path


def test_two_reviewers_sign_in_and_neither_loses_an_edit(store, serve, visit):
    Datasets(store).save("set", [Sample(id=name, question=f"{name}?") for name in "ab"])
    queue = f"{serve(store, token='secret').url}/review/questions/set"
    ada, bo = pages = visit(queue), visit(queue)
    for page, name in zip(pages, ("Ada", "Bo"), strict=True):
        page.get_by_label("Token").fill("secret")
        press(page, "Enter")
        give_name(page, name)
    assert [page.locator(".asking").inner_text() for page in pages] == ["a?", "b?"]

    bo.goto(f"{queue}?row=a")
    for page, text in ((ada, "Ada's answer"), (bo, "Bo's answer")):
        press(page, "e")
        page.get_by_label("Reference").fill(text)
    for page in pages:
        press(page, "Control+Enter")
    expect(bo.get_by_role("alert")).to_contain_text("Ada changed this row")
    expect(bo.get_by_label("Reference")).to_have_value("Bo's answer")
    datasets = Datasets(store)
    assert [row.reference for row in datasets.samples(datasets.find("set"))] == [
        "Ada's answer",
        None,
    ]
