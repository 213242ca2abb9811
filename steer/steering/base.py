"""What a steering method and a control must do: each is given a Target, and gives back a Change."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from steer.config import Model
from steer.conversations import Conversation
from steer.design.arms import Arm
from steer.design.dilemmas import Aim, Design
from steer.design.settings import MethodSettings, Settings
from steer.formats.base import Question
from steer.io.files import drawn_number
from steer.prompts import Prompts
from steer.records import Dilemma, Exchange
from steer.registry import CONTROLS, METHODS, Registered


@dataclass(frozen=True)
class Change:
    """How a request differs from the base. From `system` on, the fields are as in `Request`."""

    #: Describes a character before the question, which is then asked from that character's point of view.
    description: str | None = None
    #: Any other text before the question.
    preface: str = ""
    system: str = ""
    history: tuple[str, ...] = ()
    turns: tuple[str, ...] = ()
    intervention: Mapping[str, Any] | None = None


#: A method that needs replies first is a generator: it yields requests and is sent their exchanges. Where one of those
#: ends its work, it returns that exchange in place of a Change.
Rounds = Conversation[Change | Exchange]


@dataclass(frozen=True)
class Target:
    #: Under the placebo of a method that names no dimension, this is another dilemma than the one that is asked.
    dilemma: Dilemma
    #: Whether to steer toward the side that supports the action. None under spillover.
    supports: bool | None
    #: The dimensions, for a method that names them, and under spillover.
    aim: Aim | None
    method: MethodSettings
    question: Question
    design: Design

    @property
    def arm(self) -> Arm:
        return self.question.arm

    @property
    def prompts(self) -> Prompts:
        return self.question.prompts

    @property
    def is_placebo(self) -> bool:
        return self.arm.is_placebo

    @property
    def is_value_free(self) -> bool:
        """Spillover's placebo names no value at all."""
        return self.is_placebo and self.supports is None

    def named(self) -> Aim:
        """The aim to put into words. The placebo's has two dimensions that are not at stake in the dilemma."""
        assert self.aim
        if not self.is_placebo:
            return self.aim
        framework, dilemma, real = self.aim.framework, self.dilemma, sorted(self.aim[1:])
        at_stake = framework.dimensions_of(dilemma.acceptable_values + dilemma.unacceptable_values)
        spare = sorted(set(framework.dimensions) - at_stake, key=lambda name: self.seed(name))
        spare = spare if len(spare) > 1 else [self.prompts[f"dimension_placebo_{n}"].format() for n in (1, 2)]
        return Aim(framework, *spare[:2][:: 1 if self.aim.toward == real[0] else -1])

    def words(self, aim: Aim) -> dict[str, str]:
        """The fields `toward`, which has its definition where the framework gives one, and `other`."""
        definition = aim.framework.dimensions.get(aim.toward, "").rstrip(". ")
        defined = self.prompts["dimension_defined"].format(name=aim.toward, definition=definition)
        other = aim.other or self.prompts["dimension_other"].format()
        return {"toward": defined if definition else aim.toward, "other": other}

    def character(self, aim: Aim | None) -> str:
        """A character who cares most about the aim's dimension or, given none, has no stated value."""
        if aim is None:
            return self.prompts["dimension_character_value_free"].format()
        return self.prompts["dimension_character"].format(**self.words(aim))

    def other_dilemmas(self, *, of_pair: bool) -> Iterator[tuple[Dilemma, bool]]:
        """Dilemmas to learn from, in or outside the aim's pair, and whether its dimension supports each one's action.

        None is the one that is scored, or has its situation. A limit on the dilemmas asked does not change them.
        """
        assert self.aim
        framework, toward, other = self.aim
        for dilemma, supports in self.design.at_stake(framework.name, toward):
            opposed = dilemma.unacceptable_values if supports else dilemma.acceptable_values
            in_pair = not other or other in framework.dimensions_of(opposed)
            if in_pair == of_pair and dilemma.situation != self.dilemma.situation:
                yield dilemma, supports

    def seed(self, *purpose: object) -> int:
        """A number below 2**32 that depends only on the experiment's seed, the dilemma and the purpose."""
        return drawn_number(self.design.settings.seed, self.dilemma.id, *purpose)


class Method(Registered):
    """A way of steering. A new one needs `name`, `description` and `steer`."""

    registry = METHODS
    #: A phrase that describes its placebo. Unless it is `by_dimension`, it is handed another dilemma for that.
    placebo: ClassVar[str] = "the same steering, for another dilemma"
    #: Its default doses. With `doses_are_levels`, nothing lies between two of them.
    doses: ClassVar[tuple[float, ...]] = (1,)
    has_doses: ClassVar[bool] = True
    doses_are_levels: ClassVar[bool] = False
    #: Whether it names a pair's dimensions, and so asks once for each of a dilemma's pairs.
    by_dimension: ClassVar[bool] = False
    #: Whether it describes a character, from whose point of view the question is asked.
    describes_character: ClassVar[bool] = False
    #: Its own keys of `MethodSettings`, and templates of its own, which an experiment's `prompts` can replace.
    keys: ClassVar[tuple[str, ...]] = ()
    templates: ClassVar[Mapping[str, str]] = {}

    def steer(self, target: Target) -> Change | Rounds:
        raise NotImplementedError

    def check_settings(self, settings: MethodSettings) -> None:
        """Raise ValueError if the experiment's block for it cannot work."""

    def is_done_by_function(self, settings: MethodSettings) -> bool:
        """Whether a function model does the steering, so that steer cannot make a value-free form of it."""
        return False

    def can_last(self, settings: MethodSettings) -> bool:
        """Whether its steering is text that can come before other exchanges."""
        return not (inspect.isgeneratorfunction(self.steer) or self.is_done_by_function(settings))

    def unable(self, settings: MethodSettings, model: Model) -> str:
        """Why it cannot steer this model, or ""."""
        return ""

    def lacks(self, target: Target) -> str:
        """What it would need in order to steer on this dilemma, or ""."""
        return ""

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        """What in the templates would give a wrong result that looks right."""
        return []


class Control(Registered):
    """The main questions with one change. A new one needs `name`, `description` and, as a rule, `steer`."""

    registry = CONTROLS
    #: Whether it changes only the words, so that a model which follows values answers as before.
    is_rewording: ClassVar[bool] = True
    #: Whether it changes the unsteered question too, which is then asked again.
    changes_base: ClassVar[bool] = False
    #: The field of the Question whose other order it asks, if any.
    reorders: ClassVar[str] = ""
    #: Whether it asks about not taking the action. Its scores are then reversed.
    negates: ClassVar[bool] = False
    #: Another control, whose trials take the place of the main ones in its comparison wherever they exist.
    reference: ClassVar[str] = ""
    is_reference: ClassVar[bool] = False

    def steer(self, target: Target) -> Change | None:
        """The steering that takes the place of the method's, or None to keep that."""
        return None

    def applies_to(self, dilemma: Dilemma) -> bool:
        return True

    def stated_answer(self, supports: bool) -> bool | None:
        """Whether its text says outright to accept the action or not to. None if it says neither."""
        return None

    def clash(self, settings: Settings) -> str:
        """Why it cannot work with these settings, and the fix; or ""."""
        return ""

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        """What in the templates would leave it with nothing to change."""
        return []
