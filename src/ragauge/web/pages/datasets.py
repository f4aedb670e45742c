"""Golden sets: their checklist and coverage, their rows, their versions and what changed."""

from collections import Counter
from itertools import islice, product
from typing import Literal, NamedTuple

from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response

from ragauge.core.errors import InputError
from ragauge.core.sample import Sample
from ragauge.datasets import checking
from ragauge.datasets.diff import diff
from ragauge.datasets.versions import Datasets
from ragauge.store.datasets import Version
from ragauge.web.pages.rendering import Pager, not_found, page, parameters, render, store_of

MATRIX_ROWS, MATRIX_COLUMNS = 60, 12


class DatasetQuery(Struct):
    """`against` is the version that `version` is compared with; by default, the one before."""

    version: int | None = None
    against: int | None = None
    search: str = ""
    review: Literal["unreviewed", "approved", "rejected"] | None = None
    page: int = 1


class Matrix(NamedTuple):
    """The last axis runs across, and every pairing of the others runs down."""

    axes: list[str]
    columns: list[str]
    rows: list[tuple[tuple[str, ...], list[int]]]


def find_version(request: Request, number: int | None = None) -> tuple[Datasets, Version]:
    datasets, name = Datasets(store_of(request)), request.path_params["name"]
    try:
        return datasets, datasets.find(f"{name}@{number}" if number else name)
    except InputError as error:
        raise not_found(str(error)) from error


def review_of(sample: Sample) -> str:
    return sample.review or "unreviewed"


def list_datasets(request: Request) -> Response:
    return render(request, "datasets.html", versions=Datasets(store_of(request)).newest())


def show_dataset(request: Request) -> Response:
    query = parameters(request.query_params, DatasetQuery)
    datasets, version = find_version(request, query.version)
    samples = list(datasets.samples(version))
    checkup = checking.check(samples)
    matrix = checkup.matrix and _matrix(samples, checkup.matrix.counts)
    context = {"checkup": checkup, "matrix": matrix, "usual": checking}
    return render(request, "dataset.html", dataset=version, query=query, **context)


def list_rows(request: Request) -> Response:
    query = parameters(request.query_params, DatasetQuery)
    datasets, version = find_version(request, query.version)
    words = query.search.casefold().split()

    def matches(sample: Sample) -> bool:
        text = " ".join((sample.id, sample.question or "", *sample.references)).casefold()
        return query.review in (None, review_of(sample)) and all(word in text for word in words)

    samples = list(filter(matches, datasets.samples(version)))
    pager = Pager.nearest(query.page, len(samples))
    context = {"samples": samples[pager.rows], "pager": pager}
    return render(request, "dataset_rows.html", dataset=version, query=query, **context)


def list_versions(request: Request) -> Response:
    query = parameters(request.query_params, DatasetQuery)
    datasets, version = find_version(request, query.version)
    against = query.against or version.version - 1
    before = datasets.samples(find_version(request, against)[1]) if against else ()
    versions = datasets.versions(version.name)
    return render(
        request,
        "dataset_versions.html",
        dataset=version,
        query=query,
        against=against,
        versions=versions,
        pager=Pager.nearest(query.page, len(versions)),
        difference=diff(before, datasets.samples(version)),
    )


def _matrix(samples: list[Sample], values: dict[str, dict[str, int]]) -> Matrix:
    *down, across = axes = list(values)
    counts = Counter(
        tuple(str(sample.metadata.get(axis)) for axis in axes)
        for sample in samples
        if sample.review != "rejected"
    )
    columns = list(values[across])[:MATRIX_COLUMNS]
    labels = islice(product(*(values[axis] for axis in down)), MATRIX_ROWS)
    return Matrix(axes, columns, [(row, [counts[*row, c] for c in columns]) for row in labels])


routes = [
    page("/datasets", list_datasets),
    page("/datasets/{name}", show_dataset),
    page("/datasets/{name}/rows", list_rows),
    page("/datasets/{name}/versions", list_versions),
]
