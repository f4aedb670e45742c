"""What a server's error means: wait, try again, change the request, or stop the run."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from ragauge.core.errors import ModelError
from ragauge.models.chat.failures import Rejected, ReplyFailed, TooLong
from ragauge.models.chat.providers import Endpoint

_BILLING = re.compile(
    r"insufficient_quota|credit.balance|(spend|usage)_limit|billing_(not_active|hard_limit)", re.I
)
_BAD_KEY = re.compile(r"api.key.(not.valid|invalid|expired)|(invalid|incorrect).api.key", re.I)
_NO_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model|model\b.{0,100}does not exist", re.I
)
_MODERATED = re.compile(r"moderation|flagged|content.filter", re.I)
_TOO_LONG = re.compile(
    r"context.(length|size|window)|too (long|large|many tokens)|exceeds the maximum"
    r"|maximum (allowed )?number of (output )?tokens",
    re.I,
)


class Transient(ReplyFailed):
    """A fault that may not come again. `wait` is what the server asked for, in seconds."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class RateLimited(Transient):
    """The server wants fewer requests."""


class Unreachable(Transient):
    """No connection was made, so nothing was sent."""


class Lost(Transient):
    """The request went out and no reply came back. It may still be billed."""


def error_in(document: Any) -> Any:
    """The error in a body, if any. Gemini wraps it in a list; OpenRouter sends it with a 200."""
    if isinstance(document, list) and document:
        document = document[0]
    return document.get("error") if isinstance(document, dict) else None


def explain(
    endpoint: Endpoint, status: int, document: Any, headers: Mapping[str, str]
) -> ReplyFailed | ModelError:
    """The exception for an error reply. `document` is its JSON, or else its text."""
    error = error_in(document) or document
    details = error if isinstance(error, dict) else {}
    if status == 200:
        status = details["code"] if isinstance(details.get("code"), int) else 500
    whole = str(error)[:4000]
    message = str(details.get("message") or error or "no reason given")
    if isinstance(param := details.get("param"), str) and param not in message:
        message += f" ({param})"
    said = f"HTTP {status}: {endpoint.quoted(message)}"
    who = f"{endpoint.name} at {endpoint.address}"

    if status == 402 or (status < 500 and _BILLING.search(whole)):
        return ModelError(f"{who} has a billing problem ({said}). Add credit or raise the limit.")
    if status == 403 and _MODERATED.search(whole):
        return ReplyFailed(f"the provider's filter blocked the request ({said})")
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(whole)):
        return ModelError(f"{who} refused access ({said}). {endpoint.key_advice}")
    if status in (404, 405) or (status in (400, 422) and _NO_MODEL.search(whole)):
        cure = "Check the model's name, and the address, which often ends in /v1."
        if endpoint.provider == "ollama":
            cure = f"Try: ollama pull {endpoint.model}"
        return ModelError(f"{who} was not found ({said}). {cure}")
    if 300 <= status < 400:
        return ModelError(f"{who} redirects (HTTP {status}). Give the final address instead.")
    if status in (429, 529) and "request too large" not in whole.lower():
        return RateLimited(said, _wait_asked(headers))
    if status == 413 or _TOO_LONG.search(whole):
        return TooLong(f"the request is too long for the model ({said})")
    if status in (408, 409) or status >= 500:
        return Transient(f"the server failed ({said})", _wait_asked(headers))
    return Rejected(f"the server rejected the request ({said})")


def _wait_asked(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    except (KeyError, ValueError):
        return None
