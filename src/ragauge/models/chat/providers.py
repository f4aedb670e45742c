"""From `PROVIDER:MODEL` to an address, and to the one key that may be sent there."""

import base64
import ipaddress
import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlencode, urlsplit

from ragauge.core.errors import InputError
from ragauge.core.settings import suggest

OWN_KEY = "RAGAUGE_API_KEY"
AZURE_API_VERSION = "2024-10-21"
OLLAMA_PORT = 11434
_KEY_SHAPE = re.compile(r"\b(?:sk-|AIza)[\w*.-]{4,}")


class Provider(NamedTuple):
    url: str | None
    key_variables: tuple[str, ...]
    domains: tuple[str, ...]
    url_variable: str = ""


PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1", ("OPENAI_API_KEY",), ("api.openai.com",), "OPENAI_BASE_URL"
    ),
    "azure": Provider(
        None,
        ("AZURE_OPENAI_API_KEY",),
        ("openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"),
        "AZURE_OPENAI_ENDPOINT",
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1", ("ANTHROPIC_API_KEY",), ("api.anthropic.com",)
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        ("generativelanguage.googleapis.com",),
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), ("openrouter.ai",)
    ),
    "ollama": Provider(
        f"http://127.0.0.1:{OLLAMA_PORT}", ("OLLAMA_API_KEY",), ("ollama.com",), "OLLAMA_HOST"
    ),
}


@dataclass(frozen=True)
class Endpoint:
    """A model on a server. Only the fields that `repr` shows are fit to print or store."""

    provider: str
    model: str
    address: str
    is_official: bool
    is_loopback: bool
    key_advice: str
    query: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"

    def url(self, path: str) -> str:
        return f"{self.address}/{path}" + (f"?{self.query}" if self.query else "")

    def without_secrets(self, text: str, shortest: int) -> str:
        """Keys under `shortest` characters stay: a stand-in such as "none" is also a word."""
        for secret in self.secrets:
            if len(secret) >= shortest:
                text = text.replace(secret, "[hidden]")
        return text

    def quoted(self, message: str) -> str:
        """A server's or a library's words, as one short line with no key, whole or masked."""
        hidden = _KEY_SHAPE.sub("[hidden]", self.without_secrets(message, 4))
        line = " ".join("".join(c if c.isprintable() else " " for c in hidden[:2000]).split())
        return line if len(line) <= 400 else f"{line[:400]}…"


def find_endpoint(spec: str, base_url: str | None, own_key: str = OWN_KEY) -> Endpoint:
    """A provider's key goes to that provider, to this machine, or where its own variable points.

    Any other server gets only the key in the variable `own_key`.
    """
    name, model = _split_spec(spec)
    provider = PROVIDERS[name]
    configured = os.environ.get(provider.url_variable) if provider.url_variable else None
    if not (given := base_url or configured or provider.url):
        raise InputError(f"{spec} needs its address: set {provider.url_variable} or --base-url.")
    url = _split_url(given, name)
    host = url.hostname or ""
    is_official = url.scheme == "https" and f".{host}".endswith(
        tuple(f".{domain}" for domain in provider.domains)
    )
    is_loopback = _is_loopback(host)
    is_configured = bool(configured) and _split_url(configured or "", name).netloc == url.netloc

    variables = [own_key] if base_url and not is_official else []
    if is_official or is_loopback or is_configured:
        variables += provider.key_variables
    variable, key = _first_key(variables)
    if key:
        advice = f"Check the key in {variable}."
    elif variables == [own_key]:
        advice = (
            f"Put this server's key in {own_key}: {provider.key_variables[0]} is not sent there."
        )
    else:
        advice = f"Set {provider.key_variables[0]}."

    headers = {}
    secrets = [key, *(v for k, v in parse_qsl(url.query) if k != "api-version")]
    if key:
        headers = {"api-key": key} if name == "azure" else {"authorization": f"Bearer {key}"}
    if url.username or url.password:
        login = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
        headers["authorization"] = f"Basic {(token := base64.b64encode(login.encode()).decode())}"
        secrets += [token, unquote(url.password or url.username or "")]
    spellings = {form for secret in secrets if secret for form in (secret, quote(secret, safe=""))}
    path, query = _route(name, model, url)
    address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}"
    hidden = tuple(sorted(spellings, key=len, reverse=True))
    return Endpoint(name, model, address, is_official, is_loopback, advice, query, headers, hidden)


def _split_spec(spec: str) -> tuple[str, str]:
    name, _, model = (part.strip() for part in spec.partition(":"))
    if name.lower() not in PROVIDERS or not model:
        hint = "" if name.lower() in PROVIDERS else suggest(name.lower(), PROVIDERS)
        raise InputError(
            f'"{spec}" should read PROVIDER:MODEL, with one of {", ".join(PROVIDERS)}.{hint}'
        )
    return name.lower(), model


def _split_url(given: str, provider: str) -> SplitResult:
    given = given.strip()
    try:
        if provider == "ollama" and "://" not in given:  # OLLAMA_HOST is often a bare host
            port = "" if urlsplit(f"//{given}").port else f":{OLLAMA_PORT}"
            given = f"http://{given}{port}"
        url = urlsplit(given)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and " " not in given:
            return url
    except ValueError:
        pass
    # The address may hold a password, so it is not repeated.
    raise InputError("The LLM's address should read like http://localhost:8000/v1.")


def _route(provider: str, model: str, url: SplitResult) -> tuple[str, str]:
    """The path under which the API's methods lie, and the query that each takes."""
    path = url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/embeddings")
    if provider == "ollama":
        return f"{path.removesuffix('/v1').removesuffix('/api')}/api", url.query
    if provider != "azure" or path.endswith("/v1"):
        return path, url.query
    if "/deployments/" not in path:
        path = f"{path.removesuffix('/openai')}/openai/deployments/{quote(model, safe='')}"
    version = os.environ.get("OPENAI_API_VERSION", AZURE_API_VERSION)
    return path, urlencode({"api-version": version, **dict(parse_qsl(url.query))})


def _first_key(variables: list[str]) -> tuple[str, str]:
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{variable} holds characters that no key has. Paste it again.")
            return variable, key
    return "", ""


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
