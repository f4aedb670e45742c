"""A nightly check of a news assistant: snapshot a feed, answer, score, gate, and write CSV.

    python examples/nightly_feed.py FEED --out "scores-$(date +%F).csv"

FEED is a URL or a file. While a URL is down, its last snapshot serves. The exit status is the
gate's, so cron or CI reports a bad night. Put a call to your own system in `assistant`.
"""

import argparse
import sys

import ragauge
from ragauge.search.bm25 import Bm25Index
from ragauge.text.sentences import split_sentences
from ragauge.text.words import content_words

GATE = ["hit_rate@3>=0.8", "headline_keywords>=0.3"]


@ragauge.metric
def headline_keywords(sample: ragauge.Sample) -> float:
    """The share of the headline's keywords that the answer has."""
    keywords = set(content_words(sample.question))
    return len(keywords & set(content_words(sample.answer))) / max(len(keywords), 1)


def assistant(articles: list[ragauge.Chunk]):
    """Searches the articles by keyword, and answers with the best one's two closest sentences."""
    index = Bm25Index(articles)

    def answer(question: str) -> dict:
        found = [articles[hit.position] for hit in index.search(question, 3)]
        sentences = [span.text for article in found[:1] for span in split_sentences(article)]
        closest = sorted(hit.position for hit in Bm25Index(sentences).search(question, 2))
        return {"answer": " ".join(sentences[n] for n in closest), "contexts": found}

    return answer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("feed")
    parser.add_argument("--out", default="scores.csv")
    options = parser.parse_args()

    testset = ragauge.generate_testset(options.feed, from_titles=True)
    for note in testset.notes:
        print(note, file=sys.stderr)
    run = ragauge.evaluate(
        testset.rows,
        ["hit_rate@3", "mrr", headline_keywords],
        target=assistant([row.reference_contexts[0] for row in testset]),
        name="nightly-feed",
        require=GATE,
        out=options.out,
    )
    print(run, *(check.detail for check in run.gate.checks), f"Gate: {run.gate.verdict}", sep="\n")
    return run.exit_status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ragauge.RagaugeError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
