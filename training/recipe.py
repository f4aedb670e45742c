"""What a head reads, which way each feature may push, and what its examples weigh."""

from collections.abc import Mapping
from typing import NamedTuple


class Recipe(NamedTuple):
    """`prior` is how many times likelier a yes is in use than among the examples."""

    signs: Mapping[str, int]
    sources: Mapping[str, float] = {}
    prior: float = 1.0
    probes: bool = False

    def weight(self, source: str, label: bool) -> float:
        return self.sources.get(source, 1.0) * (self.prior if label else 1.0)

    def reading(self, *names: str) -> "Recipe":
        return self._replace(signs={name: self.signs[name] for name in names})


def signs(raising: str, lowering: str = "", either: str = "") -> dict[str, int]:
    groups = ((1, raising), (-1, lowering), (0, either))
    return {name.strip(): sign for sign, names in groups for name in names.split(";") if name}
