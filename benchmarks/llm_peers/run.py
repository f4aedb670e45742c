"""Four metrics on the same rows by ragauge, Ragas and DeepEval, against one loopback stand-in.

    uv venv ragas && uv pip install -p ragas ragas==0.4.3 'langchain-community<0.4.2'
    uv venv deepeval && uv pip install -p deepeval deepeval==4.3.1
    python -m benchmarks.llm_peers.run ragauge ragas=ragas/bin/python deepeval=deepeval/bin/python

The stand-in serves 16 requests at a time to every tool. Tokens are characters / 4.
"""

import argparse
import base64
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from tests.llm.stand_in import Http, StandIn, from_schema

SLOTS = 16
SENTENCES = [f"Statement {number} of the answer, in about fifteen words." for number in range(4)]
QUIET = {
    "OPENAI_API_KEY": "stand-in",
    "RAGAS_DO_NOT_TRACK": "true",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
}
COLUMNS = (
    "Tool | Chat + embedding requests a row | Prompt tokens a row | Schema tokens a row "
    "| Client CPU a row | Wall time | With start-up | Faithfulness"
)


def embeddings(call):
    texts, vector = call.body["input"], [0.125] * 64
    if call.body.get("encoding_format") == "base64":
        vector = base64.b64encode(struct.pack("<64f", *vector)).decode()
    count = 1 if isinstance(texts, str) else len(texts)
    data = [{"object": "embedding", "index": n, "embedding": vector} for n in range(count)]
    usage = {"prompt_tokens": 1, "total_tokens": 1}
    return Http(200, {"object": "list", "model": call.body["model"], "data": data, "usage": usage})


def reply_to(call):
    """A valid reply in the tool's own format, which finds one claim in four unsupported."""
    if call.path.endswith("/embeddings"):
        return embeddings(call)
    schema = call.schema
    if schema is None:  # Ragas puts its schema in the system prompt
        start = re.search(r"\{", call.prompt).start()
        schema = json.JSONDecoder().raw_decode(call.prompt, start)[0]
    reply = from_schema(schema)
    if "answer_support" in reply:
        reply["answer_support"]["A4"][0].update(verdict="unsupported", evidence=["none"])
    for key, items in reply.items():
        if isinstance(items, list) and isinstance(items[0], str):
            reply[key] = SENTENCES
        elif isinstance(items, list):
            no = {"verdict": "no" if items[0].get("verdict") == "yes" else 0}
            reply[key] = [*items * 3, {**items[0], **no}]
    return reply


def measure(name: str, python: str, rows: int, latency: float) -> str:
    slots = threading.Semaphore(SLOTS)

    def script(call):
        with slots:
            time.sleep(latency)
        return reply_to(call)

    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("RAGAUGE_", "OPENAI_"))}
    with StandIn(script) as server, tempfile.TemporaryDirectory() as folder:
        tool = Path(__file__).absolute().with_name("tools.py")
        command = [os.path.abspath(python), tool, name, server.url, str(rows)]
        started = time.perf_counter()
        subprocess.run(
            command, cwd=folder, env=inherited | QUIET, check=True, stdout=subprocess.DEVNULL
        )
        whole = time.perf_counter() - started
        timed = json.loads(Path(folder, "timed.json").read_text())
    chats = [call for call in server.calls if "messages" in call.body]
    schemas = [json.dumps(call.schema, separators=(",", ":")) for call in chats if call.schema]
    sent = rows + 1  # the warm-up row too
    cells = (
        name,
        f"{len(chats) / sent:g} + {(len(server.calls) - len(chats)) / sent:g}",
        f"{sum(len(call.prompt) for call in chats) / 4 / sent:,.0f}",
        f"{sum(map(len, schemas)) / 4 / sent:,.0f}" if schemas else "in the prompt",
        f"{1000 * timed['cpu'] / rows:.1f} ms",
        f"{timed['wall']:.1f} s",
        f"{whole:.1f} s",
        f"{timed['mean']:.2f}",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="+", metavar="NAME[=PYTHON]")
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--latency", type=float, default=0.3)
    given = parser.parse_args()
    print(f"| {COLUMNS} |\n|{'---|' * len(COLUMNS.split('|'))}")
    for tool in given.tools:
        name, _, python = tool.partition("=")
        print(measure(name, python or sys.executable, given.rows, given.latency), flush=True)


if __name__ == "__main__":
    main()
