import pytest

import ragauge
from ragauge.generate.keyless.facts import find_facts
from ragauge.generate.keyless.table_questions import TableQuestions
from ragauge.generate.planning import Planner
from ragauge.generate.scenarios import Scenario
from tests.generate.made import FILINGS, corpus_of

MODEL = "hf:google/flan-t5-base"


def from_tables(scenario, keyword="net income"):
    drafts = TableQuestions(Planner(corpus_of(FILINGS))).drafts(scenario)
    return [draft for draft in drafts if draft.topic == keyword]


def test_tables_give_figures_and_changes_with_their_units():
    drafts = TableQuestions(Planner(corpus_of(FILINGS / "ossery_2024.md"))).drafts(
        Scenario.KEYPHRASE
    )
    figure, change, *_ = drafts
    amounts = {"revenue": (650, 624), "cost of sales": (505, 498)}
    amounts |= {"operating income": (58, 41), "net income": (40, 27)}
    assert figure.question.endswith(f"Ossery Foods' {figure.topic} in 2024?")
    assert figure.reference == f"${amounts[figure.topic][1]} million"
    old, new = amounts[change.topic]
    assert (
        change.reference == f"Down by ${old - new} million, from ${old} million to ${new} million."
    )


def test_tables_give_a_comparison_that_needs_both_filings():
    (draft,) = from_tables(Scenario.MULTI_HOP)
    assert (
        draft.reference == "Tarnwick Cables, with $108 million against Ossery Foods' $27 million."
    )
    assert len(draft.evidence) == 2


def test_tables_give_a_year_that_no_filing_holds():
    (draft,) = from_tables(Scenario.OUT_OF_CONTEXT)
    assert draft.question.endswith("net income in fiscal 2021?") and not draft.evidence


def test_tables_give_a_question_with_two_readings():
    (draft,) = from_tables(Scenario.AMBIGUOUS)
    assert draft.question == "What was net income in 2024?"
    assert {reading.answer.split(" was ")[1] for reading in draft.readings} == {
        "$108 million.",
        "$27 million.",
    }


@pytest.mark.parametrize(
    ("sentence", "answer"),
    [
        ("The marina refunds a deposit within 10 days.", "10 days"),
        ("Sales fell by 4% due to a very poor pea harvest.", "a very poor pea harvest"),
        ("The harbour office is located in Kiel.", "Kiel"),
        ("It refunds a deposit within 10 days.", None),
        ("Fees were $5 and $7, respectively, for boats.", None),
    ],
)
def test_only_a_sentence_that_stands_alone_gives_a_fact(sentence, answer):
    facts = find_facts(corpus_of([ragauge.Chunk(sentence)]), 0)
    assert [fact.answer for fact in facts] == ([answer] if answer else [])


def test_another_language_is_explained_and_no_english_is_written():
    text = "Die Schleuse ist im Winter für 10 Tage geschlossen, weil das Eis zu dick ist."
    made = ragauge.generate_testset([ragauge.Chunk(text)], 3, model=MODEL)
    assert not made.rows
    assert "English only" in made.scenarios["single_hop_keyphrase"].shortfall


@pytest.mark.integration
def test_the_real_model_writes_verified_rows_and_claims_no_persona():
    made = ragauge.generate_testset(
        FILINGS, 4, model=MODEL, mix={"keyphrase": 1}, personas={"x": ""}
    )
    assert len(made) == 4 and not all("income" in row.question for row in made)
    for row in made:
        assert row.metadata["persona"] is None
        assert "Tarnwick" in row.question or "Ossery" in row.question
        for quote in row.reference_contexts:
            assert quote in (FILINGS / quote.source).read_text()
