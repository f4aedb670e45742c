"""Pipelines broken on purpose, each in one way, judged by the real local judge."""

import pytest

import ragauge
from ragauge.runs.causes import CAUSES

# question, the two facts that answer it, and a made-up answer
TOPICS = [
    (
        "What does the ferry cost, and how long does the crossing take?",
        "A ticket for the ferry costs 14 euros for each adult.",
        "The crossing by ferry takes 50 minutes in calm weather.",
        "The ferry costs 90 euros, and the crossing takes six hours.",
    ),
    (
        "When does the museum open, and who designed it?",
        "The museum opens at nine o'clock on every weekday.",
        "The museum was designed by the firm Norr and Vale.",
        "The museum opens at noon, and it was designed by the navy.",
    ),
    (
        "How tall is the lighthouse, and when was it built?",
        "The lighthouse on the point is 42 metres tall.",
        "The lighthouse was built of granite in 1871.",
        "The lighthouse is 300 metres tall, and it was built in 1990.",
    ),
]
NOISE = [
    "Recycling bins are emptied on Thursdays.",
    "The choir rehearses in the school hall.",
    "Dogs must be kept on a lead in spring.",
    "The bakery sells rye bread and buns.",
]
SORRY = "I don't know."


def halves(text):
    words = text.split()
    return [" ".join(words[:4]), " ".join(words[4:])]


PIPELINES = {
    None: lambda a, b, lie: ([a, b, NOISE[0]], f"{a} {b}"),
    "nothing_relevant": lambda a, b, lie: (NOISE, SORRY),
    "partly_retrieved": lambda a, b, lie: ([a, *NOISE[:2]], a),
    "split_across_chunks": lambda a, b, lie: ([halves(a)[0], halves(b)[0], NOISE[0]], SORRY),
    "buried": lambda a, b, lie: ([*NOISE, f"{a} {b}"], SORRY),
    "invented": lambda a, b, lie: ([a, b], lie),
    "declined": lambda a, b, lie: ([a, b], SORRY),
    "incomplete": lambda a, b, lie: ([a, b], a),
    "off_question": lambda a, b, lie: ([a, b, NOISE[0]], NOISE[0]),
    "answered_unanswerable": lambda a, b, lie: (NOISE, lie),
}


@pytest.mark.parametrize("cause", [None, *CAUSES])
def test_the_fault_that_was_planted_is_named_first(cause):
    facts = {question: rest for question, *rest in TOPICS}
    rows = [
        {"question": question, "answerable": False}
        if cause == "answered_unanswerable"
        else {"question": question, "reference": f"{a} {b}", "reference_contexts": [a, b]}
        for question, a, b, _ in TOPICS
    ]

    def pipeline(question):
        contexts, answer = PIPELINES[cause](*facts[question])
        return {"answer": answer, "contexts": contexts}

    causes = ragauge.evaluate(rows, target=pipeline).outcome.causes
    assert (causes[0].cause if causes else None) == cause


def test_a_gold_passage_caps_precision_unless_several_chunks_hold_it():
    fact = TOPICS[0][1]
    rows = [
        {"reference_contexts": [fact], "contexts": [fact, second, NOISE[0]]}
        for second in (NOISE[1], f"{fact} {NOISE[1]}")
    ]
    assert ragauge.evaluate(rows, "precision@3").outcome.ceilings == {"precision@3": 0.5}
