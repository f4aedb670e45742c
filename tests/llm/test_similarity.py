from pathlib import Path

import pytest

from ragauge.core.cache import MemoryCache
from ragauge.core.findings import Need
from ragauge.core.sample import Sample
from ragauge.judges.factory import make_judge
from ragauge.models.chat import LlmOptions
from tests.llm.asking import find, judge_of
from tests.llm.stand_in import Http, StandIn

VECTORS = {"near": [3, 4], "far": [0, -2], "said": [2, 0], "void": [0, 0]}
SAMPLE = Sample(answer="said", reference=("far", "near"))


def embed(call):
    vectors = [VECTORS[text] for text in call.body["input"]]
    if call.path == "/api/embed":
        assert call.body["truncate"] is False
        return Http(200, {"embeddings": vectors, "prompt_eval_count": 3})
    data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
    return Http(200, {"data": data[::-1], "usage": {"prompt_tokens": 3}})


def configured(server, spec, cache=None, **options):
    Path("ragauge.toml").write_text(f'[embeddings]\nmodel = "{spec}"\nbase_url = "{server.url}"')
    return make_judge(["openai:unused"], cache or MemoryCache(), LlmOptions(**options))


@pytest.mark.parametrize(
    ("spec", "cost"), [("openai:text-embedding-3-small", 6e-8), ("ollama:e", 0)]
)
def test_similarity_from_a_service_is_cached_and_priced(spec, cost):
    cache = MemoryCache()
    with StandIn(embed) as server:
        judge = configured(server, spec, cache)
        assert find(judge, SAMPLE, Need.SIMILARITY).similarity == pytest.approx(0.6)
        replay = configured(server, spec, cache)
        assert find(replay, SAMPLE, Need.SIMILARITY).similarity == pytest.approx(0.6)
    assert (len(server.calls), judge.usage.cost) == (1, pytest.approx(cost))


def test_a_useless_embedding_fails_the_score():
    with StandIn(embed) as server:
        sample = Sample(answer="void", reference="far")
        found = find(configured(server, "openai:e"), sample, Need.SIMILARITY)
    assert "usable embeddings" in found.failures["similarity"]


def test_a_dry_run_embeds_nothing():
    with StandIn(embed) as server:
        judge = configured(server, "openai:e", dry_run=True)
        find(judge, SAMPLE, Need.SIMILARITY)
    assert (server.calls, judge.usage.requests) == ([], 1)


def test_similarity_is_local_by_default():
    same = Sample(answer="The plan costs $40.", reference=("Dogs bark.", "The plan costs $40."))
    with StandIn() as server:
        assert find(judge_of(server), same, Need.SIMILARITY).similarity == pytest.approx(
            1, abs=1e-4
        )
    assert not server.calls
