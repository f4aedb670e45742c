"""The calibration file: what people's labels showed of a judge, in a form to commit."""

import hashlib
import os
from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from ragauge.core.errors import InputError
from ragauge.core.results import JudgeInfo, MetricInfo
from ragauge.core.score import Score
from ragauge.runs.pairing import judge_label, same_judge
from ragauge.runs.run import Run
from ragauge.stats.intervals import Estimate

MAX_BYTES = 1 << 20
CALIBRATED = "+threshold="

Basis = Literal["probability", "value"]


class Corrected(Struct, frozen=True):
    """The mean that people would give. `method` is "labels" where the judge was not used."""

    mean: float
    low: float
    high: float
    labels: int
    method: Literal["prediction-powered", "labels"]


class MetricCalibration(Struct, frozen=True, forbid_unknown_fields=True):
    """A row is a yes when its `basis` is at least `threshold`."""

    metric: MetricInfo
    labels: Annotated[int, Meta(ge=1)]
    basis: Basis = "probability"
    threshold: float | None = None
    corrected: Corrected | None = None


class Calibration(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`answers` is a hash of the rows for which the corrected means hold."""

    format: Literal[1] = 1
    judge: JudgeInfo | None
    answers: str
    metrics: dict[str, MetricCalibration]

    def check(self, metrics: Mapping[str, MetricInfo], judge: JudgeInfo | None) -> None:
        """Refuse a judge or a metric other than the one that was calibrated."""
        cure = "Run `ragauge calibrate` again, or leave out --calibration."
        for name in self.metrics.keys() & metrics.keys():
            then, now = self.metrics[name].metric, metrics[name]
            if now.judged and not same_judge(self.judge, judge):
                raise InputError(
                    f"The calibration was made for the judge {judge_label(self.judge)}, and this "
                    f"run's is {judge_label(judge)}. {cure}"
                )
            if then.version != uncalibrated(now).version:
                raise InputError(f"The calibration was made for another version of {name}. {cure}")

    def apply(self, metric: str, score: Score) -> Score:
        """The score with the saved threshold in effect: the top of the scale, or the bottom."""
        saved = self.metrics.get(metric)
        if saved is None or saved.threshold is None or score.value is None:
            return score
        found = score.probability if saved.basis == "probability" else score.value
        if found is None:
            return score
        is_yes = found >= saved.threshold
        if (value := saved.metric.high if is_yes else saved.metric.low) == score.value:
            return score
        side = "at or above" if is_yes else "below"
        reason = f"its {saved.basis} of {found:.3g} is {side} the calibrated {saved.threshold:g}"
        return replace(score, value=value, reason="; ".join(filter(None, (score.reason, reason))))

    def describe(self, name: str, metric: MetricInfo) -> MetricInfo:
        """A metric's record under `apply`, so that it is not compared with uncalibrated scores."""
        saved = self.metrics.get(name)
        if saved is None or saved.threshold is None:
            return metric
        version = f"{metric.version}{CALIBRATED}{saved.threshold:g}"
        return replace(metric, version=version, binary=(metric.low, metric.high) == (0, 1))

    def corrected(self, metric: str) -> Estimate | None:
        found = self.metrics[metric].corrected if metric in self.metrics else None
        return None if found is None else Estimate(found.mean, found.low, found.high)

    def is_of(self, run: Run) -> bool:
        """Whether the run has the very answers that were sampled for labelling."""
        return self.answers == answers_digest(run)


def load_calibration(path: str | os.PathLike[str]) -> Calibration:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return msgspec.json.decode(file.read(MAX_BYTES), type=Calibration)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not a calibration file that this release reads: {error}. "
            "`ragauge calibrate RUN --out FILE.json` makes one."
        ) from error


def uncalibrated(metric: MetricInfo) -> MetricInfo:
    return replace(metric, version=metric.version.partition(CALIBRATED)[0])


def answers_digest(run: Run) -> str:
    """A hash of what people were shown, in whatever order the rows come."""
    total = 0
    for result in run:
        sample = result.sample
        texts = [chunk.text for chunk in sample.contexts or ()]
        shown = (sample.question, sample.history, texts, sample.answer, sample.references)
        total += int.from_bytes(
            hashlib.blake2b(msgspec.json.encode(shown), digest_size=16).digest()
        )
    return f"{total % (1 << 128):032x}"
