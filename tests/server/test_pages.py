"""The web app's pages and forms, over HTTP."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from ragauge.core.sample import Sample
from ragauge.datasets.versions import Datasets
from ragauge.store.labels import LabelRecords
from ragauge.store.runs import RunRecords
from tests.report.made_runs import faithful, inventing, make_run
from tests.server.sending import send
from tests.tracing.spans import query


def listed(page):
    return re.findall(r'<span class="mono">(\w+)</span>', page.text)


def hidden_fields(page):
    return dict(re.findall(r'type="hidden" name="(row|seen|position)" value="([^"]*)"', page.text))


def reviewer(url, name):
    return httpx2.Client(base_url=url, cookies={"ragauge_reviewer": name}, follow_redirects=True)


def test_an_empty_page_names_the_command_that_fills_it(store, serve):
    client = serve(store)
    commands = {
        "/": "ragauge eval",
        "/compare": "ragauge eval",
        "/review": "ragauge generate",
        "/datasets": "ragauge dataset add",
        "/traces": f"OTEL_EXPORTER_OTLP_ENDPOINT={client.url}",
        "/monitor": "ragauge demo",
    }
    for path, command in commands.items():
        assert command in client.get(path).text, path


def test_rows_are_filtered_searched_and_sorted_by_their_address(any_store, serve):
    rows = [faithful("a", metadata={"team": "x"}), inventing("b"), faithful("c")]
    run, client = make_run(any_store, rows, batch=2), serve(any_store)
    for wanted, ids in {
        "": "abc",
        "sort=faithfulness": "bac",
        "sort=-faithfulness": "acb",
        "cause=any": "b",
        "search=FUEL+二十九": "b",
        "metric=faithfulness&least=0.5": "ac",
        "by=team&value=x": "a",
        "search=nothing": "",
    }.items():
        assert listed(client.get(f"/runs/{run.id}/rows?{wanted}")) == list(ids), wanted


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/runs/nope", 404, "has no run"),
        ("/runs/trial/rows/9", 404, "has rows 1 to 1"),
        ("/runs/trial/rows?sort=nope", 400, "has no metric"),
        ("/runs/trial/rows?page=x", 400, "cannot be read"),
        ("/traces?since=soon", 400, "is not a time"),
        ("/datasets/nope", 404, "nope"),
    ],
)
def test_a_bad_address_is_explained(store, serve, path, status, words):
    make_run(store, [faithful("a")])
    page = serve(store).get(path)
    assert (page.status_code, words in page.text) == (status, True)


def test_reviewers_who_race_lose_no_decision(any_store, serve):
    run = make_run(any_store, [faithful(f"q{n}") for n in range(12)])
    datasets, url = Datasets(any_store), serve(any_store).url
    datasets.save("set", [Sample(id=f"q{n}", question="Q?") for n in range(12)])

    def work(name):
        with reviewer(url, name) as client:
            for queue, action, decision in (
                ("/review/questions/set", "decide", {"verdict": "approved"}),
                (f"/review/answers/{run.id}", "label", {"value": "1"}),
            ):
                page = client.get(queue)
                for _ in range(5):
                    page = client.post(f"{queue}/{action}", data=hidden_fields(page) | decision)
                    assert page.status_code == 200

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, ("Ada", "Bo")))
    signed = [row.metadata.get("reviewer") for row in datasets.samples(datasets.find("set"))]
    assert (signed.count("Ada"), signed.count("Bo")) == (5, 5)
    labels = LabelRecords(any_store, RunRecords(any_store).find(run.id).key).all()
    assert len({label.position for label in labels}) == 10


def test_undo_takes_back_only_ones_own_decision(store, serve):
    datasets, url, queue = Datasets(store), serve(store).url, "/review/questions/set"
    datasets.save("set", [Sample(id=name, question="Q?") for name in "ab"])
    with reviewer(url, "Ada") as ada, reviewer(url, "Bo") as bo:
        for client in (ada, bo):
            form = hidden_fields(client.get(queue)) | {"verdict": "rejected"}
            client.post(f"{queue}/decide", data=form)
        ada.post(f"{queue}/undo")
    assert [row.review for row in datasets.samples(datasets.find("set"))] == [None, "rejected"]


def test_another_site_cannot_make_a_decision(store, serve):
    datasets, form = Datasets(store), {"verdict": "added", "question": "New?"}
    datasets.save("set", [Sample(id="a", question="Q?")])
    with reviewer(serve(store).url, "Ada") as client:
        for site, rows in (("cross-site", 1), ("same-origin", 2)):
            client.post("/review/questions/set/decide", data=form, headers={"sec-fetch-site": site})
            assert datasets.find("set").rows == rows


@pytest.mark.parametrize("name", ["regex", "keyword_density", "ndcg@0", "os:abort"])
def test_an_apps_own_score_is_shown_whatever_it_is_named(store, serve, name):
    client = serve(store)
    send(client, spans := query(scores={name: 0.25}))
    for path in ("/traces", f"/traces/{spans[0].trace_id}"):
        assert "0.250" in client.get(path).text
