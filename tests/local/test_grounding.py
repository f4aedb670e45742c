"""The local judge, on the real models."""

import pytest

import ragauge

QUESTION = "What does it cost to hire the Kestrel van?"
CHUNKS = [
    "Bookings open ninety days ahead. Drivers must be 23 or older.",
    "🚐 The Kestrel van costs $80 a day and seats nine. A roof box is $15 a day. "
    "The van does not have a tow bar.",
    "Marta Quill founded the firm in 2011, and Oren Dace runs the workshop.",
]
TABLE = "(in millions)\n| Item | 2030 | 2031 |\n|---|---|---|\n| Revenue | $1,204 | $1,577 |"
RECORD = '{"name": "Kestrel", "seats": 9, "air_conditioning": true, "tow_bar": false, "gps": null}'
BROKEN = (
    "The deposit is returned to the card that was used for the booking within\nfive working days."
)


def claims(answer, contexts=CHUNKS, question=QUESTION):
    row = {"question": question, "answer": answer, "contexts": contexts}
    return ragauge.score(row, metrics="faithfulness")["faithfulness"].claims


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("Hiring the Kestrel is eighty dollars daily.", "supported"),
        ("$80 a day", "supported"),
        ("The van and a roof box together cost $95 a day.", "supported"),
        ("Two days with the Kestrel van cost $160.", "supported"),
        ("Fuel and insurance together cost $95 a day.", "unsupported"),
        ("The Kestrel van costs $15 a day.", "contradicted"),
        ("The van has a tow bar.", "contradicted"),
        ("Oren Dace founded the firm in 2011.", "contradicted"),
        ("Fuel and insurance are included.", "unsupported"),
    ],
)
def test_verdicts(answer, verdict):
    assert [claim.verdict for claim in claims(answer)] == [verdict]


@pytest.mark.parametrize(
    ("answer", "context", "is_supported"),
    [
        ("Revenue was $1.58 billion in 2031.", TABLE, True),
        ("Revenue was $1.2 billion in 2031.", TABLE, False),
        ("The Kestrel has air conditioning.", RECORD, True),
        ("The Kestrel has a tow bar.", RECORD, False),
        ("The Kestrel has GPS.", RECORD, False),
        ("You get the deposit back within 5 working days.", BROKEN, True),
    ],
)
def test_tables_records_and_broken_lines(answer, context, is_supported):
    assert [claim.supported for claim in claims(answer, [context], None)] == [is_supported]


def test_a_wrong_figure_is_named_with_its_evidence():
    (claim,) = claims("The Kestrel van costs $800 a day.")
    assert claim.reason == "the answer says $800; the context says $80"
    place = claim.evidence[0]
    assert "costs $80 a day" in CHUNKS[place.context][place.start : place.end]


def test_a_claim_may_join_two_chunks():
    (claim,) = claims("Drivers aged 23 or older can hire the Kestrel van for $80 a day.")
    assert claim.supported
    assert {place.context for place in claim.evidence} == {0, 1}


def test_the_end_of_a_long_context_is_read():
    filler = " ".join(f"Depot {n} keeps its keys in locker {7 * n}." for n in range(3000))
    (claim,) = claims("The Kestrel van seats nine.", [f"{filler} {CHUNKS[1]}"])
    assert claim.supported
    assert claim.evidence[0].start > len(filler)


def test_a_row_does_not_depend_on_its_neighbours():
    answers = ["The van seats nine.", "Fuel is free. A roof box is $15.", "Marta Quill owns it."]
    rows = [{"question": QUESTION, "contexts": CHUNKS, "answer": answer} for answer in answers]
    together = [row.scores["faithfulness"].claims for row in ragauge.evaluate(rows, "faithfulness")]
    assert together == [claims(answer) for answer in answers]


def test_every_chunk_that_supports_the_reference_counts():
    contexts = [CHUNKS[0], CHUNKS[1], "For $80 a day you can hire the Kestrel van."]
    row = {"contexts": contexts, "reference": "The Kestrel van costs $80 a day."}
    score = ragauge.score(row, metrics="context_precision")["context_precision"]
    assert score.value == pytest.approx((1 / 2 + 2 / 3) / 2)


def test_a_language_that_was_not_measured_fails_and_names_the_cure():
    text = "Фургон стоит восемьдесят долларов в день."
    score = ragauge.score(answer=text, contexts=[text], metrics="grounded")["grounded"]
    assert score.status == "failed"
    assert "LLM judge" in score.reason


@pytest.mark.integration
@pytest.mark.parametrize(
    ("context", "right", "wrong"),
    [
        (
            "Der Wagen kostet 80 Euro am Tag und hat neun Sitze. Er hat keine Anhängerkupplung.",
            "Die Miete für den Wagen beträgt 80 Euro pro Tag.",
            "Der Wagen ist mit einer Anhängerkupplung ausgestattet.",
        ),
        (
            "这辆车每天租金80元，有九个座位。它没有拖车钩。",
            "这辆车的日租金是80元。",
            "这辆车配有拖车钩。",
        ),
    ],
)
def test_german_and_chinese(context, right, wrong):
    def scores(text):
        row = {"contexts": [context], "answer": text, "reference": text}
        return ragauge.score(row, metrics=["context_recall", "grounded"])

    assert [scores(text)["context_recall"].value for text in (right, wrong)] == [1, 0]
    assert "LLM judge" in scores(right)["grounded"].reason


def test_a_rate_times_the_questions_quantity_is_worked_out():
    chunks = ["Overweight bags are charged €12 per extra kilogram. Bicycles cost €55."]
    (claim,) = claims("You pay €36.", chunks, "My bag is 3 kg overweight. What will I pay?")
    assert (claim.verdict, claim.reason) == ("supported", "€12 × 3 kg = €36.")
