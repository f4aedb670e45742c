"""The recipes of the heads that judge support."""

from training.recipe import Recipe, signs

_SIGNS = signs(
    """entailed; entailed_either_way; clearly_entailed; entailed_if_copied; best_line; all_lines;
    pairs_found; figures_derived; fields_agree""",
    """clearly_not_entailed; absent_from_all; contradicted; contradicted_by_its_line; new_words;
    new_share; new_run; strangeness; strangest; new_names; pairs_new; negation_added;
    negation_dropped; figures_misplaced; figures_missing; figures_at_odds""",
    """length; entailed_if_long; asked_share; figures_found; figures_loose; share_read;
    about_source; introduces; claims""",
)
_SOURCES = {
    "ragtruth": 25,
    "cases": 13,
    "planted": 3.5,
    "summedits": 3,
    "clapnq": 2,
    "records": 2,
    "expertqa": 1.5,
    "begin": 1.5,
    "wice": 0.5,
}
_PRIOR = 1.35
"""36% of the training answers from RAGTruth have a fault, against 29% in its authors' count."""
_PLAIN = Recipe(_SIGNS, _SOURCES, _PRIOR)

ENGLISH = {"support": _PLAIN, "support, probed": _PLAIN._replace(probes=True)}
MULTILINGUAL = {
    "support": _PLAIN.reading(
        *("entailed", "entailed_either_way", "absent_from_all", "contradicted", "share_read"),
        *("clearly_entailed", "clearly_not_entailed", "claims", "new_share", "pairs_found"),
        *("all_lines", "figures_derived", "figures_misplaced", "figures_missing"),
    )
}
