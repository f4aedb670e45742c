"""What each head reads, which way each feature may push, and what its examples weigh."""

from collections.abc import Mapping
from typing import NamedTuple


class Recipe(NamedTuple):
    """`prior` is how many times likelier a yes is in use than among the examples."""

    signs: Mapping[str, int]
    sources: Mapping[str, float] = {}
    prior: float = 1.0

    def weight(self, source: str, label: bool) -> float:
        return self.sources.get(source, 1.0) * (self.prior if label else 1.0)

    def reading(self, *names: str) -> "Recipe":
        return self._replace(signs={name: self.signs[name] for name in names})


def _signs(raising: str, lowering: str = "", either: str = "") -> dict[str, int]:
    groups = ((1, raising), (-1, lowering), (0, either))
    return {name.strip(): sign for sign, names in groups for name in names.split(";") if name}


_KIND = "names missing; lacks the kind; adds nothing"
_ANSWER = _signs(
    "reranker; cosine; coverage; has the kind; replies yes or no; leans on question",
    f"{_KIND}; replies out of turn",
    "length",
)
ENGLISH = {
    "passage": Recipe(_signs("reranker; coverage; has the kind", _KIND, "length")),
    "answerable": Recipe(
        _signs("reranker; best chunk; presumption holds; coverage; has the kind", _KIND),
        {"public": 0.25, "sentences": 0.5},
    ),
    "answer": Recipe(_ANSWER, {"made, terse": 0.5}, prior=2),
    "bare answer": Recipe(_ANSWER, prior=3),
    "part": Recipe(_ANSWER, {"made, terse": 0.3}),
    "claim": Recipe(_ANSWER),
    "self-contained": Recipe(
        _signs("reranker; cosine; coverage", "bare; leans on question; names missing")
    ),
    "correct": Recipe(
        _signs(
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
