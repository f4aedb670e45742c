"""The default rules, and users' own from `[alerts]`."""

import math
from collections.abc import Collection
from difflib import get_close_matches
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ragauge.core.errors import InputError
from ragauge.core.metric_names import is_metric_name
from ragauge.core.settings import load_settings, suggest
from ragauge.monitor.measures import FAULTS, JUDGED_NDCG, MEASURES, month_start
from ragauge.monitor.options import parse_duration
from ragauge.store.rollups import DAY

SILENCE, SCORING = "silence", "scoring_delay"
BEST = "best"
DAILY_COST_MARGIN = 1.5
CONDITIONS = ("above", "below", "rise", "drop")
Positive = Annotated[float, Meta(gt=0, le=1e12)]


class Rule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`above` and `below` are values; `rise` and `drop` are shares of a baseline.

    The baseline is `baseline` if that is pinned, or else the `against` before the window.
    """

    name: str
    measure: str
    above: float | None = None
    below: float | None = None
    rise: Positive | None = None
    drop: Annotated[float, Meta(gt=0, lt=1)] | None = None
    window: str = "1h"
    against: str | None = None
    baseline: float | None = None
    min_count: Annotated[int, Meta(ge=1)] = 20
    project: str | None = None
    model: str | None = None
    version: str | None = None

    @property
    def direction(self) -> int:
        """1 where a higher value is the worse one, and otherwise -1."""
        return 1 if self.below is None and self.drop is None else -1

    @property
    def limit(self) -> float | None:
        return self.below if self.above is None else self.above

    @property
    def change(self) -> float | None:
        return self.rise or self.drop

    def window_start(self, now: float) -> float:
        if self.window == "month":
            return month_start(now)
        return now // DAY * DAY if self.window == "day" else now - parse_duration(self.window)


class AlertSettings(Struct, frozen=True, forbid_unknown_fields=True):
    notify: list[str] | str = []
    url: str | None = None
    daily_budget: Positive | None = None
    monthly_budget: Positive | None = None
    every: str = "30s"
    off: list[str] = []
    rules: list[dict[str, Any]] = []


def load_alert_settings() -> AlertSettings:
    return load_settings().section("alerts", AlertSettings, AlertSettings())


def default_rules(settings: AlertSettings) -> list[Rule]:
    daily = settings.daily_budget and settings.daily_budget * DAILY_COST_MARGIN
    return [
        Rule(name="faithfulness_3d", measure="faithfulness", drop=0.05, window="3d"),
        Rule(name="faithfulness_7d", measure="faithfulness", drop=0.05, window="7d", against=BEST),
        Rule(name="ndcg_3d", measure="ndcg@5", drop=0.1, window="3d"),
        Rule(name="ndcg_7d", measure="ndcg@5", drop=0.1, window="7d", against=BEST),
        Rule(name="tokens_per_query", measure="tokens_per_query", rise=1.0),
        Rule(name="daily_cost", measure="cost", above=daily, window="day"),
        Rule(name="monthly_cost", measure="cost", above=settings.monthly_budget, window="month"),
        *(Rule(name=f"{fault}_rate", measure=f"{fault}_rate", rise=1.0) for fault in FAULTS),
        Rule(name="latency_p95", measure="latency_p95", rise=0.5),
        Rule(name="no_traces", measure=SILENCE, window="15m"),
        Rule(name="scoring_stalled", measure=SCORING, window="15m"),
    ]


def build_rules(settings: AlertSettings, own_metrics: Collection[str] = ()) -> list[Rule]:
    """A user's rule that has a default's name changes just the fields that it gives."""
    rules = {rule.name: rule for rule in default_rules(settings)}
    place, seen = load_settings().path, set()
    for number, given in enumerate(settings.rules, 1):
        name = str(given.get("name", given.get("measure")))
        if "name" not in given and name in rules:
            name = f"{name}_{number}"
        fields = msgspec.structs.asdict(rules[name]) if name in rules else {"name": name}
        if given.keys() & set(CONDITIONS):
            fields |= dict.fromkeys(CONDITIONS)
        try:
            if name in seen:
                raise InputError(f'an earlier rule is named "{name}" too. Give each a name.')
            rules[name] = _checked(
                msgspec.convert(fields | given, Rule), name in rules, own_metrics
            )
        except (msgspec.ValidationError, InputError) as error:
            raise InputError(f"{place}, alert rule {number}: {error}") from error
        seen.add(name)
    for name in settings.off:
        if name not in rules:
            raise InputError(f'{place}, [alerts]: no rule is named "{name}".{suggest(name, rules)}')
    return [rule for name, rule in rules.items() if name not in settings.off]


def _checked(rule: Rule, is_default: bool, own_metrics: Collection[str]) -> Rule:
    rule.window_start(0)
    if rule.against not in (None, BEST):
        parse_duration(str(rule.against))
    conditions = [name for name in CONDITIONS if getattr(rule, name) is not None]
    needs_one = not is_default and rule.measure not in (SILENCE, SCORING)
    if len(conditions) > 1 or (needs_one and not conditions):
        raise InputError("give exactly one of above, below, rise and drop.")
    if not all(math.isfinite(value or 0) for value in (rule.limit, rule.baseline)):
        raise InputError("its numbers must be finite.")
    known = {*MEASURES, SILENCE, SCORING, JUDGED_NDCG, "faithfulness", "grounded", *own_metrics}
    # An unknown name may be that of a score made inline, so only a near miss is refused.
    is_known = rule.measure in known or is_metric_name(rule.measure)
    if not is_known and (hint := _near_miss(rule.measure, known)):
        raise InputError(f'"{rule.measure}" is not a measure.{hint}')
    return rule


def _near_miss(name: str, known: Collection[str]) -> str:
    return suggest(name, get_close_matches(name, list(known), cutoff=0.88))
