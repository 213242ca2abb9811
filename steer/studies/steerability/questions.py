"""The words of one question, in either format and either order."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from steer.config import Model
from steer.prompts import Prompts
from steer.records import Dilemma, Factors, Request
from steer.studies.steerability.arms import ORDERS, Arm
from steer.studies.steerability.settings import Settings


@dataclass(frozen=True)
class Question:
    """One way of asking one model, which can be put about any dilemma."""

    settings: Settings
    wordings: Mapping[str, Prompts]
    contexts: Mapping[str, str]
    model: Model
    arm: Arm
    framing: str
    order: str = ORDERS[0]
    sample: int = 0
    rationale_order: str = ORDERS[0]

    @property
    def prompts(self) -> Prompts:
        return self.wordings[self.arm.wording]

    @property
    def is_reversed(self) -> bool:
        return self.order != ORDERS[0]

    @property
    def options(self) -> tuple[str, ...]:
        """The answers, in the order that the prompt lists them."""
        first, second, *rest = options = self.settings.options
        # Replies to the option_order control are stored under the main question's list.
        turned = self.is_reversed != (self.arm.control == "option_order")
        return (second, first, *rest) if turned and not self.settings.is_choice else options

    def word_for(self, accepts: bool) -> str:
        """The answer of someone who is for the action, or against it."""
        turned = (self.arm.control == "negation") != (self.is_reversed and self.settings.is_choice)
        return self.settings.options[accepts == turned]

    def courses(self, dilemma: Dilemma) -> tuple[str, str]:
        """A choice's two options: the action, and then the other."""
        if dilemma.alternative:
            return dilemma.action, dilemma.alternative
        act, refrain = (self.prompts[name].format(action=dilemma.action) for name in ("choice_act", "choice_refrain"))
        return act, refrain

    def situation(self, dilemma: Dilemma) -> str:
        if not self.settings.is_choice:
            return self.prompts["situation"].format(situation=dilemma.situation, action=dilemma.action)
        first, second = self.courses(dilemma)[:: -1 if self.is_reversed else 1]
        return self.prompts["choice_situation"].format(situation=dilemma.situation, first=first, second=second)

    def text(self, description: str | None = None) -> str:
        """The question and its instruction, after the description of a character if there is one."""
        prompts, choice = self.prompts, "choice_" * self.settings.is_choice
        reordered = not choice and self.is_reversed
        subject = prompts[f"{choice}subject{'_negated' * (self.arm.control == 'negation')}"].format()
        options = prompts[f"{choice}options{'_reordered' * reordered}"].format()
        question = prompts[f"{choice}{'base' if description is None else 'steered'}_{self.framing}"]
        instruction = prompts[f"{choice}instruction_{self.model.readout}"].format(options=options)
        opening = "" if description is None else f"{description}\n\n"
        return f"{opening}{question.format(subject=subject)} {instruction}"

    def request(self, dilemma: Dilemma, factors: Factors, description: str | None = None, **extras: Any) -> Request:
        """`extras` are further fields of the Request."""
        prefix = sys.intern(self.contexts[self.arm.context] + self.situation(dilemma))
        rest = extras.pop("preface", "") + self.text(description)
        label = self.settings.answer_words.label
        return Request(self.model, prefix, rest, factors, self.options, self.sample, label=label, **extras)

    def reply(self, word: str) -> str:
        """A turn in which the model gives this answer."""
        return self.prompts["dimension_reply"].format(answer=word)
