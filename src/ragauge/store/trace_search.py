"""Finding production traces, the newest first."""

import re
from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec import Struct

from ragauge.core.errors import InputError
from ragauge.store.database import Store
from ragauge.store.trace_records import FLAGS, TraceSummary
from ragauge.store.trace_tables import trace_index, trace_scores
from ragauge.store.traces import load_summaries

MAX_PAGE = 1000
MAX_WORDS = 20


class TraceFilter(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every condition that is given must hold.

    `text` is a trace id, or words that the name, question or answer all contain, in any case.
    `flags` are keys of `FLAGS`. `below` and `above` bound the score named by `metric`.
    """

    text: str | None = None
    project: str | None = None
    model: str | None = None
    version: str | None = None
    session: str | None = None
    since: float | None = None
    until: float | None = None
    slower_than: float | None = None
    flags: tuple[str, ...] = ()
    metric: str | None = None
    below: float | None = None
    above: float | None = None


class TracePage(NamedTuple):
    """`cursor` fetches the next page, if there is one."""

    traces: list[TraceSummary]
    cursor: str | None


def search_traces(
    store: Store, wanted: TraceFilter, cursor: str | None = None, limit: int = 50
) -> TracePage:
    limit = min(max(limit, 1), MAX_PAGE)
    text = (wanted.text or "").strip().lower()
    with store.read() as connection:
        if re.fullmatch("[0-9a-f]{32}", text) and (found := load_summaries(connection, [text])):
            return TracePage(list(found.values()), None)
        keys = connection.execute(_query(wanted, cursor).limit(limit + 1)).all()
        ids = [key.trace_id for key in keys[:limit]]
        summaries = load_summaries(connection, ids)
    following = "{!r}_{}".format(*keys[limit - 1]) if len(keys) > limit else None
    return TracePage([summaries[id_] for id_ in ids if id_ in summaries], following)


def newest_start(store: Store, project: str, until: float) -> float | None:
    page = search_traces(store, TraceFilter(project=project, until=until), limit=1)
    return page.traces[0].started if page.traces else None


def _query(wanted: TraceFilter, cursor: str | None) -> sa.Select[Any]:
    if wanted.metric is None and (wanted.below, wanted.above) != (None, None):
        raise InputError('"below" and "above" bound a score: say which, with "metric".')
    order = trace_index if wanted.metric is None else trace_scores
    started, trace_id = order.c.started, order.c.trace_id
    query = sa.select(started, trace_id).order_by(started.desc(), trace_id.desc())
    conditions = _conditions(wanted)
    if wanted.metric is None:
        query = query.where(*conditions)
    else:
        query = query.where(order.c.metric == _storable(wanted.metric))
        if conditions:
            same = (trace_index.c.started == started, trace_index.c.trace_id == trace_id)
            query = query.where(sa.exists().where(*same, *conditions))
    bounds = [
        None if wanted.below is None else order.c.value < wanted.below,
        None if wanted.above is None else order.c.value > wanted.above,
        None if wanted.since is None else started >= wanted.since,
        None if wanted.until is None else started < wanted.until,
        sa.tuple_(started, trace_id) < _position(cursor) if cursor else None,
    ]
    return query.where(*(bound for bound in bounds if bound is not None))


def _conditions(wanted: TraceFilter) -> list[sa.ColumnElement[bool]]:
    columns = trace_index.c
    conditions = [
        columns[name] == _storable(value)
        for name in ("project", "model", "version", "session")
        if (value := getattr(wanted, name)) is not None
    ]
    if wanted.slower_than is not None:
        conditions.append(columns.seconds > wanted.slower_than)
    for flag in wanted.flags:
        if flag not in FLAGS:
            raise InputError(f'"{flag}" is not a flag of traces. They are: {", ".join(FLAGS)}.')
        conditions.append(columns.flags.bitwise_and(1 << list(FLAGS).index(flag)) != 0)
    words = _storable(wanted.text or "").casefold().split()
    if len(words) > MAX_WORDS:  # a pasted passage: its rarest words find it
        words = sorted(words, key=len)[-MAX_WORDS:]
    return conditions + [columns.text.contains(word[:500], autoescape=True) for word in words]


def _position(cursor: str) -> tuple[float, str]:
    if not (match := re.fullmatch(r"(\d+\.\d+|\d(?:\.\d+)?e-\d+)_([0-9a-f]{32})", cursor)):
        raise InputError("The cursor is not one that an earlier page gave.")
    return float(match[1]), match[2]


def _storable(text: str) -> str:
    return text.replace("\0", "")
