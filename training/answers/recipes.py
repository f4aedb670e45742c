"""The recipes of the heads that judge correctness and relevance."""

from training.recipe import Recipe, signs

_KIND = "names missing; lacks the kind; adds nothing"
_ANSWER = signs(
    "reranker; cosine; coverage; has the kind; replies yes or no; leans on question",
    f"{_KIND}; replies out of turn",
    "length",
)
ENGLISH = {
    "passage": Recipe(signs("reranker", "lacks the kind")),
    "answerable": Recipe(
        signs("reranker; best chunk; presumption holds; coverage; has the kind", _KIND),
        {"public": 0.25, "sentences": 0.5},
    ),
    "answer": Recipe(_ANSWER, {"made, terse": 0.5}, prior=2),
    "bare answer": Recipe(_ANSWER, prior=3),
    "part": Recipe(_ANSWER, {"made, terse": 0.3}),
    "claim": Recipe(_ANSWER),
    "self-contained": Recipe(
        signs("reranker; cosine; coverage", "bare; leans on question; names missing")
    ),
    "correct": Recipe(
        signs(
            """gives; gives, in logs; follows; follows, in logs; cosine; recall; all recalled;
            precision; figure found""",
            """gives the opposite; follows the opposite; none recalled; negation differs;
            figure differs; some figure differs; figure missing; name missing; name differs""",
            "date is vaguer; reference length; answer length; long reference; recall of long",
        ),
        {"unlike": 2, "alike": 1, "long answer": 0.5, "long reference": 1, "made": 2},
    ),
}
MULTILINGUAL = {
    "passage": ENGLISH["passage"].reading("reranker"),
    "answerable": ENGLISH["answerable"].reading("reranker", "best chunk"),
    **{
        name: ENGLISH[name].reading("reranker", "cosine")
        for name in ("answer", "bare answer", "part", "claim", "self-contained")
    },
    "correct": ENGLISH["correct"].reading(
        *("gives", "gives, in logs", "gives the opposite", "follows", "follows the opposite"),
        *("cosine", "recall", "all recalled", "figure found", "some figure differs"),
    ),
}
