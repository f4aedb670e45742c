import pytest

import ragauge
from ragauge.integrations.pytest import assert_grounded, assert_passes

TRUE = {"contexts": ["The harbour is 12 metres deep."], "answer": "The harbour is 12 metres deep."}
MADE_UP = {**TRUE, "answer": f"{TRUE['answer']} Whales breed there in June."}


def test_a_failure_shows_the_unsupported_sentence():
    assert_grounded(**TRUE)
    with pytest.raises(AssertionError, match="Whales breed there in June"):
        assert_grounded(**MADE_UP)


def test_a_gate_takes_data_or_a_run():
    run = assert_passes([TRUE, MADE_UP], "faithfulness>=0.7")
    assert isinstance(run, ragauge.Run)
    with pytest.raises(AssertionError, match="Whales breed there in June"):
        assert_passes(run, "faithfulness>=0.8")
