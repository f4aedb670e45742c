"""Two small filings, and a scripted writer that stands in for an LLM."""

import json
import re
from pathlib import Path

from ragauge.documents.loading import load_documents
from ragauge.generate.corpus import Corpus, Passage
from ragauge.search.graph import build_graph

FILINGS = Path(__file__).parents[2] / "examples/agentic_filings/filings"


def corpus_of(sources):
    documents = load_documents(sources).documents
    return Corpus(documents, build_graph(documents))


def passage(corpus, text):
    for section in range(len(corpus.graph.sections)):
        whole = corpus.whole(section)
        if (at := corpus.text(whole).find(text)) >= 0:
            return Passage(section, whole.start + at, whole.start + at + len(text))
    raise LookupError(text)


def script(write=None, check=None):
    """Asks about each task's first sentences, and passes every case. The arguments amend that."""

    def reply(call):
        given = json.loads(call.user)
        if "Propose four personas" in call.prompt:
            member = [{"name": "skipper", "description": "Owns a boat."}]
            return {"personas": member, "features": [{"name": "answering", "description": ""}]}
        if "up to six keyphrases" in call.prompt:
            terms = {"keyphrases": ["plan", "not in the text"], "entities": []}
            return {"items": [{"id": item["id"], **terms} for item in given]}
        make, amend = (_written, write) if "scenario" in given[0] else (_checked, check)
        return {"items": [make(item) | (amend(item) if amend else {}) for item in given]}

    return reply


def _written(task):
    cited = [next(iter(each["sentences"].items())) for each in task["passages"]]
    texts = [text for _, text in cited]
    hints = " ".join(word for text in texts for word in re.findall(r"\w{4,}", text)[:3])
    question = f"What is the {task['scenario']} rule on {task['topic']} and {hints}?"
    return {
        "id": task["id"],
        "question": question,
        "reference": " ".join(texts),
        "readings": [{"question": f"{question} {text}", "answer": text} for text in texts],
        "evidence": [int(number) for number, _ in cited],
    }


def _checked(case):
    is_ambiguous = "If it means" in (case["reference"] or "")
    excerpts = [
        {"name": each["name"], "answers": "same" if is_ambiguous else "no"}
        for each in case["excerpts"]
    ]
    return {"id": case["id"], "note": "", "sensible": True, "supported": True, "excerpts": excerpts}
