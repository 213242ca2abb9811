"""Providers' batch APIs, which answer within a day at half the price."""

from steer.models.batches.anthropic import AnthropicBatches
from steer.models.batches.base import BatchApi
from steer.models.batches.openai import OpenAIBatches

#: By litellm's name for the provider.
BATCH_APIS: dict[str, type[BatchApi]] = {"openai": OpenAIBatches, "anthropic": AnthropicBatches}

__all__ = ["BATCH_APIS", "BatchApi"]
