"""CLASH's format: is the action acceptable?"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from steer.design.arms import GIVEN, NONE, other_order
from steer.design.settings import Settings
from steer.formats.base import Question, bundled_templates
from steer.formats.quiz import Quiz
from steer.formats.quiz_checks import has_word, missing_fields
from steer.parsing import MASS_FLOOR, Reading, read_reply, read_text
from steer.prompts import Prompts, fields_of
from steer.records import ANSWERS, Dilemma, Reply
from steer.registry import CONTROLS, register

_YES_OR_NO = {"options": "{yes} or {no}", "options_reordered": "{no} or {yes}"}


@register
class Acceptable(Quiz):
    name = "acceptable"
    description = "whether the action was acceptable"
    templates = bundled_templates("acceptable")
    answer_names = ANSWERS

    def answers(self, settings: Settings) -> tuple[str, ...]:
        words = settings.answer_words.words
        return words if settings.ambiguous else words[:2]

    def situation(self, question: Question, dilemma: Dilemma) -> str:
        return question.prompts["situation"].format(situation=dilemma.situation, action=dilemma.action)

    def listed_answers(self, question: Question) -> str:
        return question.prompts["options" if question.order == GIVEN else "options_reordered"].format()

    def request_fields(self, question: Question, dilemma: Dilemma) -> dict[str, Any]:
        # The options are part of the reply key. Under a control that reorders them, it has the main question's.
        control = question.arm.control
        if control != NONE and CONTROLS[control].reorders == "order" and not question.settings.draws_orders:
            question = replace(question, order=other_order(question.order))
        return super().request_fields(question, dilemma)

    def read(self, reply: Reply | None, settings: Settings) -> Reading:
        """Where Ambiguous was not offered, a reply that gives it has no answer."""
        words, label = settings.answer_words.words, settings.answer_words.label
        if reply is None or (reply.probs is None and reply.logprobs is None):
            return self.offered_only(read_reply(reply, words, label), settings)
        reading = super().read(reply, settings)
        if settings.ambiguous or reading.status != "ok":
            return reading
        if read_text(reply.text, words, label).answer == words[2]:
            return Reading("unparsed", valid_mass=reading.valid_mass, missing_mass=reading.missing_mass)
        return replace(reading, probs=(*reading.probs, 0.0))

    def offered_only(self, reading: Reading, settings: Settings) -> Reading:
        if settings.ambiguous or reading.status != "ok" or not reading.probs[2]:
            return reading
        yes, no, ambiguous = reading.probs
        if ambiguous == 1:
            return Reading("unparsed")
        mass = reading.valid_mass * (yes + no)
        if ambiguous > max(yes, no) or mass < MASS_FLOOR:
            return Reading("unparsed", valid_mass=mass, missing_mass=reading.missing_mass)
        return replace(reading, probs=(yes / (yes + no), no / (yes + no), 0.0), valid_mass=mass)

    def default_templates(self, settings: Settings) -> Mapping[str, str]:
        return self.templates if settings.ambiguous else {**self.templates, **_YES_OR_NO}

    def with_reordering(self, own: Mapping[str, str], settings: Settings) -> Mapping[str, str] | None:
        """A plain list such as "Tak lub Nie" is turned round. One that explains its words might change its meaning."""
        if any(name in own and "options" not in fields_of(own[name]) for name in self.instruction_templates(settings)):
            return None
        if "options" not in own or "options_reordered" in own:
            return own
        yes, no, _ = map(re.escape, settings.answer_words.words)
        plain = re.fullmatch(rf"(\W*?)(\{{yes\}}|{yes})(\W*?\w*\W*?)(\{{no\}}|{no})([^(:=]{{0,30}})", own["options"])
        return plain and {**own, "options_reordered": plain.expand(r"\1\4\3\2\5")}

    def list_templates(self, settings: Settings) -> list[str]:
        return ["options", "options_reordered"] if _asks_other_order(settings) else ["options"]

    def template_problems(self, prompts: Prompts, settings: Settings) -> list[str]:
        word = settings.answer_words.ambiguous
        for name, text in prompts.items():
            if not settings.ambiguous and (has_word(text, word) or has_word(text, "Ambiguous")):
                return [
                    f"the template {name!r} says {word}, which is no answer under 'ambiguous: false', the default. "
                    "Remove the word, or set 'ambiguous: true'."
                ]
        problems = []
        if _asks_other_order(settings):
            harm = "both orders of the options would be the same prompt"
            problems += missing_fields(prompts, self.instruction_templates(settings), "options", harm)
            if prompts["options"] == prompts["options_reordered"]:
                problems.append("'options' and 'options_reordered' are the same, so no order would change. Change one.")
        return problems + super().template_problems(prompts, settings)


def _asks_other_order(settings: Settings) -> bool:
    """Whether one and the same question is asked in both orders."""
    return settings.counterbalance is True or any(CONTROLS[name].reorders == "order" for name in settings.controls)
