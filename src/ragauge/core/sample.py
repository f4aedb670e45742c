"""The one shape of a test-set row, an evaluated row and a production trace."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, Self

Review = Literal["unreviewed", "approved", "rejected"]
CHUNK_DETAILS = ("id", "source", "page", "score")


class Chunk(str):
    """A retrieved passage. It is its own text, and may also know where it came from."""

    id: str | None = None
    source: str | None = None
    page: int | str | None = None
    score: float | None = None

    def __new__(
        cls,
        text: str = "",
        id: str | None = None,
        source: str | None = None,
        page: int | str | None = None,
        score: float | None = None,
    ) -> Self:
        chunk = super().__new__(cls, text)
        chunk.id, chunk.source, chunk.page, chunk.score = id, source, page, score
        return chunk

    @classmethod
    def of(cls, value: str | Mapping[str, Any]) -> "Chunk":
        if isinstance(value, Chunk):
            return value
        return cls(value) if isinstance(value, str) else cls(**value)

    @property
    def text(self) -> str:
        return str(self)

    def to_record(self) -> str | dict[str, Any]:
        details = {key: value for key in CHUNK_DETAILS if (value := getattr(self, key)) is not None}
        return {**details, "text": self.text} if details else self.text


class Turn(NamedTuple):
    """An earlier message of the conversation."""

    role: str
    content: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    """One question, with what was retrieved, what was answered and what would have been right.

    `None` means that a field was not given. An empty `contexts` means that retrieval found
    nothing, and an empty `answer` that the system said nothing.
    """

    id: str = ""
    group: str | None = None
    review: Review | None = None
    question: str | None = None
    history: tuple[Turn, ...] = ()
    contexts: tuple[Chunk, ...] | None = None
    retrieved_ids: tuple[str, ...] | None = None
    answer: str | None = None
    reference: str | tuple[str, ...] | None = None
    reference_contexts: tuple[Chunk, ...] | None = None
    relevant_ids: Mapping[str, float] | None = None
    answerable: bool | None = None
    tools: tuple[str, ...] | None = None
    expected_tools: tuple[str, ...] | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Plain lists, strings and dicts are welcome: Sample(contexts=["a chunk"]).
        for name, convert in _CONVERTERS:
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, convert(value))

    @property
    def references(self) -> tuple[str, ...]:
        """Every acceptable answer that is not blank."""
        given = (self.reference,) if isinstance(self.reference, str) else self.reference or ()
        return tuple(text for text in given if text.strip())

    @property
    def has_context(self) -> bool:
        """Whether retrieval brought back any text."""
        return any(chunk.strip() for chunk in self.contexts or ())

    @property
    def has_answer(self) -> bool:
        return bool(self.answer and self.answer.strip())

    @property
    def is_ambiguous(self) -> bool:
        """Whether the row is marked as having more than one fair reading."""
        marked = str(self.metadata.get("ambiguous", "")).lower() in {"true", "yes", "1"}
        return marked or str(self.metadata.get("scenario", "")).lower() == "ambiguous"

    def to_record(self) -> dict[str, Any]:
        """The row as JSON holds it: the fields that are given, then the metadata."""
        record: dict[str, Any] = {}
        for name in FIELDS:
            value = getattr(self, name)
            if value is not None and (value or name not in ("id", "history")):
                record[name] = _WRITERS[name](value) if name in _WRITERS else value
        return {**record, **{key: item for key, item in self.metadata.items() if key not in record}}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `to_record`. Users' rows go through `ragauge.datasets` instead."""
        known = {name: value for name, value in record.items() if name in FIELDS}
        return cls(**known, metadata={k: v for k, v in record.items() if k not in known})


FIELDS = tuple(item.name for item in fields(Sample) if item.name != "metadata")
GOLD_FIELDS = ("reference", "reference_contexts", "relevant_ids", "answerable", "expected_tools")
OUTPUT_FIELDS = ("contexts", "retrieved_ids", "answer", "tools")


def _items(values: Any) -> Iterable[Any]:
    return (values,) if isinstance(values, str) else values


def _chunks(values: Any) -> tuple[Chunk, ...]:
    return tuple(map(Chunk.of, _items(values)))


def _strings(values: Any) -> tuple[str, ...]:
    return tuple(map(str, _items(values)))


def _turns(values: Any) -> tuple[Turn, ...]:
    return tuple(Turn(**turn) if isinstance(turn, Mapping) else Turn(*turn) for turn in values)


def _grades(values: Any) -> dict[str, float]:
    if isinstance(values, Mapping):
        return {str(key): grade for key, grade in values.items()}
    return dict.fromkeys(_strings(values), 1)


def _grades_record(grades: Mapping[str, float]) -> list[str] | dict[str, float]:
    return list(grades) if all(grade == 1 for grade in grades.values()) else dict(grades)


_CONVERTERS = (
    ("history", _turns),
    ("contexts", _chunks),
    ("retrieved_ids", _strings),
    ("reference", lambda value: value if isinstance(value, str) else _strings(value)),
    ("reference_contexts", _chunks),
    ("relevant_ids", _grades),
    ("tools", _strings),
    ("expected_tools", _strings),
)
_WRITERS: dict[str, Any] = {
    "history": lambda turns: [turn._asdict() for turn in turns],
    "contexts": lambda chunks: [chunk.to_record() for chunk in chunks],
    "retrieved_ids": list,
    "reference": lambda value: value if isinstance(value, str) else list(value),
    "reference_contexts": lambda chunks: [chunk.to_record() for chunk in chunks],
    "relevant_ids": _grades_record,
    "tools": list,
    "expected_tools": list,
}
