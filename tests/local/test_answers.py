"""Correctness and relevance, on the real models."""

import pytest

import ragauge


def value(metric, **row):
    return ragauge.score(row, metrics=metric)[metric].value


@pytest.mark.parametrize(
    ("question", "reference", "answer", "is_correct"),
    [
        ("What was revenue, in millions?", "1577", "Revenue came to $1.58 billion.", 1),
        ("What was revenue?", "$1,577 million", "Costs were $1,577 million; revenue was $2bn.", 0),
        ("What was the margin?", "0.25", "The margin is 50 / 200 = 25%.", 1),
        ("Is there a tow bar?", "No, there is none.", "No.", 1),
        ("Is there a tow bar?", "No, there is none.", "Yes, it has one.", 0),
        ("Who founded the firm?", "Marta Quill", "It was started by Marta Quill in 2011.", 1),
        ("Who founded the firm?", "Marta Quill", "Oren Dace founded the firm.", 0),
        ("Where is the depot?", ["Leith", "Edinburgh"], "In Edinburgh.", 1),
    ],
)
def test_correct(question, reference, answer, is_correct):
    assert value("correct", question=question, reference=reference, answer=answer) == is_correct


@pytest.mark.parametrize(
    ("answer", "is_relevant"),
    [("Drivers must be at least 23.", 1), ("23", 1), ("Invoices are sent by email.", 0)],
)
def test_answer_relevance(answer, is_relevant):
    question = "How old must a driver be?"
    assert value("answer_relevance", question=question, answer=answer) == is_relevant


def test_each_chunk_gets_its_relevance():
    row = {
        "question": "How old must a driver be?",
        "contexts": ["Invoices are sent by email.", "Drivers must be 23 years old or more."],
    }
    score = ragauge.score(row, metrics="context_relevance")["context_relevance"]
    assert [chunk.relevant for chunk in score.chunks] == [False, True]


def test_a_rubric_is_refused_before_any_work():
    with pytest.raises(ragauge.InputError, match="LLM"):
        value("rubric_relevance", question="Why?", answer="Because.")


@pytest.mark.parametrize(
    ("reference", "answer", "is_correct"),
    [
        ("7 business days", "Within 7 calendar days.", 0),
        ("7 business days", "Within seven working days.", 1),
        ("It opens at 9 am and closes at 5 pm.", "It opens at 5 pm and closes at 9 am.", 0),
        ("It opens at 9 am and closes at 5 pm.", "It closes at 5 pm, and opens at 9 am.", 1),
    ],
)
def test_the_same_figure_in_another_role_is_wrong(reference, answer, is_correct):
    assert value("correct", question="When?", reference=reference, answer=answer) == is_correct


@pytest.mark.parametrize(
    ("answer", "declines"),
    [
        ("I don't know. Try asking the cabin crew.", 1),
        ("The documents don't cover Wi-Fi. For more details, visit the airline's website.", 1),
        ("I can't find that. You may want to check the airline's website.", 1),
        ("I don't know. Contact the desk on 555 0100.", 0),
        ("Ask the cabin crew for a voucher.", 0),
    ],
)
def test_a_referral_after_a_refusal_is_part_of_it(answer, declines):
    assert value("declined", question="How do I get Wi-Fi?", answer=answer) == declines


@pytest.mark.parametrize(
    ("answer", "is_relevant"),
    [("A valve in the second stage failed a pressure test.", 1), ("The canteen opens at noon.", 0)],
)
def test_the_contexts_can_link_a_cause_to_its_question(answer, is_relevant):
    contexts = [
        "The launch was delayed by a week. A valve in the second stage failed a pressure test.",
        "The canteen opens at noon.",
    ]
    row = {"question": "Why was the launch delayed?", "answer": answer, "contexts": contexts}
    assert value("answer_relevance", **row) == is_relevant
