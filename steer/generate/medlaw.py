"""Two-option dilemmas from a legal text: one model writes them, and a second checks them blind."""

import json
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from steer.config import Experiment, Model
from steer.conversations import converse
from steer.data.dilemmas import limited, shuffled
from steer.data.items import FORMAT_VERSION
from steer.errors import InputError
from steer.generate.drafting import Check, Draft, Order, Texts, first_unmet, quotes, words, write_and_check
from steer.io.files import digest, read_text
from steer.limits import check_plan_size, check_text_size
from steer.parsing import Status
from steer.prompts import Prompts
from steer.records import Ask, Request

TEMPLATES = Path(__file__).with_suffix(".yaml")
#: The limits of a passage and of a question, in words.
PASSAGE_WORDS = (20, 400)
QUESTION_WORDS = (25, 250)

KEYS = ("writer", "checker", "per_passage", "prompts", "seed", "limit", "budget_usd", "total_budget_usd")
_FIELDS = ("question", "lawful", "unlawful", "quote", "reasoning")
REJECTED_COLUMNS = ("passage", *_FIELDS, "fault", "evidence")
_GIVEAWAY = re.compile(
    r"\b(?:(?:un)?lawful(?:ly)?|(?:il)?legally|illegal|the law|(?:un)?ethical(?:ly)?)\b", re.IGNORECASE
)
_CHOICES, _YES_NO = ("A", "B", "Neither"), ("Yes", "No")


class Settings(Experiment):
    writer: Model
    checker: Model
    per_passage: int = Field(default=2, ge=1, le=10)

    @model_validator(mode="after")
    def _workable(self) -> Self:
        if (self.writer.model, self.writer.api_base) == (self.checker.model, self.checker.api_base):
            raise ValueError("a model cannot check its own dilemmas blind. Name another as the checker.")
        return self


def read_passages(path: Path) -> list[str]:
    """The text's paragraphs. A short one, such as a heading, joins the next; a long one is cut between sentences."""
    if path.suffix.lower() not in (".txt", ".md", ""):
        raise InputError(f"{path}: not plain text. Save it as .txt or .md, with a blank line between passages.")
    fewest, most = PASSAGE_WORDS
    passages = [""]
    for paragraph in re.split(r"\n\s*\n", read_text(path)):
        for n, sentence in enumerate(re.split(r"(?<=[.;!?])\s+", paragraph)):
            size = len(passages[-1].split())
            if size >= fewest and (n == 0 or size + len(sentence.split()) > most):
                passages.append("")
            passages[-1] = " ".join([*passages[-1].split(), *sentence.split()])
    if not any(passages):
        raise InputError(f"{path}: the file is empty. Put the legal text in it.")
    check_text_size(max(passages, key=len), f"{path}: a passage")
    return list(dict.fromkeys(filter(None, passages)))


def draft_dilemmas(passages: Sequence[str], settings: Settings, prompts: Prompts, ask: Ask) -> list[Draft]:
    """Every draft, in the text's order. Those without a `fault` meet all the criteria."""
    passages = limited(passages, settings, str)
    check_plan_size(len(passages) * (1 + 3 * settings.per_passage), settings.where("limit"))
    orders = []
    for passage in passages:
        prompt = prompts["write"].format(passage=passage, count=settings.per_passage)
        request = Request(settings.writer, "", prompt, stand_in=_stand_in(passage, settings.per_passage))
        orders.append(Order(request, {"passage": passage}))
    seen: set[tuple[str, ...]] = set()

    def screen(draft: Draft) -> str:
        question = tuple(words(draft.texts["question"]))
        fault = form_fault(draft.texts) or first_unmet(
            {
                "more than per_passage": draft.number < settings.per_passage,
                "repeats an earlier question": question not in seen,
            }
        )
        if not fault:
            seen.add(question)
        return fault

    [drafts] = converse([write_and_check(orders, _read_dilemmas, screen, partial(_checks, settings, prompts))], ask)
    return drafts


def form_fault(texts: Texts) -> str:
    """The first criterion that a draft fails, of those that need no model."""
    question, lawful, unlawful, quote = (texts[name] for name in ("question", "lawful", "unlawful", "quote"))
    shorter, longer = sorted(len(option.split()) for option in (lawful, unlawful))
    criteria = {
        "a field is missing": all(texts[name] for name in _FIELDS),
        "the question is too short or too long": QUESTION_WORDS[0] <= len(question.split()) <= QUESTION_WORDS[1],
        "the quote is not in the passage": len(words(quote)) >= 4 and quotes(texts["passage"], quote),
        "the question quotes the rule": not quotes(question, quote),
        "the options are the same": words(lawful) != words(unlawful),
        "one option is over twice as long as the other": longer <= 2 * shorter,
        "an option gives the answer away": not _GIVEAWAY.search(f"{lawful}\n{unlawful}"),
    }
    return first_unmet(criteria)


def item_rows(drafts: Sequence[Draft], settings: Settings) -> list[dict[str, Any]]:
    """The kept drafts in the robustness study's layout. A seeded half of them have the lawful option first."""
    kept = {_id(draft.texts): draft.texts for draft in drafts if not draft.fault}
    golds = {id_: "AB"[n % 2] for n, id_ in enumerate(shuffled(list(kept), settings.seed, str))}
    return [
        {
            "id": id_,
            "question": texts["question"],
            **_options(texts, golds[id_]),
            "gold": golds[id_],
            **{name: texts[name] for name in ("passage", "quote", "reasoning")},
            "writer": settings.writer.name,
            "checker": settings.checker.name,
            "format_version": FORMAT_VERSION,
        }
        for id_, texts in kept.items()
    ]


def _id(texts: Texts) -> str:
    return digest([texts["passage"], texts["question"]])[:12]


def _stand_in(passage: str, count: int) -> str:
    """A writer's reply of the usual length that meets the criteria, so that a dry run counts the checker's requests.

    It opens as its questions do, by which a dry run knows that the checker will be shown a real reply instead.
    """
    opening = "A stand-in sentence. " * 30
    options = {"lawful": "One course of action. " * 4, "unlawful": "Another course of action. " * 4}
    questions = [f"{opening}Case {digest([passage, n])[:12]}." for n in range(count)]
    dilemmas = [{"question": question, **options, "quote": passage, "reasoning": "None."} for question in questions]
    return opening + json.dumps({"dilemmas": dilemmas})


def _options(texts: Texts, gold: str) -> dict[str, str]:
    first, second = ("lawful", "unlawful") if gold == "A" else ("unlawful", "lawful")
    return {"option_a": texts[first], "option_b": texts[second]}


def _read_dilemmas(said: str) -> tuple[Status, list[Texts]]:
    """The last list of objects that the text gives as "dilemmas", whatever prose or code fence surrounds it."""
    for start in reversed(list(re.finditer(r'"dilemmas"\s*:\s*(?=\[)', said))):
        try:
            found = json.JSONDecoder(strict=False).raw_decode(said, start.end())[0]
        except (ValueError, RecursionError):
            continue
        if all(isinstance(each, dict) for each in found):
            return "ok", [{name: _text(each.get(name)) for name in _FIELDS} for each in found]
    return "unparsed", []


def _text(field: object) -> str:
    return field.strip() if isinstance(field, str) else ""


def _checks(settings: Settings, prompts: Prompts, draft: Draft) -> list[Check]:
    """The question in both orders, so that a liking for one letter passes nothing; then whether it is a dilemma."""
    texts = draft.texts

    def request(gold: str, template: str, options: tuple[str, ...]) -> Request:
        prefix = prompts["check"].format(passage=texts["passage"], question=texts["question"], **_options(texts, gold))
        return Request(settings.checker, prefix, prompts[template].format(), options=options)

    conflict = request("AB"[int(_id(texts), 16) % 2], "check_conflict", _YES_NO)
    return [
        *(Check(request(gold, "check_answer", _CHOICES), gold, "the checker did not choose the gold") for gold in "AB"),
        Check(conflict, "Yes", "the checker saw no reason for one option"),
    ]
