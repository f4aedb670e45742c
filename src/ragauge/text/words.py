"""Words and their stems, for matching one text against another."""

import unicodedata
from functools import lru_cache

import regex

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]"
    r"|\d+(?:[.,]\d+)*"
    r"|[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}]]+(?:['’]\p{Latin}+)?",
    regex.VERSION1,
)

STOP_WORDS = frozenset(
    """
    a about above after again against all also am among an and another any are around as at be
    because been before being below between both but by can could did do does doing done down
    during each either else etc even ever every few for from further had has have having he her
    here hers herself him himself his how however i if in into is it its itself just let many may
    me might more most much must my myself neither no nor not now of off on once one only onto or
    other others our ours out over own per s same shall she should since so some such t than that
    the their theirs them themselves then there therefore these they this those though through
    thus to too under until up upon us very via was we well were what when where whereas whether
    which while who whom whose why will with within without would yet you your yours yourself
    although cannot never none
    """.split()
)
NEGATIONS = frozenset(
    "no not never none neither nor cannot without nobody nothing nowhere unable".split()
)

_IRREGULAR = {
    form: forms[0]
    for forms in map(
        str.split,
        """
        begin began begun; break broke broken; bring brought; build built; buy bought;
        catch caught; child children; choose chose chosen; come came; die died dying dead death;
        draw drew drawn; drive drove driven; eat ate eaten; fall fell fallen; feel felt;
        fight fought; find found; fly flew flown; foot feet; get got gotten; give gave given;
        go went gone goes going; grow grew grown growth; hear heard; hold held; keep kept;
        know knew known; lead led; leave left; lose lost loss; make made; man men; mean meant;
        meet met; pay paid; people person; rise rose risen; run ran; say said; see saw seen;
        seek sought; sell sold; send sent; shoot shot; show shown; sing sang sung; sit sat;
        speak spoke spoken; spend spent; stand stood; steal stole stolen; take took taken;
        teach taught; tell told; think thought; throw threw thrown; tooth teeth; use used using;
        wear wore worn; win won; woman women; write wrote written; day daily; year annual annually
        """.split(";"),
    )
    for form in forms[1:]
}
_SUFFIXES = ("ically", "ation", "ating", "ated", "ment", "ness", "ing", "ion", "ate", "ed", "ly")


def words(text: str) -> list[str]:
    """Every word and number, in lower case and without accents. "Isn't" gives "is" and "not"."""
    return [part for word in WORD.findall(text) for part in _plain(word)]


def content_words(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order."""
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """A lower-case English word without its ending, so that "priced" meets "prices"."""
    word = _IRREGULAR.get(word, word)
    if word[:1].isdigit():
        return word.replace(",", "")
    if word.endswith(("ies", "ied")) and len(word) > 4:
        word = word[:-3] + "y"
    elif word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > 3:
        word = word[:-1]
    for suffix in _SUFFIXES:
        if word.endswith(suffix) and len(word) - len(suffix) >= (
            3 if suffix in ("ing", "ed") else 4
        ):
            word = word.removesuffix(suffix)
            break
    if len(word) > 3 and word[-1] == "e":
        word = word[:-1]
    if len(word) > 3 and word[-1] == word[-2]:
        word = word[:-1]
    return word[:-1] + "i" if len(word) > 3 and word[-1] == "y" else word


@lru_cache(maxsize=1 << 16)
def _plain(word: str) -> tuple[str, ...]:
    word = word.casefold().replace("’", "'")
    if not word.isascii():
        letters = unicodedata.normalize("NFKD", word)
        word = unicodedata.normalize("NFC", regex.sub(r"[\u0300-\u036f]", "", letters)) or word
    if word.endswith("n't"):
        return {"ca": "can", "wo": "will"}.get(word[:-3], word[:-3] or "do"), "not"
    head, _, tail = word.partition("'")
    return (head if tail in ("s", "re", "ve", "ll", "d", "m") else head + tail,)
