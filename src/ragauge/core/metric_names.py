"""The names of the built-in metrics, and what Ragas calls them."""

import re

RANK_NAME = re.compile(r"(precision|recall|hit_rate|mrr|ndcg|map)(?:@([0-9]+))?")

METRIC_NAMES = frozenset(
    {
        "context_relevance",
        "context_density",
        "context_precision",
        "context_utilization",
        "context_recall",
        "context_entity_recall",
        "answerability",
        "faithfulness",
        "grounded",
        "factual_consistency",
        "citation_precision",
        "citation_recall",
        "noise_sensitivity",
        "answer_relevance",
        "completeness",
        "factual_correctness",
        "correct",
        "answer_similarity",
        "answer_correctness",
        "conciseness",
        "self_contained",
        "declined",
        "abstention",
        "keyword_density",
        "regex",
        "exact_match",
        "token_f1",
        "tool_accuracy",
        "rubric_faithfulness",
        "rubric_relevance",
        "rubric_conciseness",
    }
)
"""All but the rank metrics, whose names `RANK_NAME` matches."""

RAGAS_NAMES: dict[str, str] = {
    "answer_relevancy": "answer_relevance",
    "response_relevancy": "answer_relevance",
    "context_relevancy": "context_density",
    "nv_context_relevance": "context_relevance",
    "context_precision_with_reference": "context_precision",
    "llm_context_precision_with_reference": "context_precision",
    "context_precision_without_reference": "context_utilization",
    "llm_context_precision_without_reference": "context_utilization",
    "llm_context_recall": "context_recall",
    "context_entities_recall": "context_entity_recall",
    "noise_sensitivity_relevant": "noise_sensitivity",
    "faithfulness_with_hhem": "faithfulness",
    "response_groundedness": "grounded",
    "nv_response_groundedness": "grounded",
    "semantic_similarity": "answer_similarity",
    "answer_accuracy": "correct",
    "nv_accuracy": "correct",
    "tool_call_accuracy": "tool_accuracy",
}


def is_metric_name(name: str) -> bool:
    """Whether `name` is a built-in metric's, by our name or by Ragas's."""
    return name in METRIC_NAMES or name in RAGAS_NAMES or bool(RANK_NAME.fullmatch(name))
