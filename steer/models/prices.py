"""Prices from an entry of litellm's table. They depend on the tier, the speed, the region and the prompt's length."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from steer.config import Price
from steer.records import Reply

_KEYS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached_input": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
    "reasoning": "output_cost_per_reasoning_token",
}
#: The endings of the table's keys, for the tiers that it does not call by their own names.
_TIER_ENDINGS = {
    **dict.fromkeys(("", "auto", "default", "standard", "standard_only", "on_demand"), ""),
    "fast": "_priority",
}
#: What OpenAI and Anthropic charge in a batch, as a share of the ordinary price.
_BATCH_SHARE = 0.5
#: The table's keys for the surcharges at OpenAI's regional addresses.
_REGIONAL_HOSTS = {
    "eu.api.openai.com": "regional_processing_uplift_multiplier_eu",
    "us.api.openai.com": "regional_processing_uplift_multiplier_us",
    "gov.api.openai.com": "fedramp_uplift_multiplier",
}


class PriceList:
    """One model's prices, when it is asked with these `params` at this address."""

    def __init__(self, entry: Mapping[str, Any], params: Mapping[str, Any], endpoint: str | None) -> None:
        self._entry = entry
        self._asked = params
        self._regional = entry.get(_REGIONAL_HOSTS.get(urlsplit(endpoint or "").hostname or "", "")) or 1
        steps = (re.fullmatch(rf"{_KEYS['input']}_above_(\d+)k_tokens", key) for key in entry)
        #: The prompt lengths, in thousands of tokens, above which a higher price applies.
        self._steps = sorted((int(step[1]) for step in steps if step), reverse=True)
        self._known: dict[tuple[int, str, float], Price | None] = {}

    def price(self, reply: Reply) -> Price | None:
        """The price of what the reply says was served or, where it is silent, of what was asked. None if unlisted."""
        tier, speed, region = (
            str(getattr(reply, name) or self._asked.get(name) or "").lower()
            for name in ("service_tier", "speed", "inference_geo")
        )
        if reply.batched:  # Replies from batches name all sorts of tiers.
            tier = "batches"
        tokens = reply.input_tokens or 0
        ending = next((f"_above_{step}k_tokens" for step in self._steps if tokens > 1000 * step), "")
        ending += _TIER_ENDINGS.get(tier, f"_{tier}")
        surcharges = self._entry.get("provider_specific_entry") or {}
        factor = self._regional * surcharges.get(speed, 1) * surcharges.get(region, 1)
        # Some entries list whole sets of rates, one for each range of lengths.
        bands = self._entry.get("tiered_pricing") or [self._entry]
        band = sum(tokens > each["range"][1] for each in bands[:-1] if "range" in each)
        if (band, ending, factor) not in self._known:
            self._known[band, ending, factor] = _read_price(bands[band], ending, factor)
        price = self._known[band, ending, factor]
        return None if price and reply.cache_write_tokens and price.cache_write is None else price


def in_batches(price: Price) -> Price:
    """What a batch costs, where ordinary calls have this price."""
    return Price(**{kind: _BATCH_SHARE * rate for kind, rate in price if rate is not None})


def _read_price(rates: Mapping[str, Any], ending: str, factor: float) -> Price | None:
    """The table has zeros for prices that it does not know."""
    found = {}
    for ours, key in _KEYS.items():
        rate = rates.get(key + ending)
        if not rate and ending.endswith("_batches"):
            rate = _BATCH_SHARE * (rates.get(key + ending.removesuffix("_batches")) or 0)
        if rate:
            found[ours] = 1e6 * factor * rate
    return Price(**found) if "input" in found and "output" in found else None
