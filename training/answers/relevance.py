"""Examples of passages and answers that do and do not bear on a question.

No training set labels relevance, so the labels follow from how each pair is made: a text goes
with its own question, and not with a similar one.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from ragauge.judges.local.kit import Kit
from ragauge.judges.local.relevance import answer_features, evidence_features, passage_features
from ragauge.judges.local.statements import statements
from ragauge.text.claims import split_claims
from ragauge.text.declining import declines_in_part
from ragauge.text.words import content_words
from training.answers.facts import Fact, read_facts
from training.examples import Example, Row, read_rows

QUESTIONS = 300
PASSAGE_LENGTH = 900

Pair = tuple[str, str, bool, str, str]
"""Source, group, label, question and text."""


def passage_examples(kit: Kit, data: Path, share: float) -> Iterator[Example]:
    pairs = [*_made_passages(Random(0)), *_public_passages(data, share), *_sentences(data, share)]
    for source, group, label, question, text in pairs:
        yield Example(source, group, label, passage_features(kit, question, [text])[0])


def answerable_examples(kit: Kit, data: Path, share: float) -> Iterator[Example]:
    random = Random(0)
    for group, fact, others in _facts():
        rest = [other.right.written for other in random.sample(others, 4)]
        for label, chunks in (
            (True, [" ".join(rest[:2]), f"{rest[2]} {random.choice(fact.right.all[:2])}"]),
            (False, [" ".join(rest[:2]), " ".join(rest[2:])]),
        ):
            yield Example("made", group, label, evidence_features(kit, fact.question, chunks))
    for row in _distinct(read_rows(data, "faithfulness/train/clapnq"), share / 5):
        chunks = [row["contexts"][0][:PASSAGE_LENGTH]]
        yield Example("public", row["group"], True, evidence_features(kit, row["question"], chunks))
    for _, group, label, question, text in _sentences(data, share / 5):
        yield Example("sentences", group, label, evidence_features(kit, question, [text]))


def answer_examples(kit: Kit, data: Path, share: float) -> Iterator[Example]:
    pairs = [*_made_answers(Random(0)), *_public_answers(data, share)]
    return _by_answer_features(kit, pairs)


def claim_examples(kit: Kit, data: Path, share: float) -> Iterator[Example]:
    """The claims of a long answer bear on its question, though few answer it by themselves."""
    random = Random(0)
    pairs = [pair for pair in _made_answers(random) if pair[0] == "made"]
    rows = _distinct(_long_answers(data), share)
    for row, other in zip(rows, _neighbours(rows), strict=True):
        for label, answered in ((True, row), (False, other)):
            if claims := split_claims(answered["answer"], answered["question"]):
                text = random.choice(claims).text
                pairs.append(("public", row["group"], label, row["question"], text))
    return _by_answer_features(kit, pairs)


def self_contained_examples(kit: Kit, data: Path, share: float) -> Iterator[Example]:
    pairs: list[Pair] = []
    for group, fact, others in _facts():
        texts = (*fact.right.all, others[0].right.written)
        pairs += [("made", group, at < 2, fact.question, text) for at, text in enumerate(texts)]
    return _by_answer_features(kit, pairs)


def _by_answer_features(kit: Kit, pairs: list[Pair]) -> Iterator[Example]:
    for source, group, label, question, text in pairs:
        yield Example(source, group, label, answer_features(kit, question, statements(text)))


def _facts() -> Iterator[tuple[str, Fact, list[Fact]]]:
    for number, facts in enumerate(read_facts()):
        for fact in facts:
            yield f"facts {number}", fact, [other for other in facts if other is not fact]


def _made_passages(random: Random) -> Iterator[Pair]:
    for group, fact, others in _facts():
        for size, wording in ((0, 0), (0, 1), (2, 1), (4, 0)):
            for label in (True, False):
                chosen = random.sample(others, size + 1)
                sentences = [other.right.written for other in chosen]
                if label:
                    sentences[random.randint(0, size)] = fact.right.all[wording]
                yield "made", group, label, fact.question, " ".join(sentences)


def _made_answers(random: Random) -> Iterator[Pair]:
    """A wrong answer still addresses its question."""
    for group, fact, others in _facts():
        for wording, other in enumerate(random.sample(others, 4)):
            source = "made" if wording < 2 else "made, terse"
            own = random.choice([fact.right, fact.wrong]).all[wording]
            yield source, group, True, fact.question, own
            yield source, group, False, fact.question, other.right.all[wording]


def _public_passages(data: Path, share: float) -> Iterator[Pair]:
    rows = _distinct(_long_answers(data), share)
    for row, other in zip(rows, _neighbours(rows), strict=True):
        for label, source in ((True, row), (False, other)):
            text = source["contexts"][0][:PASSAGE_LENGTH]
            yield "public", row["group"], label, row["question"], text


def _public_answers(data: Path, share: float) -> Iterator[Pair]:
    for rows in (_long_answers(data), read_rows(data, "correctness/train/evouna")):
        answered = [row for row in rows if not declines_in_part(row["answer"][:300])]
        rows = _distinct(answered, share)
        for row, other in zip(rows, _neighbours(rows), strict=True):
            yield "public", row["group"], True, row["question"], row["answer"][:PASSAGE_LENGTH]
            yield "public", row["group"], False, row["question"], other["answer"][:PASSAGE_LENGTH]


def _sentences(data: Path, share: float) -> Iterator[Pair]:
    """In a right answer, a sentence with the reference answers; the rest are only on the topic."""
    rows = read_rows(data, "correctness/train/evouna")
    pairs = []
    for row in _distinct([r for r in rows if r["label"] and "-NQ-" in r["id"]], 5):
        sentences = [text for text in statements(row["answer"]) if len(text.split()) > 6]
        known = {word for text in row["reference"] for word in content_words(text)}
        has = [s for s in sentences if any(text.lower() in s.lower() for text in row["reference"])]
        lacks = [s for s in sentences[1:] if known.isdisjoint(content_words(s))]
        if has and lacks:
            pairs += [("sentences", row["group"], True, row["question"], has[-1])]
            pairs += [("sentences", row["group"], False, row["question"], lacks[0])]
    yield from pairs[: 2 * round(QUESTIONS * share)]


def _long_answers(data: Path) -> list[Row]:
    sets = (read_rows(data, f"faithfulness/train/{name}") for name in ("clapnq", "ragtruth"))
    rows = [row for rows in sets for row in rows if row["task"] == "qa"]
    return rows + [row for row in read_rows(data, "faithfulness/train/expertqa") if row["label"]]


def _distinct(rows: list[Row], share: float) -> list[Row]:
    """One row for each of some questions."""
    Random(0).shuffle(rows)
    by_question = {row["question"]: row for row in rows if row.get("contexts", True)}
    return list(by_question.values())[: round(QUESTIONS * share)]


def _neighbours(rows: list[Row]) -> list[Row]:
    """For each row, another whose question shares the most rare words with its own."""
    asked = [set(content_words(row["question"])) for row in rows]
    counts = Counter(word for words in asked for word in words)

    def nearest(own: int) -> Row:
        others = [(own + step) % len(rows) for step in range(1, len(rows))]
        return rows[max(others, key=lambda at: sum(1 / counts[w] for w in asked[own] & asked[at]))]

    return [nearest(own) for own in range(len(rows))]
