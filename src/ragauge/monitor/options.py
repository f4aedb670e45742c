"""How a server is set up."""

import math
import re
from datetime import UTC, datetime

from msgspec import Struct

from ragauge.core.errors import InputError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
LAST_MOMENT = 1e11


class ServeOptions(Struct, frozen=True, kw_only=True):
    """The flags of `ragauge serve`. A `share` of 0 leaves the scoring to other servers."""

    host: str = "127.0.0.1"
    port: int = 4318
    token: str | None = None
    allowed_hosts: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    judge: tuple[str, ...] = ()
    base_url: str | None = None
    share: float = 1.0
    daily_budget: float = 5.0
    daily_limit: int | None = None
    retention_days: float | None = None
    golden: tuple[str, ...] = ()
    notify: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.share <= 1:
            raise InputError("--share is from 0 to 1: 0.1 scores a tenth of the traces.")
        if not 0 <= self.daily_budget < math.inf:
            raise InputError("--daily-budget is a number of dollars, 0 or more.")
        if self.retention_days is not None and not 0 < self.retention_days < math.inf:
            raise InputError("--retention-days is above 0. Leave it out to keep every trace.")


def parse_duration(text: str) -> float:
    """Seconds, from such as `15m`, `6h` or `7d`."""
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?)([smhdw])", text.strip())
    if not match or not float(match[1]):
        raise InputError(f'"{text[:40]}" is not a length of time. Write one like 15m, 6h or 7d.')
    return float(match[1]) * _UNITS[match[2]]


def parse_moment(text: str, now: float) -> float:
    """Seconds since 1970, from that number, an ISO date (UTC unless it says), or `7d` for ago."""
    try:
        if text[-1:] in _UNITS:
            moment = max(now - parse_duration(text), 0)
        elif re.fullmatch(r"[\d.]+", text):
            moment = float(text)
        else:
            # In a query string, the + of a time zone arrives as a space.
            given = datetime.fromisoformat(re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", text))
            moment = given.replace(tzinfo=given.tzinfo or UTC).timestamp()
    except ValueError:
        moment = -1
    if not 0 <= moment < LAST_MOMENT:
        raise InputError(
            f'"{text[:40]}" is not a time. Write 2027-01-31T12:00:00Z, seconds since 1970, '
            "or 24h for so long ago."
        )
    return moment
