"""Running every rule, keeping its state, and sending a notice when that changes."""

import logging
import math
import time
from collections.abc import Iterator

from msgspec.structs import replace

from ragauge.core.errors import InputError
from ragauge.monitor.alerts import operations, quality
from ragauge.monitor.alerts.causes import example_traces, likely_causes, run_changes
from ragauge.monitor.alerts.delivery import Destination
from ragauge.monitor.alerts.readings import Reading, Watch
from ragauge.monitor.alerts.rules import SCORING, SILENCE, Rule, build_rules, load_alert_settings
from ragauge.monitor.golden import golden_runs
from ragauge.monitor.measures import known_labels, measure_named
from ragauge.monitor.options import ServeOptions, parse_duration
from ragauge.monitor.scoring import OnlineScoring
from ragauge.store.alerts import AlertEvent, AlertRecords, AlertState
from ragauge.store.database import Store
from ragauge.store.runs import StoredRun
from ragauge.store.trace_records import DEFAULT_PROJECT

GOLDEN = "golden:"
EVERY_PROJECT = ""
MAX_ATTEMPTS = 20
LONGEST_RETRY_SECONDS = 900
log = logging.getLogger("ragauge.serve")


class Alerts:
    """Making one checks the rules and destinations of `[alerts]`."""

    def __init__(
        self, store: Store, options: ServeOptions, scoring: OnlineScoring | None = None
    ) -> None:
        settings = load_alert_settings()
        self.store, self.records = store, AlertRecords(store)
        self.interval = parse_duration(settings.every)
        self._golden = options.golden
        self._scoring = scoring or OnlineScoring(store, options)
        self.rules = build_rules(settings, [name.rpartition(":")[2] for name in options.metrics])
        listed = [settings.notify] if isinstance(settings.notify, str) else settings.notify
        destinations = [Destination(address, settings.url) for address in options.notify or listed]
        self._destinations = {destination.label: destination for destination in destinations}
        self._running_since = time.time()

    def evaluate(self, now: float) -> list[AlertState]:
        """Check every rule as of `now`, and queue a notice for each that begins or ends."""
        firing = {(s.rule, s.project): s for s in self.records.states() if s.status == "firing"}
        pins, runs = self.records.pins(), golden_runs(self.store, self._golden)
        projects = known_labels(self.store)["project"] or [DEFAULT_PROJECT]
        states = []
        for rule in self.rules:
            for subject in _subjects(rule, projects, runs):
                key = rule.name, subject
                watch = Watch(rule, subject, now, pins.get(key, rule.baseline), firing.get(key))
                states.append(self._state(watch, runs.get(subject.removeprefix(GOLDEN))))
        self.records.update(states, now, self._destinations)
        return states

    def deliver(self, now: float) -> None:
        """Send the notices that are due. One that fails is tried again, for about three hours."""
        for label, destination in self._destinations.items():
            while delivery := self.records.claim_delivery(label, now):
                error = destination.send(delivery.event)
                wait = min(2 ** (delivery.attempts - 1), LONGEST_RETRY_SECONDS)
                again = error and delivery.attempts < MAX_ATTEMPTS
                self.records.end_delivery(delivery, error, now + wait if again else None)
                if error:
                    log.warning("An alert did not reach %s: %s", label, error)

    def send_test(self) -> dict[str, str | None]:
        """Send a notice to every destination at once. Return why it failed, for each."""
        if not self._destinations:
            raise InputError("Alerts go nowhere yet. Name a URL with --notify, or in [alerts].")
        detail = "This is a test. Alerts from ragauge will arrive here."
        state = AlertState(rule="test", project=EVERY_PROJECT, status="ok", detail=detail)
        event = AlertEvent("test", time.time(), state)
        errors = {label: target.send(event) for label, target in self._destinations.items()}
        outcomes = {label: f"failed: {e}" if e else "sent" for label, e in errors.items()}
        self.records.add_event(replace(event, deliveries=outcomes), ())
        return errors

    def pin(self, rule: str, project: str, value: float | None = None) -> float:
        """Fix a baseline: at `value`, or else at the present one, to accept it as the new norm."""
        state = next(
            (s for s in self.records.states() if (s.rule, s.project) == (rule, project)), None
        )
        if state is None or not any(each.name == rule and each.change for each in self.rules):
            raise InputError(
                f'No rule "{rule[:80]}" has a baseline in the project "{project[:80]}".'
            )
        if (value := state.value if value is None else value) is None or not math.isfinite(value):
            raise InputError(f'"{rule}" has no present value to pin. Give a number.')
        self.records.pin(rule, project, value)
        self.evaluate(time.time())
        return value

    def unpin(self, rule: str, project: str) -> None:
        self.records.pin(rule, project, None)
        self.evaluate(time.time())

    def _state(self, watch: Watch, runs: list[StoredRun] | None) -> AlertState:
        rule, was = watch.rule, watch.firing
        runs = runs if watch.project.startswith(GOLDEN) else None
        reading = quality.check_runs(runs, watch) if runs else self._read(watch)
        if was and reading.status == "warming_up":
            return was  # a want of data is no recovery
        state = AlertState(
            rule=rule.name,
            project=watch.project,
            status=reading.status,
            detail=reading.detail,
            measure=rule.measure,
            value=reading.value,
            baseline=reading.baseline,
            pinned=watch.pinned is not None,
        )
        if (state.status == "firing") != (was is not None):
            log.warning("Alert %s is %s: %s", rule.name, state.status, state.detail)
        if state.status != "firing" or rule.measure in (SILENCE, SCORING):
            return state
        if was:
            return replace(state, causes=was.causes, examples=was.examples)
        if runs:
            return replace(state, causes=run_changes(runs, reading))
        causes = likely_causes(self.store, watch, reading)
        return replace(state, causes=causes, examples=example_traces(self.store, watch, reading))

    def _read(self, watch: Watch) -> Reading:
        measure = watch.rule.measure
        if measure == SCORING:
            return operations.check_scoring(self._scoring, watch, self._running_since)
        if measure == SILENCE:
            return operations.check_silence(self.store, watch)
        if measure_named(measure).kind == "quality":
            return quality.check_traces(self.store, watch)
        return operations.check_measure(self.store, watch)


def _subjects(rule: Rule, projects: list[str], runs: dict[str, list[StoredRun]]) -> Iterator[str]:
    """A budget is for all projects together. Other rules watch each one, and each golden run."""
    if rule.project:
        yield rule.project
    elif rule.measure == SCORING or (rule.measure == "cost" and rule.change is None):
        yield EVERY_PROJECT
    else:
        yield from projects
        for name, named in runs.items():
            if len(named) > 1 and rule.measure in named[0].outcome.metrics:
                yield GOLDEN + name
