"""A script for the stand-in whose verdicts can be worked out beforehand.

A sentence is supported if its source holds the very same one. A sentence of the chunks is
relevant if it holds the question's last word.
"""

import re

from tests.llm.stand_in import plainest

CLAIM_TASKS = {
    "answer_support": "S",
    "reference_support": "S",
    "answer_match": "R",
    "reference_coverage": "A",
}


def literal(call):
    lines = dict(re.findall(r"^(Q|[SAR]\d+) (.*)$", call.user, re.MULTILINE))
    topic = lines.get("Q", "?").rstrip("?").rpartition(" ")[2] or "\0"
    relevant = [key for key, text in lines.items() if key[0] == "S" and topic in text]
    reply = plainest(call)
    for name, source in CLAIM_TASKS.items():
        for key, (entry,) in reply.get(name, {}).items():
            same = [k for k, text in lines.items() if k[0] == source and text == lines[key]]
            verdict = "supported" if same else "unsupported"
            verdict = {"I don't know.": "declines", "Hello!": "no_claim"}.get(lines[key], verdict)
            entry.update(claim=lines[key], reason="" if same else "not there", verdict=verdict)
            if "evidence" in entry:
                entry["evidence"] = same or ["none"]
    for key, decision in reply.get("chunk_relevance", {}).items():
        chunk = re.search(rf"^## {key}\b.*\n((?:S.*\n)+)", call.user, re.MULTILINE)[1]
        decision["verdict"] = "yes" if topic in chunk else "no"
    if "sentence_relevance" in reply:
        reply["sentence_relevance"] = relevant or ["none"]
    if "sift" in reply:
        claimed = {text for key, text in lines.items() if key[0] in "AR"}
        echoed = [key for key, text in lines.items() if key[0] == "S" and text in claimed]
        reply["sift"] = relevant + echoed or ["none"]
    return reply
