"""A dataset's differences and checkup, as lines for the terminal."""

from collections.abc import Iterable, Iterator, Mapping

from ragauge.datasets.checking import STAGES, USUAL_FLIPS, USUAL_PASS_RATE, Checkup
from ragauge.datasets.diff import Diff
from ragauge.datasets.values import cell_text
from ragauge.report.display import counted, one_line, percent, short_id

LISTED = 5
VALUE_LENGTH = 90


def diff_lines(difference: Diff) -> Iterator[str]:
    signed = {"+": difference.added, "-": difference.removed, "~": difference.changed}
    for sign, rows in signed.items():
        for row in rows:
            yield f"{sign} {short_id(row.id, 40)}  {one_line(row.question or '', 70)}"
            for name, change in row.fields.items():
                before, after = _from_first_difference(change.before, change.after)
                yield f"    {one_line(name, 40)}: {before} → {after}"
    yield (
        f"{len(difference.added):,} added, {len(difference.removed):,} removed, "
        f"{len(difference.changed):,} changed, {difference.unchanged:,} unchanged"
    )


def checkup_lines(checkup: Checkup) -> Iterator[str]:
    for label, text in _findings(checkup):
        yield f"{label:<12} {one_line(text)}"


def _findings(checkup: Checkup) -> Iterator[tuple[str, str]]:
    def share(count: int) -> str:
        return f"{count:,} ({percent(count, checkup.rows)})"

    fit = f"enough for {checkup.stage}" if checkup.stage else "too few even for development"
    stages = ", ".join(f"{stage} from {least}" for stage, least in reversed(STAGES.items()))
    yield "Size", f"{counted(checkup.rows, 'row')}: {fit} ({stages})"
    if checkup.units < checkup.rows:
        yield "", f"{counted(checkup.units, 'independent group')}, which the next figures go by"
    yield (
        "Precision",
        f"a pass rate of {USUAL_PASS_RATE:.0%} is known to ±{_points(checkup.margin)}",
    )
    yield (
        "Detects",
        f"a fall of {_points(checkup.detectable)} four times in five, "
        f"where {USUAL_FLIPS:.0%} of rows flip by chance",
    )
    yield "Reviewed", f"{share(checkup.approved)} approved; {checkup.rejected:,} more rejected"
    yield "Adversarial", f"{share(checkup.adversarial)} unanswerable or ambiguous"
    if checkup.without_gold:
        yield "No gold", f"{share(checkup.without_gold)} with no reference, passages or ids"
    if matrix := checkup.matrix:
        yield "Matrix", f"{matrix.filled:,} of {counted(matrix.cells, 'cell')} have rows"
        yield from (("", f"{axis}: {_tally(counts)}") for axis, counts in matrix.counts.items())
        if matrix.gaps:
            yield "", f"empty: {_some(' × '.join(gap.values()) for gap in matrix.gaps)}"
    else:
        yield "Matrix", "no row has a feature, persona or scenario"
    yield "Duplicates", _some(map(" = ".join, checkup.duplicates)) or "none"
    if checkup.sources:
        yield "Sources", _tally(checkup.sources)
    if (documents := checkup.documents) is None:
        yield "Documents", "not checked: pass --docs to see their coverage, and gold that is gone"
        return
    covered = f"{documents.total - len(documents.uncovered):,} of {documents.total:,} hold gold"
    yield "Documents", covered + f"; not {_some(documents.uncovered)}" * bool(documents.uncovered)
    yield "Stale gold", f"{counted(len(documents.stale_gold), 'passage')} in no document"
    for stale in documents.stale_gold[: 4 * LISTED]:
        yield "", f"{stale.id}: {one_line(stale.passage, 70)}"


def _points(share: float) -> str:
    return f"{share * 100:.{0 if share >= 0.05 else 1}f} points"


def _tally(counts: Mapping[str, int]) -> str:
    return _some(f"{name} {count:,}" for name, count in counts.items())


def _some(items: Iterable[str]) -> str:
    listed = [one_line(item, 80) for item in items]
    more = f", and {len(listed) - LISTED:,} more" if len(listed) > LISTED else ""
    return ", ".join(listed[:LISTED]) + more


def _from_first_difference(before: object, after: object) -> tuple[str, str]:
    """Both values, without the long beginning that they share."""
    old, new = cell_text(before), cell_text(after)
    shared = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    start = max(0, (min(len(old), len(new)) if shared is None else shared) - VALUE_LENGTH // 2)

    def shown(text: str) -> str:
        return "…" * bool(start) + one_line(text[start:], VALUE_LENGTH) or "(blank)"

    return shown(old), shown(new)
