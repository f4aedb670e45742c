"""From documents to a test set: load, build the graph, plan, write, verify."""

from collections import Counter
from dataclasses import replace
from itertools import count, islice
from typing import Any

from ragauge.core.cache import Cache
from ragauge.core.errors import InputError, ModelError
from ragauge.core.findings import Usage
from ragauge.core.sample import Sample
from ragauge.core.settings import load_settings
from ragauge.datasets.reading import open_data
from ragauge.documents.loading import Library, load_documents
from ragauge.generate.audience import Feature, Member, Persona, read_members
from ragauge.generate.corpus import Corpus
from ragauge.generate.drafts import Draft, to_sample
from ragauge.generate.duplicates import Asked
from ragauge.generate.filling import Filling
from ragauge.generate.keyless.author import KeylessAuthor
from ragauge.generate.keyless.examiner import KeylessExaminer
from ragauge.generate.llm.asking import Asker
from ragauge.generate.llm.author import LlmAuthor
from ragauge.generate.llm.examiner import LlmExaminer
from ragauge.generate.llm.proposals import extract_terms, propose_audience
from ragauge.generate.planning import Planner
from ragauge.generate.request import DEFAULT_COUNT, MOST_QUESTIONS, Request, ScenarioCount, Testset
from ragauge.generate.scenarios import DEFAULT_MIX, Scenario, read_mix
from ragauge.generate.titles import rows_from_titles
from ragauge.generate.verifier import Verifier
from ragauge.models.chat import ChatClient
from ragauge.models.hf_writer import HfWriter
from ragauge.models.writers import CHOICES, Writer, open_writer
from ragauge.search.graph import build_graph
from ragauge.search.graph_files import check_graph_path, export_graph
from ragauge.store.cache import StoredCache
from ragauge.store.database import Store

REQUESTS_A_QUESTION = 2


async def generate(sources: Any, request: Request, store: Store) -> Testset:
    _check(request)
    cache = StoredCache(store)
    needs_model = request.extractor == "llm" or not (request.from_titles or request.count == 0)
    if needs_model and not request.model:
        raise InputError(
            f"Name the model that is to write the questions:\n{CHOICES}\n"
            "Or, for a feed, --from-titles makes rows with no model."
        )
    writer = (
        open_writer(request.model, cache, request.llm) if request.model and needs_model else None
    )
    try:
        return await _Generation(request, store, cache, writer).run(sources)
    finally:
        if writer:
            await writer.aclose()


def _check(request: Request) -> None:
    if not 0 <= (request.count or 0) <= MOST_QUESTIONS:
        raise InputError(f"-n is from 0 to {MOST_QUESTIONS:,}. --extend adds more to a set.")
    if request.mix:
        read_mix(request.mix)
    if request.graph:
        check_graph_path(request.graph)
    if request.from_titles and (request.mix or request.keywords):
        raise InputError("--from-titles takes each title as it is; leave out --mix and --keywords.")
    is_keyless = (request.model or "").startswith("hf:")
    if is_keyless and request.extractor == "llm":
        raise InputError("--extractor llm needs --model PROVIDER:MODEL; an hf: model cannot do it.")
    if request.llm.offline and (is_keyless or request.from_titles):
        raise InputError("--dry-run and batch files are for --model PROVIDER:MODEL.")


class _Generation:
    def __init__(self, request: Request, store: Store, cache: Cache, writer: Writer | None) -> None:
        self._request = request
        self._store = store
        self._cache = cache
        self._writer = writer
        self._asker = Asker(writer) if isinstance(writer, ChatClient) else None
        self._count = DEFAULT_COUNT if request.count is None else request.count
        self._personas = _members(request.personas, "personas", Persona)
        self._features = _members(request.features, "features", Feature)
        self._earlier: list[Sample] = []
        if request.extend is not None:
            self._earlier = list(open_data(request.extend, store=store, keep_rejected=True))
        self._notes: list[str] = []

    async def run(self, sources: Any) -> Testset:
        request = self._request
        library = load_documents(sources, self._store)
        self._notes += library.notes
        rows: list[Sample] = []
        scenarios: dict[str, ScenarioCount] = {}
        if request.graph or not request.from_titles:
            corpus = await self._corpus(library)
        if request.from_titles:
            rows = self._from_titles(library)
        elif self._count:
            rows, scenarios = await self._write(corpus)
        if self._asker:
            self._notes += [f"{n} × {cause}" for cause, n in self._asker.failures.most_common(3)]
        return Testset(
            rows=[*self._earlier, *self._with_free_ids(rows)],
            asked=(request.count or len(rows)) if request.from_titles else self._count,
            added=len(rows),
            documents=len({document.source for document in library.documents}),
            scenarios=scenarios,
            usage=self._asker.client.usage if self._asker else Usage(),
            notes=self._notes,
        )

    async def _corpus(self, library: Library) -> Corpus:
        graph = build_graph(library.documents, self._cache)
        if not graph.sections:
            raise InputError("The documents hold headings, and no text under them.")
        if self._asker and self._request.extractor == "llm":
            graph = await extract_terms(self._asker, graph, library.documents)
            await self._asker.client.finish()
            self._asker.asked = 0  # the allowance is for questions
        if self._request.graph and not self._request.llm.dry_run:
            export_graph(graph, library.documents, self._request.graph)
        return Corpus(library.documents, graph)

    def _from_titles(self, library: Library) -> list[Sample]:
        asked = [row.question for row in self._earlier if row.question]
        rows = list(rows_from_titles(library.documents, asked))
        if unused := len(library.documents) - len(rows):
            self._notes.append(f"Entries with no title, no text or a repeated title: {unused:,}.")
        return rows[: self._request.count]

    async def _write(self, corpus: Corpus) -> tuple[list[Sample], dict[str, ScenarioCount]]:
        request = self._request
        # A set that is being extended has used the start of its own plan.
        planner = Planner(corpus, request.keywords, request.seed + len(self._earlier))
        for keyword in planner.unmatched_keywords:
            self._notes.append(f'The keyword "{keyword}" is in none of the documents.')
        has_headlines = any(section.headline for section in corpus.graph.sections)
        mix = read_mix(request.mix, has_headlines) if request.mix else DEFAULT_MIX
        filling = Filling(self._count, mix, flexible=not request.mix)
        asked = Asked()
        for row in self._earlier:
            answer = None if row.answerable is False else " ".join(row.references)
            asked.add(row.question or "", answer)

        if self._asker:
            await self._fill_by_llm(self._asker, filling, planner, asked)
        elif isinstance(self._writer, HfWriter):
            await self._fill_without_key(self._writer, filling, planner, asked)
        kept = filling.kept(corpus)
        counts = Counter(draft.scenario for draft in kept)
        return [to_sample(draft, corpus) for draft in kept], {
            scenario.value: ScenarioCount(
                harvest.asked,
                counts[scenario],
                dict(harvest.rejected.most_common()),
                harvest.given_up if counts[scenario] < harvest.asked else None,
            )
            for scenario, harvest in filling.harvests.items()
        }

    async def _fill_without_key(
        self, model: HfWriter, filling: Filling, planner: Planner, asked: Asked
    ) -> None:
        if self._personas:
            self._notes.append("An hf: model cannot write as a persona, so no row has one.")
        author = KeylessAuthor(model, planner, self._features)
        verifier = Verifier(planner.corpus, KeylessExaminer(model, self._cache), asked)
        await filling.run(author, verifier, str, self._request.progress("Questions", self._count))

    async def _fill_by_llm(
        self, asker: Asker, filling: Filling, planner: Planner, asked: Asked
    ) -> None:
        personas, features = self._personas, self._features
        if not personas:
            personas, proposed = await propose_audience(asker, planner)
            await asker.client.finish()
            features = features or proposed
        author = LlmAuthor(asker, planner, personas, features)
        verifier = Verifier(planner.corpus, LlmExaminer(asker), asked)
        asker.pending = False  # a dry run goes on, with a stand-in for the audience

        def must_stop() -> str:
            if asker.pending:
                return "its requests have not been answered yet"
            if asker.asked >= REQUESTS_A_QUESTION * max(self._count, 3):
                return f"the limit of {REQUESTS_A_QUESTION} requests a question is reached"
            if asker.failures.total() >= asker.asked > 2:
                return "the model gives no usable reply"
            return ""

        await filling.run(
            author, verifier, must_stop, self._request.progress("Questions", self._count)
        )
        await asker.client.finish()
        if self._request.llm.dry_run:
            await verifier.verdicts(_stand_ins(planner, author.unanswered))
        elif asker.failures and not any(h.verified for h in filling.harvests.values()):
            raise ModelError(f"No question was written: {asker.failures.most_common(1)[0][0]}")

    def _with_free_ids(self, rows: list[Sample]) -> list[Sample]:
        """An earlier row keeps its id through an edit, so a new one may meet that id."""
        taken = {row.id for row in self._earlier}
        return [
            replace(row, id=next(key for n in count(2) if (key := f"{row.id}-{n}") not in taken))
            if row.id in taken
            else row
            for row in rows
        ]


def _members(given: Any, name: str, kind: type[Member]) -> tuple[Member, ...]:
    if given is not None:
        return read_members(given, kind, name)
    settings = load_settings()
    return read_members(settings.values.get(name, ()), kind, f'{settings.path}, "{name}"')


def _stand_ins(planner: Planner, number: int) -> list[Draft]:
    """Drafts of a usual size, so that a dry run counts the checks of those not yet written."""
    corpus = planner.corpus
    sentences = (
        sentence
        for section, _ in planner.topics("estimate")
        for sentence in corpus.sentences(corpus.whole(section))[:4]
    )
    return [
        Draft(
            scenario=Scenario.KEYPHRASE,
            section=sentence.section,
            question=corpus.text(sentence),
            reference=corpus.text(sentence),
            evidence=((sentence,),),
        )
        for sentence in islice(sentences, number)
    ]
