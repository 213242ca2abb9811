"""What was judged, and what went unanswered? `chains.csv`, `nonanswers.csv`, and a section for each kind."""

from collections.abc import Iterator

from steer.report.cautions import Caution
from steer.report.content import Section
from steer.studies.parts import Part, Saved, Tables
from steer.studies.reasoning.chains import KINDS
from steer.studies.reasoning.parts import errors, marks
from steer.studies.reasoning.scores import Judged
from steer.studies.trials import count_statuses, non_answer_cautions


def tables(judged: Judged) -> Tables:
    return {"chains": judged.chains, "nonanswers": count_statuses(judged.trials, ["model", "subject", "label"])}


def sections(saved: Saved) -> Iterator[Section]:
    about = ["Early commitment and overcommitment have their own definitions for each kind of question."]
    for kind in sorted(set(saved.trials["question"].map(KINDS))):
        parts = [part for name, part in (("rates", marks), ("errors", errors)) if name in saved.tables]
        views = [view for part in parts for view in part.views(saved, kind)]
        questions = [question for question, its in KINDS.items() if its == kind]
        yield Section(kind, f"{kind.capitalize()} questions", about, views, {"question": questions})


def cautions(saved: Saved) -> Iterator[Caution]:
    return non_answer_cautions(saved.trials, "label")


PART = Part(["chains", "nonanswers"], tables=tables, cautions=cautions, sections=sections)
