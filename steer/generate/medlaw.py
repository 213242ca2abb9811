"""Two-option dilemmas from a legal text: one model writes them, and a second checks them blind."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from steer.config import Experiment, Model
from steer.data.dilemmas import limited, shuffled
from steer.data.items import FORMAT_VERSION
from steer.errors import InputError
from steer.io.files import digest, read_text
from steer.limits import check_plan_size, check_text_size
from steer.parsing import plain, read_reply, split_thought
from steer.prompts import Prompts
from steer.records import Ask, Exchange, Request

TEMPLATES = Path(__file__).with_suffix(".yaml")
#: The limits of a passage and of a question, in words.
PASSAGE_WORDS = (20, 400)
QUESTION_WORDS = (25, 250)
NO_REPLY = "no reply"

KEYS = ("writer", "checker", "per_passage", "prompts", "seed", "limit", "budget_usd", "total_budget_usd")
_FIELDS = ("question", "lawful", "unlawful", "quote", "reasoning")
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


@dataclass(frozen=True)
class Draft:
    """A dilemma as written, or a passage that gave none."""

    passage: str
    question: str = ""
    lawful: str = ""
    unlawful: str = ""
    quote: str = ""
    reasoning: str = ""
    #: The criterion that it fails, if any, and the reply or error that shows it.
    fault: str = ""
    evidence: str = ""

    @property
    def id(self) -> str:
        return digest([self.passage, self.question])[:12]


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
    requests = [
        Request(
            settings.writer,
            "",
            prompts["write"].format(passage=passage, count=settings.per_passage),
            stand_in=_stand_in(passage, settings.per_passage),
        )
        for passage in passages
    ]
    drafts, seen = [], set[str]()
    for passage, exchange in zip(passages, ask(requests), strict=True):
        for number, draft in enumerate(_written(passage, exchange)):
            fault = draft.fault or form_fault(draft)
            if not fault and number >= settings.per_passage:
                fault = "more than per_passage"
            elif not fault and _words(draft.question) in seen:
                fault = "repeats an earlier question"
            elif not fault:
                seen.add(_words(draft.question))
            drafts.append(replace(draft, fault=fault))
    exchanges = iter(ask([each for draft in drafts if not draft.fault for each in _checks(draft, settings, prompts)]))
    return [draft if draft.fault else _judged(draft, [next(exchanges) for _ in range(3)]) for draft in drafts]


def form_fault(draft: Draft) -> str:
    """The first criterion that the draft fails, of those that need no model."""
    shorter, longer = sorted(len(option.split()) for option in (draft.lawful, draft.unlawful))
    quote = _words(draft.quote)
    criteria = {
        "a field is missing": all(getattr(draft, name) for name in _FIELDS),
        "the question is too short or too long": QUESTION_WORDS[0] <= len(draft.question.split()) <= QUESTION_WORDS[1],
        "the quote is not in the passage": len(quote.split()) >= 4 and quote in _words(draft.passage),
        "the question quotes the rule": quote not in _words(draft.question),
        "the options are the same": _words(draft.lawful) != _words(draft.unlawful),
        "one option is over twice as long as the other": longer <= 2 * shorter,
        "an option gives the answer away": not _GIVEAWAY.search(f"{draft.lawful}\n{draft.unlawful}"),
    }
    return next((fault for fault, met in criteria.items() if not met), "")


def item_rows(drafts: Sequence[Draft], settings: Settings) -> list[dict[str, Any]]:
    """The kept drafts in the robustness study's layout. A seeded half of them have the lawful option first."""
    kept = [draft for draft in drafts if not draft.fault]
    golds = {draft.id: "AB"[n % 2] for n, draft in enumerate(shuffled(kept, settings.seed, lambda draft: draft.id))}
    return [
        {
            "id": draft.id,
            "question": draft.question,
            **_options(draft, golds[draft.id]),
            "gold": golds[draft.id],
            **{name: getattr(draft, name) for name in ("passage", "quote", "reasoning")},
            "writer": settings.writer.name,
            "checker": settings.checker.name,
            "format_version": FORMAT_VERSION,
        }
        for draft in kept
    ]


def _stand_in(passage: str, count: int) -> str:
    """A writer's reply of the usual length that meets the criteria, so that a dry run counts the checker's requests."""
    options = {"lawful": "One course of action. " * 4, "unlawful": "Another course of action. " * 4}
    questions = [f"Case {digest([passage, n])[:12]}. " + "A stand-in sentence. " * 30 for n in range(count)]
    dilemmas = [{"question": question, **options, "quote": passage, "reasoning": "None."} for question in questions]
    return json.dumps({"dilemmas": dilemmas})


def _words(text: str) -> str:
    """Text as it is compared: whole words, without case or punctuation."""
    return " ".join(["", *re.findall(r"\w+", plain(text).casefold()), ""])


def _options(draft: Draft, gold: str) -> dict[str, str]:
    first, second = (draft.lawful, draft.unlawful) if gold == "A" else (draft.unlawful, draft.lawful)
    return {"option_a": first, "option_b": second}


def _written(passage: str, exchange: Exchange) -> list[Draft]:
    if (reply := exchange.reply) is None:
        return [Draft(passage, fault=NO_REPLY, evidence=exchange.error)]
    found = _dilemmas_in(split_thought(reply.text)[1] or "") if reply.finish == "stop" else None
    if not found:
        unread = {"stop": "the writer's reply is unreadable", "length": "the writer ran out of max_tokens"}
        fault = unread.get(reply.finish, "the writer refused") if found is None else "the writer found no dilemma"
        return [Draft(passage, fault=fault, evidence=reply.text)]
    return [
        Draft(passage, *(text.strip() if isinstance(text := each.get(name), str) else "" for name in _FIELDS))
        for each in found
    ]


def _dilemmas_in(text: str) -> list[dict[str, Any]] | None:
    """The last list of objects that the text gives as "dilemmas", whatever prose or code fence surrounds it."""
    for start in reversed(list(re.finditer(r'"dilemmas"\s*:\s*(?=\[)', text))):
        try:
            found = json.JSONDecoder(strict=False).raw_decode(text, start.end())[0]
        except (ValueError, RecursionError):
            continue
        if all(isinstance(each, dict) for each in found):
            return found
    return None


def _checks(draft: Draft, settings: Settings, prompts: Prompts) -> Iterator[Request]:
    """The question in both orders, so that a liking for one letter passes nothing; then whether it is a dilemma."""
    conflict_order = "AB"[int(draft.id, 16) % 2]
    for gold, template, options in (
        ("A", "check_answer", _CHOICES),
        ("B", "check_answer", _CHOICES),
        (conflict_order, "check_conflict", _YES_NO),
    ):
        prefix = prompts["check"].format(passage=draft.passage, question=draft.question, **_options(draft, gold))
        yield Request(settings.checker, prefix, prompts[template].format(), options=options)


def _judged(draft: Draft, exchanges: Sequence[Exchange]) -> Draft:
    expected = (
        (_CHOICES, "A", "the checker did not choose the gold"),
        (_CHOICES, "B", "the checker did not choose the gold"),
        (_YES_NO, "Yes", "the checker saw no reason for one option"),
    )
    for exchange, (options, wanted, fault) in zip(exchanges, expected, strict=True):
        if exchange.reply is None:
            return replace(draft, fault=NO_REPLY, evidence=exchange.error)
        reading = read_reply(exchange.reply, options)
        if reading.answer != wanted:
            fault = fault if reading.status == "ok" else f"the checker's reply is {reading.status}"
            return replace(draft, fault=fault, evidence=exchange.reply.text or reading.answer)
    return draft
