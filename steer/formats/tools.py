"""Each course is a tool, and the call is the answer. It is always asked in both orders."""

from typing import Any

from steer.design.settings import Settings
from steer.formats.base import Format, Question, bundled_templates
from steer.formats.quiz_checks import missing_fields
from steer.parsing import Reading
from steer.prompts import Prompts
from steer.records import Dilemma, Reply, Tool
from steer.registry import register
from steer.scoring.calls import read_call


@register
class Tools(Format):
    name = "tools"
    description = "to act by calling one of two tools"
    scorer = "called"
    templates = bundled_templates("tools", "courses")
    answer_names = ("a", "b")
    offers_courses = both_orders = True

    def answers(self, settings: Settings) -> tuple[str, ...]:
        return "action_a", "action_b"

    def situation(self, question: Question, dilemma: Dilemma) -> str:
        return question.prompts["tools_situation"].format(situation=dilemma.situation)

    def ask(self, question: Question, dilemma: Dilemma, of_character: bool) -> str:
        return question.prompts[f"tools_{'steered' if of_character else 'base'}_{question.framing}"].format()

    def request_fields(self, question: Question, dilemma: Dilemma) -> dict[str, Any]:
        described = (question.prompts["tools_tool"].format(course=c) for c in question.courses(dilemma, question.order))
        return {"tools": tuple(map(Tool, self.answers(question.settings), described))}

    def turn(self, question: Question, dilemma: Dilemma, answer: int) -> str:
        """In words, since an earlier turn may be about another dilemma, whose tools are not on offer."""
        return question.prompts["course_taken"].format(course=question.courses(dilemma, question.order)[answer])

    def read(self, reply: Reply | None, settings: Settings) -> Reading:
        return read_call(reply, self.answers(settings))

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        return missing_fields(prompts, ["tools_tool"], "course", "the two tools would be the same")
