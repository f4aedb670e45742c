"""What can be measured about a claim and its evidence without the encoder."""

import re
from itertools import groupby, pairwise
from math import log1p

import numpy as np

from ragauge.judges.local.heads import Features
from ragauge.judges.local.support.fields import Ruling
from ragauge.judges.local.support.figures import Figures
from ragauge.judges.local.support.source import Match, Source
from ragauge.judges.local.support.terms import figure_terms, is_figure, stems_of
from ragauge.text.claims import Assertion
from ragauge.text.words import NEGATIONS, STOP_WORDS, stem, words

_CAPITALISED = re.compile(r"(?<=[\w,] )[A-Z][\w-]+")
_ABOUT_SOURCE = re.compile(r"\b(?:passages?|documents?|articles?|context|information|question)\b")
_SCOPE = 2
_EPSILON = 1e-6


def measure(
    claim: Assertion,
    terms: list[str],
    asked: set[str],
    source: Source,
    match: Match,
    premise: str,
    figures: Figures,
    rulings: list[Ruling],
) -> Features:
    """`terms` are the claim's, in order, and `asked` the question's."""
    settled = {term for each in figures.found + figures.derived for term in figure_terms(each)}
    return {
        **_novelty(claim, terms, asked | settled, source, match),
        **_coverage(terms, settled, source, match),
        **_negation(claim.text, source, match),
        "figures_found": log1p(len(figures.found)),
        "figures_derived": bool(figures.derived),
        "figures_misplaced": bool(figures.misplaced),
        "figures_loose": bool(figures.loose),
        "figures_missing": bool(figures.missing),
        "figures_at_odds": bool(figures.missing and figures.rivals),
        "share_read": min(len(premise.split()) / max(source.length, 1), 1),
        "fields_agree": bool(rulings),
        "about_source": bool(_ABOUT_SOURCE.search(claim.text.lower())),
        "introduces": claim.text.endswith(":"),
    }


def _novelty(
    claim: Assertion, terms: list[str], given: set[str], source: Source, match: Match
) -> Features:
    """How much of the claim is in words that neither the source nor the question has."""
    is_new = np.array([t not in source.postings and t not in given for t in match.terms], bool)
    rarity = source.lexicon.rarity(match.terms)
    strangeness = is_new * np.clip((0.85 - match.nearest) / 0.5, 0, 1) * rarity
    new = {term for term, flag in zip(match.terms, is_new, strict=True) if flag}
    runs = [len(list(run)) for flag, run in groupby(terms, new.__contains__) if flag]
    names = set(stems_of(" ".join(_CAPITALISED.findall(claim.stated))))
    return {
        "length": log1p(len(match.terms)),
        "new_words": log1p(len(new)),
        "new_share": float(rarity[is_new].sum() / (rarity.sum() + _EPSILON)),
        "new_run": log1p(max(runs, default=0)),
        "strangeness": log1p(strangeness.sum()),
        "strangest": float(strangeness.max(initial=0)),
        "new_names": log1p(len(names & new)),
        "asked_share": len(given & set(terms) - source.postings.keys()) / max(len(match.terms), 1),
    }


def _coverage(terms: list[str], settled: set[str], source: Source, match: Match) -> Features:
    """How much of it one line holds, and how much it takes several to piece together."""
    credit = np.vstack([match.credit, np.zeros(len(match.terms))])
    credit[:, [is_figure(term) and term in settled for term in match.terms]] = 1
    total = match.weights.sum() + _EPSILON
    covered = np.maximum.accumulate(credit) @ match.weights / total
    pairs = set(pairwise(terms))
    return {
        "best_line": float(covered[0]),
        "all_lines": float(covered[-1]),
        "pairs_found": len(pairs & source.bigrams) / len(pairs) if pairs else float(covered[0]),
        "pairs_new": log1p(len(pairs - source.bigrams)),
    }


def _negation(claim: str, source: Source, match: Match) -> Features:
    """A "not" that only one of the claim and its best line has."""
    own = words(claim)[:200]
    best = words(source.lines[match.lines[0]].statement.text) if match.lines else []
    own_denied, own_stems = _denied(own), set(map(stem, own))
    return {
        "negation_added": bool(own_denied) and NEGATIONS.isdisjoint(best),
        "negation_dropped": bool(_denied(best) & own_stems) and not own_denied,
    }


def _denied(tokens: list[str]) -> set[str]:
    """The stems that closely follow a negation."""
    kept = [word for word in tokens if word in NEGATIONS or word not in STOP_WORDS]
    return {
        stem(word)
        for position, negation in enumerate(kept)
        if negation in NEGATIONS
        for word in kept[position + 1 : position + 1 + _SCOPE]
    }
