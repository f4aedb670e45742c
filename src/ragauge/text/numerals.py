"""The digits or the words that spell a number, without its unit."""

import re
import unicodedata

from ragauge.text.units import SCALES

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split()
_GERMAN = "zwei drei vier fünf sechs sieben acht neun zehn".split()
_VALUES = {
    **{word: value for value, word in enumerate(_SMALL)},
    **{word: 10 * value for value, word in enumerate(_TENS, start=2)},
    **{word: value for value, word in enumerate(_ORDINALS, start=1)},
    **{word: value for value, word in enumerate(_GERMAN, start=2)},
}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
INCIDENTAL = frozenset(("one", "first", "second", "third", "half"))

_DIGIT, _BIG = "|".join(_SMALL[1:10]), "thousand|million|billion|trillion"
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{_DIGIT}))?|{'|'.join(_SMALL)})\b"
_UNDER_1000 = rf"(?:(?:{_UNDER_100}|a) hundred(?: (?:and )?{_UNDER_100})?|{_UNDER_100})"
SPELLED = rf"""\b(?:
      (?:{_UNDER_100}\ and\ a\ half)
    | (?:(?:one|a)[-\ ](?:half|quarter)|(?:{_DIGIT})[-\ ](?:third|fourth|fifth|tenth)s?
        |three[-\ ]quarters|a\ (?:third|fifth|tenth)(?=\ of)|half(?:\ a(?=\ (?:{_BIG})))?)
    | (?:{_UNDER_100}|a)\ dozen
    | (?:(?:{"|".join(_TENS)})-)?(?:{"|".join(_ORDINALS)})
    | (?:(?:{_UNDER_1000}|a)\ (?:{_BIG}),?\ (?:and\ )?(?={_UNDER_1000})){{0,3}}{_UNDER_1000}
    | a(?=\ (?:{_BIG}))
    | {"|".join(_GERMAN)}
)\b""".replace(_UNDER_1000, _UNDER_1000.replace(" ", r"\ "))
"""For a verbose pattern. A last scale word is left for the caller, as it is after digits."""

DIGITS = r"""(?:
      (?:\d{1,3}\ ?)?[¼½¾⅓⅔⅛]
    | (?:\d{1,2}\ )?[1-7]/(?:[2348]|16)(?![\d/])
    | [1-9]\d{0,2}(?:[,'\u202f\u2009\u00a0]\d{3}){1,6}(?:\.\d{1,12})?(?!\d)
    | [1-9]\d?(?:,\d\d){1,3},\d{3}(?!\d)
    | [1-9]\d{0,2}(?:(?:\.\d{3}){1,6},\d{1,12}|(?:\.\d{3}){2,6})(?!\d)
    | (?<!\d,)\d{1,12},\d{1,2}(?![\d]|,\d)
    | \d{1,18}(?:\.\d{1,18})?(?:e[-+]?\d{1,2}\b)?
    | (?<![\w.)])\.\d{1,18}
)(?!\d|\.\d)"""

_DECIMAL_COMMA = re.compile(r"[\d.]+,\d{1,2}|\d+(?:\.\d{3})+,\d+|\d+(?:\.\d{3}){2,}")
_FRACTION = re.compile(r"(?:(\d+) ?)??(?:(\d)/(\d+)|([¼½¾⅓⅔⅛]))")
_FRACTION_STEP = 0.01


def read_digits(digits: str, decimal_comma: bool) -> tuple[float, float]:
    """The value, and the place of the last digit."""
    if parts := _FRACTION.fullmatch(digits):
        whole, above, below, sign = parts.groups()
        share = unicodedata.numeric(sign) if sign else int(above) / int(below)
        return int(whole or 0) + share, _FRACTION_STEP
    if _DECIMAL_COMMA.fullmatch(digits) or (decimal_comma and re.search(r"[.,]\d{3}$", digits)):
        digits = digits.replace(".", "").replace(",", ".")
    digits = re.sub(r"[,'\s]", "", digits)
    mantissa, _, power = digits.lower().partition("e")
    return float(digits), 10.0 ** (int(power or 0) - len(mantissa.partition(".")[2]))


def read_words(spelled: str) -> tuple[float, float]:
    """The value, and what it may have been rounded to."""
    words = re.findall(r"\w+", spelled.lower())
    if words[-3:] == ["and", "a", "half"]:
        return read_words(" ".join(words[:-3]))[0] + 0.5, 0.1
    if words[0] == "half":
        return 0.5, _FRACTION_STEP
    parts = _PARTS.get(words[-1].removesuffix("s"))
    if parts and len(words) == 2 and words[0] not in _TENS:
        return _VALUES.get(words[0], 1) / parts, _FRACTION_STEP
    total = group = 0.0
    for word in words:
        if word in ("hundred", "dozen"):
            group *= SCALES.get(word, 12)
        elif word in SCALES:
            total, group = total + group * SCALES[word], 0.0
        elif word != "and":
            group += _VALUES.get(word, 1)
    return total + group, 1.0
