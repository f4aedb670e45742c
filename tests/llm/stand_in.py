"""A scriptable chat server on loopback, for faults and timing. It judges nothing.

    with StandIn(lambda call: {"winner": "A"}) as server:
        ChatClient("openai:gpt-4o-mini", cache, LlmOptions(base_url=server.url))

A script takes a `Call`. It returns text or a dict, which becomes the model's reply, or else an
`Http` or `DROP`. With no script, the reply is the plainest one that the request's schema allows.
"""

import json
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = object()


@dataclass
class Call:
    number: int
    path: str
    headers: dict
    body: dict
    time: float = field(default_factory=time.monotonic)

    @property
    def prompt(self):
        contents = [message["content"] for message in self.body.get("messages", ())]
        return "\n".join(text if isinstance(text, str) else text[0]["text"] for text in contents)

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    @property
    def schema(self):
        strict = self.body.get("response_format", {}).get("json_schema", {})
        return strict.get("schema") or self.body.get("format")


@dataclass
class Http:
    """A response as it goes on the wire. `body` is bytes, or anything that JSON can hold."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def error(status, message, headers=None, **details):
    return Http(status, {"error": {"message": message, **details}}, headers or {})


def completion(call, reply, finish="stop", **usage):
    """A successful response, in the dialect of the call. Tokens are characters / 4."""
    text = reply if isinstance(reply, str) else json.dumps(reply)
    usage = {"prompt_tokens": len(call.prompt) // 4, "completion_tokens": len(text) // 4, **usage}
    message = {"role": "assistant", "content": text}
    if call.path.endswith("/api/chat"):
        counts = {"prompt_eval_count": usage["prompt_tokens"], "eval_count": len(text) // 4}
        return Http(200, {"message": message, "done": True, "done_reason": finish, **counts})
    usage.setdefault("total_tokens", usage["prompt_tokens"] + usage["completion_tokens"])
    choice = {"index": 0, "message": message, "finish_reason": finish}
    head = {"id": "1", "object": "chat.completion", "created": 0, "model": call.body["model"]}
    return Http(200, {**head, "choices": [choice], "usage": usage})


def from_schema(schema, root=None):
    """The first label of each enum, and one item in each list."""
    root = root or schema
    if "$ref" in schema:
        return from_schema(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return from_schema(schema["anyOf"][0], root)
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: from_schema(item, root) for name, item in schema["properties"].items()}
    if schema["type"] == "array":
        return [from_schema(schema["items"], root)]
    return {"string": "text", "boolean": True, "integer": 1, "number": 1.0}[schema["type"]]


def plainest(call):
    return from_schema(call.schema) if call.schema else "text"


def batch_replies(requests_path, replies_path, script=plainest):
    """Answer a file of batch requests as the service would: in another order."""
    lines = []
    for number, line in enumerate(requests_path.read_bytes().splitlines()):
        request = json.loads(line)
        response = _respond(script, Call(number, request["url"], {}, request["body"]))
        reply = {"status_code": response.status, "body": response.body}
        lines.append(json.dumps({"custom_id": request["custom_id"], "response": reply}) + "\n")
    replies_path.write_text("".join(reversed(lines)))
    return replies_path


def _respond(script, call):
    reply = script(call)
    return reply if reply is DROP or isinstance(reply, Http) else completion(call, reply)


class StandIn(ThreadingHTTPServer):
    """`calls` lists what it was sent, and `peak` is the most that it held at once."""

    request_queue_size = 256

    def __init__(self, script=plainest, latency=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.latency = script, latency
        self.calls, self.active, self.peak = [], 0, 0
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # clients hang up on purpose
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with server.lock:
            server.calls.append(call := Call(len(server.calls), self.path, headers, body))
            server.active += 1
            server.peak = max(server.peak, server.active)
        try:
            time.sleep(server.latency)
            response = _respond(server.script, call)
        finally:
            with server.lock:
                server.active -= 1
        if response is DROP:
            self.close_connection = True
            return
        is_raw = isinstance(response.body, bytes)
        content = response.body if is_raw else json.dumps(response.body).encode()
        self.send_response(response.status)
        standard = {"content-type": "application/json", "content-length": len(content)}
        for name, value in {**standard, **response.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
