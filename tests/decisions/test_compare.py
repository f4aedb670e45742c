import json

import pytest

from ragauge.core.errors import InputError
from ragauge.core.results import JudgeInfo, MetricInfo, TargetCall
from ragauge.report.blocks import blocks_markdown
from ragauge.report.comparison import comparison_blocks
from ragauge.runs.compare import compare
from tests.decisions.made import SKIPPED, made, stored
from tests.llm.stand_in import StandIn

PERSONAS = {"Persona": ["buyer"] * 20 + ["admin"] * 19 + [None]}


def test_differences_wins_and_slices():
    before = made({"grounded": [0] * 10 + [1] * 30, "mrr": [0.5] * 40}, "old", PERSONAS)
    after = made({"grounded": [1] * 39 + [SKIPPED], "mrr": [0.5] * 38 + [1, 0.25]}, "new", PERSONAS)
    (found,) = compare([before, after], by="persona").comparisons
    grounded, mrr = found.metrics.values()
    assert (grounded.pairs, grounded.wins, grounded.losses, grounded.ties) == (39, 10, 0, 29)
    assert grounded.difference == pytest.approx(10 / 39)
    assert grounded.p_value == pytest.approx(2 * 2 / 2**10)
    assert (grounded.verdict, grounded.rows_to_settle) == ("better", None)
    assert 0 < grounded.low < grounded.difference < grounded.high
    assert mrr.verdict == "unclear" and mrr.low < 0 < mrr.high and mrr.rows_to_settle > 40
    assert [(s.value, s.pairs, s.metrics["mrr"].difference) for s in found.slices] == [
        ("buyer", 20, 0),
        ("admin", 19, pytest.approx(0.5 / 19)),
        ("(blank)", 1, -0.25),
    ]
    assert [row.id for row in found.changed[-3:]] == ["q9", "q38", "q39"]
    assert found.changed[-1].changes == {"mrr": (0.5, 0.25)}


def test_a_fall_is_a_win_where_lower_is_better():
    infos = {"noise": MetricInfo("1", higher_is_better=False)}
    runs = [made({"noise": [value] * 10}, infos=infos) for value in (0.5, 0.25)]
    found = compare(runs).comparisons[0].metrics["noise"]
    assert (found.difference, found.wins, found.verdict) == (-0.25, 10, "better")


def test_it_says_when_judges_or_datasets_differ():
    other = made({"grounded": [1, 1]}, judge=JudgeInfo("openai:x", "1"), rows={"reference": "ab"})
    (found,) = compare([made({"grounded": [1, 1, 1]}), other]).comparisons
    notes = " ".join(found.notes)
    assert "the judges differ" in notes and "2 paired rows have another reference" in notes
    assert (found.only_in_baseline, list(found.incomparable)) == (1, ["grounded"])


def test_bad_requests():
    run = made({"grounded": [1]}, rows={"persona": ["buyer"]})
    with pytest.raises(InputError, match="two runs"):
        compare([run])
    with pytest.raises(InputError, match='Did you mean "persona"'):
        compare([run, run], by="personna")
    with pytest.raises(InputError, match="no row in common"):
        compare([run, made({"grounded": [1]}, rows={"id": ["other"]})])


def test_markdown_shows_latency_and_keeps_markup_as_text():
    rows, calls = {"question": ["<b>a|b</b>"]}, [TargetCall(1.5)]
    runs = [made({"grounded": [value]}, f"v{value}", rows, calls) for value in (0, 1)]
    text = blocks_markdown(comparison_blocks(compare(runs)))
    assert "| latency p95 | 1.50 s | 1.50 s |" in text
    assert r"&lt;b&gt;a\|b&lt;/b&gt;" in text


def test_the_command_asks_in_both_orders(cli, store, tmp_path):
    def choose(call):
        shown = json.loads(call.user)
        good = [side for side in "AB" if shown[side]["answer"] == "good"]
        return {"reason": "It is good.", "winner": good[0] if good else "A"}

    old, new = ["bad"] * 7 + ["good", "a", "same"], ["good"] * 7 + ["bad", "b", "same"]
    stored(made({"grounded": [1] * 10}, "old", {"answer": old}), store)
    stored(made({"grounded": [1] * 10}, "new", {"answer": new}), store)
    with StandIn(choose) as server:
        judge = "--judge", "openai:any", "--base-url", server.url
        outs = [part for kind in ("md", "json", "html") for part in ("--out", f"c.{kind}")]
        done = cli("compare", "old", "new", "--pairwise", "--json", *judge, *outs)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)["comparisons"][0]["pairwise"]
    assert [found[key] for key in ("wins", "losses", "ties", "flips")] == [7, 1, 2, 1]
    assert (found["flip_rate"], found["win_rate"]) == (0.1, 0.8)
    assert len(server.calls) == 4  # two distinct pairs of answers, each in both orders
    assert "Length is not quality" in server.calls[0].prompt
    assert "Flip rate: 10%" in (tmp_path / "c.md").read_text()
    assert json.loads((tmp_path / "c.json").read_text()) == json.loads(done.stdout)
    assert "<html" in (tmp_path / "c.html").read_text()


@pytest.mark.public_data
def test_two_real_systems_compare(cli, public_data):
    for name, path in zip("ab", sorted((public_data / "runs").glob("*.jsonl")), strict=True):
        assert cli("eval", path, "-m", "token_f1", "--out", f"{name}.jsonl").returncode == 0
    done = cli("compare", "a.jsonl", "b.jsonl", "--by", "label", "--json")
    found = json.loads(done.stdout)["comparisons"][0]
    assert found["pairs"] == sum(part["pairs"] for part in found["slices"]) == 159
