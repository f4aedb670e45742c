"""Sending a notice: as JSON to a webhook, or through apprise to anything else."""

import html
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import msgspec

from ragauge.core.cache import digest
from ragauge.core.errors import InputError, MissingExtra
from ragauge.store.alerts import AlertEvent

TIMEOUT_SECONDS = 10.0


class Destination:
    """The address is a secret, so only `label` is ever stored or shown."""

    def __init__(self, address: str, server_url: str | None = None) -> None:
        self._address, self._server_url = address, server_url
        scheme, separator, _ = address.partition("://")
        self._is_webhook = scheme in ("http", "https")
        if not separator or not scheme.isalnum():
            raise InputError("An alert's destination is a URL: https://… or one of apprise's.")
        try:
            host = urlsplit(address).hostname if self._is_webhook else ""
        except ValueError:
            host = None
        if host is None:
            raise InputError("A webhook's address should read like https://HOST/PATH.")
        self.label = f"{scheme}://{host} ({digest(address)[:6]})"
        self._apprise = None if self._is_webhook else _apprise(address, scheme)

    def send(self, event: AlertEvent) -> str | None:
        """Return why it failed, if it did."""
        title, body = self._words(event)
        if self._apprise is not None:
            kind = {"firing": "failure", "resolved": "success", "test": "info"}[event.kind]
            sent = self._apprise.notify(
                title=title, body=body, notify_type=kind, body_format="text"
            )
            return None if sent else "apprise could not deliver it"
        import httpx2

        # Chat services show `text`, and would act on markup in a model's or a project's name.
        text = html.escape(f"{title}\n{body}", quote=False)
        payload = {
            **msgspec.to_builtins(event.alert),
            "id": event.id,
            "status": event.kind,
            "time": datetime.fromtimestamp(event.time, UTC).isoformat(),
            "text": text,
        }
        try:
            response = httpx2.post(self._address, json=payload, timeout=TIMEOUT_SECONDS)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            return f"it cannot be reached ({type(error).__name__})"
        return None if response.is_success else f"it answered {response.status_code}"

    def _words(self, event: AlertEvent) -> tuple[str, str]:
        alert = event.alert
        link = f"{self._server_url.rstrip('/')}/traces/" if self._server_url else ""
        lines = [
            alert.detail,
            *(f"Likely cause: {cause}" for cause in alert.causes),
            *(f"Example trace: {link}{trace_id}" for trace_id in alert.examples),
        ]
        where = f" in {alert.project}" if alert.project else ""
        return f"ragauge {event.kind}: {alert.rule}{where}", "\n".join(lines)


def _apprise(address: str, scheme: str) -> Any:
    try:
        import apprise
    except ImportError as error:
        raise MissingExtra(f"Sending alerts to {scheme}://", "alerts") from error
    sender = apprise.Apprise()
    if not sender.add(address):
        raise InputError(
            f"apprise does not accept the {scheme}:// address of this alert destination."
        )
    return sender
