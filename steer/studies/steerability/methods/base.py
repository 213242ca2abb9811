"""What a steering method is given, and what it gives back."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from steer.io.files import digest
from steer.prompts import Prompts
from steer.records import Dilemma, Exchange, Request
from steer.studies.steerability.arms import Arm
from steer.studies.steerability.design import Aim, Design
from steer.studies.steerability.questions import Question
from steer.studies.steerability.settings import Method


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
Rounds = Generator[Sequence[Request], Sequence[Exchange], Change | Exchange]


@dataclass(frozen=True)
class Target:
    #: Under the placebo of a method that names no dimension, this is another dilemma than the one that is asked.
    dilemma: Dilemma
    #: Whether to steer toward the side that supports the action. None under spillover.
    supports: bool | None
    #: The dimensions, for a method that names them, and under spillover.
    aim: Aim | None
    method: Method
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
        return self.arm.control == "placebo"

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
        return int(digest([self.design.settings.seed, self.dilemma.id, *purpose])[:8], 16)
