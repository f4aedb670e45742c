"""Traffic like a RAG service's, and a server to send it to."""

import os
import random
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx2

from ragauge.example import FOLDER
from ragauge.store.trace_records import Span
from ragauge.tracing.values import put_documents

WORDS = " ".join(path.read_text() for path in sorted(FOLDER.glob("handbook/*.md"))).split()
SPANS_A_TRACE = 4
PROTOBUF = {"content-type": "application/x-protobuf"}


class Running(NamedTuple):
    process: subprocess.Popen
    url: str
    start_seconds: float


def words(count: int) -> str:
    start = random.randrange(len(WORDS) - count)
    return " ".join(WORDS[start : start + count])


def query(at: float) -> list[Span]:
    """A search that finds five chunks of 80 words, a model call, a score, and their root."""
    trace_id, root_id = random.randbytes(16).hex(), random.randbytes(8).hex()
    question, answer, seconds = words(12), words(50), random.lognormvariate(0, 0.5)
    search = {"input.value": question}
    chunks = [{"id": f"c{random.randrange(999)}", "text": words(80)} for _ in range(5)]
    put_documents(search, "retrieval.documents", chunks)
    generation = {
        "llm.model_name": random.choice(("gpt-4o-mini", "gpt-4o")),
        "llm.token_count.prompt": random.randrange(500, 900),
        "llm.token_count.completion": random.randrange(40, 120),
        "output.value": answer,
    }
    score = {
        "evaluations.0.evaluation.name": "faithfulness",
        "evaluations.0.evaluation.score": random.betavariate(4, 1),
    }
    steps = (
        ("RETRIEVER", 0, 0.2, search),
        ("LLM", 0.2, 0.9, generation),
        ("EVALUATOR", 0.9, 1, score),
        ("CHAIN", 0, 1, {"input.value": question, "output.value": answer}),
    )
    return [
        Span(
            trace_id,
            root_id if kind == "CHAIN" else random.randbytes(8).hex(),
            kind.lower(),
            int((at + start * seconds) * 1e9),
            int((at + end * seconds) * 1e9),
            None if kind == "CHAIN" else root_id,
            attributes={"openinference.span.kind": kind, **attributes},
            resource={"service.name": "shop"},
        )
        for kind, start, end, attributes in steps
    ]


def batch(traces: int) -> list[Span]:
    return [span for _ in range(traces) for span in query(time.time() - 60)]


@contextmanager
def running(command: Sequence[str], environment: Mapping[str, str]) -> Iterator[Running]:
    """A server that has answered its health check. `{port}` stands for a free one."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    own = {name: value.format(port=port) for name, value in environment.items()}
    arguments = [part.format(port=port) for part in command]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with httpx2.Client() as client:
        began = time.perf_counter()
        with subprocess.Popen(arguments, env=os.environ | own, **quiet) as process:
            try:
                while not _is_up(client, url):
                    assert process.poll() is None, f"{command[0]} stopped at once"
                    time.sleep(0.02)
                yield Running(process, url, time.perf_counter() - began)
            finally:
                process.kill()


def ragauge_server(store: Path | str, *flags: str):
    command = [sys.executable, "-m", "ragauge", "serve", "--port", "{port}", *flags]
    return running(command, {"RAGAUGE_STORE": str(store)})


def _is_up(client: httpx2.Client, url: str) -> bool:
    with suppress(httpx2.TransportError):
        return client.get(f"{url}/healthz").is_success
    return False
