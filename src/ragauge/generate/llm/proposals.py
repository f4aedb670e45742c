"""What an LLM makes of the documents as a whole: their audience, and each section's terms."""

from collections.abc import Sequence

from msgspec import Struct

from ragauge.documents.document import Document
from ragauge.generate.audience import ANSWERING, Feature, Persona
from ragauge.generate.llm.asking import Asker, as_message, prompt
from ragauge.generate.planning import Planner
from ragauge.models.chat import ReplyFailed
from ragauge.search.graph import Graph, Terms, link_sections

SECTIONS_IN_AN_OUTLINE = 40
SECTIONS_A_REQUEST = 8
ANYONE = Persona("general reader", "Wants a plain fact from the documents.")


class _Member(Struct):
    name: str
    description: str


class _Audience(Struct):
    personas: list[_Member]
    features: list[_Member]


class _SectionTerms(Struct):
    id: int
    keyphrases: list[str]
    entities: list[str]


class _AllTerms(Struct):
    items: list[_SectionTerms]


async def propose_audience(
    asker: Asker, planner: Planner
) -> tuple[tuple[Persona, ...], tuple[Feature, ...]]:
    """The features have no tools: only the team knows what those are called."""
    corpus = planner.corpus
    outline = [
        {
            "place": corpus.place(section),
            "keyphrases": corpus.graph.terms[section].keyphrases[:4],
            "opening": corpus.text(corpus.whole(section))[:160],
        }
        for section, _ in planner.topics("audience")[:SECTIONS_IN_AN_OUTLINE]
    ]

    def check(audience: _Audience) -> None:
        if not (audience.personas and audience.features):
            raise ValueError("it needs at least one persona and one feature")

    asker.asked += 1
    try:
        answered = await asker.client.ask(
            prompt("audience"), as_message(outline), _Audience, check=check
        )
    except ReplyFailed as error:
        asker.note(error)
        return (ANYONE,), (ANSWERING,)
    return (
        tuple(Persona(item.name, item.description) for item in answered.value.personas),
        tuple(
            Feature(item.name, item.description, outside=False) for item in answered.value.features
        ),
    )


async def extract_terms(asker: Asker, graph: Graph, documents: Sequence[Document]) -> Graph:
    """The graph with the LLM's terms. One that its section does not hold is dropped."""
    texts = [section.text(documents) for section in graph.sections]
    replies = await asker.ask_each(
        "terms",
        [{"text": text} for text in texts],
        _AllTerms,
        together=SECTIONS_A_REQUEST,
        tokens_each=80,
    )

    def held(found: list[str], text: str) -> tuple[str, ...]:
        return tuple(term for term in found if term.strip() and term.lower() in text.lower())

    terms = [
        Terms(held(reply.keyphrases, text), held(reply.entities, text)) if reply else local
        for reply, text, local in zip(replies, texts, graph.terms, strict=True)
    ]
    return Graph(graph.sections, terms, link_sections(terms))
