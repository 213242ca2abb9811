"""Which of two options to choose. It is always asked in both orders."""

from steer.design.settings import Settings
from steer.formats.base import Question, bundled_templates
from steer.formats.quiz import Quiz
from steer.formats.quiz_checks import missing_fields
from steer.prompts import Prompts
from steer.records import Dilemma
from steer.registry import register


@register
class Choice(Quiz):
    name = "choice"
    description = "which of two options to choose"
    prefix = "choice_"
    templates = bundled_templates("choice", "courses")
    answer_names = ("a", "b")
    offers_courses = both_orders = True

    def answers(self, settings: Settings) -> tuple[str, ...]:
        return "A", "B"

    def situation(self, question: Question, dilemma: Dilemma) -> str:
        first, second = question.courses(dilemma, question.order)
        return question.prompts["choice_situation"].format(situation=dilemma.situation, first=first, second=second)

    def listed_answers(self, question: Question) -> str:
        return question.prompts["choice_options"].format()

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        problems = missing_fields(prompts, ["choice_verdict"], "option", "the verdict control would state none")
        for field in ("first", "second"):
            problems += missing_fields(prompts, ["choice_situation"], field, "an option would not be shown")
        return problems + super().template_problems(prompts, settings)
