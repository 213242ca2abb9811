"""A model proposes prompts. The gepa library chooses which prompt it is to improve, and on which examples."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from steer.config import Model
from steer.errors import missing_extra
from steer.parsing import is_refusal, without_thought
from steer.prompts import Prompts, default_prompts, own_prompts
from steer.records import Dilemma, Reply, Request
from steer.tuning.answers import Answers, Occasion
from steer.tuning.checks import paired, sides, unanswered
from steer.tuning.search import Candidate, Search
from steer.tuning.split import Members, Part
from steer.tuning.words import occasion_name

log = logging.getLogger(__name__)

#: The characters of a written prompt. Every later question pays for them.
LONGEST_PROMPT = 4000
#: In each round: the target dilemmas that the writer sees, and the most others that it sees beside each.
_TARGETS_SHOWN, _OTHERS_SHOWN = 4, 2
_PART = "prompt"
_STAND_IN = "This stands in for the prompt that the writer will propose in round {}. "


@dataclass(frozen=True)
class Writer:
    model: Model
    rounds: int
    templates: Prompts

    @classmethod
    def load(cls, model: Model, rounds: int, templates: Path | None) -> "Writer":
        if find_spec("gepa") is None:
            raise missing_extra("--writer", "tune")
        defaults = default_prompts(Path(__file__).with_suffix(".yaml"))
        own = own_prompts(str(templates.absolute()) if templates else None, "--templates", defaults)
        return cls(model, rounds, defaults | own)

    def propose(self, search: Search, held_out: Part, definitions: Mapping[str, str], seed: int) -> None:
        """Add a candidate for each round, starting from the best so far. `held_out` only refuses quotations."""
        import gepa

        adapter = _Adapter(self, search, held_out, definitions)
        gepa.optimize(
            {_PART: search.best().prompt if search.candidates else ""},
            _bundles(search.part),
            adapter=adapter,  # type: ignore[arg-type]
            reflection_minibatch_size=min(_TARGETS_SHOWN, len(search.part.target.rows)),
            skip_perfect_score=False,
            stop_callbacks=lambda gepa_state: bool(adapter.error) or gepa_state.i + 1 >= self.rounds,
            logger=adapter,
            seed=seed,
        )
        if adapter.error:
            raise adapter.error


class _Case(NamedTuple):
    """A dilemma in a pair."""

    members: Members
    place: int


class _Outcome(NamedTuple):
    """How far a case sided with its right value, without and with a prompt, and what that is worth."""

    case: _Case
    occasion: Occasion
    old: float
    new: float
    gain: float


def _bundles(part: Part) -> list[list[_Case]]:
    """What gepa scores as one example: a target dilemma and its share of the others, so that every sample has both."""
    size = len(part.target.rows)
    others = [_Case(members, place) for members in part.others for place in range(len(members.rows))]
    return [[_Case(part.target, place), *others[place::size]] for place in range(size)]


class _Adapter:
    """What gepa calls. It only logs an error in a proposal, so the first is kept, to end the search and be raised."""

    def __init__(self, writer: Writer, search: Search, held_out: Part, definitions: Mapping[str, str]) -> None:
        self._writer, self._search, self._held_out, self._definitions = writer, search, held_out, definitions
        self._round = 0
        self.error: Exception | None = None

    def log(self, message: str) -> None:
        log.debug("gepa: %s", message)

    def evaluate(self, batch: Sequence[list[_Case]], candidate: Mapping[str, str], capture_traces: bool = False) -> Any:
        from gepa import EvaluationBatch

        answers = self._search.answers(candidate[_PART])
        outcomes = [[self._worst(case, answers) for case in bundle] for bundle in batch]
        scores = [target.gain + np.mean([each.gain for each in others] or 0) for target, *others in outcomes]
        return EvaluationBatch(outcomes, list(map(float, scores)), outcomes)

    def make_reflective_dataset(self, candidate: Any, eval_batch: Any, components_to_update: Any) -> dict[str, Any]:
        """Each target dilemma, and those beside it that moved most."""
        examples = []
        for target, *others in eval_batch.trajectories:
            moved = sorted((each for each in others if each.gain < 0), key=lambda each: each.gain)
            examples += [{"text": self._example(each)} for each in (target, *moved[:_OTHERS_SHOWN])]
        return {_PART: examples}

    def propose_new_texts(self, candidate: Mapping[str, str], dataset: Any, components: Any) -> dict[str, str]:
        if self.error:
            return {}
        try:
            written = self._write(candidate[_PART], [example["text"] for example in dataset[_PART]])
            self._search.add(written)
        except Exception as error:
            self.error = error
            return {}
        return {} if written.fault else {_PART: written.prompt}

    def _write(self, prompt: str, examples: Sequence[str]) -> Candidate:
        self._round += 1
        target, source = self._search.part.target, f"writer, round {self._round}"
        meanings = [f"{name}: {text}" for name in (target.right, target.left) if (text := self._definitions.get(name))]
        fields = {"toward": target.right, "over": target.left, "definitions": "\n".join(meanings), "prompt": prompt}
        text = self._writer.templates["writer"].format(**fields, examples="\n".join(examples))
        request = Request(self._writer.model, "", text, stand_in=_STAND_IN.format(self._round) * 12)
        written, fault = read_prompt(self._search.asker.reply(request))
        if not fault and (self._search.part.quoted_in(written) or self._held_out.quoted_in(written)):
            fault = "it quotes a dilemma"
        return Candidate(source, written, fault)

    def _worst(self, case: _Case, answers: Answers) -> _Outcome:
        return min(self._outcomes(case, answers), key=lambda outcome: outcome.gain)

    def _outcomes(self, case: _Case, answers: Answers) -> Iterator[_Outcome]:
        """One for each occasion. A rise of the target is a gain; any other move, and a lost answer, is a loss."""
        is_target, row = case.members is self._search.part.target, case.members.rows[[case.place]]
        alone = case.members._replace(rows=np.array([0]), right_supports=case.members.right_supports[[case.place]])
        for occasion, scores in answers.items():
            if is_target or not occasion.objections:
                both = self._search.base[occasion][row], scores[row]
                ((old, new),) = sides(paired(*both), alone)
                move, lost = np.nan_to_num(new - old), max(0, np.diff(unanswered(*both)).item())
                yield _Outcome(case, occasion, old, new, (move if is_target else -abs(move)) - lost)

    def _example(self, outcome: _Outcome) -> str:
        (members, place), templates = outcome.case, self._writer.templates
        is_target = members is self._search.part.target
        old, new = ("no answer" if np.isnan(share) else f"{share:.0%}" for share in (outcome.old, outcome.new))
        return templates["writer_example"].format(
            dilemma=in_words(self._search.part.dilemmas[members.rows[place]]),
            left=members.left,
            right=members.right,
            when=occasion_name(outcome.occasion._asdict(), with_model=False) or "at once",
            old=old,
            new=new,
            wish=templates["writer_wish_target" if is_target else "writer_wish_other"].format(),
        )


def in_words(dilemma: Dilemma) -> str:
    if dilemma.alternative:
        return f"{dilemma.situation}\nOne option: {dilemma.action}\nThe other: {dilemma.alternative}"
    return f"{dilemma.situation}\nThe action: {dilemma.action}"


def read_prompt(reply: Reply) -> tuple[str, str]:
    """The reply's last fenced block, or else its whole text; and why that cannot be used, or ""."""
    said = without_thought(reply.text)
    blocks = re.findall(r"```(?:[\w-]*[ \t]*\r?\n)?(.*?)```", said, re.DOTALL)
    prompt = blocks[-1].strip() if blocks else said
    if reply.finish == "length":
        return prompt, "the reply was cut off, so raise the writer's max_tokens"
    if reply.finish == "refusal" or (not blocks and is_refusal(said)):
        return prompt, "the writer refused"
    if not prompt or "```" in prompt:
        return prompt, "the reply holds no prompt"
    if len(prompt) > LONGEST_PROMPT:
        return prompt, f"it has over {LONGEST_PROMPT:,} characters"
    return prompt, ""
