"""Which language a text is in, told from its script and its commonest words.

Names, code and short answers belong to no language. They count as English, which is thus given
up only on good evidence.
"""

from collections import Counter

import regex

ENGLISH = "English"
UNKNOWN = "another language"

_COMMON_WORDS = {
    ENGLISH: """the of and to in is are was were be it its that this for with on at by from as or
        not no an a what which who how when where why does do did has have can will you your we
        they he she his her their there than but if about many much""",
    "German": """der die das und ist sind nicht ein eine einen einem einer den dem des mit von zu
        im für auf wird werden wurde wurden hat haben auch sich bei nach aus wie wer wann wo welche
        welcher welches warum viele viel kostet oder ich sie es gibt kann zum zur am um über""",
    "French": """le la les des du de un une et est sont dans pour que qui pas sur avec au aux ce
        cette il elle ne par quel quelle quels combien où été en nous vous je ou mais coûte""",
    "Spanish": """el la los las del de un una y es son en para que qué por con se su al cuál cuánto
        cuántos cómo dónde quién cuándo fue está más pero como tiene cuesta""",
    "Portuguese": """o os um uma de da dos das em na é são para que por com não se ao qual quanto
        quem onde foi está mais mas como tem e custa""",
    "Italian": """il lo la gli le di del della dei un una e è sono per che con non si al nel nella
        quale qual quanto chi dove più ma come ha costa""",
    "Dutch": """de het een en van zijn niet met voor op dat die te aan ook wordt werd heeft wat wie
        hoe hoeveel waar welke bij naar kost""",
    "Swedish, Danish or Norwegian": """och og att är er det en ett som på av af för til till med
        inte ikke har den vad hvad hva hur hvor vem hvem kostar koster""",
    "Polish": "w z na się nie jest są że jak ile co kto czy dla od przez oraz był była kosztuje",
    "Czech": "je jsou se na že jak kolik kdo není pro byl byla ve nebo který která stojí",
    "Turkish": "ve bir bu için ile ne nedir kaç kim nasıl değil olarak daha çok olan kadar mı mi",
    "Indonesian": "yang dan di ke dari untuk dengan adalah tidak ini itu apa berapa siapa pada",
    "Vietnamese": "là và của có không được trong cho một những các với bao nhiêu gì người",
    "Finnish": "ja ei että oli ovat mikä mitä kuka kuinka paljon myös tai kun joka maksaa",
}
_VOCABULARY = {language: frozenset(words.split()) for language, words in _COMMON_WORDS.items()}
_SCRIPTS = {
    "Japanese": r"\p{Hiragana}\p{Katakana}",
    "Chinese": r"\p{Han}",
    "Korean": r"\p{Hangul}",
    "Russian or another Cyrillic language": r"\p{Cyrillic}",
    "Arabic": r"\p{Arabic}",
    "Hindi": r"\p{Devanagari}",
    "Greek": r"\p{Greek}",
    "Hebrew": r"\p{Hebrew}",
    "Thai": r"\p{Thai}",
}
_LETTERS = {language: regex.compile(f"[{script}]") for language, script in _SCRIPTS.items()}
_NOT_LATIN = regex.compile(r"[^\P{L}\p{Latin}]")
_WORD = regex.compile(r"(?<![\w./@#<-])\p{Latin}+(?![\w/@(=-]|\.\w)")
_SENTENCE_START = regex.compile(r"(?:^|[.?!¿\n])\s*(\p{Lu}\p{Ll}+)(?= \p{Ll})")
_SAMPLE = 1500
_LETTERS_A_WORD = 3
_ENOUGH_WORDS = 8


def language_of(text: str) -> str:
    """The language's name in English. Of a long text, the beginning and the middle are read."""
    if len(text) > 2 * _SAMPLE:
        text = f"{text[:_SAMPLE]} {text[len(text) // 2 :][:_SAMPLE]}"
    words = _WORD.findall(text)
    # Capitalised words are mostly names ("Los Angeles", "Der Spiegel"), unless a sentence opens.
    plain = [word for word in words if word.islower()]
    plain += [word.lower() for word in _SENTENCE_START.findall(text)]
    counts = Counter(plain)
    votes = {
        language: sum(min(counts[word], 3) for word in counts.keys() & vocabulary)
        for language, vocabulary in _VOCABULARY.items()
    }
    english = votes.pop(ENGLISH)

    foreign = 0 if text.isascii() else len(_NOT_LATIN.findall(text))
    if foreign > _LETTERS_A_WORD * (len(plain) + 2 * english) and foreign > len(words):
        return _by_script(text, foreign)
    best = max(votes, key=votes.__getitem__)
    distinct = len(counts.keys() & _VOCABULARY[best])
    if distinct >= 2 and votes[best] > 1.5 * english and votes[best] >= len(counts) / 12:
        return best
    accented = sum(not word.isascii() for word in counts)
    is_prose = len(counts) >= _ENOUGH_WORDS and english <= len(counts) / 12
    return UNKNOWN if is_prose and accented >= len(counts) / 6 else ENGLISH


def _by_script(text: str, letters: int) -> str:
    counts = {language: len(script.findall(text)) for language, script in _LETTERS.items()}
    if counts["Japanese"] > letters / 10:
        return "Japanese"
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > letters / 2 else UNKNOWN
