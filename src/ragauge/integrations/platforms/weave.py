"""W&B Weave, whose evaluations and datasets are written through its SDK."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from logging.handlers import BufferingHandler
from typing import Any

import msgspec

from ragauge.core.errors import MissingExtra, RagaugeError, RunStopped, describe_exception
from ragauge.core.sample import Sample
from ragauge.integrations.platforms.rows import TracedRow
from ragauge.integrations.platforms.sending import Destination
from ragauge.runs.run import Run
from ragauge.store.datasets import Version
from ragauge.tracing.platforms import Platform

# It is to send what it is given, and to leave nothing behind.
SETTINGS = {
    "capture_code": False,
    "capture_system_info": False,
    "enable_disk_fallback": False,
    "implicitly_patch_integrations": False,
    "print_call_link": False,
    "use_server_cache": False,
}


class Weave(Destination):
    """The run becomes an evaluation, with a prediction for each row."""

    def __init__(self, platform: Platform, run: Run) -> None:
        super().__init__(platform, run)
        self._open = ExitStack()
        weave, info = self._open.enter_context(_session(platform)), run.info
        self._evaluation = weave.EvaluationLogger(
            name=info.name,
            model={"name": info.name, "target": info.target, "params": info.params},
            dataset=info.dataset.name,
            eval_attributes={"ragauge": {"run": info.id, "judge": info.judge and info.judge.name}},
        )

    def send_scores(self, rows: Sequence[TracedRow]) -> None:
        for row in rows:
            sample = row.result.sample
            inputs = {"id": sample.id, "question": sample.question, "reference": sample.reference}
            output = {"answer": sample.answer, "contexts": list(map(str, sample.contexts or ()))}
            # Weave would drop the "@" from a name.
            scores = {name.replace("@", "_at_"): s.value for name, s in row.scored.items()}
            self._evaluation.log_example(inputs, output, scores)

    def finish(self) -> None:
        self._evaluation.log_summary(msgspec.to_builtins(self.run.summary))
        self._open.close()

    def close(self) -> None:
        super().close()
        self._open.__exit__(*sys.exc_info())


def publish_dataset(version: Version, samples: Iterable[Sample], platform: Platform) -> str:
    """Returns the reference by which Weave knows it. Rejected rows never run, and are left out."""
    records = [sample.to_record() for sample in samples if sample.review != "rejected"]
    columns = dict.fromkeys(name for record in records for name in record)
    rows = msgspec.to_builtins([columns | record for record in records], enc_hook=str)
    with _session(platform) as weave:
        dataset = weave.Dataset(name=version.name, description=version.reference, rows=rows)
        return str(weave.publish(dataset).uri())


@contextmanager
def _session(platform: Platform) -> Iterator[Any]:
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    try:
        import weave
        from weave.trace import init_message
    except ImportError as error:
        raise MissingExtra("Sending to Weave", "weave") from error
    init_message.check_available = lambda *_: None  # it has no switch for asking PyPI

    # The SDK sends in the background, and tells of a failure only in its log.
    failures = BufferingHandler(capacity=sys.maxsize)
    failures.setLevel(logging.ERROR)
    logging.getLogger("weave").addHandler(failures)
    try:
        with redirect_stdout(sys.stderr):
            client = weave.init(platform.project, settings=SETTINGS)
            yield weave
            client.finish(use_progress_bar=False)
    except RagaugeError:
        raise
    except Exception as error:
        raise RunStopped(f"{platform}: {describe_exception(error)}") from error
    finally:
        logging.getLogger("weave").removeHandler(failures)
    if failures.buffer:
        cause = failures.buffer[0].getMessage().strip().partition("\n")[0]
        raise RunStopped(f"{platform} did not take everything: {cause}")
