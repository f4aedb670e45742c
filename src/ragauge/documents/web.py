"""Fetching a URL. Each fetch of a feed is kept, and the last one serves while the feed is down."""

import time
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import httpx2

from ragauge import __version__
from ragauge.documents.document import Unreadable
from ragauge.store.snapshots import Snapshot

RETRY_WAITS = (0.5, 2.0)
TIMEOUT_SECONDS = 15
LONGEST_FETCH_SECONDS = 120
_PASSING = frozenset({408, 425, 429, 500, 502, 503, 504})


def public_form(url: str) -> str:
    """A URL without the password or the query that may hold a token, for rows and messages."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def fetch(url: str, largest: int) -> tuple[bytes, str]:
    """The body and its content type, after retries."""
    for wait in (*RETRY_WAITS, None):
        try:
            return _fetch_once(url, largest)
        except httpx2.HTTPStatusError as error:
            cause = f"the server answered {error.response.status_code}"
            if error.response.status_code not in _PASSING:
                break
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            cause = f"the server cannot be reached ({type(error).__name__})"
        if wait is not None:
            time.sleep(wait)
    raise Unreadable(cause)


def _fetch_once(url: str, largest: int) -> tuple[bytes, str]:
    deadline = time.monotonic() + LONGEST_FETCH_SECONDS
    headers = {"User-Agent": f"ragauge/{__version__}"}
    body = bytearray()
    with httpx2.stream(
        "GET", url, headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=True
    ) as response:
        response.raise_for_status()
        for piece in response.iter_bytes():
            body += piece
            if len(body) > largest:
                raise Unreadable(f"it is over {largest >> 20} MB")
            if time.monotonic() > deadline:
                raise Unreadable(f"it takes over {LONGEST_FETCH_SECONDS} seconds to arrive")
    return bytes(body), response.headers.get("content-type", "")


def describe_snapshot(snapshot: Snapshot) -> str:
    age = datetime.now(UTC) - snapshot.fetched
    units = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}
    unit = next((name for name, length in units.items() if age >= length), "second")
    count = age // units.get(unit, timedelta(seconds=1))
    plural = "" if count == 1 else "s"
    return f"the snapshot of {snapshot.fetched:%Y-%m-%d %H:%M} UTC, {count} {unit}{plural} old"
