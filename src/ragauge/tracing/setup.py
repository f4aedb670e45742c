"""Where spans go: the options of `configure_tracing`, the environment and `[tracing]`."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ragauge.core.settings import load_settings
from ragauge.store.trace_records import Span
from ragauge.tracing.exporters import JsonLogExporter, OtlpExporter, StoreExporter
from ragauge.tracing.live import Route
from ragauge.tracing.pipeline import Exporter, Pipeline
from ragauge.tracing.platforms import find_platform
from ragauge.tracing.redaction import Redactor, hide_everything, prepare

ENVIRONMENT = {
    "endpoint": "RAGAUGE_ENDPOINT",
    "to": "RAGAUGE_TRACE_TO",
    "project": "RAGAUGE_PROJECT",
    "version": "RAGAUGE_APP_VERSION",
}


class TracingOptions(Struct, forbid_unknown_fields=True):
    endpoint: str | None = None
    headers: dict[str, str] | None = None
    to: str | list[str] = []
    log: str | None = None
    project: str | None = None
    version: str | None = None
    resource: dict[str, str] = {}
    content: bool = True
    threads: bool = True
    enabled: bool = True


def load_options(given: dict[str, Any]) -> TracingOptions:
    """Arguments beat the environment, which beats the file."""
    options = load_settings().section("tracing", TracingOptions, TracingOptions())
    found: dict[str, Any] = {name: os.environ.get(key) or None for name, key in ENVIRONMENT.items()}
    if switch := os.environ.get("RAGAUGE_TRACING"):
        found["enabled"] = switch.lower() not in {"0", "off", "false", "no"}
    for layer in (found, given):
        chosen = {name: value for name, value in layer.items() if value is not None}
        options = msgspec.structs.replace(options, **chosen)
    return options


class Tracing:
    """One configuration, at work."""

    def __init__(
        self,
        options: TracingOptions,
        store: Any = None,
        exporters: Sequence[Exporter] = (),
        redact: Redactor | None = None,
    ) -> None:
        self.options = options
        self.prepare = partial(prepare, redact=redact if options.content else hide_everything)
        chosen = [*exporters, *_exporters(options, store, bool(exporters))]
        self.pipelines = [Pipeline(each, self.prepare) for each in chosen if options.enabled]
        self.route = Route(self._send, _resource(options))

    def flush(self, timeout: float) -> bool:
        delivered = [pipeline.flush(timeout) for pipeline in self.pipelines]
        return all(delivered)

    def _send(self, span: Span) -> None:
        for pipeline in self.pipelines:
            pipeline.put(span)


def _exporters(options: TracingOptions, store: Any, has_others: bool) -> list[Exporter]:
    found: list[Exporter] = []
    if options.endpoint:
        token = os.environ.get("RAGAUGE_TOKEN")
        own = {"Authorization": f"Bearer {token}"} if token else {}
        # Headers that the user chose mean another service, which must not see our token.
        headers = own if options.headers is None else options.headers
        found.append(OtlpExporter(options.endpoint, headers))
    platforms = options.to.replace(",", " ").split() if isinstance(options.to, str) else options.to
    found += [find_platform(name, options.project).exporter() for name in platforms]
    if options.log:
        found.append(JsonLogExporter(Path(options.log)))
    if store is not None or not (found or has_others):
        found.append(StoreExporter(store))
    return found


def _resource(options: TracingOptions) -> dict[str, Any]:
    named = {
        "service.name": options.project or os.environ.get("OTEL_SERVICE_NAME"),
        "openinference.project.name": options.project,
        "service.version": options.version,
    }
    return {key: str(value) for key, value in named.items() if value} | options.resource
