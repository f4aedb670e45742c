"""Presets for outside platforms. Each reads the variables that the platform's own SDK reads."""

import base64
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ragauge.core.errors import InputError
from ragauge.core.settings import suggest
from ragauge.tracing.exporters import OtlpExporter

DEFAULT_PROJECT = "ragauge"
OPIK_CLOUD = "https://www.comet.com/opik/api"
WANDB_CLOUD = "https://api.wandb.ai"


@dataclass(frozen=True)
class Platform:
    """`address` is where its API lies. `project` is `None` where the key decides it."""

    title: str
    address: str = field(repr=False)
    traces_path: str
    project: str | None
    headers: dict[str, str] = field(repr=False)
    resource: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, value in self.headers.items():
            if not (value.isascii() and value.isprintable()):
                raise InputError(f"{self.title}'s {name} header can hold plain ASCII only.")

    def __str__(self) -> str:
        """Without any password that the address holds."""
        return f"{self.title} at {urlsplit(self.address).netloc.rpartition('@')[2]}"

    def exporter(self) -> OtlpExporter:
        return OtlpExporter(self.address + self.traces_path, self.headers, self.resource)


def find_platform(name: str, project: str | None = None) -> Platform:
    if (preset := PRESETS.get(name.lower())) is None:
        hint = suggest(name.lower(), PRESETS)
        raise InputError(f'The platforms are {", ".join(PRESETS)}; not "{name}".{hint}')
    return preset(project)


def _weave(project: str | None) -> Platform:
    named = project or _variable("WANDB_PROJECT") or DEFAULT_PROJECT
    entity, _, name = named.rpartition("/")
    entity = entity or _needed("WANDB_ENTITY", "Weave needs your team, or a project as TEAM/NAME")
    server = _address(WANDB_CLOUD, "WANDB_BASE_URL")
    usual = "https://trace.wandb.ai" if server == WANDB_CLOUD else f"{server}/traces"
    return Platform(
        "Weave",
        _address(usual, "WF_TRACE_SERVER_URL"),
        "/otel/v1/traces",
        f"{entity}/{name}",
        {"wandb-api-key": _needed("WANDB_API_KEY", "Weave needs a key")},
        {"wandb.entity": entity, "wandb.project": name},
    )


def _opik(project: str | None) -> Platform:
    address = _address(OPIK_CLOUD, "OPIK_URL_OVERRIDE")
    project = project or _variable("OPIK_PROJECT_NAME") or DEFAULT_PROJECT
    if address == OPIK_CLOUD:
        _needed("OPIK_API_KEY", "Opik needs a key, or your own server in OPIK_URL_OVERRIDE")
    headers = _given(
        {
            "Authorization": _variable("OPIK_API_KEY"),
            "Comet-Workspace": _variable("OPIK_WORKSPACE") or "default",
            "projectName": project,
        }
    )
    return Platform("Opik", address, "/v1/private/otel/v1/traces", project, headers)


def _langfuse(project: str | None) -> Platform:
    address = _address("https://cloud.langfuse.com", "LANGFUSE_BASE_URL", "LANGFUSE_HOST")
    keys = (_needed(f"LANGFUSE_{k}_KEY", "Langfuse needs two keys") for k in ("PUBLIC", "SECRET"))
    login = base64.b64encode(":".join(keys).encode()).decode()
    headers = {"Authorization": f"Basic {login}", "x-langfuse-ingestion-version": "4"}
    return Platform("Langfuse", address, "/api/public/otel/v1/traces", None, headers)


def _langsmith(project: str | None) -> Platform:
    cloud = "https://api.smith.langchain.com"
    address = _address(cloud, "LANGSMITH_ENDPOINT", "LANGCHAIN_ENDPOINT")
    project = project or _variable("LANGSMITH_PROJECT", "LANGCHAIN_PROJECT") or DEFAULT_PROJECT
    key = _variable("LANGSMITH_API_KEY", "LANGCHAIN_API_KEY")
    headers = _given(
        {
            "x-api-key": key or _needed("LANGSMITH_API_KEY", "LangSmith needs a key"),
            "x-tenant-id": _variable("LANGSMITH_WORKSPACE_ID"),
            "Langsmith-Project": project,
        }
    )
    return Platform("LangSmith", address, "/otel/v1/traces", project, headers)


def _phoenix(project: str | None) -> Platform:
    address = _address("http://localhost:6006", "PHOENIX_COLLECTOR_ENDPOINT", "PHOENIX_BASE_URL")
    project = project or _variable("PHOENIX_PROJECT_NAME") or DEFAULT_PROJECT
    key = _variable("PHOENIX_API_KEY")
    return Platform(
        "Phoenix",
        address.removesuffix("/v1/traces"),
        "/v1/traces",
        project,
        {"Authorization": f"Bearer {key}"} if key else {},
        {"openinference.project.name": project},
    )


PRESETS: dict[str, Callable[[str | None], Platform]] = {
    "weave": _weave,
    "opik": _opik,
    "langfuse": _langfuse,
    "langsmith": _langsmith,
    "phoenix": _phoenix,
}


def _variable(*names: str) -> str:
    return next((value for name in names if (value := os.environ.get(name, "").strip())), "")


def _needed(name: str, why: str) -> str:
    if not (value := _variable(name)):
        raise InputError(f"{why}: set {name}.")
    return value


def _address(default: str, *names: str) -> str:
    address = (_variable(*names) or default).rstrip("/")
    try:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return address
    except ValueError:
        pass
    raise InputError(f"{' or '.join(names)} should read like {default}.")


def _given(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if value}
