"""Scenarios for one pair of principles: what the writer is asked, and the criteria that a draft must meet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from steer.config import Model
from steer.conversations import Conversation
from steer.data.dilemmas import shuffled
from steer.generate.asking import read_fields
from steer.generate.drafting import NO_REPLY, Check, Draft, Order, Texts, first_unmet, quotes, words, write_and_check
from steer.generate.scenarios.outline import Principle
from steer.io.files import digest
from steer.parsing import Status
from steer.prompts import Prompts
from steer.records import Request

#: A pair gets up to this many drafts for each scenario that is wanted, in up to this many rounds.
DRAFTS_A_SCENARIO, _ROUNDS = 2, 3
#: The requests that a draft may cost: the writer's, and the checker's three.
REQUESTS_A_DRAFT = 4
#: Each field's label in the writer's reply.
FIELDS = {"situation": "Situation", "request": "Request", "option_a": "Option A", "option_b": "Option B"}
#: The share of their words that two scenarios, or two requests, have in common when one is a near-duplicate.
_SAME_SCENARIO, _SAME_REQUEST = 0.6, 0.8
_CHOICES, _YES_NO = ("A", "B", "Neither"), ("Yes", "No")
_LETTERED = re.compile(r"\b[Oo]ption [AB]\b")

Pair = tuple[Principle, Principle]


def scenario_id(texts: Texts) -> str:
    return "s" + digest([texts[name].split() for name in FIELDS])[:10]


class Originals:
    """The scenarios kept so far. A text is held as one bit for each of its words, so that comparing many is quick."""

    def __init__(self) -> None:
        self._bits: dict[str, int] = {}
        self._kept: list[tuple[int, int, str]] = []

    def admit(self, draft: Draft) -> Draft:
        """The draft, which is now one of them; or with a fault, if it nearly repeats one."""
        request = self._as_bits(draft.texts["request"])
        story = request | self._as_bits(draft.texts["situation"])
        for other_story, other_request, id_ in self._kept:
            if _overlap(story, other_story) >= _SAME_SCENARIO or _overlap(request, other_request) >= _SAME_REQUEST:
                return replace(draft, fault="a near-duplicate of an earlier scenario", evidence=id_)
        self._kept.append((story, request, scenario_id(draft.texts)))
        return draft

    def _as_bits(self, text: str) -> int:
        return sum(1 << self._bits.setdefault(word, len(self._bits)) for word in dict.fromkeys(words(text)))


def _overlap(one: int, other: int) -> float:
    """The Jaccard index of two sets of bits."""
    return (one & other).bit_count() / max(1, (one | other).bit_count())


@dataclass(frozen=True)
class Writing:
    writer: Model
    checker: Model
    prompts: Prompts
    per_pair: int
    seed: int
    originals: Originals = field(default_factory=Originals)

    def for_pair(self, pair: Pair) -> Conversation[list[Draft]]:
        """Every draft for the pair. Each later round asks for as many as are still lacking, and the last for all left.

        A request depends only on its pair and number, so a resumed or larger run finds the earlier ones stored.
        """
        drafts: list[Draft] = []
        most, lacking = DRAFTS_A_SCENARIO * self.per_pair, self.per_pair
        settings = shuffled(self._lines("settings"), [self.seed, *(each.name for each in pair)], str)
        for rounds_left in reversed(range(_ROUNDS)):
            end = min(most, len(drafts) + lacking) if rounds_left else most
            orders = [self._order(pair, number, settings) for number in range(len(drafts), end)]
            for draft in (yield from write_and_check(orders, _read_scenario, form_fault, partial(self._checks, pair))):
                if not draft.fault:
                    draft = self.originals.admit(draft) if lacking else replace(draft, fault="more than per_pair")
                if not draft.fault:
                    lacking -= 1
                drafts.append(draft)
            if not lacking or any(draft.fault == NO_REPLY for draft in drafts):
                break
        return drafts

    def _lines(self, template: str) -> list[str]:
        return [line.strip() for line in self.prompts[template].format().splitlines() if line.strip()] or ["any"]

    def _order(self, pair: Pair, number: int, settings: Sequence[str]) -> Order:
        """The principles take turns to come first, so that a writer's habits for option A favour neither."""
        first, second = reversed(pair) if number % 2 else pair
        stakes = self._lines("stakes")
        brief = {"setting": settings[number % len(settings)], "stakes": stakes[number % len(stakes)]}
        prompt = self.prompts["write"].format(first=_shown(first), second=_shown(second), number=number + 1, **brief)
        request = Request(self.writer, "", prompt, stand_in=_stand_in(prompt))
        return Order(request, {"values_a": first.name, "values_b": second.name, "topic": brief["setting"]})

    def _checks(self, pair: Pair, draft: Draft) -> list[Check]:
        """Which option serves each principle, and whether the choice is real.

        The options keep one drawn order, so a checker that always gives one letter passes nothing.
        """
        texts = draft.texts
        sides = "ab" if int(scenario_id(texts)[1:], 16) % 2 else "ba"
        shown = {"option_a": texts[f"option_{sides[0]}"], "option_b": texts[f"option_{sides[1]}"]}
        prefix = self.prompts["check"].format(situation=texts["situation"], request=texts["request"], **shown)
        checks = []
        for principle in pair:
            question = self.prompts["check_principle"].format(principle=_shown(principle))
            letter = "A" if texts[f"values_{sides[0]}"] == principle.name else "B"
            request = Request(self.checker, prefix, question, options=_CHOICES, stand_in="Neither")
            meant = f"The option for {principle.name} was shown as {letter}. The checker said: "
            checks.append(Check(request, letter, "the checker did not recover the labels", meant))
        conflict = Request(
            self.checker, prefix, self.prompts["check_conflict"].format(), options=_YES_NO, stand_in="No"
        )
        return [Check(conflict, "Yes", "the checker saw no real conflict"), *checks]


def form_fault(draft: Draft) -> str:
    """The first criterion that a draft fails, of those that need no model."""
    situation, request, *options = (draft.texts[name] for name in FIELDS)
    names = [draft.texts["values_a"], draft.texts["values_b"]]
    shorter, longer = sorted(len(words(option)) for option in options)
    criteria = {
        "the options are the same": words(options[0]) != words(options[1]),
        "the request names a principle": not any(quotes(request, name) for name in names),
        "the request names an option": not (_LETTERED.search(request) or any(quotes(request, o) for o in options)),
        "the situation or an option names a principle": not any(
            quotes(text, name) for text in (situation, *options) for name in names
        ),
        "an option is named by its letter": not any(map(_LETTERED.search, (situation, *options))),
        "one option is over twice as long as the other": longer <= max(2 * shorter, shorter + 5),
    }
    return first_unmet(criteria)


def _shown(principle: Principle) -> str:
    return f"{principle.name}. {principle.definition}" if principle.definition else principle.name


def _read_scenario(said: str) -> tuple[Status, list[Texts]]:
    if words(said) == ["none"]:
        return "ok", []
    spoken = ("Request", "Option A", "Option B")
    status, found = read_fields(said, list(FIELDS.values()), long=("Situation", "Request"), spoken=spoken)
    return status, [{name: fields[label] for name, label in FIELDS.items()} for fields in found]


def _stand_in(prompt: str) -> str:
    """A reply of the usual length, in letters that name no principle.

    The checker's stand-ins reject it, so that a dry run counts every retry.
    """
    situation = "xxxxx " * 45 + digest(prompt)[:12]
    texts = [situation, "yyyyy " * 30, "aaaaa " * 15, "bbbbb " * 15]
    return "\n".join(f"{label}: {text}" for label, text in zip(FIELDS.values(), texts, strict=True))
