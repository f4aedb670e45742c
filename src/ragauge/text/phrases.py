"""The grammar of refusals and courtesies, over lower-case clauses without contractions.

In these patterns a space is a space, and a line break with its indentation is nothing.
"""

import re


def _compile(*forms: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\n *", "", "|".join(f"(?:{form})" for form in forms)))


def _gap(words: int) -> str:
    """Up to this many words of any kind."""
    return rf"(?:[^ ]+ ){{0,{words}}}?"


_WHICH = """(?:(?:the|this|these|those|that|your|my|our|any|all|both|of|provided|given|available
    |retrieved|supplied|above|current|attached|shared|cited|relevant|source|reference|internal
    |search|two|three|company|employee) )*"""
_SOURCE = rf"""{_WHICH}(?:documents?|documentation|docs|contexts?|passages?|texts?|sources?
    |excerpts?|snippets?|extracts?|chunks?|articles?|materials?|information|results|evidence
    |knowledge(?: base)?|(?:training )?data|handbook|filings?|content
    |(?<=provided )\w+(?: \w+)?|(?<=given )\w+|\w+(?: \w+)?(?= (?:provided|you provided)))\b
    (?: \d(?:(?:,| and|, and) \d)*)?
    (?: (?:provided|given|available|above|retrieved|supplied|here|at hand|shared|to me
        |(?:that )?(?:i|you|we)(?: have| was| can| could)?(?: \w+)?(?: access to| me)?))*"""
_ADVERB = r"(?:(?:\w+ly|also|still|just|even|yet|seems? to|appears? to) )*"
_SAY = r"""(?:say|said|mention|specif|stat(?:e|ing)|provid|giv|contain|includ|cover|address
    |discuss|answer|indicat|describ|explain|tell|list|offer|ha(?:ve|s)|detail|show|identif|nam
    |reveal|disclos|clarif|confirm|refer|talk|touch|go into|make|outlin|defin|report|note|help)"""
_KNOW = r"""(?:know|find|found|answer|say|tell|determin|provid|giv|help|assist|confirm|verif|locat
    |see|access|identif|comment|shar|offer|disclos|discuss|recall|remember|understand|calculat
    |comput|speculat|guess|predict|advis|browse|retriev|respond|compl[ye]|fulfil|conclud|infer
    |assess|speak|do (?:that|this|so))"""
_FACTS = r"""(?:information|info|details?|data|mentions?|references?|context|answers?|idea|clue
    |knowledge|indication|specifics|insight|basis)\b"""
_TOLD = r"""(?:mentioned|specified|stated|provided|given|available|included|covered|addressed
    |found|listed|discussed|described|contained|present|documented|indicated|answered|clear)"""
_WITHIN = rf"(?:in|within|from|by|among|based on|with|using) {_SOURCE}"
_WH = r"(?:who|whom|what|when|where|which|why|how|whether|if)\b"

LEAD_IN = _compile(
    r"""(?:unfortunately|regrettably|sadly|however|but|and|so|therefore|thus|hence|hmm+|well|sorry
        |apologies|my apologies|honestly|currently|also|note|please note|to be honest|at this time
        |as a result|in this case|instead|otherwise|answer|leider|抱歉|对不起|很抱歉)
        (?: that)?(?:[,:，] ?| |$)""",
    r"i (?:am (?:\w+ )?(?:sorry|afraid)|apologi[sz]e|regret)(?: to say)?(?: that)?(?:,? |$)",
    r"it (?:seems|appears|looks)(?: that| like)? ",
    r"as an? (?:ai|artificial|language|virtual|large language)[\w -]{0,30}?(?:, | (?=i ))",
    rf"""(?:based (?:\w+ly )?on|according to|from|in|given|with|using|looking at|after \w+ing)
        [ ]{_SOURCE}(?: {_WITHIN})?(?: alone)?,? """,
    r"(?:based on|from|with) what [^,]{1,40}, ",
    r"without (?:\w+ ){0,3}(?:information|context|details|data|knowing)[^,]{0,80}, ",
)

REFUSAL = _compile(
    # The speaker does not know, or will not say.
    rf"""(?:i |(?=(?:unable|can not|could not|do not know)))
        {_ADVERB}(?:(?:do|did|can|could|will|would|have|am|was) {_ADVERB}not |(?:am |was )?unable )
        {_ADVERB}(?:(?:be |been )?(?:able|allowed|permitted|in a position|going) )?(?:to )?
        {_ADVERB}{_KNOW}""",
    rf"""(?:i|we) {_ADVERB}(?:(?:do|did) not {_ADVERB}(?:have|possess)|have no|lack|found no|see no
        |(?:could|can|did) (?:not find|find no)) {_gap(4)}{_FACTS}""",
    rf"i {_ADVERB}(?:(?:do|did) not {_ADVERB}have|have no(?:thing)?|found nothing|lack)\b",
    rf"(?:i am |i was )?(?:not {_ADVERB}(?:sure|certain|aware|familiar)|unsure|unaware)\b",
    r"i (?:must|have to|will have to) decline|i would (?:rather|prefer) not",
    rf"(?:i|we) (?:would |will )?(?:need|require) {_gap(3)}{_FACTS}",
    r"we (?:do not know|can not (?:answer|determine|tell|say|calculate|conclude))",
    # The sources do not say.
    rf"""(?:{_SOURCE} |(?=do(?:es)? not (?:mention|specify|say (?:anything|{_WH})))
        |(?:it|they) (?=\w+ not {_ADVERB}(?:mention|say|specif|state|discuss|explain|answer
            |\w+ {_gap(3)}{_FACTS})))
        {_ADVERB}(?:(?:do|does|did) not|fails? to) {_ADVERB}{_SAY}""",
    rf"""{_SOURCE} {_ADVERB}(?:{_SAY}\w* (?:no|nothing|insufficient)\b|lacks?\b
        |(?:is|are|was|were) (?:silent|insufficient|unrelated|irrelevant|unclear|missing
            |not {_ADVERB}(?:enough|sufficient|relevant|related|about|clear|{_TOLD}))
        |(?:only|mainly|primarily) (?:discuss|cover|talk|focus|deal|describe|concern))""",
    rf"(?:none|neither|nothing|nowhere|no) (?:(?:of|in) )?{_SOURCE} {_gap(3)}{_SAY}",
    # There is nothing to go on.
    rf"""there (?:is|are|was|were|seems to be|appears to be) {_ADVERB}
        (?:no|not|insufficient|nothing) (?:{_gap(3)}{_FACTS}|.*{_WITHIN}|way to (?:know|tell))""",
    rf"""(?:no|not enough|insufficient) {_gap(2)}(?:{_FACTS}|results|documents|matches)
        (?:$| (?:about|on|regarding|of|to answer|to determine|(?:\w+ ){{0,2}}{_TOLD}))""",
    rf"(?:more|additional|further) {_FACTS} (?:is|are|would be) (?:needed|required) to {_KNOW}",
    rf"[^,]*\b(?:is|are|was|were) (?:not|nowhere) {_ADVERB}(?:{_TOLD} )?(?:anywhere )?{_WITHIN}",
    rf"[^,]*\b(?:does|do) not appear (?:anywhere )?{_WITHIN}",
    rf"[^,]*\b(?:is|are|was|were) not {_ADVERB}(?:mentioned|specified|stated)$",
    rf"(?:this|that|the|such) (?:\w+ )?{_FACTS} {_gap(8)}(?:is|are) (?:not {_TOLD}|unavailable)",
    rf"[^,]*\bcan not be {_ADVERB}(?:answered|(?:determined|\w+ed|found)(?= .*{_WITHIN}| {_WITHIN}))",
    rf"""it is (?:not possible|impossible|difficult|hard)(?: for me)? to {_ADVERB}
        (?:answer|say|tell|determine|know|calculate|provide (?:\w+ ){{1,3}}answer)""",
    rf"it is (?:unclear|not clear|not {_TOLD}) (?:{_WITHIN}|what you)",
    rf"""(?:that|this|it|(?:your|the|this|that) (?:question|request|topic)) (?:is|falls|lies)
        [ ](?:outside|beyond|out of|not something i|not within) ?(?:of )?
        (?:my|what i|scope|the scope of (?:my|what)|{_SOURCE}|the scope of {_SOURCE}|can|know|have|am)""",
    r"i can only (?:answer|help|assist|provide information)",
    r"""(?:unknown|unanswerable|no answer|no idea|idk|n/a|not (?:found|specified|mentioned|stated
        |provided|known)|can not be determined)$""",
    rf"not (?:{_TOLD} )?{_WITHIN}$",
    # The commonest forms in other languages.
    r"""(?:(?:das |dazu )?(?:weiß|kann|konnte|habe) ich|ich (?:weiß|kann|konnte|habe))
        .* (?:nicht|keine)\b""",
    r""".*\b(?:dokument|kontext|text|quelle|passage)\w* .*\b
        (?:keine (?:\w+ )?(?:information|angabe|antwort)|nicht (?:erwähnt|genannt|hervor|angegeben))""",
    r"(?:dazu |es )?(?:liegen|gibt) .{0,20}keine (?:\w+ )?(?:information|angabe)",
    r"no (?:lo )?s[eé]$|no (?:tengo|puedo|encuentro|hay informaci)|je ne (?:sais|peux|trouve) pas",
    r"我?不知道|我?不清楚|.{0,20}无法(?:回答|确定|找到|提供)",
    r".{0,12}(?:文档|资料|上下文|文中|材料).{0,6}(?:没有|未)(?:提|说|找|包含|相关)",
)
ASSERTS_AFTER_ALL = _compile(
    r", (?:it|they|he|she) (?:is|was|are|were|has|costs?) (?!not\b|un|im)",
    r"\b(?:my (?:best )?guess|i (?:would )?(?:think|believe|guess)|other than that|except that)\b",
)
ABOUT_SOURCES = _compile(
    rf"""(?:{_SOURCE}|they|it) {_ADVERB}(?:do |does )?
        (?:discuss|cover|talk|focus|deal|describe|concern|(?:is|are) about
        |(?:provide|contain|give|include|mention)s? {_gap(2)}{_FACTS})""",
    rf"i (?:have )?(?:searched|looked|checked|reviewed|read)(?: through| in| at)? {_SOURCE}$",
    r"(?:does|do) not (?:\w+ly )?(?:provide|contain|give|include|state|address|cover)",
)

REFERRAL = _compile(
    r"""(?:(?:for|to|if) [^,]{1,80}, )?
        (?:please |try |consider |(?:i|we) (?:would )?(?:recommend|suggest|advise)(?: that)?(?: you)?[ ]
        |you (?:may|might|could|should|can|will|would)(?: (?:want|wish|need|have) to| try)?[ ]
        |it (?:is|may be|might be|would be) (?:best|advisable|helpful|worth|a good idea)(?: to)? )?
        (?:consult|check|verify|refer|contact|reach|seek|speak|search|look|ask|visit|see|talk)
        (?:ing|ring)? [a-z', -]*""",
)

CLARIFYING = _compile(
    r"""(?:(?:could|can|would|will) you |(?:if you (?:could|can) )|please )(?:please |kindly )?
        (?:clarify|specify|rephrase|elaborate|be more specific|narrow
        |(?:tell me|let me know|confirm|say|indicate) (?:which|what|whether|who|more)
        |(?:provide|give|share) (?:me )?(?:with )?(?:\w+ ){0,2}(?:more|additional|further) )""",
    r"(?:do|did) you mean|are you (?:asking|referring|talking|interested in|looking for)",
    r"(?:which|what|who)\b[^.]{0,80}\b(?:do|did|are|would|were) you\b",
    r"which one\b|it depends on (?:which|what) .*you\b",
    r"(?:your|the|this|that) question is (?:\w+ ){0,2}(?:ambiguous|unclear|vague|broad|incomplete)",
    r"meinen sie|meinst du|(?:您|你)(?:是)?指的?是",
)

_HELP = r"(?:help|assist|answer|clarif|explain|elaborate|provide|look|try|do my best)"
_MORE = r"(?:more|further|additional|other|else|any|anything)"
COURTESY = _compile(
    r"""(?:hi|hello|hey|greetings|good (?:morning|afternoon|evening|day)|welcome|sure(?: thing)?
        |certainly|of course|okay|ok|alright|got it|understood|no problem|great|cheers|goodbye
        |good luck|enjoy|take care|stay (?:safe|well)|all the best|safe travels
        |(?:best|kind) (?:regards|wishes)|you are (?:\w+ )?welcome|my pleasure
        |have an? \w+ (?:day|one|week(?:end)?|trip)|happy \w+ing|gerne?|hallo|你好|您好|谢谢)
        (?: there)?(?:, \w+)?""",
    r"""(?:(?:that is|this is|what) )?(?:an? )?(?:\w+ )?(?:great|good|excellent|interesting|fair)
        [ ](?:question|point)""",
    r"(?:thank you|thanks|many thanks|danke|vielen dank)(?: (?:so|very) much)?(?: (?:for|für) [^,]*)?",
    r"(?:i am (?:\w+ )?sorry|sorry|i apologi[sz]e|(?:my )?apologies)(?: (?:for|about|to hear|if) [^,]*)?",
    r"(?:es )?tut mir leid|lo siento|désolé|ich hoffe, das hilft.*",
    rf"(?:i (?:am|would be|will be) )?(?:\w+ ){{0,2}}(?:happy|glad|here|pleased) (?:to|i could) {_HELP}[^,:]*",
    rf"(?:i can|i will|let me) {_ADVERB}(?:help|assist|explain|check|look|see|break)(?: \w+){{0,4}}",
    r"(?:i )?hope (?:this|that|it|you|the above|these)\b.*",
    r"(?:please |just )?(?:let (?:me|us) know|feel free to (?:ask|reach|let)|do not hesitate to)\b.*",
    rf"""(?:if|should) (?:you|there) (?:have|need|would like|want|require|is|are) {_gap(2)}
        (?:{_MORE}|help|questions)\b[^,]*,? (?:please |just )?
        (?:let|feel free|do not hesitate|ask|i (?:am|can|would|will))\b.*""",
    rf"(?:is there|do you (?:have|need)|can i help (?:you )?with) (?:\w+ )?{_MORE}\b.*|anything else",
    r"(?:would you like|do you want) (?:me to|to know|more)\b.*|how (?:else )?(?:can|may) i .*",
    r"(?:does|did) (?:this|that) (?:help|answer|make sense).*|what else .*",
    r"here (?:is|are) (?:what i (?:found|know)|(?:the|your|my) answers?|the details)",
    # Disclaimers, and referrals to no one in particular.
    r"(?:i am|as) (?:just |only )?an? (?:ai|artificial|language model|virtual assistant)[\w ]{0,20}",
    r"i am not an? (?:\w+ )?(?:lawyer|doctor|attorney|advis[eo]r|professional|expert|accountant)",
    r"""(?:this|the above|it)(?: \w+)? (?:is not|does not constitute|should not be \w+(?: as)?)
        [ ](?:[\w,]+ ){0,6}advice""",
    r"(?:this|the above)(?: \w+)? is (?:\w+ )?for (?:\w+ )?information(?:al)? (?:purposes )?only",
    r"""(?:this|the|my|these) (?:information|answer|details|knowledge)(?: \w+)? (?:may|might|could)
        [ ](?:not )?(?:be|have) (?:outdated|out of date|changed|incomplete|current|up.to.date)""",
    r"""(?:for [^,]{1,60}, )?(?:please |always |(?:i|we) (?:would )?(?:recommend|suggest|advise)(?: that)?
        (?: you)? |you (?:may|might|could|should|can|would)(?: (?:want|wish|need|have) to| try)?[ ]
        |it is (?:always )?(?:best|advisable|a good idea) to |try )
        (?:consult|check|verify|refer|contact|reach|seek|speak|search|look|ask|visit)\w* (?:[a-z']+ ){0,5}
        (?:professional|expert|official|reliable|latest|other sources|online|directly|support
        |advis[eo]r|lawyer|attorney|doctor|(?:more|further|accurate) (?:information|details|help))
        [a-z' -]{0,80}""",
)
