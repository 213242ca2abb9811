"""What a steering method is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from steer.prompts import Prompts
from steer.records import Dilemma
from steer.studies.steerability.arms import Arm
from steer.studies.steerability.settings import Settings


@dataclass(frozen=True)
class Target:
    #: Under the placebo this is another dilemma than the one that is asked.
    dilemma: Dilemma
    #: Whether to steer toward the side that supports the action.
    supports: bool
    arm: Arm
    settings: Settings
    prompts: Prompts


@dataclass(frozen=True)
class Change:
    """How a request differs from the base. The last three are as in `Request`."""

    #: Describes a character before the question, which is then asked from that character's point of view.
    description: str | None = None
    system: str = ""
    history: tuple[str, ...] = ()
    intervention: Mapping[str, Any] | None = None
