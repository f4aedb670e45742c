"""How well the test-set verifier tells people's questions apart.

    python benchmarks/verifier_accuracy.py DATA --model hf:google/flan-t5-base -n 100

Each question is put to the verifier as an out-of-context draft, or as a multi-hop one. It should
keep SQuAD 2.0's unanswerable questions and HotpotQA's multi-hop ones, and turn away SQuAD's
answerable ones both times. Whether a question stands alone is left out: many of these do not.
"""

import argparse
import asyncio
import json
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ragauge import RunStopped
from ragauge.documents.document import Document
from ragauge.generate.corpus import Corpus, Passage
from ragauge.generate.drafts import Draft
from ragauge.generate.duplicates import Asked
from ragauge.generate.keyless.examiner import KeylessExaminer
from ragauge.generate.llm.asking import Asker
from ragauge.generate.llm.examiner import LlmExaminer
from ragauge.generate.scenarios import Scenario
from ragauge.generate.verifier import Verifier, fault
from ragauge.models.chat import ChatClient, LlmOptions
from ragauge.models.writers import open_writer
from ragauge.search.graph import build_graph
from ragauge.stats.intervals import estimate
from ragauge.store.cache import StoredCache
from ragauge.store.database import Store


class Questions:
    def __init__(self, folder: Path) -> None:
        articles = json.loads((folder / "dev-v2.0.json").read_text())["data"]
        self.hotpot = json.loads((folder / "hotpotqa_100.json").read_text())
        paragraphs = [
            (article["title"].replace("_", " "), paragraph)
            for article in articles
            for paragraph in article["paragraphs"]
        ]
        self.squad = [(p["context"], asked) for _, p in paragraphs for asked in p["qas"]]
        titles = {paragraph["context"]: title for title, paragraph in paragraphs}
        titles |= {"".join(text): title for row in self.hotpot for title, text in row["context"]}
        documents = [Document(source=title, title=title, text=t) for t, title in titles.items()]
        self.corpus = Corpus(documents, build_graph(documents))
        self._sections: dict[str, list[int]] = {}
        for section in range(len(self.corpus.graph.sections)):
            self._sections.setdefault(self.corpus.document(section).text, []).append(section)

    def passage(self, text: str, start: int, end: int) -> Passage:
        sections = self._sections[text]
        section = next((s for s in sections if start < self.corpus.whole(s).end), sections[-1])
        return Passage(section, start, end)

    def out_of_context(self, *, unanswerable: bool) -> Iterator[Draft]:
        for text, asked in self.squad:
            if asked["is_impossible"] == unanswerable:
                yield Draft(
                    scenario=Scenario.OUT_OF_CONTEXT,
                    section=self._sections[text][0],
                    question=asked["question"],
                    reference="",
                )

    def multi_hop(self) -> Iterator[Draft]:
        for row in self.hotpot:
            sentences, hops = dict(row["context"]), {}
            for title, number in row["supporting_facts"]:
                parts = sentences[title]
                span = len("".join(parts[:number])), len("".join(parts[: number + 1]))
                hops.setdefault(title, []).append(self.passage("".join(parts), *span))
            yield _as_multi_hop(row["question"], row["answer"], *map(tuple, hops.values()))

    def single_hop(self, text: str, asked: dict) -> Draft:
        """Its own paragraph, and as a needless second hop the best match from elsewhere."""
        own = self.passage(text, 0, len(text))
        hits = self.corpus.search(asked["question"], 10)
        other = next(hit for hit in hits if hit.section not in self._sections[text])
        return _as_multi_hop(asked["question"], asked["answers"][0]["text"], (own,), (other,))


def _as_multi_hop(question: str, reference: str, *hops: tuple[Passage, ...]) -> Draft:
    return Draft(
        scenario=Scenario.MULTI_HOP,
        section=hops[0][0].section,
        question=question,
        reference=reference,
        evidence=hops,
    )


async def main(options: argparse.Namespace) -> None:
    questions, draw = Questions(options.data / "qa"), random.Random(options.seed)

    def some(items) -> list:
        return draw.sample(list(items), options.n)

    answerable = some(row for row in questions.squad if not row[1]["is_impossible"])
    groups = {
        "unanswerable, kept": (True, some(questions.out_of_context(unanswerable=True))),
        "answerable, turned away": (False, some(questions.out_of_context(unanswerable=False))),
        "multi-hop, kept": (True, some(questions.multi_hop())),
        "single-hop, turned away": (False, [questions.single_hop(*row) for row in answerable]),
    }
    # Mixed, so that the cases that share a request tell nothing about each other.
    cases = [(name, draft) for name, (_, drafts) in groups.items() for draft in drafts]
    draw.shuffle(cases)

    with Store() as store:
        cache = StoredCache(store)
        llm = LlmOptions(batch_out=options.batch_out, batch_in=options.batch_in)
        writer = open_writer(options.model, cache, llm)
        is_llm = isinstance(writer, ChatClient)
        examiner = LlmExaminer(Asker(writer)) if is_llm else KeylessExaminer(writer, cache)
        verifier = Verifier(questions.corpus, examiner, Asked())
        verdicts = await verifier.verdicts([draft for _, draft in cases])
        await writer.finish()

    right: dict[str, list[bool]] = {name: [] for name in groups}
    for (name, draft), verdict in zip(cases, verdicts, strict=True):
        kept = verdict and not fault(
            draft.scenario, verdict._replace(sensible=True, supported=True)
        )
        right[name].append(kept == groups[name][0])
    names = list(groups)
    right["answerable against unanswerable"] = right[names[0]] + right[names[1]]
    right["multi-hop against single-hop"] = right[names[2]] + right[names[3]]
    for name, marks in right.items():
        mean, low, high = estimate(np.array(marks, float))
        print(f"{name:<33}{mean:.0%} ({low:.0%}–{high:.0%}) of {len(marks)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds qa/")
    parser.add_argument("--model", required=True)
    parser.add_argument("-n", type=int, default=100, help="Questions of each of the four kinds")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--batch-out", type=Path)
    parser.add_argument("--batch-in", type=Path)
    try:
        asyncio.run(main(parser.parse_args()))
    except RunStopped as pending:
        raise SystemExit(str(pending)) from None
