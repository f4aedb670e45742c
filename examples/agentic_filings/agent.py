"""An agentic RAG over company filings, on LangGraph and Qdrant, traced and evaluated.

    pip install 'ragauge[hf,lab]' langgraph
    python examples/agentic_filings/agent.py --out report.html

The agent routes each question to retrieval, to summarising or to a search tool, and turns to that
tool too when the filings hold nothing relevant. The companies here are fictional, and the files
model-written; --filings and --questions take your own, and PDFs work.
"""

import argparse
import asyncio
import sys
from pathlib import Path
from typing import TypedDict

import numpy as np
from langgraph.graph import END, START, StateGraph
from qdrant_client import QdrantClient, models

import ragauge
from ragauge.core.cache import NoCache
from ragauge.documents.loading import load_documents
from ragauge.documents.sections import chunk_documents
from ragauge.models.embedder import Embedder
from ragauge.models.reranker import Reranker
from ragauge.models.writers import open_writer
from ragauge.search.bm25 import Bm25Index

HERE = Path(__file__).parent
ROUTES = {
    "What was the figure for revenue, income or debt in the year?": "retrieve",
    "How many employees, customers or sites does the company have?": "retrieve",
    "Summarise this part of the report.": "summarise",
    "Give me an overview of the main points.": "summarise",
    "What is the latest news this week?": "search",
    "What is the share price today?": "search",
}
"""A question goes where the nearest of these does."""
IRRELEVANT = -4.0


class State(TypedDict, total=False):
    question: str
    tools: list[str]
    contexts: list[ragauge.Chunk]
    answer: str


def build_agent(filings: Path, model: str):
    embedder, reranker, writer = Embedder(), Reranker(), open_writer(model, NoCache())
    chunks = chunk_documents(load_documents(filings).documents, size=400)
    vectors, routes = embedder.embed(chunks), embedder.embed([*ROUTES])
    qdrant = QdrantClient(":memory:")  # or QdrantClient(url=...)
    shape = models.VectorParams(size=vectors.shape[1], distance=models.Distance.COSINE)
    qdrant.create_collection("filings", shape)
    qdrant.upload_collection("filings", vectors, ids=range(len(chunks)))
    news = chunk_documents(load_documents(HERE / "news.jsonl").documents)
    news_index = Bm25Index(news)

    @ragauge.trace(kind="retrieval")
    def search_filings(question: str, k: int) -> list[ragauge.Chunk]:
        points = qdrant.query_points("filings", embedder.embed([question])[0], limit=10).points
        found = [chunks[point.id] for point in points]
        logits = reranker.scores(question, found)
        return [found[n] for n in np.argsort(-logits)[:k] if logits[n] > IRRELEVANT]

    @ragauge.trace(kind="retrieval")
    def search_news(question: str) -> list[ragauge.Chunk]:
        """A news archive, so that the example runs offline. Call your search API here."""
        return [news[hit.position] for hit in news_index.search(question, 1)]

    def route(state: State) -> str:
        return [*ROUTES.values()][np.argmax(routes @ embedder.embed([state["question"]])[0])]

    def retrieve(state: State) -> State:
        return {"tools": ["retrieve"], "contexts": search_filings(state["question"], k=3)}

    def summarise(state: State) -> State:
        return {"tools": ["summarise"], "contexts": search_filings(state["question"], k=1)}

    def search(state: State) -> State:
        tools = [*state.get("tools", []), "search"]
        return {"tools": tools, "contexts": search_news(state["question"])}

    async def answer(state: State) -> State:
        if not state["contexts"]:
            return {"answer": "I cannot find the answer."}
        task = "Summarise the passages." if "summarise" in state["tools"] else state["question"]
        prompt = "\n\n".join([*state["contexts"], task])
        with ragauge.span("answer", "generation", prompt, model=writer.name) as span:
            text = (await writer.write("Use only these passages.", prompt)).value
            span.set(output=text)
        return {"answer": text}

    def answer_or_search(state: State) -> str:
        return "answer" if state["contexts"] else "search"

    graph = StateGraph(State)
    for node in (retrieve, summarise, search, answer):
        graph.add_node(node)
    graph.add_conditional_edges(START, route, ["retrieve", "summarise", "search"])
    graph.add_conditional_edges("retrieve", answer_or_search, ["answer", "search"])
    graph.add_conditional_edges("summarise", answer_or_search, ["answer", "search"])
    graph.add_edge("search", "answer")
    graph.add_edge("answer", END)
    return graph.compile()


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filings", type=Path, default=HERE / "filings")
    parser.add_argument("--questions", type=Path, default=HERE / "questions.jsonl")
    parser.add_argument("--model", default="hf:google/flan-t5-base")
    parser.add_argument("--out", action="append", default=[])
    options = parser.parse_args()

    run = await ragauge.aevaluate(
        options.questions,
        ["tool_accuracy", "hit_rate@3", "faithfulness", "correct"],
        target=build_agent(options.filings, options.model),
        name="agentic-filings",
        require=["tool_accuracy>=0.8", "hit_rate@3>=0.8"],
        out=options.out,
    )
    for row in run:
        print(f"{' > '.join(row.sample.tools or ()):<18}{row.sample.question} {row.sample.answer}")
    print(f"{run}\nGate: {run.gate.verdict}. `ragauge serve` shows each row's trace.")
    return run.exit_status


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
