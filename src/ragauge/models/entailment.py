"""Whether one text follows from another."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ragauge.core.errors import ModelError
from ragauge.core.settings import load_settings
from ragauge.models.runtime.checkpoint import Floats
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
        return self.read(pairs)[0]

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        odds = np.exp(self.logits(pairs))
        return odds / odds.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

    def read(self, pairs: Sequence[tuple[str, str]]) -> tuple[Floats, Floats]:
        """The logits, and the hidden states that they come from (none from a model.onnx)."""
        if not pairs:
            return np.empty((0, 3), np.float32), np.empty((0, 0), np.float32)
        columns = self._columns
        logits, states = zip(*on_all_cores(self._read_pair, pairs), strict=True)
        given = np.stack(logits)
        never = given.min(axis=1, keepdims=True) - _NEVER
        return np.hstack([given, never])[:, columns], np.stack(states)

    def _read_pair(self, pair: tuple[str, str]) -> tuple[Floats, Floats]:
        """Texts too long for the model are read in windows.

        Each part of the hypothesis takes its best part of the premise, and the worst part counts.
        """
        encoder, entail = self.encoder, self._columns[ENTAIL]
        premise, hypothesis = map(encoder.tokenise, pair)
        room = encoder.room(2)

        def belief(output: tuple[Floats, Floats]) -> float:
            return float(output[0][entail] - np.logaddexp.reduce(output[0]))

        def best_for(part: list[int]) -> tuple[Floats, Floats]:
            outputs = (encoder.run(window, part) for window in windows(premise, room - len(part)))
            return max(outputs, key=belief)

        parts = windows(hypothesis, max(room - len(premise), room // 2))
        return min(map(best_for, parts), key=belief)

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
