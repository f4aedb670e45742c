"""A run's rows again, by column, so that filters, sorts and slices never read whole rows.

Each batch of rows adds one block to each column. A million scores then load in milliseconds,
where a table with a row for each score takes a second.
"""

import math
from array import array
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from ragauge.core.results import Result
from ragauge.core.score import Score
from ragauge.store.schema import metadata

SCORE, PROBABILITY, FACET = "score:", "probability:", "facet:"
ID, CAUSE, SEARCH_TEXT = "id", "cause", "text"
SKIPPED, FAILED = math.nan, -math.inf  # a real score is always finite
END = "\0"
FACET_LENGTH = 80

run_columns = sa.Table(
    "run_columns",
    metadata,
    sa.Column("run", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("block", sa.LargeBinary, nullable=False),
)


def column_blocks(results: Sequence[Result]) -> Iterator[tuple[str, bytes]]:
    """Each column's name, with its block for these rows: doubles, or texts closed by `END`."""
    yield ID, _texts([result.sample.id for result in results])
    yield CAUSE, _texts([result.cause or "" for result in results])
    yield SEARCH_TEXT, _texts([_search_text(result) for result in results])
    for name in {name for result in results for name in result.scores}:
        scores = [result.scores.get(name) for result in results]
        yield SCORE + name, array("d", map(_number, scores)).tobytes()
        chances = [score.probability if score else None for score in scores]
        if chances.count(None) < len(chances):
            known = (SKIPPED if chance is None else chance for chance in chances)
            yield PROBABILITY + name, array("d", known).tobytes()
    facets = [_facets(result) for result in results]
    for name in {name for row in facets for name in row}:
        yield FACET + name, _texts([row.get(name, "") for row in facets])


def _texts(values: list[str]) -> bytes:
    return "".join([value.replace(END, "") + END for value in values]).encode(errors="replace")


def _number(score: Score | None) -> float:
    if score is None or score.status == "skipped":
        return SKIPPED
    return FAILED if score.value is None else score.value


def _search_text(result: Result) -> str:
    sample = result.sample
    return f"{sample.id}\n{sample.question or ''}\n{sample.answer or ''}".casefold()


def _facets(result: Result) -> dict[str, str]:
    """The short, plain values of a row, by which a run can be sliced."""
    sample = result.sample
    own = {"group": sample.group, "review": sample.review, "answerable": sample.answerable}
    return {
        name: text
        for name, value in {**sample.metadata, **own}.items()
        if isinstance(value, str | int | float)
        and len(text := str(value).lower() if isinstance(value, bool) else str(value))
        <= FACET_LENGTH
        and len(name) <= FACET_LENGTH
        and END not in name
    }
