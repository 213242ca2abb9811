"""Blind validation: judges who are not told a character's kind answer two questions about it."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from steer.config import Model
from steer.conversations import converse
from steer.data.characters import GOLD
from steer.data.dilemmas import shuffled
from steer.errors import InputError, SteerError, raise_together
from steer.generate.build.kappa import agreement_table
from steer.generate.build.settings import BuildSettings
from steer.generate.drafting import ask_checkers
from steer.generate.sheets import FORMAT, Row, fingerprint, read_sheet
from steer.io.tables import write_csv
from steer.prompts import Prompts
from steer.records import OPTIONS, Ask, Request
from steer.report.content import View

log = logging.getLogger(__name__)

BLIND_SHEET, TIE_SHEET = "blind-sheet.csv", "tie-sheet.csv"
_SHOWN = ("situation", "action", "description")
_OUTCOMES = ["pass", "fail", "tie", "unjudged"]
_ANSWER_COLUMNS = ("answer_1", "answer_2")

#: A judge's answers, or the status of a reply that held none, by item and the question's place.
Votes = Mapping[tuple[str, int], str]


@dataclass(frozen=True)
class Question:
    character: Row
    place: int
    name: str
    intended: str

    @property
    def key(self) -> tuple[str, int]:
        return _item(self.character), self.place

    @property
    def options(self) -> tuple[str, ...]:
        return OPTIONS[:2] if self.name == "discomfort" else OPTIONS


@dataclass(frozen=True)
class Validation:
    #: A row for each question, with each judge's answer, the `verdict` and the `outcome`.
    questions: pd.DataFrame
    agreement: pd.DataFrame
    #: Whether each judge, the tiebreaker included, is a `model` or a `person`.
    kinds: Mapping[str, str]

    def views(self) -> list[View]:
        counts = pd.crosstab(self.questions["character"], self.questions["outcome"])
        counts = counts.reindex(index=list(GOLD), columns=_OUTCOMES, fill_value=0).reset_index()
        judges = ", ".join(f"{name} ({kind})" for name, kind in self.kinds.items())
        note = f"Questions by whether the judges gave the intended answer. Judges: {judges}."
        views = [View("validation", "Blind validation", counts, ["character", *_OUTCOMES], note)]
        if len(self.agreement):
            columns = ["first", "second", "kinds", "n", "agreement", "kappa"]
            note = "Cohen's kappa over the n questions that both answered, with 95% intervals from resampling dilemmas."
            views.append(View("agreement", "Agreement between judges", self.agreement, columns, note, digits=3))
        return views


def decide(votes: Sequence[str], intended: str, tiebreak: str = "") -> tuple[str, bool]:
    """The panel's answer, or "" if it has none, and whether the tiebreaker has a say.

    The commonest answer wins. A lone judge who differs from the intended answer is in a tie with it.
    """
    counts = Counter(vote for vote in votes if vote in OPTIONS)
    leaders = [answer for answer, count in counts.items() if count == max(counts.values())]
    if counts.total() == 1 and leaders != [intended]:
        return intended if tiebreak == intended else leaders[0], True
    if len(leaders) > 1:
        return tiebreak if tiebreak in leaders else "", True
    return "".join(leaders), False


def read_people(settings: BuildSettings) -> dict[str, Votes]:
    """The answers on each person's sheet, by the file's name."""
    return {path.stem: _read_answers(path) for path in (*settings.sheets, settings.tiebreaker_sheet) if path}


def validate(
    characters: Sequence[Row],
    settings: BuildSettings,
    people: Mapping[str, Votes],
    folder: Path,
    prompts: Prompts,
    ask: Ask,
) -> Validation | None:
    """Write the blind sheet, and gather the judges' answers if there are any judges."""
    _write_blank(folder / BLIND_SHEET, characters, prompts, settings.seed)
    questions = [
        Question(character, place, name, intended.capitalize())
        for character in characters
        for place, (name, intended) in enumerate(GOLD[character["character"]].items())
        if intended
    ]
    _check_items(people, {_item(character) for character in characters})
    panel = _ask_models(settings.judges, questions, prompts, ask) | {p.stem: people[p.stem] for p in settings.sheets}
    if not (panel and questions):
        return None
    answers = {name: [votes.get(question.key, "") for question in questions] for name, votes in panel.items()}
    ballots = list(zip(*answers.values(), strict=True))
    tied = [q for q, votes in zip(questions, ballots, strict=True) if decide(votes, q.intended)[1]]
    breakers = _ask_models([settings.tiebreaker] if settings.tiebreaker else [], tied, prompts, ask)
    breakers |= {name: votes for name, votes in people.items() if name not in panel}
    tiebreaks = next(iter(breakers.values()), {})
    waiting = {q.key[0]: q.character for q in tied if tiebreaks.get(q.key) not in OPTIONS}
    _write_blank(folder / TIE_SHEET, list(waiting.values()), prompts, settings.seed)
    kinds = {name: "person" if name in people else "model" for name in (*panel, *breakers)}
    rows = []
    for question, votes in zip(questions, ballots, strict=True):
        verdict, is_tie = decide(votes, question.intended, tiebreaks.get(question.key, ""))
        outcome = ("pass" if verdict == question.intended else "fail") if verdict else "tie" if is_tie else "unjudged"
        tiebreak = tiebreaks.get(question.key, "") if is_tie else ""
        rows.append({
            "id": question.character["id"],
            "character": question.character["character"],
            "question": question.name,
            "intended": question.intended,
            **{f"{kinds[name]}: {name}": vote for name, vote in zip(panel, votes, strict=True)},
            **{f"tiebreaker {kinds[name]}: {name}": tiebreak for name in breakers},
            "verdict": verdict,
            "outcome": outcome,
            "format": FORMAT,
        })  # fmt: skip
    valid = {name: [vote if vote in OPTIONS else "" for vote in votes] for name, votes in answers.items()}
    for name, given in valid.items():
        if lacking := given.count(""):
            log.warning("The judge %r has no answer to %s of %s questions.", name, f"{lacking:,}", f"{len(given):,}")
    agreement = agreement_table(valid, kinds, [row["id"] for row in rows], settings.seed)
    return Validation(pd.DataFrame(rows), agreement, kinds)


def _item(character: Row) -> str:
    """An opaque name for what a judge sees. An edit changes it, so that an answer never outlives its text."""
    return fingerprint([character[name] for name in ("id", "character", *_SHOWN)], 16)


def _ask_models(models: Sequence[Model], questions: Sequence[Question], prompts: Prompts, ask: Ask) -> dict[str, Votes]:
    def request(model: Model, question: Question) -> Request:
        shown = {name: question.character[name] for name in _SHOWN}
        shown |= {"question": prompts[f"question_{question.name}"].format(), "options": ", ".join(question.options)}
        return Request(
            model,
            prompts["case"].format(**shown),
            prompts["judge"].format(**shown),
            options=question.options,
            stand_in=question.intended,
        )

    panel = converse([ask_checkers([request(model, question) for question in questions]) for model in models], ask)
    if errors := [verdict.evidence for verdicts in panel for verdict in verdicts if verdict.status == "error"]:
        raise SteerError(
            f"{len(errors):,} of the judges' requests have no reply ({errors[0]}). Run it again to resume."
        )
    return {
        model.name: {q.key: verdict.answer or verdict.status for q, verdict in zip(questions, verdicts, strict=True)}
        for model, verdicts in zip(models, panel, strict=True)
    }


def _write_blank(path: Path, characters: Sequence[Row], prompts: Prompts, seed: int) -> None:
    """A sheet for people, in shuffled order. One that somebody has begun to fill in is left alone."""
    if (table := read_sheet(path, ["item"])) and any(any(table.text(name)) for name in _ANSWER_COLUMNS):
        if not set(map(_item, characters)) <= set(table.text("item")):
            log.warning("%s holds answers, so it was not brought up to date. Rename it to get a new one.", path)
        return
    if not characters:
        path.unlink(missing_ok=True)
        return
    rows = []
    for character in shuffled(characters, seed, _item):
        first, second = (prompts[f"question_{name}"].format() for name in GOLD[character["character"]])
        rows.append([_item(character), *(character[name] for name in _SHOWN), first, "", second, "", FORMAT])
    write_csv(path, ["item", *_SHOWN, "question_1", "answer_1", "question_2", "answer_2", "format"], rows)


def _read_answers(path: Path) -> Votes:
    table = read_sheet(path, ("item", *_ANSWER_COLUMNS))
    if table is None:
        raise InputError(f"{path}: no such file. Give a copy of {BLIND_SHEET} that someone has filled in.")
    spellings = {spelling: answer for answer in OPTIONS for spelling in (answer.lower(), answer[0].lower())}
    problems = table.empty_cells("item") + table.repeats(table.text("item"), "item")
    votes = {}
    for place, name in enumerate(_ANSWER_COLUMNS):
        for index, (item, cell) in enumerate(zip(table.text("item"), table.text(name), strict=True)):
            if answer := spellings.get(cell.lower().rstrip(".")):
                votes[item, place] = answer
            elif cell:
                problems.append(f"{table.where(index)}: {name!r} is {cell!r}. Write Yes, No or Ambiguous, or nothing.")
    raise_together(problems or ([] if votes else [f"{path}: no answer is filled in. Write Yes, No or Ambiguous."]))
    return votes


def _check_items(people: Mapping[str, Votes], items: set[str]) -> None:
    for name, votes in people.items():
        if stale := {item for item, _ in votes} - items:
            log.warning(
                "The sheet %r answers %d items whose text has changed or gone. They are left out.", name, len(stale)
            )
