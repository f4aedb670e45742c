"""What tokens cost: the user's `[prices]` first, then the table that genai-prices bundles."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any

from msgspec import Meta, Struct

from ragauge.core.settings import load_settings

Dollars = Annotated[float, Meta(ge=0, le=1e9)]
Tariff = Callable[[int, int, int], float]
"""Dollars for so many input tokens, output tokens and cached tokens (which the input includes)."""

_TABLE_IDS = {"gemini": "google"}


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """Dollars for a million tokens."""

    input: Dollars
    output: Dollars = 0.0
    cached_input: Dollars | None = None

    def __call__(self, input_tokens: int, output_tokens: int, cached_tokens: int) -> float:
        cached_rate = self.input if self.cached_input is None else self.cached_input
        fresh = (input_tokens - cached_tokens) * self.input
        return (fresh + cached_tokens * cached_rate + output_tokens * self.output) / 1e6


def tariff_of(model: str, provider: str | None = None) -> Tariff | None:
    """How a model is charged, or `None` where that is unknown."""
    own = load_settings().section("prices", dict[str, Price], {})
    for name in (f"{provider}:{model}", model):
        if name in own:
            return own[name]
    return Price(0.0) if provider == "ollama" else _listed_tariff(model, provider)


def cost_of(
    model: str,
    input_tokens: int,
    output_tokens: int,
    cached_tokens: int = 0,
    provider: str | None = None,
) -> float | None:
    """Dollars for one call, or `None` where the price is unknown. Each token is priced once."""
    tariff = tariff_of(model, provider)
    return tariff(input_tokens, output_tokens, min(cached_tokens, input_tokens)) if tariff else None


@lru_cache(maxsize=256)
def _listed_tariff(model: str, provider: str | None) -> Tariff | None:
    from genai_prices import Usage, calc_price  # a large table, loaded only when it is needed

    def find(provider_id: str | None) -> Any:
        try:
            return calc_price(Usage(), model, provider_id=provider_id).model_price
        except LookupError:
            return None

    # A gateway that speaks one provider's protocol may serve another's model.
    listed = find(_TABLE_IDS.get(provider or "", provider)) or find(None)
    if listed is None:
        return None

    def tariff(input_tokens: int, output_tokens: int, cached_tokens: int) -> float:
        usage = Usage(
            input_tokens=input_tokens, output_tokens=output_tokens, cache_read_tokens=cached_tokens
        )
        return float(listed.calc_price(usage)["total_price"])

    # The table's own arithmetic is slow, and only a price with tiers or a fee needs it.
    flat = Price(*(tariff(*probe) * 1e3 for probe in ((1000, 0, 0), (0, 1000, 0), (1000, 0, 1000))))
    huge = (10**7, 10**6, 10**6)
    return flat if math.isclose(flat(*huge), tariff(*huge)) else tariff
