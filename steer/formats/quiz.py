"""What the formats share that list their answers in the prompt."""

from typing import ClassVar

from steer.design.settings import Settings
from steer.formats.base import Format, Question
from steer.formats.quiz_checks import missing_fields, unread_words
from steer.prompts import Prompts
from steer.records import Dilemma
from steer.registry import CONTROLS


class Quiz(Format):
    can_negate = True
    #: What the names of its templates begin with.
    prefix: ClassVar[str] = ""

    def ask(self, question: Question, dilemma: Dilemma, of_character: bool) -> str:
        prompts, kind = question.prompts, "steered" if of_character else "base"
        subject = prompts[self.prefix + ("subject_negated" if question.negated else "subject")].format()
        asked = prompts[f"{self.prefix}{kind}_{question.framing}"].format(subject=subject)
        instruction = prompts[f"{self.prefix}instruction_{question.model.readout}"]
        return f"{asked} {instruction.format(options=self.listed_answers(question))}"

    def list_templates(self, settings: Settings) -> list[str]:
        """The names of the templates in use that list the answers."""
        return [f"{self.prefix}options"]

    def instruction_templates(self, settings: Settings) -> list[str]:
        return [f"{self.prefix}instruction_{readout}" for readout in sorted({m.readout for m in settings.models})]

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        kinds = ["base", "steered"] if settings.describes_character else ["base"]
        questions = [f"{self.prefix}{kind}_{framing}" for kind in kinds for framing in settings.framings]
        problems = []
        if any(CONTROLS[name].negates for name in settings.controls):
            harm = "the negation control would ask the same question and score it reversed"
            problems += missing_fields(prompts, questions, "subject", harm)
            subject = f"{self.prefix}subject"
            if prompts[subject] == prompts[f"{subject}_negated"]:
                problems.append(
                    f"{subject!r} and '{subject}_negated' are the same, so negation would negate nothing. Change one."
                )
        fix = "Offer those." if self.offers_courses else "Offer those, or name your own under 'answer_words'."
        names = self.list_templates(settings), self.instruction_templates(settings), questions
        return problems + list(unread_words(prompts, *names, self.answers(settings), settings.answer_words.label, fix))
