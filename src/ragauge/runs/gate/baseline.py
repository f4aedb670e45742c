"""Testing a run for a real drop from a baseline."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ragauge.core.results import Check, GateVerdict
from ragauge.runs.gate.limits import too_many_declined, undecided
from ragauge.runs.pairing import Pairing, paired_means, why_incomparable
from ragauge.stats.paired import Paired, real_falls

FEWEST_PAIRS = 10
ANSWERING = "answering"


@dataclass(frozen=True)
class _Change:
    """One metric's change, signed so that a fall is for the worse.

    `worst` and `best` count the `failed` pairs too; they are `None` if the scale has no end.
    """

    name: str
    before: float
    after: float
    seen: Paired
    failed: int
    worst: Paired | None
    best: Paired | None
    doubt: str | None = None


def check_baseline(pairing: Pairing, max_drop: float | None) -> list[Check]:
    rows = _check_rows(pairing)
    if rows.verdict != "pass":
        return [rows]
    found = [*_metric_changes(pairing), *_answering(pairing)]
    changes = [each for each in found if isinstance(each, _Change)]
    if not found:
        return [rows, undecided("baseline", "the two runs have scored no metric in common")]
    at_worst = real_falls([change.worst or change.seen for change in changes])
    at_best = real_falls([change.best or change.seen for change in changes])
    verdicts = {
        change.name: _decide(change, len(changes), may_fall, must_fall, max_drop)
        for change, may_fall, must_fall in zip(changes, at_worst, at_best, strict=True)
    }
    return [rows, *(each if isinstance(each, Check) else verdicts[each.name] for each in found)]


def _check_rows(pairing: Pairing) -> Check:
    baseline, run = pairing.baseline, pairing.run
    said = [pairing.unpaired() or f"All {len(pairing):,} rows pair with {baseline.run.name}."]
    if reworded := pairing.reworded:
        said.append(f"In {reworded:,} pairs the question differs.")
    if regraded := pairing.regraded:
        said.append(f"In {regraded:,} pairs the reference or other gold differs.")
    if alone := sorted(baseline.columns.keys() ^ run.columns.keys()):
        said.append(f"In one run only, and not tested: {', '.join(alone)}.")
    needed = max(FEWEST_PAIRS, math.ceil(min(len(baseline), len(run)) / 2))
    enough = len(pairing) - reworded >= needed
    if not enough:
        said.append(f"A verdict takes at least {needed:,} pairs that ask the same question.")
    figures: dict[str, float | None] = {
        "pairs": len(pairing),
        "only_in_baseline": pairing.only_in_baseline,
        "only_in_run": pairing.only_in_run,
    }
    return Check("baseline rows", "pass" if enough else "undecided", " ".join(said), figures)


def _metric_changes(pairing: Pairing) -> Iterator[_Change | Check]:
    for name in pairing.shared_metrics:
        old, new = pairing.baseline.columns[name], pairing.run.columns[name]
        if not any(column.scored.any() or column.failed.any() for column in (old, new)):
            continue  # it applies to no row of this data
        if cause := why_incomparable(pairing.baseline.run.info, pairing.run.run.info, name):
            yield undecided(_title(name), f"{cause}. Score the baseline's answers again")
            continue
        info, (before, after) = new.info, pairing.values(name)
        sign, reach = (1 if info.higher_is_better else -1), info.high - info.low
        if not (seen := pairing.test(sign * (after - before), reach)):
            yield undecided(_title(name), "no row was scored in both runs")
            continue
        failed = int((old.failed[pairing.before] | new.failed[pairing.after]).sum())
        worst, best = _extremes(pairing, name) if failed else (seen, seen)
        doubt = too_many_declined(pairing.run, name)
        yield _Change(name, *paired_means(before, after), seen, failed, worst, best, doubt)


def _extremes(pairing: Pairing, metric: str) -> tuple[Paired | None, Paired | None]:
    """The change, had each failed row gone against the run; and had each gone its way."""
    old, new = pairing.baseline.columns[metric], pairing.run.columns[metric]
    sign, reach = (1 if new.info.higher_is_better else -1), new.info.high - new.info.low
    if not math.isfinite(reach):
        return None, None

    def test(then: float, now: float) -> Paired | None:
        changes = new.filled(now)[pairing.after] - old.filled(then)[pairing.before]
        return pairing.test(sign * changes, reach)

    bad, good = (new.info.low, new.info.high)[::sign]
    return test(good, bad), test(bad, good)


def _answering(pairing: Pairing) -> Iterator[_Change]:
    """A declined row leaves the grounding metrics, so the share answered is tested as well."""
    if declined := pairing.declined():
        before, after = 1 - declined[0], 1 - declined[1]
        if seen := pairing.test(after - before, 1.0):
            yield _Change(ANSWERING, *paired_means(before, after), seen, 0, seen, seen)


def _decide(
    change: _Change, tests: int, may_fall: bool, must_fall: bool, max_drop: float | None
) -> Check:
    seen, verdict = change.seen, _verdict(change, tests, may_fall, must_fall, max_drop)
    subject = "the share of answerable rows not declined: " * (change.name == ANSWERING)
    moved = f"{subject}{change.before:.3f} → {change.after:.3f} on {seen.rows:,} pairs"
    return Check(
        _title(change.name),
        verdict[0],
        f"{moved} ({seen.falls:,} worse, {seen.rises:,} better): {verdict[1]}",
        {
            "baseline": change.before,
            "value": change.after,
            "pairs": seen.rows,
            "failed": change.failed,
            "p_value": seen.p_fall,
            "detectable_drop": seen.detectable(tests),
            "drop_ruled_out": max(-change.worst.floor, 0.0) if change.worst else None,
        },
    )


def _verdict(
    change: _Change, tests: int, may_fall: bool, must_fall: bool, max_drop: float | None
) -> tuple[GateVerdict, str]:
    seen, worst, best = change.seen, change.worst, change.best
    turnable = f"{change.failed:,} pairs with a failed row could turn the verdict"
    if worst is None or best is None:
        return "undecided", turnable
    tolerated = max_drop is not None and -worst.floor < max_drop
    if must_fall and not tolerated:
        beyond = "" if max_drop is None else f", which may be {max_drop:g} or more"
        return "fail", f"a real change for the worse (p = {seen.p_fall:.2g}){beyond}"
    if change.doubt:
        return "undecided", change.doubt
    if seen.units < FEWEST_PAIRS:
        return "undecided", f"a verdict takes {FEWEST_PAIRS} independent pairs, not {seen.units}"
    power = f"The smallest drop that it could have seen is {seen.detectable(tests):.3f}"
    if tolerated:
        ruled_out = f"a drop of over {-worst.floor:.3f}" if worst.floor < 0 else "any drop"
        return "pass", f"{ruled_out} is ruled out. {power}"
    if max_drop is not None and -seen.floor >= max_drop:
        return "undecided", (
            f"a drop of {max_drop:g} is not ruled out: it may be up to {-seen.floor:.3f}. "
            "More rows would narrow that"
        )
    if may_fall or max_drop is not None:
        return "undecided", turnable
    return "pass", f"no real drop. {power}"


def _title(metric: str) -> str:
    return f"{metric} against the baseline"
