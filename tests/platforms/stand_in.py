"""Takes any request on loopback, and answers as little as the platforms' clients need."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

RECORDING = Path(__file__).with_name("sdk_requests.json")
ENVIRONMENTS = {
    "opik": {
        "OPIK_URL_OVERRIDE": "{url}/api",
        "OPIK_API_KEY": "opik-key",
        "OPIK_WORKSPACE": "team",
        "OPIK_PROJECT_NAME": "helpdesk",
    },
    "langsmith": {
        "LANGSMITH_ENDPOINT": "{url}",
        "LANGSMITH_API_KEY": "langsmith-key",
        "LANGSMITH_PROJECT": "helpdesk",
    },
    "langfuse": {
        "LANGFUSE_BASE_URL": "{url}",
        "LANGFUSE_PUBLIC_KEY": "pk-lf-public",
        "LANGFUSE_SECRET_KEY": "sk-lf-secret",
    },
}
PROJECT_ID = "11111111-1111-4111-8111-111111111111"


class Sent(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def accepting(sent):
    if sent.path.startswith("/sessions"):
        return 200, {"id": PROJECT_ID, "tenant_id": PROJECT_ID, "reference_dataset_id": None}
    return 200, {}


class Platform(ThreadingHTTPServer):
    """`script` gives the status and the JSON for a request, and `sent` lists them all."""

    def __init__(self, script=accepting):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.sent = script, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def to(self, ending):
        return [each for each in self.sent if each.path.partition("?")[0].endswith(ending)]


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        body = gzip.decompress(body) if headers.get("content-encoding") == "gzip" else body
        self.server.sent.append(sent := Sent(self.command, self.path, headers, body))
        status, document = self.server.script(sent)
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content := json.dumps(document).encode())))
        self.send_header("retry-after", "0")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = respond

    def log_message(self, *_):
        pass
