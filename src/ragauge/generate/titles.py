"""Rows straight from a feed: each entry's title is a question, and its text the answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ragauge.core.sample import Sample
from ragauge.documents.document import Document
from ragauge.generate.drafts import row_id
from ragauge.generate.planning import in_turn
from ragauge.text.sentences import trimmed


def rows_from_titles(documents: Sequence[Document], asked: Sequence[str]) -> Iterator[Sample]:
    """From each feed in turn. An entry with no title or no text gives none, nor does a repeat."""
    by_feed: defaultdict[str, list[Document]] = defaultdict(list)
    for document in documents:
        by_feed[document.metadata.get("feed", "")].append(document)
    seen = {question.casefold() for question in asked}
    for document in in_turn(by_feed.values()):
        text, title = document.text, document.title
        opening = next((h for h in document.headings[:1] if text[h.start : h.end] == title), None)
        body = trimmed(text, opening.end if opening else 0, len(text))
        if not (title and body.text) or title.casefold() in seen:
            continue
        seen.add(title.casefold())
        passage = document.quote(body.start, body.end)
        yield Sample(
            id=row_id(title),
            review="unreviewed",
            question=title,
            reference=body.text,
            reference_contexts=(passage,),
            answerable=True,
            metadata={"source": passage.source, "page": passage.page, **document.metadata},
        )
