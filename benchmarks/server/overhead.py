"""How long a traced retrieval of five chunks delays its caller, beside the OpenTelemetry SDK.

    python benchmarks/server/overhead.py

Both record the same attributes and export in the background: ragauge to a real store, and the
SDK to nowhere. Calls come 500 a second, so the exporter's thread competes as it does in an app.
"""

import statistics
import tempfile
import time

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from workload import words

import ragauge

CALLS = 5000
CHUNKS = [{"id": f"c{n}", "text": words(80), "score": 1 / (n + 1)} for n in range(5)]


def search(query: str, k: int = 5) -> list[dict]:
    return CHUNKS


def with_the_sdk():
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(SpanExporter()))
    tracer = provider.get_tracer(__name__)

    def traced(query: str) -> list[dict]:
        with tracer.start_as_current_span("search") as span:
            span.set_attributes({"openinference.span.kind": "RETRIEVER", "input.value": query})
            for rank, chunk in enumerate(found := search(query)):
                for key, value in chunk.items():
                    span.set_attribute(f"retrieval.documents.{rank}.document.{key}", value)
            return found

    return traced


def report(name: str, call) -> None:
    delays = []
    for _ in range(CALLS):
        began = time.perf_counter()
        call("How long do refunds take?")
        delays.append((time.perf_counter() - began) * 1e6)
        while time.perf_counter() < began + 0.002:  # the app's own work
            pass
    median, *_, p99 = statistics.quantiles(delays, n=100)[49:]
    print(f"| {name} | {median:.0f} µs | {statistics.mean(delays):.0f} µs | {p99:.0f} µs |")


if __name__ == "__main__":
    print("| Tracer | Median | Mean | P99 |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        ragauge.configure_tracing(store=folder)
        report("ragauge", ragauge.trace(kind="retrieval")(search))
        assert ragauge.flush(), "spans were dropped"
    report("OpenTelemetry SDK", with_the_sdk())
