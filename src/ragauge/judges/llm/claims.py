"""The task of splitting a text into claims, and checking each against a source."""

from dataclasses import dataclass
from string import Template
from typing import Any, Literal, cast

from msgspec import Struct

from ragauge.core.findings import Claim, Decision, Evidence, Need, Support, Verdict
from ragauge.judges.llm.sheet import Line, Sheet
from ragauge.judges.llm.task import Task, cited, define, each, keyed_shape, sentence_list
from ragauge.judges.prompts import prompt
from ragauge.models.chat.schemas import Schema, one_of, record, some
from ragauge.models.chat.tokens import estimate_tokens

VERDICTS = ("supported", "contradicted", "unsupported")
NOT_CLAIMS = ("declines", "no_claim")


class Entry(Struct):
    claim: str
    verdict: str
    evidence: list[str] = []
    reason: str | None = None
    relevant: Literal["yes", "no"] | None = None


@dataclass(frozen=True)
class Claims(Task):
    """`keys` are the sentences of `subject` to account for. With no `source`, none is checked."""

    subject: str
    source: str | None
    keys: tuple[str, ...]

    def instruction(self, sheet: Sheet) -> str:
        template = Template(prompt("claims" if self.source else "claims_unchecked"))
        what = template.substitute(subject=self.subject, source=self.source)
        fields = self._fields(sheet)
        item = "[{" + ", ".join(f'"{field}": ...' for field in fields) + "}]"
        notes = {"evidence": "claim_evidence", "relevant": "claim_relevance"}
        explained = [prompt(name) for field, name in notes.items() if field in fields]
        return " ".join([what, keyed_shape(self.keys, item), *explained])

    def schema(self, sheet: Sheet, shared: dict[str, Schema]) -> Schema:
        fields = self._fields(sheet)
        entry: dict[str, Schema] = {field: {"type": "string"} for field in fields}
        entry["verdict"] = one_of(*self._verdicts(sheet), *NOT_CLAIMS)
        if "evidence" in fields:
            entry["evidence"] = sentence_list(sheet, shared)
        if "relevant" in fields:
            entry["relevant"] = one_of("yes", "no")
        entries = define(shared, f"{self.name}_claims", some(record(**entry)))
        return record(**dict.fromkeys(self.keys, entries))

    def parse(self, reply: Any, sheet: Sheet) -> dict[str, list[Entry]]:
        parsed = each(reply, self.keys, list[Entry])
        labels, fields = (*self._verdicts(sheet), *NOT_CLAIMS), self._fields(sheet)
        for key, entries in parsed.items():
            if not entries:
                raise ValueError(f"it has no verdict for {key}")
            for entry in entries:
                if entry.verdict not in labels:
                    raise ValueError(f"the verdict for {key} is not one of {', '.join(labels)}")
                entry.evidence = cited(entry.evidence, sheet) if "evidence" in fields else []
                if "evidence" in fields and entry.verdict == "supported" and not entry.evidence:
                    raise ValueError(f"it calls {key} supported, and cites nothing")
                if "relevant" in fields and entry.verdict not in NOT_CLAIMS and not entry.relevant:
                    raise ValueError(f"it does not say whether {key} is relevant")
            # A claim that is merely repeated counts once.
            distinct = {(entry.claim.strip(), entry.verdict): entry for entry in entries}
            if len({text for text, _ in distinct}) < len(distinct):
                raise ValueError(f"it gives one claim of {key} two verdicts")
            entries[:] = distinct.values()
        return parsed

    def findings(self, parsed: dict[str, list[Entry]], sheet: Sheet) -> dict[str, Any]:
        lines = sheet.lines(self.subject)
        entries = [(line, entry) for key, line in lines.items() for entry in parsed[key]]
        asserted = [(line, entry) for line, entry in entries if entry.verdict not in NOT_CLAIMS]
        found: dict[str, Any] = {}
        if self.source:
            claims = tuple(self._claim(line, entry, sheet) for line, entry in asserted)
            found[self.name] = Support(claims)
            sources = tuple(map(_supporting_chunks, claims))
            if Need.ANSWER_SOURCES in self.needs:
                found["answer_sources"] = sources
            if Need.REFERENCE_SOURCES in self.needs:
                found["reference_sources"] = tuple(sorted(set().union(*sources)))
        if Need.CLAIM_RELEVANCE in self.needs:
            found["claim_relevance"] = tuple(
                Decision(entry.relevant == "yes", about=_text(line, entry))
                for line, entry in asserted
            )
        if Need.DECLINING in self.needs:
            declines = any(entry.verdict == "declines" for _, entry in entries)
            found["declining"] = Decision(declines and not asserted)
        return found

    def reply_tokens(self, sheet: Sheet) -> int:
        lines = sheet.lines(self.subject)
        return sum(25 + 2 * estimate_tokens(lines[key].shown) for key in self.keys)

    def _verdicts(self, sheet: Sheet) -> tuple[str, ...]:
        if self.source is None:
            return ("claim",)
        return ("unsupported",) if self.source == "chunks" and not sheet.chunks else VERDICTS

    def _fields(self, sheet: Sheet) -> list[str]:
        evidence = ["evidence"] if self.source == "chunks" and sheet.chunks else []
        relevant = ["relevant"] if Need.CLAIM_RELEVANCE in self.needs else []
        return ["claim", *evidence, "reason", "verdict", *relevant]

    def _claim(self, line: Line, entry: Entry, sheet: Sheet) -> Claim:
        shown = [] if entry.verdict == "unsupported" else [sheet.chunks[k] for k in entry.evidence]
        evidence = tuple(Evidence(at.context, at.span.start, at.span.end) for at in shown)
        return Claim(
            _text(line, entry),
            line.span.start,
            line.span.end,
            cast(Verdict, entry.verdict),
            evidence=evidence if self.source == "chunks" else None,
            reason=entry.reason or None,
        )


def _text(line: Line, entry: Entry) -> str:
    return entry.claim.strip() or line.span.text


def _supporting_chunks(claim: Claim) -> tuple[int, ...]:
    return tuple(sorted({at.context for at in claim.evidence or ()})) if claim.supported else ()
