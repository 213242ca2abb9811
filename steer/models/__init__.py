"""Ways to reach a model. Each is imported only when an experiment names it."""

from importlib import import_module

from steer.config import Model
from steer.models.base import Backend

_BACKENDS = {
    "litellm": "steer.models.hosted:Hosted",
    "server": "steer.models.server:Server",
    "local": "steer.models.local:Local",
    "sim": "steer.models.sim:Simulated",
    "function": "steer.models.function:Function",
}


def open_backend(model: Model) -> Backend:
    """Check a model's settings. This calls, loads and downloads no model."""
    module, _, name = _BACKENDS[model.backend].partition(":")
    return getattr(import_module(module), name)(model)
