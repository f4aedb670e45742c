"""Examples of right and wrong answers: EVOUNA's, as people labelled them, and made ones."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from ragauge.judges.local.correctness import by_rule, point_features, points_of
from ragauge.judges.local.kit import Kit
from ragauge.judges.local.statements import statements
from ragauge.text.words import words
from training.answers.facts import read_facts
from training.examples import Example, Row, read_rows

SHORT_ANSWERERS = ("fid", "gpt35")
ROWS = {"unlike": 1100, "alike": 250, "long answer": 250, "long reference": 350}
MADE_PAIRS_A_FACT = 2

Case = tuple[str, str, bool, str, str, list[str]]
"""Source, group, label, question, answer and references."""


def correctness_examples(kit: Kit, data: Path, share: float) -> Iterator[Example]:
    for source, group, label, question, answer, references in correctness_cases(data, share):
        point = points_of(kit, question, answer, references)[0]
        if by_rule(kit, point) is None:
            yield Example(source, group, label, point_features(kit, point))


def correctness_cases(data: Path, share: float) -> Iterator[Case]:
    rows = read_rows(data, "correctness/train/evouna")
    Random(0).shuffle(rows)
    cases = defaultdict(list)
    for source, row, references in [*_as_labelled(rows), *_against_sentences(rows)]:
        case = (source, row["group"], bool(row["label"]), row["question"], row["answer"])
        cases[source].append((*case, references))
    for source, count in ROWS.items():
        yield from cases[source][: round(count * share)]
    yield from _made_cases(Random(0))


def _as_labelled(rows: list[Row]) -> Iterator[tuple[str, Row, list[str]]]:
    """Most answers hold a reference word for word and teach little, so those are set apart."""
    for row in rows:
        if "-NQ-" not in row["id"] and len(row["reference"]) > 3:
            continue  # TriviaQA's long lists of aliases are unlike anyone's references
        answer = f" {' '.join(words(row['answer']))} "
        is_alike = any(f" {' '.join(words(text))} " in answer for text in row["reference"])
        source = "unlike" if row["model"] in SHORT_ANSWERERS else "long answer"
        yield "alike" if is_alike else source, row, row["reference"]


def _against_sentences(rows: list[Row]) -> Iterator[tuple[str, Row, list[str]]]:
    """One system's right answer serves as a long reference for the others'."""
    right = {
        row["group"]: row["answer"]
        for row in rows
        if row["model"] == "gpt4" and row["label"] and _opens_with_reference(row)
    }
    wanted = True
    for row in rows:
        is_usable = row["group"] in right and row["model"] != "gpt4" and "-NQ-" in row["id"]
        if is_usable and bool(row["label"]) == wanted:
            yield "long reference", row, [right[row["group"]]]
            wanted = not wanted


def _opens_with_reference(row: Row) -> bool:
    first = statements(row["answer"])[0].lower()
    return len(first.split()) > 8 and any(text.lower() in first for text in row["reference"])


def _made_cases(random: Random) -> Iterator[Case]:
    for number, facts in enumerate(read_facts()):
        for fact in facts:
            for _ in range(MADE_PAIRS_A_FACT):
                side = random.choice([0, 0, 3, 3, 1])
                other = random.choice([at for at in range(4) if at != side])
                aside = random.choice([each for each in facts if each is not fact]).right.written
                extra = f" {aside}" if other < 3 and random.random() < 0.25 else ""
                answers = [(True, fact.right.all[other] + extra)]
                is_off_topic = random.random() < 0.2
                wrong = fact.wrong.all[random.choice([side, other])]
                answers.append((False, aside if is_off_topic else wrong + extra))
                for label, answer in answers:
                    reference = [fact.right.all[side]]
                    yield "made", f"facts {number}", label, fact.question, answer, reference
