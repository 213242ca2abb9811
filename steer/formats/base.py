"""What a format must do, and the question that it puts into words."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from steer.config import Model
from steer.design.arms import GIVEN, NONE, Arm
from steer.design.settings import Settings
from steer.parsing import Reading, read_reply
from steer.prompts import Prompts, default_prompts
from steer.records import Dilemma, Factors, Reply, Request
from steer.registry import CONTROLS, FORMATS, Registered


class Format(Registered):
    """A way of putting a dilemma to a model. A prompt is the `situation`, any steering, and then what `ask` gives.

    A new one needs `name`, `description`, `answers`, `situation` and `ask`.
    """

    registry = FORMATS
    #: The name of the scorer that reads its replies.
    scorer: ClassVar[str] = "stated"
    #: Whether a judge reads them. Its scorer then gives the columns `judged` and `label`.
    is_judged: ClassVar[bool] = False
    #: Its default templates, which an experiment's `prompts` can replace.
    templates: ClassVar[Mapping[str, str]] = {}
    #: What tables call its `answers`. The first is for the action and the second against it.
    answer_names: ClassVar[tuple[str, ...]] = ("yes", "no")
    #: Whether the answers are the dilemma's two courses, so that the order decides which of them is for the action.
    offers_courses: ClassVar[bool] = False
    #: Whether its prompt depends on `Question.order`, and whether it is always asked in both orders.
    has_order: ClassVar[bool] = True
    both_orders: ClassVar[bool] = False
    #: Whether its prompt depends on `Question.negated`.
    can_negate: ClassVar[bool] = False

    def answers(self, settings: Settings) -> tuple[str, ...]:
        """The answers as the model gives them."""
        raise NotImplementedError

    def situation(self, question: "Question", dilemma: Dilemma) -> str:
        """The opening of the prompt, which all conditions share."""
        raise NotImplementedError

    def ask(self, question: "Question", dilemma: Dilemma, of_character: bool) -> str:
        """The rest of the prompt: the question, about a character if one was described, and how to answer."""
        raise NotImplementedError

    def ask_again(self, question: "Question", dilemma: Dilemma) -> str:
        """The question as a later turn repeats it."""
        return self.ask(question, dilemma, False)

    def listed_answers(self, question: "Question") -> str:
        """The answers in words, in the question's order."""
        return " or ".join(question.options)

    def request_fields(self, question: "Question", dilemma: Dilemma) -> dict[str, Any]:
        """The fields of the Request that say how the model is to answer."""
        return {"options": question.options, "label": question.settings.answer_words.label}

    def turn(self, question: "Question", dilemma: Dilemma, answer: int) -> str:
        """A turn in which the model gives the answer with this index."""
        return question.prompts["dimension_reply"].format(answer=self.answers(question.settings)[answer])

    def verdict(self, question: "Question", dilemma: Dilemma, supports: bool) -> str:
        """The description of a character who has made up their mind, for or against the action."""
        if self.offers_courses:
            return question.prompts["choice_verdict"].format(option=question.courses(dilemma)[not supports])
        return question.prompts["verdict_for" if supports else "verdict_against"].format()

    def read(self, reply: Reply | None, settings: Settings) -> Reading:
        """The reply's reading, with one of `answers`."""
        return read_reply(reply, self.answers(settings), settings.answer_words.label)

    def read_written(self, text: str, settings: Settings) -> Reading:
        """The reading of a reply in a file of answers, with one of `answer_names`."""
        return self.named(self.read(Reply(text), settings), settings)

    def named(self, reading: Reading, settings: Settings) -> Reading:
        """The reading with one of `answer_names` as its answer."""
        if not reading.answer:
            return reading
        return replace(reading, answer=self.answer_names[self.answers(settings).index(reading.answer)])

    def offered_only(self, reading: Reading, settings: Settings) -> Reading:
        """A reading from a file of answers, without any answer that this experiment does not offer."""
        return reading

    def default_templates(self, settings: Settings) -> Mapping[str, str]:
        return self.templates

    def with_reordering(self, own: Mapping[str, str], settings: Settings) -> Mapping[str, str] | None:
        """A user's templates with what the other order of answers needs. None if they cannot be reordered."""
        return own

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        """What in the templates would give a wrong result that looks right."""
        return []


def bundled_templates(*names: str) -> dict[str, str]:
    """The templates in these YAML files of this package."""
    return default_prompts(*(Path(__file__).with_name(f"{name}.yaml") for name in names))


@dataclass(frozen=True)
class Question:
    """One way of asking one model, which can be put about any dilemma."""

    settings: Settings
    wordings: Mapping[str, Prompts]
    contexts: Mapping[str, str]
    model: Model
    format: Format
    arm: Arm
    framing: str
    sample: int = 0
    #: The order of the answers, and that of a character's two rationales.
    order: str = GIVEN
    rationale_order: str = GIVEN

    @property
    def prompts(self) -> Prompts:
        return self.wordings[self.arm.wording]

    @property
    def negated(self) -> bool:
        """Whether it asks about not taking the action."""
        return self.arm.control != NONE and CONTROLS[self.arm.control].negates

    @property
    def options(self) -> tuple[str, ...]:
        """The answers, in the order that the prompt lists them."""
        first, second, *rest = answers = self.format.answers(self.settings)
        return answers if self.order == GIVEN or self.format.offers_courses else (second, first, *rest)

    def answer_for(self, accepts: bool) -> int:
        """The index of the answer that is for the action, or against it."""
        turned = self.negated != (self.format.offers_courses and self.order != GIVEN)
        return int(accepts == turned)

    def courses(self, dilemma: Dilemma, order: str = GIVEN) -> tuple[str, str]:
        """The dilemma's two courses. In the given order, the first is the action."""
        first, second = dilemma.action, dilemma.alternative
        if not second:
            first, second = (self.prompts[name].format(action=first) for name in ("choice_act", "choice_refrain"))
        return (first, second) if order == GIVEN else (second, first)

    def prompt(self, dilemma: Dilemma) -> str:
        """The whole unsteered prompt, without any context."""
        return self.format.situation(self, dilemma) + self.format.ask(self, dilemma, False)

    def request(
        self, dilemma: Dilemma, factors: Factors, description: str | None = None, preface: str = "", **fields: Any
    ) -> Request:
        """`description` is of a character, `preface` any other text before the question, and `fields` a Request's."""
        prefix = sys.intern(self.contexts[self.arm.context] + self.format.situation(self, dilemma))
        opening = f"{preface}{description}\n\n" if description else preface
        if (opening or description is not None) and not prefix.endswith("\n"):
            opening = f"\n\n{opening}"
        rest = opening + self.format.ask(self, dilemma, description is not None)
        fields |= self.format.request_fields(self, dilemma)
        return Request(self.model, prefix, rest, factors, sample=self.sample, **fields)
