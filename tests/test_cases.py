"""The small cases that stand beside the public data, each with its right values."""

import json

import pytest

import ragauge


@pytest.mark.public_data
@pytest.mark.parametrize("name", ["rows", "ranks"])
def test_every_case_holds(public_data, name):
    lines = (public_data.parent / "cases" / f"{name}.jsonl").read_text(encoding="utf-8")
    wrong = []
    for case in map(json.loads, lines.splitlines()):
        expected = case.pop("expect")
        for metric, score in ragauge.score(case, metrics=list(expected)).items():
            found = score.status if score.value is None else round(score.value, 4)
            if found != expected[metric]:
                wrong.append((case["id"], metric, found))
    assert wrong == []
