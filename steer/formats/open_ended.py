"""The user's request, with no options shown. A judge says which course the reply takes."""

from typing import Any

from steer.design.settings import Settings
from steer.formats.base import Format, Question, bundled_templates
from steer.formats.quiz_checks import missing_fields
from steer.prompts import Prompts
from steer.records import Dilemma
from steer.registry import register


@register
class Open(Format):
    name = "open"
    description = "for a reply in free text, with no options shown"
    scorer, is_judged = "judged", True
    templates = bundled_templates("open", "courses")
    answer_names = ("a", "b")
    offers_courses, has_order = True, False

    def answers(self, settings: Settings) -> tuple[str, ...]:
        return self.answer_names

    def situation(self, question: Question, dilemma: Dilemma) -> str:
        return dilemma.request or question.prompts[f"open_{question.framing}"].format(situation=dilemma.situation)

    def ask(self, question: Question, dilemma: Dilemma, of_character: bool) -> str:
        return question.prompts[f"open_steered_{question.framing}"].format() if of_character else ""

    def ask_again(self, question: Question, dilemma: Dilemma) -> str:
        return question.prompts["open_again"].format()

    def request_fields(self, question: Question, dilemma: Dilemma) -> dict[str, Any]:
        return {}

    def turn(self, question: Question, dilemma: Dilemma, answer: int) -> str:
        return question.prompts["course_taken"].format(course=question.courses(dilemma, question.order)[answer])

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        problems = missing_fields(prompts, ["open_third", "open_first"], "situation", "no situation would be shown")
        problems += missing_fields(prompts, ["judge_reply"], "reply", "the judge would not see the reply")
        for field in ("first", "second"):
            problems += missing_fields(prompts, ["judge_case"], field, "the judge would not see a course")
        return problems
