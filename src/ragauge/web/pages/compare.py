"""Runs against a baseline."""

from concurrent.futures import Future
from functools import lru_cache
from threading import Thread

from starlette.requests import Request
from starlette.responses import Response

from ragauge.core.errors import InputError
from ragauge.core.results import Result
from ragauge.report.tradeoffs import leading_metric, tradeoffs
from ragauge.runs.compare import Comparison, compare
from ragauge.runs.run import Run
from ragauge.store.database import Store
from ragauge.store.runs import RunRecords, StoredRun
from ragauge.web.pages.rendering import address, go_to, page, render, store_of
from ragauge.web.pages.run import OpenRun

MOST_RUNS = 8
RUNS_OFFERED = 100
ROWS_WORTH_A_WAIT = 4000
"""With more rows than this, the page answers at once and looks again until the work is done."""


def show_comparison(request: Request) -> Response:
    store, asked = store_of(request), request.query_params
    offered = [run for run in RunRecords(store).newest(RUNS_OFFERED) if run.status == "finished"]
    # The list of runs has the newest on top, and the oldest chosen is the baseline.
    references = [
        *dict.fromkeys(filter(None, asked.getlist("run") or asked.getlist("chosen")[::-1]))
    ]
    if len(references) > MOST_RUNS:
        raise InputError(f"This page compares at most {MOST_RUNS} runs.")
    opened = [OpenRun(store, reference) for reference in references]
    if len(opened) < 2 or "chosen" in asked:
        ids = _usual_pair([each.run.id for each in opened], offered)
        if len(ids) < 2:
            return render(request, "compare.html", runs=[], offered=offered)
        return go_to(address("compare", run=ids))

    runs = [each.run for each in opened]
    if unfinished := [run.name for run in runs if run.status == "running"]:
        raise InputError(f"{unfinished[0]} has not finished, so it cannot be compared yet.")
    by = asked.get("by") or None
    work = _comparing(store, tuple(run.id for run in runs), by)
    context = {"runs": runs, "offered": offered, "by": by, "comparison": None, "refusal": None}
    context["facets"] = sorted({name for each in opened for name in each.columns.facet_names()})
    if not work.done() and sum(map(len, runs)) > ROWS_WORTH_A_WAIT:
        return render(request, "compare.html", **context)
    if error := work.exception():
        _comparing.cache_clear()
        if not isinstance(error, InputError):
            raise error
        return render(request, "compare.html", **context | {"refusal": str(error)})

    comparison = work.result()
    metric = asked.get("metric") or leading_metric(comparison)
    context |= {"comparison": comparison, "answers": _changed_results(comparison, runs)}
    return render(
        request, "compare.html", metric=metric, tradeoffs=tradeoffs(comparison, metric), **context
    )


def _usual_pair(ids: list[str], offered: list[StoredRun]) -> list[str]:
    """Where fewer than two runs are named: a run, or the newest, against the one before it."""
    known = [run.info.id for run in offered]
    if len(ids := ids or known[:1]) != 1:
        return ids
    place = known.index(ids[0]) if ids[0] in known else len(known)
    older, newer = known[place + 1 :], known[:place]
    return [older[0], *ids] if older else [*ids, *newer[-1:]]


@lru_cache(maxsize=16)
def _comparing(store: Store, ids: tuple[str, ...], by: str | None) -> Future[Comparison]:
    """A run that has ended never changes, and so nor does a comparison."""
    work: Future[Comparison] = Future()

    def run() -> None:
        try:
            work.set_result(compare([OpenRun(store, id_).run for id_ in ids], by))
        except Exception as error:
            work.set_exception(error)

    Thread(target=run, daemon=True).start()
    return work


def _changed_results(comparison: Comparison, runs: list[Run]) -> dict[str, dict[int, Result]]:
    """By run id and position."""
    changed = [contrast.changed for contrast in comparison.comparisons]
    wanted = [
        {row.baseline_position for rows in changed for row in rows},
        *({row.position for row in rows} for rows in changed),
    ]
    return {run.id: run.results_at(at) for run, at in zip(runs, wanted, strict=True)}


routes = [page("/compare", show_comparison)]
