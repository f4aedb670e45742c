from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from ragauge.core.findings import Claim
from ragauge.core.results import MetricInfo, Result
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.report import html
from ragauge.report.charts import Scale, histogram, round_axis
from ragauge.report.marking import ShownClaim, cut, mark_row
from tests.report.made_runs import HOSTILE, claim, faithful, hostile, inventing, make_run


def report(store, rows):
    html.write_run_report(make_run(store, rows), Path("report.html"))
    return LexborHTMLParser(Path("report.html").read_text(encoding="utf-8"))


def texts(page, selector):
    return [node.text() for node in page.css(selector)]


def shown(key, verdict="supported"):
    return ShownClaim(key, "", Claim("", 0, 0, verdict), True)


def test_claims_and_evidence_are_cut_right_after_emoji_and_in_chinese(store):
    page = report(store, [inventing("q1")])
    assert texts(page, "a.claim.supported") == ["👩‍👩‍👧 每月二十九美元。"]
    assert texts(page, "a.claim.unsupported") == ["Fuel is free."]
    assert texts(page, "mark[data-evidence='claim-1-a1']") == ["泊位每月收费二十九美元。"]
    assert texts(page, "mark[data-evidence='claim-1-a3']") == ["The office shuts at five."]


def test_users_markup_is_text_and_nothing_is_loaded(store):
    page = report(store, [hostile()])
    assert texts(page, "a.claim") == [HOSTILE]
    assert len(page.css("script")) == 1
    assert not page.css("img, link, [src], [style], [href]:not([href^='#'])")


def test_where_claims_overlap_the_gravest_shows():
    pieces = cut("abcdef", [(0, 4, shown("a")), (2, 9, shown("b", "contradicted"))])
    assert [(p.text, [each.key for each in p.claims]) for p in pieces] == [
        ("ab", ["a"]),
        ("cd", ["b", "a"]),
        ("ef", ["b"]),
    ]


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=20), st.lists(st.tuples(st.integers(-3, 25), st.integers(-3, 25))))
def test_pieces_make_up_the_text_and_each_span(text, spans):
    pieces = cut(text, [(*span, shown(str(key))) for key, span in enumerate(spans)])
    assert "".join(piece.text for piece in pieces) == text
    for key, (start, end) in enumerate(spans):
        own = [piece.text for piece in pieces if shown(str(key)) in piece.claims]
        assert "".join(own) == text[max(start, 0) : max(end, 0)]


def test_the_nearest_reference_shows_what_was_missed():
    reference = "Berths are let monthly. Fuel is extra."
    missed = claim(reference, "Fuel is extra.", "unsupported")
    sample = Sample(answer="Berths are let monthly.", reference=["By the year.", reference])
    marked = mark_row(Result(sample, {"completeness": Score.of(0.5, claims=(missed,))}))
    assert [piece.text for piece in marked.reference.pieces if piece.claims] == ["Fuel is extra."]
    assert marked.reference.tally == [("unsupported", "Missed by the answer", 1)]
    assert marked.other_references == ["By the year."]


def test_a_report_too_large_to_open_keeps_the_failing_rows_and_says_so(store, monkeypatch):
    monkeypatch.setattr(html, "MOST_ROWS", 3)
    page = report(store, [*(faithful(f"q{n}") for n in range(5)), inventing("x"), inventing("y")])
    assert [node.id for node in page.css(".entry")] == ["row-1", "row-6", "row-7"]
    assert "holds 3 of the 7 rows" in page.body.text()


def test_a_histogram_puts_round_scores_in_the_bin_that_they_open():
    bins = histogram([0, 0.3, 0.3, 0.7, 1, float("nan")], MetricInfo("1"))
    assert [each.rows for each in bins] == [1, 0, 0, 2, 0, 0, 0, 1, 0, 1]


@pytest.mark.parametrize(
    ("values", "ticks"),
    [([0, 1], [0, 0.25, 0.5, 0.75, 1]), ([0.62, 0.9], [0.6, 0.7, 0.8, 0.9]), ([0], [0, 0.25])],
)
def test_axes_end_on_round_numbers(values, ticks):
    assert round_axis(values) == (Scale(ticks[0], ticks[-1]), ticks)
