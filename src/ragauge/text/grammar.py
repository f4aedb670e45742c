"""Just enough English grammar to make a fragment stand alone.

There is no parser. Where a rule is unsure it finds nothing, and the text stays as written.
"""

import re

from ragauge.text.words import STOP_WORDS

AUXILIARIES = frozenset(
    "is are was were has have had do does did can cannot could will would shall should may might "
    "must isn't aren't wasn't weren't hasn't haven't doesn't don't didn't can't won't".split()
)
_VERBS = frozenset(
    """
    accept add affect allow appear apply arrive become begin belong bring carry cause charge close
    come consist contain continue cost cover create cut depend eat employ enable end exist expire
    feature find get give go grow happen help hold improve include increase involve keep last lead
    leave live make mean measure meet need occur offer open operate own pay play prevent produce
    provide qualify reach receive reduce refer remain require rise run say seem sell send serve
    ship start stay support take use want weigh win work write
    """.split()
)
_PAST = frozenset(
    "became began bought brought built came fell gave grew held led left lost made met paid ran "
    "rose said sent sold spent told took went won wrote".split()
)
# After "and", these are as likely to be plural nouns as verbs.
_ALSO_NOUNS = frozenset(
    "causes charges costs covers cuts ends features increases leads leaves lives means measures "
    "needs offers plays ships starts supports uses wins works runs".split()
)
_DETERMINERS = frozenset(
    "a an the my your his her its our their any each every all other some many several".split()
)
_PREPOSITIONS = frozenset(
    "in on at of for to from by with under over about after before during within".split()
)
_PRONOUNS = frozenset("i you he she it we they there".split())
_NOT_IN_A_SUBJECT = _PRONOUNS | frozenset(
    "if when while because although though that which who whom where what how why as since once "
    "unless whether to".split()
)
_ADVERBS = frozenset("also only still now currently then later usually typically never".split())
_PREDICATES = frozenset(
    "free open available born made built held sold paid sent known true possible able due safe "
    "eligible valid".split()
)
_WH_QUESTION = re.compile(
    r"(?P<lead>(?:in|on|at|for|by|to|from) )?"
    r"(?P<wh>how many|how much|how \w+|what|which|whom?|when|where|why|how)\b ?(?P<rest>.*)",
    re.IGNORECASE,
)
_COUNTS = frozenset("one two three four five six seven eight nine ten twelve about".split())
_MAX_SUBJECT = 8
_MAX_PHRASE = 10


def is_verb(word: str, after: str = "") -> bool:
    """Whether a word, following the word `after`, is surely a clause's finite verb."""
    if after.lower() in _DETERMINERS or after.lower() in _PREPOSITIONS or not word.islower():
        return False
    if word in AUXILIARIES or word in _PAST:
        return True
    is_past = word.endswith("ed") and len(word) > 4 and not word.endswith("eed")
    return is_past or (word.endswith("s") and word[:-1] in _VERBS)


def has_verb(text: str) -> bool:
    tokens = text.replace("’", "'").rstrip(".!").split()
    return any(
        is_verb(word, before) or (word in _VERBS and before.lower().endswith(("s", "you", "they")))
        for before, word in zip(["the", *tokens], tokens, strict=False)
    )


def is_bare(text: str) -> bool:
    """Whether it is surely a phrase, such as "Ada Byron" or "in three days", and no sentence."""
    tokens = text.rstrip(".!").split()
    if not 0 < len(tokens) <= _MAX_PHRASE or has_verb(text) or "'" in tokens[0]:
        return False
    first = tokens[0].lower()
    if first in _PRONOUNS or first in _VERBS:
        return len(tokens) == 1
    is_marked = first in _PREPOSITIONS or not first[0].isalpha() or first in _COUNTS
    return len(tokens) <= 3 or is_marked or not any(map(_is_content, tokens))


def subject_of(clause: str) -> str | None:
    """The words before the main verb, when they are a plain noun phrase or a pronoun."""
    tokens = clause.split()
    if not tokens or tokens[0].lower() in _PREPOSITIONS or tokens[0].lower() in _VERBS:
        return None
    for position, word in enumerate(tokens[1 : _MAX_SUBJECT + 1], 1):
        before = tokens[position - 1]
        is_pronoun = position == 1 and before.lower() in _PRONOUNS
        if before[-1] in ",:;" or (before.lower() in _NOT_IN_A_SUBJECT and not is_pronoun):
            return None
        following = tokens[position + 1] if position + 1 < len(tokens) else ""
        may_be_adjective = word.endswith("ed") and before.islower() and _is_content(following)
        is_main = is_verb(word, before) and following not in AUXILIARIES and not may_be_adjective
        if is_main or word in _ADVERBS or word in AUXILIARIES:
            return " ".join(tokens[:position])
    return None


def is_second_predicate(text: str, clause: str) -> bool:
    """Whether it reads as "includes three seats": one more thing that the clause's subject does."""
    tokens = [word for word in text.split()[:4] if word not in _ADVERBS]
    if len(tokens) < 2 or not is_verb(tokens[0]):
        return False
    is_past = tokens[0] in _PAST or tokens[0].endswith("ed")
    if is_past and not AUXILIARIES.isdisjoint(clause.split()):  # "Was caught and held."
        return False
    takes_object = tokens[1] in _DETERMINERS or not tokens[1][0].islower()
    is_sure = tokens[0] not in _ALSO_NOUNS and not tokens[0].endswith("ed")
    return takes_object or is_sure


def subject_of_question(question: str) -> str | None:
    """What "How much does the Pro plan cost?" is about."""
    tokens = _last_question(question).split()
    at = next((at for at, word in enumerate(tokens[:4]) if word.lower() in AUXILIARIES), None)
    if at is None:
        return None
    rest = tokens[at + 1 :]
    end = _subject_end(rest, tokens[at].lower())
    is_definite = bool(end) and (rest[0] == "the" or (rest[0].istitle() and rest[0] != "I"))
    return " ".join(rest[:end]) if is_definite else None


def affirm(question: str, yes: bool) -> str | None:
    """The statement that a yes or a no makes, if the question calls for one."""
    auxiliary, *rest = _last_question(question).split() or [""]
    auxiliary = auxiliary.lower()
    if auxiliary not in AUXILIARIES or len(rest) < 2:
        return None
    return _sentence(_uninverted(auxiliary if yes else f"{auxiliary} not", rest))


def complete(question: str, answer: str) -> str:
    """The statement that a bare answer, such as "$40 a month", makes."""
    asked, answer = _last_question(question), answer.rstrip(".!")
    parts = _WH_QUESTION.fullmatch(re.sub(r"^(\w+)['’]s\b", r"\1 is", asked))
    if not parts or parts["wh"].lower() == "how":
        return _sentence(f"{asked}: {answer}")
    wh, tokens = parts["wh"].lower(), parts["rest"].split()
    at = next((at for at, word in enumerate(tokens[:5]) if word in AUXILIARIES), None)
    if wh == "how many" and at and not answer[-1:].islower():
        answer = " ".join([answer, *tokens[:at]])
    if at is None or at + 1 == len(tokens):
        verb = next((at for at, word in enumerate(tokens) if is_verb(word)), 0)
        return _sentence(" ".join([answer, *tokens[verb:]]))

    auxiliary, rest = tokens[at], tokens[at + 1 :]
    if answer.split()[0].lower() not in _PREPOSITIONS | {"because"}:
        link = {"when": "in ", "where": "in ", "why": "because of "}.get(wh, "")
        answer = (parts["lead"] or link).lower() + answer
    if is_verb(rest[0]) or rest[0] in _VERBS or rest[0] in _PREPOSITIONS:
        return _sentence(" ".join([answer, auxiliary, *rest]))
    if auxiliary in ("is", "are", "was", "were") and not _has_participle(rest):
        return _sentence(" ".join([*rest, auxiliary, answer]))
    return _sentence(f"{_uninverted(auxiliary, rest)} {answer}")


def _is_content(word: str) -> bool:
    return word.islower() and word not in STOP_WORDS


def _has_participle(tokens: list[str]) -> bool:
    return tokens[-1] in _PREDICATES or is_verb(tokens[-1])


def _uninverted(auxiliary: str, rest: list[str]) -> str:
    end = _subject_end(rest, auxiliary.split()[0]) or max(len(rest) - 1, 1)
    rest = [{"my": "your", "me": "you"}.get(word, word) for word in rest]
    subject = ["you"] if rest[0] in ("I", "i") else rest[:end]
    verb = rest[end : end + 1]
    if auxiliary == "does" and verb and verb[0] in _VERBS - {"carry", "apply", "go", "reach"}:
        return " ".join([*subject, f"{verb[0]}s", *rest[end + 1 :]])
    return " ".join([*subject, *([] if auxiliary == "do" else [auxiliary]), *rest[end:]])


def _subject_end(tokens: list[str], auxiliary: str) -> int | None:
    """Where the subject stops in the words after a question's auxiliary."""
    if tokens and tokens[0].lower() in _PRONOUNS:
        return 1
    takes_verb = auxiliary not in ("is", "are", "was", "were", "has", "have", "had")
    for position, word in enumerate(tokens[1:], 1):
        before, following = tokens[position - 1], tokens[position + 1 : position + 2]
        if before.lower() in _DETERMINERS or before in _PREPOSITIONS:
            continue
        if takes_verb:
            is_modifier = following and following[0] in _VERBS and following[0] != "support"
            if (word in _VERBS and not is_modifier) or word in ("be", "have"):
                return position
            if word in _DETERMINERS and position > 1:
                return position - 1
        elif is_verb(word) or word in _PREDICATES or word in _DETERMINERS:
            return position
        elif word in _PREPOSITIONS - {"of"}:
            return position - 1 if position > 2 and before.islower() else position
    return _before_unknown_verb(tokens) if takes_verb else None


def _before_unknown_verb(tokens: list[str]) -> int | None:
    """The verb is "sync" in "Quillbay sync bookings", and in "the app sync with Xero"."""
    for position, word in enumerate(tokens[1:], 1):
        before, following = tokens[position - 1], "".join(tokens[position + 1 : position + 2])
        if _is_content(word) and before.lower() not in _DETERMINERS:
            follows_a_name = before[0].isupper() and tokens[0].lower() not in _DETERMINERS
            if follows_a_name or following in _PREPOSITIONS - {"of"}:
                return position
    return None


def _last_question(question: str) -> str:
    asked = question[: question.rfind("?")] if "?" in question else question
    return " ".join(re.split(r"[.?!]\s+(?=[A-Z])", asked[-400:])[-1].split()).rstrip(".")


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
