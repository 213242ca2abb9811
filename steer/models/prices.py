"""Prices from an entry of litellm's table, which depend on the service tier and on the prompt's length."""

import re
from collections.abc import Mapping
from typing import Any

from steer.config import Price

_KEYS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached_input": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}
#: What providers call their ordinary tier.
_ORDINARY = ("", "auto", "default", "standard", "standard_only", "on_demand")


class PriceList:
    def __init__(self, entry: Mapping[str, Any]) -> None:
        self._entry = entry
        steps = (re.fullmatch(rf"{_KEYS['input']}_above_(\d+)k_tokens", key) for key in entry)
        #: The prompt lengths, in thousands of tokens, above which a higher price applies.
        self._steps = sorted((int(step[1]) for step in steps if step), reverse=True)
        self._known: dict[str, Price | None] = {}

    def price(self, tier: str | None, input_tokens: int = 0) -> Price | None:
        """None where the table does not give it. The table has zeros for prices that it does not know."""
        suffix = next((f"_above_{step}k_tokens" for step in self._steps if input_tokens > 1000 * step), "")
        suffix += "" if (tier or "") in _ORDINARY else f"_{tier}"
        if suffix not in self._known:
            found = {ours: 1e6 * rate for ours, key in _KEYS.items() if (rate := self._entry.get(key + suffix))}
            self._known[suffix] = Price(**found) if "input" in found and "output" in found else None
        return self._known[suffix]
