"""Reviewing a dataset's questions. Each decision is saved at once, as a new version."""

import threading
import time
from collections import Counter
from dataclasses import replace
from typing import Literal

from msgspec import Struct
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from ragauge.core.errors import InputError
from ragauge.core.sample import Sample
from ragauge.datasets.versions import EditConflict, Rows, Saved, put_rows, row_digest
from ragauge.store.labels import HOLD_SECONDS
from ragauge.web.pages.datasets import find_version, review_of
from ragauge.web.pages.question_form import check_complete, edited
from ragauge.web.pages.rendering import action, address, go_to, not_found, page, parameters, render
from ragauge.web.pages.reviewers import reviewer_of, signing_reviewer

UNDO_COOKIE = "ragauge_undo"
UNDO_DEPTH = 100
_dealing = threading.Lock()


class QueueQuery(Struct):
    """Without `row`, the queue deals the next unreviewed one, starting `after` the last."""

    row: str | None = None
    after: str | None = None
    mode: Literal["read", "edit", "new"] = "read"


class Decision(Struct):
    """`seen` is the digest of the row that the reviewer was shown."""

    verdict: Literal["approved", "rejected", "edited", "added"]
    row: str = ""
    seen: str = ""


def show_question(request: Request) -> Response:
    return _queue_page(request, parameters(request.query_params, QueueQuery))


def decide(request: Request, form: FormData) -> Response:
    datasets, version = find_version(request)
    reviewer, decision = signing_reviewer(request), parameters(form, Decision)
    is_written = decision.verdict in ("edited", "added")

    def apply(rows: Rows) -> None:
        row = Sample() if decision.verdict == "added" else rows.get(decision.row)
        if row is None:
            raise InputError(f'{version.name} no longer has the row "{decision.row}".')
        if row.id and row_digest(row) != decision.seen:
            who = row.metadata.get("reviewer", "Someone else")
            raise EditConflict(f"{who} changed this row while you had it open. Look at it again.")
        if is_written:
            check_complete(row := edited(row, form))
        review: Literal["approved", "rejected"]
        review = "rejected" if decision.verdict == "rejected" else "approved"
        signed = replace(row, review=review, metadata={**row.metadata, "reviewer": reviewer})
        put_rows(rows, [signed], {})

    note = f"{reviewer} {decision.verdict} {decision.row or 'a question'}"
    try:
        saved = datasets.change(version.name, apply, note)
    except InputError as error:
        # What was typed comes back in the form, so that it is not lost.
        query = QueueQuery(decision.row, None, "edit" if is_written else "read")
        query.mode = "new" if decision.verdict == "added" else query.mode
        return _queue_page(request, query, error, form if is_written else None)
    return _moved_on(saved, _own_versions(request), after=decision.row)


def undo(request: Request, form: FormData) -> Response:
    """Put back what this browser's last decision changed, and leave others' decisions alone."""
    datasets, newest = find_version(request)
    reviewer, own = signing_reviewer(request), _own_versions(request)
    if not own:
        return go_to(_queue(newest.name))
    made = own.pop()
    before, after = (
        {sample.id: sample for sample in datasets.samples(find_version(request, number)[1])}
        for number in (made - 1, made)
    )
    touched = [key for key in after if before.get(key) != after[key]]

    def apply(rows: Rows) -> None:
        for key in touched:
            if rows.get(key) != after[key]:
                raise EditConflict("This row has been changed again since, so it stays as it is.")
            if key in before:
                rows[key] = before[key]
            else:
                del rows[key]

    row = next((key for key in touched if key in before), None)
    try:
        datasets.change(newest.name, apply, f"{reviewer} undid version {made}")
        response: Response = go_to(_queue(newest.name, row=row))
    except EditConflict as error:
        response = _queue_page(request, QueueQuery(row), error)
    return _remembering(response, newest.name, own)


def _queue_page(
    request: Request,
    query: QueueQuery,
    problem: InputError | None = None,
    typed: FormData | None = None,
) -> Response:
    # Or a row that another reviewer has just decided, and let go of, could still look unreviewed.
    with _dealing:
        datasets, version = find_version(request)
        reviewer, samples = reviewer_of(request), list(datasets.samples(version))
        if query.mode == "new":
            sample: Sample | None = Sample()
        elif query.row:
            if not (sample := next((each for each in samples if each.id == query.row), None)):
                raise not_found(f'{version.name} has no row "{query.row}".')
        else:
            sample = _deal(request, version.name, samples, query.after) if reviewer else None
    return render(
        request,
        "questions.html",
        200 if problem is None else 409 if isinstance(problem, EditConflict) else 400,
        dataset=version,
        mode=query.mode,
        asked_row=query.row,
        reviewer=reviewer,
        sample=sample,
        draft=edited(sample, typed) if sample and typed else sample,
        seen=sample and row_digest(sample),
        counts=Counter(map(review_of, samples)),
        can_undo=bool(_own_versions(request)),
        problem=problem,
    )


def _deal(request: Request, name: str, samples: list[Sample], after: str | None) -> Sample | None:
    """Reviewers get different rows while there are enough. `seen` is what prevents a loss."""
    shown: dict[tuple[str, str | None], tuple[str, float]] = request.app.state.rows_on_show
    own, now = (name, reviewer_of(request)), time.monotonic()
    taken = {
        row
        for key, (row, since) in list(shown.items())
        if key[0] == name and key != own and now < since + HOLD_SECONDS
    }
    start = next((at + 1 for at, sample in enumerate(samples) if sample.id == after), 0)
    waiting = [s for s in (*samples[start:], *samples[:start]) if review_of(s) == "unreviewed"]
    if dealt := min(waiting, key=lambda sample: sample.id in taken, default=None):
        shown[own] = dealt.id, now
    return dealt


def _queue(name: str, **query: object) -> str:
    return address("review", "questions", name, **query)


def _own_versions(request: Request) -> list[int]:
    """The versions that this browser's decisions made, which are what it can undo."""
    parts = request.cookies.get(UNDO_COOKIE, "").split(".")
    return [int(part) for part in parts if part.isdecimal() and len(part) < 10 and int(part) > 1]


def _moved_on(saved: Saved, own: list[int], after: str) -> Response:
    name, made = saved.version.name, [saved.version.version] * saved.is_new
    return _remembering(go_to(_queue(name, after=after)), name, own + made)


def _remembering(response: Response, name: str, versions: list[int]) -> Response:
    kept = ".".join(map(str, versions[-UNDO_DEPTH:]))
    response.set_cookie(UNDO_COOKIE, kept, path=_queue(name), httponly=True, samesite="lax")
    return response


routes = [
    page("/review/questions/{name}", show_question),
    action("/review/questions/{name}/decide", decide),
    action("/review/questions/{name}/undo", undo),
]
