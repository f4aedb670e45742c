"""The arrays that pass in and out of a model."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


class Reading(NamedTuple):
    """What a model made of one input. `states` has the last layer's vector for some tokens.

    An embedder has no `logits`, and a classifier that came as model.onnx no `states`.
    """

    logits: Floats
    states: Floats
