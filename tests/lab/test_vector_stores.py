import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from ragauge import StoreError
from ragauge.lab.vector_stores import VectorStore

pytestmark = pytest.mark.integration

VECTORS = np.random.default_rng(0).normal(size=(700, 16)).astype(np.float32)
VECTORS /= np.linalg.norm(VECTORS, axis=1, keepdims=True)


@pytest.fixture
def port():
    """One of this test's own, on which nothing listens until the test closes it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


def check_against_exact_search(spec):
    with VectorStore.parse(spec).holding(VECTORS) as search:
        positions, scores = zip(*search(VECTORS[600], 5), strict=True)
    cosines = VECTORS @ VECTORS[600]
    assert list(positions) == list(np.argsort(-cosines)[:5])
    assert scores == pytest.approx(cosines[list(positions)], abs=1e-5)


@pytest.mark.parametrize("spec", ["qdrant", "chroma", "memory"])
def test_an_embedded_store_finds_what_exact_search_does(spec):
    check_against_exact_search(spec)


def test_a_chroma_server_is_used_and_left_as_it_was(port, monkeypatch):
    import chromadb

    monkeypatch.setenv("ANONYMIZED_TELEMETRY", "False")
    host, number = port.getsockname()
    port.close()
    command = [
        Path(sys.executable).with_name("chroma"),
        "run",
        "--host",
        host,
        "--port",
        str(number),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if not probe.connect_ex((host, number)):
                        break
                time.sleep(0.1)
            check_against_exact_search(f"chroma=http://{host}:{number}")
            assert not chromadb.HttpClient(host, number).list_collections()
        finally:
            server.terminate()


@pytest.mark.parametrize("kind", ["qdrant", "chroma"])
def test_a_server_that_is_down_is_named(kind, port):
    with pytest.raises(StoreError, match=f"{kind} at .* Is it running"):
        check_against_exact_search(f"{kind}=http://127.0.0.1:{port.getsockname()[1]}")
