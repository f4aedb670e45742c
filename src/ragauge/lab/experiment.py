"""The lab from start to end: chunk, embed, run each strategy as a target, and compare."""

import inspect
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

from ragauge.core.cache import NoCache
from ragauge.core.errors import InputError, RagaugeError, describe_exception
from ragauge.core.findings import Usage
from ragauge.core.imports import import_object
from ragauge.core.loops import in_thread
from ragauge.core.sample import Chunk
from ragauge.datasets.reading import open_data
from ragauge.documents.document import Document
from ragauge.documents.loading import load_documents
from ragauge.documents.sections import chunk_documents
from ragauge.lab.advice import Advice, advise
from ragauge.lab.answering import as_target
from ragauge.lab.kit import Kit, NeedsModel, Retrieve
from ragauge.lab.plan import Plan, Trial, trials
from ragauge.lab.vector_stores import VectorStore
from ragauge.metrics.base import Metric
from ragauge.metrics.catalogue import choose_metrics, missing_fields, resolve_metrics
from ragauge.models import embedder, reranker
from ragauge.models.chat import ChatClient
from ragauge.models.hf_writer import HfWriter
from ragauge.models.writers import open_writer
from ragauge.runs.compare import Comparison, compare_tables
from ragauge.runs.compare.records import ComparedRun
from ragauge.runs.evaluate import evaluate
from ragauge.runs.options import Options
from ragauge.runs.run import Run
from ragauge.runs.table import Table
from ragauge.runs.targets.base import Target
from ragauge.runs.targets.replies import read_reply
from ragauge.search.vectors import Embeddings
from ragauge.store.cache import StoredCache
from ragauge.store.database import Store
from ragauge.text.language import ENGLISH, UNKNOWN, language_of

LEAST_DEPTH = 20
LLM_CONCURRENCY = 4
QUESTION_TIMEOUT = 600
ANSWER_METRICS = ("correct", "faithfulness", "citation_precision", "abstention")


@dataclass(frozen=True)
class Outcome:
    """`left_out` names the strategies that need a model."""

    runs: list[Run]
    comparison: Comparison
    advice: Advice
    left_out: list[str]
    notes: list[str]


async def run_lab(sources: Any, dataset: Any, plan: Plan, store: Store) -> Outcome:
    async with AsyncExitStack() as closing:
        return await _Lab(sources, dataset, plan, store, closing).run()


class _Lab:
    def __init__(
        self, sources: Any, dataset: Any, plan: Plan, store: Store, closing: AsyncExitStack
    ) -> None:
        self.plan, self.store = plan, store
        self.vector_store = VectorStore.parse(plan.vector_store)
        self.fallback = _fallback(plan.fallback) if plan.fallback else None
        # No cache: a strategy's latency and cost are those of asking.
        self.model = open_writer(plan.model, NoCache(), plan.llm) if plan.model else None
        if self.model:
            closing.push_async_callback(self.model.aclose)
        self.answers = bool(self.model) and not plan.retrieval_only
        self.data = open_data(dataset, columns=plan.columns, limit=plan.limit, store=store)
        if "question" not in self.data.fields:
            raise InputError(
                f"{self.data.info.name} has no questions. Name their column with "
                "--column question=THEIRS."
            )
        library = load_documents(sources, store)
        self.documents = library.documents
        self.notes = [*library.notes]
        self.left_out: list[str] = []
        is_english = _language(self.documents) in (ENGLISH, UNKNOWN)
        self.trials = trials(
            plan, embedder.DEFAULT_MODEL if is_english else embedder.MULTILINGUAL_MODEL
        )
        self.reranker = reranker.Reranker(
            plan.reranker or (None if is_english else reranker.MULTILINGUAL_MODEL)
        )
        self.cutoff = max(trial.k for trial in self.trials)
        self.metrics = self._metrics()
        # Where the gold names documents by their own ids, documents are what is ranked.
        own_ids = {document.id for document in self.documents if document.id}
        gold = {name for sample in self.data for name in sample.relevant_ids or ()}
        self.whole = own_ids if own_ids & gold else set()

    async def run(self) -> Outcome:
        if isinstance(self.model, HfWriter):
            await self.model.write("", "ready", max_tokens=1)  # loading is no part of a latency
        runs, embedding = [], Usage()
        for shared, group in groupby(self.trials, attrgetter("embedding_model", "chunk_size")):
            async with AsyncExitStack() as closing:
                kit = self._kit(*shared, closing=closing)
                for trial in group:
                    if retrieve := await self._build(trial, kit):
                        runs.append(await self._evaluate(trial, kit, retrieve))
                embedding += kit.embeddings.usage
        if not runs:
            names = " and ".join(self.left_out)
            raise InputError(f"{names} cannot run without --model, such as hf:google/flan-t5-base.")
        notes = [*self.notes, *dict.fromkeys(note for run in runs for note in run.outcome.notes)]
        if embedding.requests:
            cost = "an unknown cost" if embedding.cost is None else f"${embedding.cost:.4f}"
            notes.append(f"Embeddings took {embedding.requests:,} requests and {cost}, besides.")

        tables = [Table.of(run) for run in runs]
        alone = ComparedRun(runs[0].info, len(runs[0]), runs[0].summary, runs[0].outcome.target)
        comparison = compare_tables(tables) if runs[1:] else Comparison((alone,), ())
        lead = max(self.metrics, key=lambda metric: runs[0].summary[metric.name].scored > 0)
        return Outcome(
            runs, comparison, advise(tables, comparison, lead.name), self.left_out, notes
        )

    def _metrics(self) -> list[Metric]:
        """The first that scores any row decides the recommendation."""
        fields = {*self.data.fields} - {"answer", "retrieved_ids", "tools"}
        fields |= {"contexts", "answer"} if self.answers else {"contexts"}
        if self.plan.metrics:
            named = resolve_metrics(self.plan.metrics)
            if not self.answers and (wanting := [m for m in named if "answer" in m.reads]):
                raise InputError(
                    f'"{wanting[0].name}" needs answers: name a --model to write them.'
                )
            return choose_metrics(named, fields, self.data.info.name, with_defaults=False)
        k = self.cutoff
        if {"relevant_ids", "reference_contexts"} & fields:
            retrieval = [f"ndcg@{k}", f"recall@{k}", f"hit_rate@{k}", "mrr"]
        else:
            retrieval = ["context_recall", "context_relevance"]
        wanted = resolve_metrics([ANSWER_METRICS[0], *retrieval, *ANSWER_METRICS[1:]])
        return [metric for metric in wanted if not missing_fields(metric, fields)]

    def _kit(self, model: str, size: int, *, closing: AsyncExitStack) -> Kit:
        plan, cache = self.plan, StoredCache(self.store)
        embeddings = Embeddings(model, cache, plan.llm, plan.embedding_base_url)
        closing.push_async_callback(embeddings.aclose)
        return Kit(
            chunks=chunk_documents(self.documents, size, plan.chunk_overlap),
            depth=max(LEAST_DEPTH, 2 * self.cutoff),
            embeddings=embeddings,
            vector_store=self.vector_store,
            reranker=self.reranker,
            model=self.model,
            fallback=self.fallback,
            cache=cache,
            progress=plan.progress,
            closing=closing,
        )

    async def _build(self, trial: Trial, kit: Kit) -> Retrieve | None:
        try:
            return await trial.build(kit)
        except NeedsModel:
            if trial.strategy not in self.left_out:
                self.left_out.append(trial.strategy)
            return None
        except RagaugeError:
            raise
        except Exception as error:
            raise InputError(
                f"The strategy {trial.strategy} cannot be built: {describe_exception(error)}. "
                "A strategy is `async def build(kit)`, and returns `async def retrieve(question)`."
            ) from error

    async def _evaluate(self, trial: Trial, kit: Kit, retrieve: Retrieve) -> Run:
        plan = self.plan
        pipeline = as_target(retrieve, kit, trial.k, answers=self.answers, whole=self.whole)
        pipeline.__qualname__ = trial.strategy
        # Local models fill the cores, so questions side by side would only wait for each other.
        waits = isinstance(self.model, ChatClient)
        at_once = (plan.llm.concurrency or LLM_CONCURRENCY) if waits else 1
        params = {
            "strategy": trial.strategy,
            "chunk_size": str(trial.chunk_size),
            "chunk_overlap": str(plan.chunk_overlap),
            "k": str(trial.k),
            "embedding_model": trial.embedding_model,
            "vector_store": self.vector_store.kind,
        }
        options = Options(
            metrics=self.metrics,
            judge=plan.judge,
            llm=plan.llm,
            name=trial.name,
            params=params | ({"model": plan.model} if plan.model else {}),
            target=Target(system=pipeline, concurrency=at_once, timeout=QUESTION_TIMEOUT),
            progress=lambda stage, total: plan.progress(f"{trial.name}: {stage.lower()}", total),
        )
        return await evaluate(self.data, options, self.store)


def _language(documents: Sequence[Document]) -> str:
    spread = documents[:: max(len(documents) // 50, 1)]
    return Counter(language_of(each.text[:5000]) for each in spread).most_common(1)[0][0]


def _fallback(spec: str) -> Retrieve:
    """The user's search, sync or async, which may return whatever a target may."""
    if ":" not in spec or not callable(function := import_object(spec)):
        raise InputError("--fallback is module:name, a function from a query to a list of chunks.")

    async def search(query: str) -> list[Chunk]:
        found = await in_thread(partial(function, query))
        found = await found if inspect.isawaitable(found) else found
        chunks: list[Chunk] = read_reply({"contexts": found}, {}).fields["contexts"]
        return chunks

    return search
