"""Score the workload with one tool, in that tool's own environment: `tools.py NAME URL ROWS`.

Each function sets its tool up, and returns one that gives the faithfulness of each row.
"""

import asyncio
import json
import sys
import time
from functools import partial
from pathlib import Path

from workload import make_rows

MODEL = "gpt-4o-mini"
CONCURRENCY = 16


def ragauge(url):
    from ragauge import evaluate

    def score(rows):
        metrics = ["faithfulness", "answer_relevance", "context_precision", "context_recall"]
        run = evaluate(rows, metrics=metrics, judge=f"openai:{MODEL}", base_url=url)
        assert all(summary.scored == len(rows) for summary in run.summary.values())
        return [run.summary["faithfulness"].mean] * len(rows)

    return score


def ragas(url):
    """`metrics.collections`, which is the faster of Ragas's two interfaces."""
    from openai import AsyncOpenAI
    from ragas.embeddings import OpenAIEmbeddings
    from ragas.llms import llm_factory
    from ragas.metrics import collections

    async def score_all(rows):
        client = AsyncOpenAI(base_url=url)
        llm = llm_factory(MODEL, client=client)
        faithfulness = collections.Faithfulness(llm)
        relevancy = collections.AnswerRelevancy(llm, OpenAIEmbeddings(client=client))
        precision = collections.ContextPrecisionWithReference(llm)
        recall = collections.ContextRecall(llm)
        slots = asyncio.Semaphore(CONCURRENCY)

        async def score(question, contexts, answer, reference):
            async with slots:
                first, *_ = await asyncio.gather(
                    faithfulness.ascore(question, answer, contexts),
                    relevancy.ascore(question, answer),
                    precision.ascore(question, reference, contexts),
                    recall.ascore(question, contexts, reference),
                )
            return first.value

        async with client:
            return await asyncio.gather(*(score(**row) for row in rows))

    return lambda rows: asyncio.run(score_all(rows))


def deepeval(url, reasons=True):
    from deepeval import evaluate, metrics
    from deepeval.evaluate.configs import AsyncConfig, DisplayConfig
    from deepeval.models import OpenAIModel
    from deepeval.test_case import LLMTestCase

    model = OpenAIModel(MODEL, base_url=url)
    kinds = (
        metrics.FaithfulnessMetric,
        metrics.AnswerRelevancyMetric,
        metrics.ContextualPrecisionMetric,
        metrics.ContextualRecallMetric,
    )

    def score(rows):
        cases = [
            LLMTestCase(
                input=row["question"],
                actual_output=row["answer"],
                expected_output=row["reference"],
                retrieval_context=row["contexts"],
            )
            for row in rows
        ]
        outcome = evaluate(
            cases,
            [kind(model=model, include_reason=reasons) for kind in kinds],
            async_config=AsyncConfig(max_concurrent=CONCURRENCY),
            display_config=DisplayConfig(show_indicator=False, print_results=False),
        )
        return [result.metrics_data[0].score for result in outcome.test_results]

    return score


TOOLS = {
    "ragauge": ragauge,
    "ragas": ragas,
    "deepeval": deepeval,
    "deepeval-no-reasons": partial(deepeval, reasons=False),
}

if __name__ == "__main__":
    name, url, count = sys.argv[1:]
    warm_up, *rows = make_rows(int(count) + 1)
    score = TOOLS[name](url)
    score([warm_up])  # so that no tool's late imports are timed
    wall, cpu = time.perf_counter(), time.process_time()
    values = score(rows)
    timed = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    assert len(values) == len(rows)
    Path("timed.json").write_text(json.dumps({**timed, "mean": sum(values) / len(values)}))
