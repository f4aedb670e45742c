"""Seeded rows of 5 chunks of 120 words, a 4-sentence answer and a 2-sentence reference."""

import random

WORDS = """account balance cable depot engine field gate harbour invoice journal kernel ledger
    meter network office permit quota route signal tariff unit valve window yard zone covers
    limits records requires the of in to for with each annual shared remote""".split()


def make_rows(count: int) -> list[dict]:
    generator = random.Random(0)

    def sentence(words: int) -> str:
        return " ".join(generator.choices(WORDS, k=words)).capitalize() + "."

    rows = []
    for _ in range(count):
        chunks = [[sentence(15) for _ in range(8)] for _ in range(5)]
        # The last sentence of the answer is in no chunk, so faithfulness is 0.75.
        answer = [chunks[0][0], chunks[0][3], chunks[1][2], sentence(15)]
        rows.append(
            {
                "question": f"What {sentence(9).lower()[:-1]}?",
                "contexts": [" ".join(chunk) for chunk in chunks],
                "answer": " ".join(answer),
                "reference": f"{chunks[0][0]} {chunks[2][5]}",
            }
        )
    return rows
