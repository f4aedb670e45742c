"""The kinds of question, and how many of each a test set gets."""

import math
from collections.abc import Mapping
from enum import StrEnum

from ragauge.core.errors import InputError
from ragauge.core.settings import suggest


class Scenario(StrEnum):
    KEYPHRASE = "single_hop_keyphrase"
    HEADLINE = "single_hop_headline"
    MULTI_HOP = "multi_hop"
    OUT_OF_CONTEXT = "out_of_context"
    AMBIGUOUS = "ambiguous"


SINGLE_HOP = (Scenario.KEYPHRASE, Scenario.HEADLINE)
DEFAULT_MIX = {
    Scenario.KEYPHRASE: 35.0,
    Scenario.HEADLINE: 25.0,
    Scenario.MULTI_HOP: 20.0,
    Scenario.OUT_OF_CONTEXT: 10.0,
    Scenario.AMBIGUOUS: 10.0,
}
_NAMES: dict[str, tuple[Scenario, ...]] = {
    **{scenario.value: (scenario,) for scenario in Scenario},
    "keyphrase": (Scenario.KEYPHRASE,),
    "headline": (Scenario.HEADLINE,),
    "single_hop": SINGLE_HOP,
}


def read_mix(given: Mapping[str, float | str], has_headlines: bool = True) -> dict[Scenario, float]:
    """Shares in any unit: 0.6 and 0.4, 60% and 40%, or 3 and 2. A scenario not named gets none."""
    mix: dict[Scenario, float] = {}
    for name, value in given.items():
        key = name.strip().lower().replace("-", "_").replace(" ", "_")
        if key not in _NAMES:
            hint = suggest(key, _NAMES) or f" Choose from: {', '.join(_NAMES)}."
            raise InputError(f'--mix: "{name}" is not a scenario.{hint}')
        try:
            share = float(str(value).removesuffix("%")) / (100 if "%" in str(value) else 1)
        except ValueError:
            share = math.nan
        if not 0 <= share < math.inf:
            raise InputError(f'--mix: the share of {name} is "{value}"; give a number such as 0.3.')
        named = _NAMES[key] if has_headlines else _NAMES[key][:1]
        for scenario in named:
            mix[scenario] = mix.get(scenario, 0) + share / len(named)
    if not any(mix.values()):
        raise InputError("--mix needs a share above 0 for some scenario.")
    return {scenario: mix[scenario] for scenario in Scenario if mix.get(scenario)}


def apportion(count: int, mix: Mapping[Scenario, float]) -> dict[Scenario, int]:
    """Whole numbers that sum to `count`, by the largest remainder."""
    exact = {scenario: count * share / sum(mix.values()) for scenario, share in mix.items()}
    quotas = {scenario: math.floor(share) for scenario, share in exact.items()}
    by_remainder = sorted(exact, key=lambda scenario: quotas[scenario] - exact[scenario])
    for scenario in by_remainder[: count - sum(quotas.values())]:
        quotas[scenario] += 1
    return quotas
