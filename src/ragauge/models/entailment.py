"""Whether one text follows from another."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from ragauge.core.errors import ModelError
from ragauge.core.settings import load_settings
from ragauge.models.runtime.arrays import Floats, Reading
from ragauge.models.runtime.local_model import LocalModel, on_all_cores, windows

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
ENTAIL, NEUTRAL, CONTRADICT = range(3)

_NEVER = 10.0
"""How far below the others stands the logit of a label that the model does not have."""


class Entailment(LocalModel):
    """The model that `name` or else the `nli_model` setting names."""

    def __init__(self, name: str | None = None, *, exact: bool = False) -> None:
        super().__init__(name or load_settings().option("nli_model") or DEFAULT_MODEL, exact)

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each (premise, hypothesis): the logits of entail, neutral and contradict."""
        readings = on_all_cores(partial(self._read, states=False), pairs)
        return np.array([reading.logits for reading in readings], np.float32).reshape(-1, 3)

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        logits = self.logits(pairs)
        return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[Reading]:
        """The logits, with the states of the first token and then of the hypothesis's tokens."""
        return on_all_cores(partial(self._read, states=True), pairs)

    def _read(self, pair: tuple[str, str], states: bool) -> Reading:
        """Texts too long for the model are read in windows.

        Each part of the hypothesis takes its best part of the premise, and the worst part counts.
        """
        encoder, columns = self.encoder, self._columns
        premise, hypothesis = map(encoder.tokenise, pair)
        room = encoder.room(2)

        def read(window: list[int], part: list[int]) -> Reading:
            given = encoder.run(window, part, last_text_states=states)
            logits = np.append(given.logits, given.logits.min() - _NEVER)
            return Reading(logits[columns], given.states)

        def best_for(part: list[int]) -> Reading:
            return max((read(w, part) for w in windows(premise, room - len(part))), key=_belief)

        parts = windows(hypothesis, max(room - len(premise), room // 2))
        return min(map(best_for, parts), key=_belief)

    @cached_property
    def _columns(self) -> list[int]:
        """Where the model has each label. With two labels, the second is read as neutral."""
        labels = {index: name.lower() for index, name in self.encoder.shape.id2label.items()}
        entail = [i for i, name in labels.items() if name.startswith(("entail", "support"))]
        contradict = [i for i, name in labels.items() if name.startswith(("contradict", "refute"))]
        others = sorted(labels.keys() - {*entail, *contradict})
        if len(entail) != 1 or len(others) != 1 or len(contradict) > 1:
            raise ModelError(
                f"{self.name} is not an entailment model: id2label in its config.json should name "
                f"entailment, neutral and contradiction, but has {list(labels.values())}."
            )
        return [*entail, *others, *(contradict or [len(labels)])]


def _belief(reading: Reading) -> float:
    return float(reading.logits[ENTAIL] - np.logaddexp.reduce(reading.logits))
