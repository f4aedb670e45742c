"""Plain cases, each with one kind of fault, alone and inside longer answers."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from training.support.rows import Row, joined

KINDS = {"+": "supported", "-": "unsupported", "!": "contradicted"}
LONG_ANSWERS = 4


def read_cases(random: Random) -> Iterator[Row]:
    blocks = Path(__file__).with_name("cases.txt").read_text(encoding="utf-8").split("\n\n")[1:]
    for block in blocks:
        lines = defaultdict(list)
        for line in block.splitlines():
            lines[line[0]].append(line[2:].replace("\\n", "\n"))
        (question,), contexts = lines["?"], tuple(lines[">"])
        for mark, kind in KINDS.items():
            for answer in lines[mark]:
                yield joined("cases", question, contexts, question, [(answer, mark == "+")], kind)

        true, false = _sentences(lines["+"]), _sentences(lines["-"] + lines["!"])
        for number in range(LONG_ANSWERS):
            chosen = [(each, True) for each in random.sample(true, min(len(true), 5))]
            if number % 2:
                chosen.insert(random.randint(0, len(chosen)), (random.choice(false), False))
            yield joined("cases", question, contexts, question, chosen, "long")


def _sentences(answers: list[str]) -> list[str]:
    """Those that mean the same wherever in an answer they stand."""
    return [
        answer
        for answer in answers
        if len(answer.split()) > 4 and "\n" not in answer and not answer.startswith(("It", "She"))
    ]
