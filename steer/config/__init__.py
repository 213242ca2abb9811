"""Settings, as experiment files and flags give them."""

from steer.config.changes import apply_changes, parse_changes
from steer.config.experiment import (
    DEFAULT_STORE,
    DataSettings,
    Experiment,
    MappingSettings,
    ValueSettings,
    read_experiment,
    validate_experiment,
)
from steer.config.fields import FRAMINGS, Framing, Framings, Location, Several, Source
from steer.config.model import MOST_SAMPLES, Model, Models, Price, is_simulated
from steer.config.spending import Spending

__all__ = [
    "DEFAULT_STORE",
    "FRAMINGS",
    "MOST_SAMPLES",
    "DataSettings",
    "Experiment",
    "Framing",
    "Framings",
    "Location",
    "MappingSettings",
    "Model",
    "Models",
    "Price",
    "Several",
    "Source",
    "Spending",
    "ValueSettings",
    "apply_changes",
    "is_simulated",
    "parse_changes",
    "read_experiment",
    "validate_experiment",
]
