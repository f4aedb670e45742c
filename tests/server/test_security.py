import re

import pytest

from ragauge import InputError
from ragauge.monitor.options import ServeOptions
from ragauge.web.app import create_app
from ragauge.web.security import COOKIE, session_value
from tests.server.sending import send
from tests.tracing.spans import span

SUMMARY = "/api/v1/summary"


@pytest.mark.parametrize("host", ["0.0.0.0", "", "::", "192.0.2.1", "example.org"])
def test_another_address_needs_a_token(store, host):
    with pytest.raises(InputError, match="RAGAUGE_TOKEN"):
        create_app(store, ServeOptions(host=host))


def test_a_port_in_use_is_explained(store, serve, cli):
    done = cli("serve", "--port", serve(store).url.rpartition(":")[2])
    assert (done.returncode, "Choose another with --port" in done.stderr) == (2, True)


def test_every_route_but_the_health_check_needs_the_token(store, serve):
    client = serve(store, token="secret")
    paths = {re.sub(r"{.*?}", "x", route.path) for route in client.app.routes} | {"/unknown"}
    assert {"/", "/metrics", "/v1/traces", SUMMARY} < paths
    for path in paths - {"/healthz", "/login"}:
        assert client.get(path).status_code == client.post(path).status_code == 401, path
    assert client.get("/healthz").status_code == 200
    assert send(client, [span(1)], authorization="Bearer secre").status_code == 401
    assert send(client, [span(1)], authorization="Bearer secret").status_code == 200


def test_a_browser_signs_in_and_returns_to_its_page(store, serve):
    client = serve(store, token="secret")
    asked = client.get("/traces?text=a", headers={"accept": "text/html"})
    assert asked.headers["location"] == "/login?next=%2Ftraces%3Ftext%3Da"
    assert 'value="/traces?text=a"' in client.get(asked.headers["location"]).text
    assert client.post("/login", data={"token": "wröng"}).status_code == 401

    signed = client.post("/login", data={"token": "secret", "next": "/traces?text=a"})
    assert signed.headers["location"] == "/traces?text=a"
    assert (
        "HttpOnly" in signed.headers["set-cookie"] and "secret" not in signed.headers["set-cookie"]
    )
    assert client.get(SUMMARY).status_code == 200
    for elsewhere in ("//example.org", "/\\example.org", "https://example.org"):
        signed = client.post("/login", data={"token": "secret", "next": elsewhere})
        assert signed.headers["location"] == "/"

    client.post("/logout")
    for cookie in (session_value("secret", 1), session_value("other", 2**33), "9999999999.x"):
        assert client.get(SUMMARY, headers={"cookie": f"{COOKIE}={cookie}"}).status_code == 401


def test_host_and_origin_are_checked(store, serve):
    client = serve(store, allowed_hosts=("rag.example.org",))
    cases = [
        ({"host": "localhost:9"}, 200),
        ({"host": "[::1]:9"}, 200),
        ({"host": "RAG.example.org"}, 200),
        ({"host": "other.example.org"}, 403),
        ({"host": "localhost.example.org"}, 403),
        ({"origin": client.url}, 200),
        ({"origin": "https://rag.example.org"}, 200),
        ({"origin": "http://127.0.0.1:9"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ]
    assert [send(client, [], **sent).status_code for sent, _ in cases] == [s for _, s in cases]
    policy = client.get(SUMMARY).headers["content-security-policy"]
    assert "default-src 'self'" in policy and "unsafe" not in policy
