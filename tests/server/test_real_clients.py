"""The server against other people's software."""

import shutil
import subprocess
import time
from pathlib import Path
from typing import TypedDict

import httpx2
import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.postgres import free_port
from tests.server.sending import eventually, send
from tests.tracing.spans import query

pytestmark = pytest.mark.integration


def stock_provider(url):
    from opentelemetry.exporter.otlp.proto.http import Compression
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"{url}/v1/traces", compression=Compression.Gzip)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider


def build_graph(chat_style):
    from langchain_core.documents import Document
    from langchain_core.language_models import FakeMessagesListChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.tools import tool
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    class Handbook(BaseRetriever):
        def _get_relevant_documents(self, query):
            return [Document("Refunds take five days.", metadata={"source": "faq.md"})]

    @tool
    def order_status(order: int) -> str:
        """Look an order up."""
        return "Order 7 was refunded on Monday."

    @tool
    def handbook(query: str) -> str:
        """Search the handbook."""
        return "\n".join(found.page_content for found in Handbook().invoke(query))

    usage = {"input_tokens": 30, "output_tokens": 4, "total_tokens": 34}
    answer = AIMessage("Five days.", usage_metadata=usage)
    if chat_style:
        calls = [
            {"name": "handbook", "args": {"query": "refund time"}, "id": "1"},
            {"name": "order_status", "args": {"order": 7}, "id": "2"},
        ]
        model = FakeMessagesListChatModel(responses=[AIMessage("", tool_calls=calls), answer])
        graph = StateGraph(MessagesState)
        graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
        graph.add_node("tools", ToolNode([handbook, order_status]))
        graph.add_edge(START, "model").add_edge("tools", "model")
        return graph.add_conditional_edges("model", tools_condition).compile()

    model = FakeMessagesListChatModel(responses=[answer])
    graph = StateGraph(TypedDict("State", {"question": str, "context": list, "answer": str}))
    graph.add_node("retrieve", lambda state: {"context": Handbook().invoke(state["question"])})
    graph.add_node("generate", lambda state: {"answer": model.invoke(f"Use {state}").content})
    return graph.add_edge(START, "retrieve").add_edge("retrieve", "generate").compile()


@pytest.mark.parametrize("chat_style", [False, True])
@pytest.mark.parametrize("through", ["the stock exporter", "our provider"])
def test_a_langgraph_app_under_openinference(store, serve, monkeypatch, chat_style, through):
    from openinference.instrumentation.langchain import LangChainInstrumentor

    from ragauge.tracing import api

    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setattr(api, "_tracing", None)
    client = serve(store)
    provider = api.tracer_provider() if through == "our provider" else stock_provider(client.url)
    (instrumentor := LangChainInstrumentor()).instrument(tracer_provider=provider)
    try:
        given = {"messages": [("user", "How long?")]} if chat_style else {"question": "How long?"}
        build_graph(chat_style).invoke(given)
    finally:
        instrumentor.uninstrument()
    assert provider.force_flush()

    (found,) = client.get("/api/v1/traces").json()["traces"]
    sample = client.get(f"/api/v1/traces/{found['trace_id']}").json()["sample"]
    contexts = [{"source": "faq.md", "text": "Refunds take five days."}]
    if chat_style:
        contexts.append({"source": "order_status", "text": "Order 7 was refunded on Monday."})
    assert (sample["question"], sample["answer"]) == ("How long?", "Five days.")
    assert (sample["contexts"], found["input_tokens"]) == (contexts, 30)


def test_promtool_accepts_the_metrics_and_prometheus_scrapes_them(store, serve):
    assert shutil.which("prometheus"), "install Prometheus"
    client, port = serve(store, token="secret"), free_port()
    client.headers["authorization"] = "Bearer secret"
    send(client, query(time.time() - 5, scores={"faithfulness": 0.75}))
    client.post("/api/v1/alerts/check")
    linted = subprocess.run(
        ["promtool", "check", "metrics"], input=client.get("/metrics").content, capture_output=True
    )
    assert (linted.returncode, linted.stderr) == (0, b"")

    Path("prometheus.yml").write_text(f"""
scrape_configs:
  - job_name: ragauge
    scrape_interval: 1s
    authorization: {{credentials: secret}}
    static_configs: [{{targets: ["{client.url.removeprefix("http://")}"]}}]
""")

    def scraped():
        asked = {"query": 'ragauge_score{metric="faithfulness", window="7d"}'}
        try:
            response = httpx2.get(f"http://127.0.0.1:{port}/api/v1/query", params=asked)
        except httpx2.TransportError:
            return None
        return response.is_success and response.json()["data"]["result"]

    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command = ["prometheus", *flags, f"--web.listen-address=127.0.0.1:{port}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as prometheus:
        try:
            assert eventually(scraped)[0]["value"][1] == "0.75"
        finally:
            prometheus.kill()
