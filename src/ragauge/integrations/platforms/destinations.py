"""The platforms that take scores over plain HTTP."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any
from uuid import UUID

import msgspec
from msgspec.structs import replace

from ragauge.core.cache import digest
from ragauge.core.score import Score
from ragauge.integrations.platforms.rows import TracedRow, about_row
from ragauge.integrations.platforms.sending import Destination
from ragauge.store.trace_records import Span

SCORES_A_REQUEST = 200
REASON_CHARACTERS = 1000  # with the above, under Langfuse's limit of a megabyte
REQUESTS_AT_ONCE = 8


class Phoenix(Destination):
    def send_scores(self, rows: Sequence[TracedRow]) -> None:
        metrics = self.run.info.metrics
        annotations = [
            {
                "span_id": root.span_id,
                "name": name,
                "annotator_kind": "LLM" if metrics[name].judged else "CODE",
                "result": {"score": score.value, "explanation": _reason(score)},
            }
            for root, name, score in _scores(rows)
        ]
        for part in _parts(annotations):
            self.request("POST", "/v1/span_annotations?sync=true", {"data": part}, early=True)


class Langfuse(Destination):
    def send_scores(self, rows: Sequence[TracedRow]) -> None:
        scores = [
            {
                "id": digest(root.trace_id, name),
                "traceId": root.trace_id,
                "name": name,
                "value": score.value,
                "comment": _reason(score),
                "dataType": "NUMERIC",
                "timestamp": _time(root.start_ns).isoformat(),
            }
            for root, name, score in _scores(rows)
        ]
        for part in _parts(scores):
            self.request("POST", "/api/public/scores", part)


class Opik(Destination):
    """It would give OTLP traces ids of its own, so each is made first, and its spans name it."""

    def send_traces(self, rows: Sequence[TracedRow]) -> None:
        traces = [
            {
                "id": _uuid(row.root, "trace"),
                "project_name": self.platform.project,
                "name": row.root.name,
                "start_time": _time(row.root.start_ns).isoformat(),
                "end_time": _time(row.root.end_ns).isoformat(),
                "input": {"question": row.result.sample.question},
                "output": {"answer": row.result.sample.answer},
                "metadata": about_row(row.result, self.run.info),
            }
            for row in rows
        ]
        self.request("POST", "/v1/private/traces/batch", {"traces": traces})
        super().send_traces(rows)

    def spans_of(self, row: TracedRow) -> Iterator[Span]:
        ids = {span.span_id: _uuid(span) for span in row.spans}
        for span in row.spans:
            names = {"opik.trace_id": _uuid(row.root, "trace"), "opik.span_id": ids[span.span_id]}
            if span.parent_id:
                names["opik.parent_span_id"] = ids[span.parent_id]
            yield replace(span, attributes=span.attributes | names)

    def send_scores(self, rows: Sequence[TracedRow]) -> None:
        scores = [
            {
                "id": _uuid(root, "trace"),
                "project_name": self.platform.project,
                "name": name,
                "value": score.value,
                "reason": _reason(score),
                "source": "sdk",
            }
            for root, name, score in _scores(rows)
        ]
        for part in _parts(scores):
            self.request("PUT", "/v1/private/traces/feedback-scores", {"scores": part})


class LangSmith(Destination):
    """Feedback names a run by its UUID, so each span says which UUID it is to have."""

    def spans_of(self, row: TracedRow) -> Iterator[Span]:
        lines: dict[str | None, list[Span]] = {None: []}
        for span in row.spans:
            line = lines[span.span_id] = [*lines[span.parent_id], span]
            steps = (f"{_time(each.start_ns):%Y%m%dT%H%M%S%fZ}{_uuid(each)}" for each in line)
            names = {
                "langsmith.trace.id": _uuid(row.root),
                "langsmith.span.id": _uuid(span),
                "langsmith.span.dotted_order": ".".join(steps),
            }
            if span.parent_id:
                names["langsmith.span.parent_id"] = _uuid(line[-2])
            yield replace(span, attributes=span.attributes | names)

    def send_scores(self, rows: Sequence[TracedRow]) -> None:
        feedback = [
            {
                "id": _uuid(root, name),
                "run_id": _uuid(root),
                "session_id": self._project_id,
                "key": name,
                "score": round(score.value or 0.0, 4),
                "comment": _reason(score),
                "feedback_source": {"type": "model"},
            }
            for root, name, score in _scores(rows)
        ]

        def send(one: dict[str, Any]) -> None:
            self.request("POST", "/feedback", one, early=True, also=[409])  # 409: it has it

        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            list(pool.map(send, feedback))

    @cached_property
    def _project_id(self) -> str | None:
        """Feedback is taken without it too, so a key that may not make projects will do."""
        body = {"name": self.platform.project}
        reply = self.request("POST", "/sessions?upsert=True", body, also=[403, 404, 409])
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(reply.content, type=_Project).id
        return None


class _Project(msgspec.Struct):
    id: str


def _scores(rows: Sequence[TracedRow]) -> Iterator[tuple[Span, str, Score]]:
    return ((row.root, name, score) for row in rows for name, score in row.scored.items())


def _reason(score: Score) -> str | None:
    return score.reason and score.reason[:REASON_CHARACTERS]


def _parts(items: list[Any]) -> Iterator[list[Any]]:
    return (items[at : at + SCORES_A_REQUEST] for at in range(0, len(items), SCORES_A_REQUEST))


def _time(nanoseconds: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=nanoseconds // 1000)


def _uuid(span: Span, role: str = "") -> str:
    """Of version 7, which begins with the time. A span always gets the same one."""
    time, rest = f"{span.start_ns // 10**6:012x}", digest(span.trace_id, span.span_id, role)
    return str(UUID(f"{time}7{rest[:3]}8{rest[3:18]}"))
