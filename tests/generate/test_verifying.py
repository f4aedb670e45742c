from dataclasses import replace

import pytest

from ragauge import Chunk, evaluate
from ragauge.datasets.writing import write_samples
from ragauge.generate.drafts import Draft, to_sample
from ragauge.generate.duplicates import Asked
from ragauge.generate.rules import broken_rule
from ragauge.generate.scenarios import Scenario, apportion, read_mix
from ragauge.generate.verifier import Examined, fault
from tests.generate.made import FILINGS, corpus_of, passage

OLD = Chunk(
    "Tarnwick Cables Inc. annual report 2019. Tarnwick expanded.", source="tarnwick_2019.md"
)


@pytest.fixture(scope="module")
def corpus():
    return corpus_of([FILINGS, OLD])


def draft_on(corpus, text, question, reference):
    found = passage(corpus, text)
    return Draft(
        scenario=Scenario.KEYPHRASE,
        section=found.section,
        question=question,
        reference=reference,
        evidence=((found,),),
    )


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({}, None),
        ({"question": "What was Tarnwick's research budget in 2024?"}, None),
        ({"question": "According to the text, what did Tarnwick spend in 2024?"}, "stand alone"),
        ({"question": "What did the company spend on research in 2024?"}, "name the company"),
        ({"question": "What did Tarnwick Cables spend on research?"}, "name the period"),
        ({"question": "Did Tarnwick Cables spend $46 million in 2024?"}, "gives its answer away"),
        ({"reference": "$64 million"}, "a figure that its passages lack"),
        ({"reference": "$46 billion"}, "a figure that its passages lack"),
        ({"reference": "Mostly salaries, laboratories, patents and prototypes"}, "do not support"),
        ({"scenario": Scenario.MULTI_HOP}, "lacks a question, a reference or a passage"),
    ],
)
def test_rules(corpus, changes, reason):
    question = "What did Tarnwick Cables spend on research in 2024?"
    sound = draft_on(corpus, "Tarnwick spent $46 million on research", question, "$46 million")
    found = broken_rule(replace(sound, **changes), corpus)
    assert reason in found if reason else found is None


def test_an_out_of_context_question_must_be_on_topic(corpus):
    def rule(question):
        draft = draft_on(corpus, "Tarnwick spent", question, "Not given.")
        return broken_rule(replace(draft, scenario=Scenario.OUT_OF_CONTEXT, evidence=()), corpus)

    assert rule("Who led Tarnwick Cables' research on wind farms in 2024?") is None
    assert "off the documents' topics" in rule(
        "Which goalkeeper won the 2024 football cup on penalties, Tarnwick Cables?"
    )


def test_a_question_is_in_the_documents_language():
    text = "Die Schleuse ist im Winter geschlossen, weil das Eis auf dem Kanal zu dick ist."
    german = corpus_of([Chunk(text)])
    asked = draft_on(german, text, "Warum ist die Schleuse im Winter geschlossen?", "Das Eis.")
    assert broken_rule(asked, german) is None
    english = replace(asked, question="Why is the lock closed in the winter?")
    assert broken_rule(english, german) == "is not in the documents' language"


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_a_tables_row_is_quoted_with_its_header_and_only_the_row_is_a_hit(corpus, suffix):
    header, row = "| In millions | 2024 | 2023 |", "| Net income | $27 | $40 |"
    sample = to_sample(draft_on(corpus, row, "What did Ossery earn?", "$27 million"), corpus)
    assert sample.reference_contexts == (header, row)
    write_samples(f"set.{suffix}", [sample])
    run = evaluate(f"set.{suffix}", ["mrr", "recall@2"], target=lambda _: [header, row])
    assert (run.summary["mrr"].mean, run.summary["recall@2"].mean) == (0.5, 1)


@pytest.mark.parametrize(
    ("scenario", "gold", "rivals", "reason"),
    [
        (Scenario.KEYPHRASE, ["same"], ["same", "no"], None),
        (Scenario.KEYPHRASE, ["same"], ["different"], "another passage gives another answer"),
        (Scenario.MULTI_HOP, ["no", "no"], ["no"], None),
        (Scenario.MULTI_HOP, ["no", "same"], [], "one passage is enough to answer it"),
        (Scenario.MULTI_HOP, ["no", "no"], ["same"], "one passage is enough to answer it"),
        (Scenario.OUT_OF_CONTEXT, [], ["no"], None),
        (Scenario.OUT_OF_CONTEXT, [], ["no", "same"], "the documents answer it"),
        (Scenario.AMBIGUOUS, ["same", "no"], [], "has only one reading"),
    ],
)
def test_what_a_verdict_rules_out(scenario, gold, rivals, reason):
    assert fault(scenario, Examined(True, True, gold, rivals)) == reason


def test_a_repeat_has_the_same_words_or_related_words_and_the_same_answer():
    asked = Asked()
    asked.add("How much does the Sloop plan cost?", "$89 a month")
    assert asked.has("What does the Sloop plan cost?", "Anything")
    assert asked.has("What is the price of the Sloop plan?", "$89 a month.")
    assert not asked.has("How much does the Dinghy plan cost?", "$29 a month")


def test_shares_become_whole_numbers_that_sum_to_the_count():
    mix = read_mix({"single-hop": "50%", "multi-hop": 0.3, "ambiguous": 0.2})
    assert list(apportion(7, mix).values()) == [2, 2, 2, 1]
