"""A run's rows, to filter, sort and search; and one row, with its evidence."""

from typing import Literal

import numpy as np
from msgspec import Struct, structs
from starlette.requests import Request
from starlette.responses import Response

from ragauge.report.overview import ShownRow
from ragauge.stats.intervals import Ints
from ragauge.store.run_columns import CAUSE, FACET, FAILED
from ragauge.web.pages.rendering import Pager, not_found, page, parameters, render
from ragauge.web.pages.run import OpenRun

ANY_CAUSE = "any"


class RowQuery(Struct):
    """`status`, `least` and `below` test `metric`. `sort` is a metric, after "-" for descending."""

    search: str | None = None
    cause: str | None = None
    metric: str | None = None
    status: Literal["short", "scored", "skipped", "failed"] | None = None
    least: float | None = None
    below: float | None = None
    by: str | None = None
    value: str | None = None
    sort: str | None = None
    page: int = 1

    @property
    def selection(self) -> dict[str, object]:
        """What a row's address carries, so that its neighbours are those of the list."""
        return structs.asdict(self) | {"page": None}


def list_rows(request: Request) -> Response:
    opened, query = OpenRun.of(request), parameters(request.query_params, RowQuery)
    positions = _select(opened, query)
    pager = Pager.nearest(query.page, len(positions))
    listed = positions[pager.rows].tolist()
    results = opened.run.results_at(listed)
    rows = [ShownRow(position, results[position]) for position in listed]
    return render(request, "rows.html", opened=opened, query=query, rows=rows, pager=pager)


def show_row(request: Request) -> Response:
    opened, query = OpenRun.of(request), parameters(request.query_params, RowQuery)
    position = request.path_params["number"] - 1
    if not 0 <= position < opened.columns.rows:
        raise not_found(f"{opened.run.name} has rows 1 to {opened.columns.rows:,}.")
    positions = _select(opened, query)
    if position not in positions:
        query, positions = RowQuery(), np.arange(opened.columns.rows)
    place = int(np.flatnonzero(positions == position)[0])
    return render(
        request,
        "row.html",
        run=opened.run,
        query=query,
        row=ShownRow(position, opened.run.results_at([position])[position]),
        place=place,
        among=len(positions),
        previous=int(positions[place - 1]) if place else None,
        following=int(positions[place + 1]) if place + 1 < len(positions) else None,
    )


def _select(opened: OpenRun, query: RowQuery) -> Ints:
    """Positions of the matching rows, in the order asked for. Rows with no score sort last."""
    columns = opened.columns
    kept = columns.holding(query.search) if query.search else np.ones(columns.rows, np.bool_)
    if query.cause:
        causes = np.array(columns.texts(CAUSE), dtype=object)
        kept &= causes != "" if query.cause == ANY_CAUSE else causes == query.cause
    if query.by:
        kept &= np.array(columns.texts(FACET + query.by), dtype=object) == (query.value or "")
    if query.metric:
        scores, info = opened.scores(query.metric), opened.run.info.metrics[query.metric]
        scored, best = np.isfinite(scores), info.high if info.higher_is_better else info.low
        statuses = {"short": scored & (scores != best), "scored": scored}
        statuses |= {"skipped": np.isnan(scores), "failed": scores == FAILED}
        if query.status:
            kept &= statuses[query.status]
        if query.least is not None:
            kept &= scored & (scores >= query.least)
        if query.below is not None:
            kept &= scored & (scores < query.below)
    positions = np.flatnonzero(kept)
    if not query.sort:
        return positions
    scores = opened.scores(query.sort.removeprefix("-"))[positions]
    keys = np.where(np.isfinite(scores), -scores if query.sort[0] == "-" else scores, np.inf)
    return positions[np.argsort(keys, kind="stable")]


routes = [page("/runs/{run}/rows", list_rows), page("/runs/{run}/rows/{number:int}", show_row)]
