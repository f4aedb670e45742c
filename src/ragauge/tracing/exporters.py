"""The destinations of spans. Each loads what it needs in the background, on first use."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec

from ragauge.core.errors import InputError, StoreError
from ragauge.core.settings import load_settings
from ragauge.store.trace_records import Span
from ragauge.tracing.pipeline import TryLater
from ragauge.tracing.votes import feedback_in

if TYPE_CHECKING:
    import httpx2

    from ragauge.store.database import Store

RETRIED = (429, 502, 503, 504)
MAX_UNFINISHED_TRACES = 10_000


class StoreExporter:
    """Writes to a store: one that is open, one at a location, or the default one."""

    def __init__(self, store: "str | os.PathLike[str] | Store | None" = None) -> None:
        self._store: Store | None = None
        self._location = ""
        if store is None or isinstance(store, str | os.PathLike):
            location = os.fspath(store or load_settings().option("store") or ".ragauge")
            # The app may change its working directory before the first span is written.
            absolute = os.path.abspath(os.path.expanduser(location))
            self._location = location if "://" in location else absolute
        else:
            self._store = store
        self._process = os.getpid()

    def export(self, spans: Sequence[Span]) -> int:
        from ragauge.store.database import Store
        from ragauge.tracing.recording import record_spans

        self._store = self._store or Store(self._location)
        if self._process != os.getpid():  # connections do not survive a fork
            self._process = os.getpid()
            self._store.engine.dispose(close=False)
        try:
            return len(record_spans(self._store, spans))
        except StoreError as error:
            raise TryLater(str(error)) from error

    def close(self) -> None:
        if self._store and self._location:
            self._store.close()


class OtlpExporter:
    """Posts protobuf to an OTLP/HTTP server. An endpoint with no path gets `/v1/traces`.

    `resource` adds attributes for this destination alone.
    """

    def __init__(
        self,
        endpoint: str,
        headers: Mapping[str, str] | None = None,
        resource: Mapping[str, Any] | None = None,
        timeout: float = 10.0,
    ) -> None:
        address = urlsplit(endpoint)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise InputError("The tracing endpoint should read like http://localhost:4318.")
        path = address.path if address.path.strip("/") else "/v1/traces"
        self.endpoint = address._replace(path=path).geturl()
        self._headers = {**(headers or {}), "Content-Type": "application/x-protobuf"}
        self._resource, self._timeout = dict(resource or {}), timeout
        self._clients: dict[int, httpx2.Client] = {}  # by process: a fork must not share sockets

    def export(self, spans: Sequence[Span]) -> int:
        from ragauge.tracing.otlp_writing import encode_request, rejected_count

        response = self._post(encode_request(spans, self._resource))
        if response.status_code == 413 and (half := len(spans) // 2):
            return self.export(spans[:half]) + self.export(spans[half:])
        if response.status_code == 413:
            return 1
        raise_if_busy(response)
        if not response.is_success:
            raise InputError(
                f"the endpoint answered {response.status_code}; check its address and token"
            )
        return rejected_count(response.content)

    def close(self) -> None:
        if client := self._clients.pop(os.getpid(), None):
            client.close()

    def _post(self, body: bytes) -> "httpx2.Response":
        import httpx2

        if (client := self._clients.get(os.getpid())) is None:
            client = httpx2.Client(headers=self._headers, timeout=self._timeout)
            self._clients[os.getpid()] = client
        try:
            return client.post(self.endpoint, content=body)
        except httpx2.TransportError as error:
            raise TryLater(f"the endpoint cannot be reached ({type(error).__name__})") from error


def raise_if_busy(response: "httpx2.Response") -> None:
    if response.status_code in RETRIED:
        wait = response.headers.get("retry-after", "")
        cause = f"the endpoint answered {response.status_code}"
        raise TryLater(cause, float(wait) if wait.isdecimal() else None)


class JsonLogExporter:
    """Appends one line when a query ends. `ragauge eval` reads the file as it is.

    Feedback goes beside it, in NAME.feedback.jsonl.
    """

    def __init__(self, path: Path) -> None:
        self._path = path.expanduser().absolute()
        self._unfinished: dict[str, list[Span]] = {}

    def export(self, spans: Sequence[Span]) -> int:
        queries, votes = [], []
        for span in spans:
            if vote := feedback_in(span):
                votes.append(vote)
                continue
            self._unfinished.setdefault(span.trace_id, []).append(span)
            if span.is_root:
                queries.append(_query_line(self._unfinished.pop(span.trace_id)))
        _append(self._path, queries)
        _append(self._path.with_suffix(".feedback.jsonl"), votes)
        lost = 0
        while len(self._unfinished) > MAX_UNFINISHED_TRACES:
            lost += len(self._unfinished.pop(next(iter(self._unfinished))))
        return lost

    def close(self) -> None:
        """The file is open only while it is written, so that it can be rotated."""


def _query_line(spans: list[Span]) -> dict[str, Any]:
    from ragauge.tracing.samples import to_sample
    from ragauge.tracing.summaries import summarize
    from ragauge.tracing.views import view_trace

    views = view_trace(spans)
    summary = summarize(views)
    brief = msgspec.to_builtins(summary)
    details = {key: value for key, value in brief.items() if key not in ("question", "answer")}
    return {
        **to_sample(views).sample.to_record(),
        "time": datetime.fromtimestamp(summary.started, UTC),
        "trace": {**details, "spans": [view.outline() for view in views]},
    }


def _append(path: Path, records: Sequence[Any]) -> None:
    if records:
        path.parent.mkdir(parents=True, exist_ok=True)
        # One unbuffered write in append mode, so that several processes can share the file.
        with path.open("ab", buffering=0) as file:
            file.write(msgspec.json.Encoder().encode_lines(records))
